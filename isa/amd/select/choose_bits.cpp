// Logic on words that one instruction does in place of several: moves of whole bytes, shifts across two words, and
// operations with an inverted operand.
#include <algorithm>

#include "isa/amd/select/choose.h"
#include "opt/algebraic/known_bits.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// What `v_perm_b32` reads as a byte of zeros. Selectors 0 to 3 are the bytes of its second source, 4 to 7 of its
/// first.
constexpr uint8_t kZeroByte = 12;

/// A word whose bytes are those of another one, or zeros.
struct MovedBytes {
  Value word;
  std::array<uint8_t, 4> selectors{0, 1, 2, 3};
  int absorbed = 0;  // The instructions that did the moving.

  /// Goes on to the operand, of whose bytes the word holds `count` from `first` on, at its own byte `to`.
  void follow(Value operand, uint32_t first, uint32_t count, uint32_t to) {
    for (uint8_t& selector : selectors) {
      const bool is_kept = selector != kZeroByte && selector >= to && selector - to < count;
      selector = is_kept ? static_cast<uint8_t>(selector - to + first) : kZeroByte;
    }
    word = operand;
    ++absorbed;
  }
};

/// Returns whether the word is one more move of bytes, and then looks through it.
bool look_through(const LowView& low, MovedBytes& moved) {
  const Value word = moved.word;
  if (!low.used_once(word) || low.is_scalar(word) || low.plan.placement[word].hoisted) return false;
  if (const Source part = as_part(low, word); part.part.bytes != 0 && !part.part.is_signed) {
    moved.follow(part.value, part.part.first_byte, part.part.bytes, 0);
    return true;
  }
  const Op op = low.op(word);
  if ((op != Op::Shl && op != Op::UShr) || !low.is_constant(low.arg(word, 1))) return false;
  const uint32_t bits = low.constant(low.arg(word, 1)) % 32;
  if (bits % 8 != 0) return false;
  moved.follow(low.arg(word, 0), op == Op::UShr ? bits / 8 : 0, 4 - bits / 8, op == Op::Shl ? bits / 8 : 0);
  return true;
}

MovedBytes as_moved_bytes(const LowView& low, Value word) {
  MovedBytes moved{word};
  while (low.bits(moved.word) == 32 && look_through(low, moved)) continue;
  return moved;
}

/// `v_lshl_or_b32` and `v_and_or_b32` absorb one step as well, and need no literal.
Choice permutation(const LowView& low, Value value) {
  const std::array sides{as_moved_bytes(low, low.arg(value, 0)), as_moved_bytes(low, low.arg(value, 1))};
  if (sides[0].absorbed + sides[1].absorbed < 2) return {};
  const std::array ones{opt::possible_ones(low.function, low.arg(value, 0)),
                        opt::possible_ones(low.function, low.arg(value, 1))};
  uint32_t selectors = 0;
  for (uint32_t byte = 0; byte < 4; ++byte) {
    const auto gives = [&](size_t n) {
      return sides[n].selectors[byte] != kZeroByte && (ones[n] >> 8 * byte & 0xff) != 0;
    };
    if (gives(0) && gives(1)) return {};
    const uint32_t selector = gives(0) ? sides[0].selectors[byte] + 4 : gives(1) ? sides[1].selectors[byte] : kZeroByte;
    selectors |= selector << 8 * byte;
  }
  return {v_perm_b32, {{sides[0].word}, {sides[1].word}, number(selectors)}};
}

/// The middle word of a shift of 64 bits.
Choice funnel_shift(const LowView& low, Value value) {
  for (uint32_t n = 0; n < 2; ++n) {
    const Value upper = low.arg(value, n);
    const Value lower = low.arg(value, 1 - n);
    if (!low.absorbs(upper, Op::Shl) || !low.absorbs(lower, Op::UShr) || !low.is_constant(low.arg(lower, 1))) continue;
    const uint32_t count = low.constant(low.arg(lower, 1));
    if (count > 0 && count < 32 && low.is_constant(low.arg(upper, 1), 32 - count))
      return {v_alignbit_b32, {{low.arg(upper, 0)}, {low.arg(lower, 0)}, number(count)}};
  }
  return {};
}

}  // namespace

Choice with_inverted_operand(const LowView& low, Value value) {
  const bool is_and = low.op(value) == Op::And;
  for (uint32_t n = 0; n < 2; ++n) {
    const Value inverted = low.arg(value, n);
    const bool is_beside = low.is_scalar(inverted) == low.is_scalar(value) && !low.plan.placement[inverted].hoisted;
    if (low.op(inverted) != Op::Not || !low.used_once(inverted) || !is_beside) continue;
    const Source mask{low.arg(inverted, 0)};
    const Source other{low.arg(value, 1 - n)};
    if (low.is_scalar(value)) return {is_and ? s_andn2_b32 : s_orn2_b32, {other, mask}};
    return {v_bfi_b32, {mask, is_and ? number(0) : other, is_and ? other : number(UINT32_MAX)}};
  }
  return {};
}

Choice joined_words(const LowView& low, Value value) {
  if (const Choice halves = word_of_halves(low, value)) return halves;
  if (const Choice funnel = funnel_shift(low, value)) return funnel;
  if (const Choice bytes = permutation(low, value)) return bytes;
  return with_inverted_operand(low, value);
}

}  // namespace kiln::amd

// Rewrites the pairs that half_pairs.h finds. A half of a packed result is taken out of its word only for a reader that
// has no partner, which then reads it as it would a loaded one.
//
//   a = fmul x, s; b = fmul y, s    =>    p = native v_pk_mul_f16 (x, y), s; a = u2u p; b = u2u (ushr p, 16)
#include "isa/amd/lower/pack_halves.h"

#include <algorithm>

#include "isa/amd/lower/half_pairs.h"
#include "isa/amd/lower/low_ops.h"
#include "opt/lower/arithmetic.h"

namespace kiln::amd {
namespace {

using namespace ir;
using opt::Extension;
using opt::narrow;
using opt::widen;

/// Its functions take halves of the old function, and give values of the new one.
class Packer : public Rebuilder {
 public:
  Packer(Function& function, Workspace& workspace) : Rebuilder(function, workspace), pairs_(old, live) {
    if (has_work()) words_.reset(old.size());
  }

  [[nodiscard]] bool has_work() const { return pairs_.any(); }

 private:
  /// A source of a packed instruction. Bit 0 of each mask is for the low half of the result, and bit 1 for the high.
  struct PackedSource {
    Value word;
    uint8_t reads_high = 0;
    uint8_t negated = 0;
  };

  Value visit(Value value) override {
    const Value partner = pairs_.partner(value);
    if (partner == kNone) {
      const auto [low, high] = halves_of_word(old, value);
      const Value word = low == kNone ? kNone : whole_word(low, high);
      return word != kNone ? word : copy_alone(value);
    }
    const Value low = std::min(value, partner);
    const Value high = std::max(value, partner);
    if (value == (pairs_.node(value).is_early ? low : high)) words_[low] = words_[high] = emit_pair(low, high);
    return kNone;
  }

  Value copy_alone(Value value) {
    for (Value arg : old.args(value)) {
      if (pairs_.partner(arg) != kNone) set(arg, alone(arg));
    }
    return copy(value);
  }

  HalfPlace place(Value half) {
    const Value partner = pairs_.partner(half);
    if (partner != kNone) return {words_[half], partner < half};
    const Value made = map(half);
    return place_of_half(b.function(), made);
  }

  /// Any value, as one of its own size.
  Value alone(Value value) {
    if (pairs_.partner(value) == kNone) return map(value);
    const auto [word, high] = place(value);
    return narrow(b, high ? b.alu(Op::UShr, word, b.word(16)) : word, k16);
  }

  /// The word that holds just these halves in this order, or kNone.
  Value whole_word(Value low, Value high) {
    const HalfPlace lower = place(low);
    const HalfPlace upper = place(high);
    return lower.word == upper.word && !lower.high && upper.high ? lower.word : kNone;
  }

  Value pack(std::array<Value, 2> made) {
    return b.emit(LowOp::Native, k32, {made[0], made[1], kNone}, low_field::kOpcode(enc::Opcode::v_pack_b32_f16));
  }

  /// For halves that may be integers, whose bits a float instruction could change.
  Value bits_of_both(Value low, Value high) {
    if (const Value word = whole_word(low, high); word != kNone) return word;
    const Value lower = widen(b, alone(low), Extension::Zero);
    const Value upper = widen(b, alone(high), Extension::Any);
    return b.alu(Op::Or, lower, b.alu(Op::Shl, upper, b.word(16)));
  }

  Value emit_pair(Value low, Value high) {
    if (old.op(low) == Op::FToF) return pack({copy_alone(low), copy_alone(high)});
    if (!pairs_.node(low).moves_lanes()) return emit_packed(pairs_.node(low), pairs_.node(high));
    const Value both = bits_of_both(old.arg(low, 0), old.arg(high, 0));
    const std::array args{both, old[low].arg_count > 1 ? map_arg(low, 1) : kNone};
    return b.emit({old.op(low), k32, {args.data(), old[low].arg_count}, old[low].imm});
  }

  Value emit_packed(const HalfPairs::Node& low, const HalfPairs::Node& high) {
    std::array<Value, 3> words{};
    uint32_t reads_high = 0;
    uint32_t negated = 0;
    for (uint32_t n = 0; n < low.count; ++n) {
      const PackedSource source = source_for(low.terms[n], high.terms[n], low.is_float());
      words[n] = source.word;
      reads_high |= uint32_t{source.reads_high} << 2 * n;
      negated |= uint32_t{source.negated} << 2 * n;
    }
    return b.emit({LowOp::Native, k32, words,
                   low_field::kOpcode(low.opcode) | low_field::kReadsHigh(reads_high) | low_field::kNegated(negated) |
                       low_field::kClamp(low.clamp)});
  }

  [[nodiscard]] bool are_constants(Value low, Value high) const {
    return has(old.op(low), trait::kFloating) && has(old.op(high), trait::kFloating);
  }

  PackedSource source_for(HalfPairs::Term low, HalfPairs::Term high, bool is_float) {
    if (are_constants(low.value, high.value)) {
      const auto bits = [&](HalfPairs::Term term) {
        return (old[term.value].imm & 0xffff) ^ (term.negated ? 0x8000 : 0);
      };
      return constants(bits(low), bits(high));
    }
    const auto negated = static_cast<uint8_t>((low.negated ? 1 : 0) | (high.negated ? 2 : 0));
    const HalfPlace lower = place(low.value);
    const HalfPlace upper = place(high.value);
    // A half that has only now become a constant must not be read as a word.
    if (lower.word == upper.word && !has(b.function().op(lower.word), trait::kFloating))
      return {lower.word, static_cast<uint8_t>((lower.high ? 1 : 0) | (upper.high ? 2 : 0)), negated};
    if (const Value again = computed_again(pairs_.node(low.value), pairs_.node(high.value)); again != kNone)
      return {again, 0b10, negated};
    const Value word = is_float ? pack({alone(low.value), alone(high.value)}) : bits_of_both(low.value, high.value);
    if (!b.function().is_constant(word)) return {word, 0b10, negated};
    return constants(b.function()[word].imm & 0xffff, b.function()[word].imm >> 16);
  }

  /// Equal components of several vectors are one value by now, which can have only one partner. Computing a pair a
  /// second time costs no more than packing it, and its halves may then have no other reader.
  Value computed_again(const HalfPairs::Node& low, HalfPairs::Node high) {
    if (low.count < 2 || low.opcode != high.opcode || low.clamp != high.clamp) return kNone;
    const auto is_free = [&] {
      for (uint32_t n = 0; n < low.count; ++n) {
        const Value x = low.terms[n].value;
        const Value y = high.terms[n].value;
        const Value word = place(x).word;
        if (!are_constants(x, y) && word != place(y).word) return false;
      }
      return true;
    };
    if (!is_free() && low.commutes()) std::swap(high.terms[0], high.terms[1]);
    return is_free() ? emit_packed(low, high) : kNone;
  }

  /// Chips differ in what the upper half of an inline constant is, so a word whose upper half is read is never one.
  PackedSource constants(uint64_t low, uint64_t high) {
    if (low == high) return {b.constant(k32, low)};
    const bool swaps = high == 0 || high == 0xffff;
    return swaps ? PackedSource{b.constant(k32, high | low << 16), 0b01}
                 : PackedSource{b.constant(k32, low | high << 16), 0b10};
  }

  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    for (Value phi : old.phis(join)) {
      const Value partner = pairs_.partner(phi);
      if (partner == kNone && is_needed(join, phi)) values.push_back(alone(old.arg(phi, edge)));
      if (partner > phi) values.push_back(bits_of_both(old.arg(phi, edge), old.arg(partner, edge)));
    }
  }

  void bind_join(Value join, Values values) override {
    size_t taken = 0;
    for (Value phi : old.phis(join)) {
      const Value partner = pairs_.partner(phi);
      if (partner == kNone && live[phi]) set(phi, is_needed(join, phi) ? values[taken++] : alone(old.arg(phi, 0)));
      if (partner > phi) words_[phi] = words_[partner] = values[taken++];
    }
  }

  const HalfPairs pairs_;
  PerValue<Value> words_;  // Of the halves that have a partner.
};

bool has_half_arithmetic(const Function& function) {
  if (!function.may_have_sizes(16)) return false;
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (function.type(value) == k16 && op != Op::FToF && has(op, trait::kFloat)) return true;
  }
  return false;
}

}  // namespace

void pack_halves(Function& function, Workspace& workspace) {
  if (!has_half_arithmetic(function)) return;
  Packer packer(function, workspace);
  if (packer.has_work()) packer.run();
}

}  // namespace kiln::amd

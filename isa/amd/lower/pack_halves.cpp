// Rewrites the pairs that half_pairs.h finds. Each half of a packed result is then read as a loaded one would be.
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

class Packer : public Rebuilder {
 public:
  Packer(Function& function, Workspace& workspace) : Rebuilder(function, workspace), pairs_(old, live) {}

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
      const Value word = low == kNone ? kNone : whole_word(map(low), map(high));
      return word != kNone ? word : copy(value);
    }
    if (value < partner) return kNone;
    const Value word = old.op(value) == Op::FToF ? pack({copy(partner), copy(value)})
                                                 : emit_packed(pairs_.node(partner), pairs_.node(value));
    set(partner, narrow(b, word, k16));
    return upper_half(word);
  }

  Value pack(std::array<Value, 2> halves) {
    return b.emit(LowOp::Native, k32, {halves[0], halves[1], kNone}, low_field::kOpcode(enc::Opcode::v_pack_b32_f16));
  }
  Value upper_half(Value word) { return narrow(b, b.alu(Op::UShr, word, b.word(16)), k16); }

  /// The word that holds just these halves in this order, or kNone.
  Value whole_word(Value low, Value high) {
    const HalfPlace lower = place_of_half(b.function(), low);
    const HalfPlace upper = place_of_half(b.function(), high);
    return lower.word == upper.word && !lower.high && upper.high ? lower.word : kNone;
  }

  Value emit_packed(const HalfPairs::Node& low, const HalfPairs::Node& high) {
    std::array<Value, 3> words{};
    uint32_t reads_high = 0;
    uint32_t negated = 0;
    for (uint32_t n = 0; n < low.count; ++n) {
      const PackedSource source = source_for(low.terms[n], high.terms[n]);
      words[n] = source.word;
      reads_high |= uint32_t{source.reads_high} << 2 * n;
      negated |= uint32_t{source.negated} << 2 * n;
    }
    return b.emit({LowOp::Native, k32, words,
                   low_field::kOpcode(low.opcode) | low_field::kReadsHigh(reads_high) | low_field::kNegated(negated) |
                       low_field::kClamp(low.clamp)});
  }

  PackedSource source_for(HalfPairs::Term low, HalfPairs::Term high) {
    const std::array halves{map(low.value), map(high.value)};
    const Function& function = b.function();
    if (std::ranges::all_of(halves, [&](Value half) { return has(function.op(half), trait::kFloating); })) {
      const auto bits = [&](Value half, bool negated) { return function[half].imm ^ (negated ? 0x8000 : 0); };
      return constants(bits(halves[0], low.negated), bits(halves[1], high.negated));
    }
    const auto negated = static_cast<uint8_t>((low.negated ? 1 : 0) | (high.negated ? 2 : 0));
    const HalfPlace lower = place_of_half(function, halves[0]);
    const HalfPlace upper = place_of_half(function, halves[1]);
    if (lower.word == upper.word)
      return {lower.word, static_cast<uint8_t>((lower.high ? 1 : 0) | (upper.high ? 2 : 0)), negated};
    return {pack(halves), 0b10, negated};
  }

  /// Chips differ in what the upper half of an inline constant is, so a word whose upper half is read is never one.
  PackedSource constants(uint64_t low, uint64_t high) {
    if (low == high) return {b.constant(k32, low)};
    const bool swaps = high == 0 || high == 0xffff;
    return swaps ? PackedSource{b.constant(k32, high | low << 16), 0b01}
                 : PackedSource{b.constant(k32, low | high << 16), 0b10};
  }

  /// A phi may carry integers, whose bits a float instruction could change.
  Value bits_of_both(Value low, Value high) {
    if (const Value word = whole_word(low, high); word != kNone) return word;
    const Value lower = widen(b, low, Extension::Zero);
    return b.alu(Op::Or, lower, b.alu(Op::Shl, widen(b, high, Extension::Any), b.word(16)));
  }

  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    for (Value phi : old.phis(join)) {
      const Value partner = pairs_.partner(phi);
      if (partner == kNone && is_needed(join, phi)) values.push_back(map_arg(phi, edge));
      if (partner <= phi) continue;
      const Value low = map_arg(phi, edge);
      values.push_back(bits_of_both(low, map_arg(partner, edge)));
    }
  }

  void bind_join(Value join, Values values) override {
    size_t taken = 0;
    for (Value phi : old.phis(join)) {
      const Value partner = pairs_.partner(phi);
      if (partner == kNone && live[phi]) set(phi, is_needed(join, phi) ? values[taken++] : map_arg(phi, 0));
      if (partner <= phi) continue;
      set(phi, narrow(b, values[taken], k16));
      set(partner, upper_half(values[taken++]));
    }
  }

  const HalfPairs pairs_;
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

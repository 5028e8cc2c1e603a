// Emits arithmetic: the instruction that a chooser has picked, or the few operations that take none, or several.
#include <algorithm>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/wide_scalars.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// Both words must be constants, or lie side by side in one bank.
void add_wide_source(const Emission& e, OperandList& sources, Value value) {
  OperandList pair = e.values.words_of(value);
  const Words before = sources.all();
  bool usable = pair[0].is_constant() && pair[1].is_constant();
  for (size_t n = 1; n < before.size(); ++n) {
    usable |= before[n].continues && before[n - 1].same_value(pair[0]) && before[n].same_value(pair[1]);
  }
  if (!usable) return e.code.add_group(sources, pair.all(), pair[0].bank == Bank::Vector ? Bank::Vector : pair[1].bank);
  pair[1].continues = true;
  for (const Operand& half : pair.all()) sources.add(half);
}

/// Adds source n of a choice to the operands, where it is not simply one word in a register. Returns whether the
/// instruction is to negate it.
[[gnu::noinline]] bool add_special_source(const Emission& e, const Choice& choice, uint32_t n, OperandList& sources) {
  const Source& source = choice.sources[n];
  const Inst& inst = e.function[source.value];
  // A literal takes no modifier, so a constant gets its sign here.
  const bool is_constant = inst.op == Op::Const;
  const uint64_t sign = is_constant ? uint64_t{1} << (inst.type.bits - 1) : 0;
  uint64_t bits = (inst.imm & ~(source.absolute ? sign : 0)) ^ (source.negated ? sign : 0);
  bool is_negated = source.negated && !is_constant;
  if (is_constant && inst.type == k64) {
    // A double that needs both words goes into registers, which then serve either sign.
    if (enc::info(choice.opcode).sources[n].is_float() && static_cast<uint32_t>(bits) != 0 && (bits & sign) != 0) {
      bits ^= sign;
      is_negated = true;
    }
    sources.add(Operand::constant(static_cast<uint32_t>(bits)));
    sources.add(Operand::constant(static_cast<uint32_t>(bits >> 32)));
    sources[sources.size() - 1].continues = true;
  } else if (inst.type.bits == 64) {
    add_wide_source(e, sources, source.value);
  } else if (choice.opcode == v_cvt_f64_f32 && inst.type == k16) {
    // No instruction converts a half to a double, but simplification joins the two steps.
    sources.add(e.code.compute(v_cvt_f32_f16, {e.values.word(source.value)}));
  } else if (is_constant && inst.type != kBool) {
    sources.add(Operand::constant(static_cast<uint32_t>(bits)));
  } else {
    sources.add(source.value == kNone ? Operand::constant(source.constant) : e.values.word(source.value));
  }
  return is_negated;
}

/// A bit for each source of an instruction.
struct SourceMasks {
  uint32_t negated = 0;
  uint32_t absolute = 0;
  uint32_t halves = 0;
  uint32_t high_halves = 0;
  uint32_t in_vgprs = 0;  // Those that are single VGPRs, which any vector instruction can read.
};

[[gnu::always_inline]] inline SourceMasks add_sources(const Emission& e, const Choice& choice, OperandList& sources) {
  SourceMasks bits;
  for (uint32_t n = 0; n < choice.count; ++n) {
    const Source& source = choice.sources[n];
    const Inst& inst = e.function[source.value];
    if (e.values.has_words(source.value) && inst.type.bits != 64 && choice.opcode != v_cvt_f64_f32) {
      const Operand word = e.values.word(source.value);
      sources.add(word);
      bits.in_vgprs |= uint32_t{word.bank == Bank::Vector} << n;
      bits.negated |= uint32_t{source.negated} << n;
    } else {
      bits.negated |= uint32_t{add_special_source(e, choice, n, sources)} << n;
    }
    if (!(source.absolute | source.half | source.high)) continue;
    bits.absolute |= uint32_t{source.absolute && inst.op != Op::Const} << n;
    bits.halves |= uint32_t{source.half} << n;
    bits.high_halves |= uint32_t{source.high} << n;
  }
  return bits;
}

[[gnu::always_inline]] inline void set_modifiers(Instr& instr, const Choice& choice, SourceMasks bits) {
  instr.marks = choice.clamp ? mark::kClamp : 0;
  instr.output_modifier = choice.output_modifier;
  instr.negated = bits.negated;
  instr.absolute = bits.absolute;
  instr.halves = bits.halves;
  instr.high_halves = bits.high_halves;
  instr.parts = {choice.sources[0].part, choice.sources[1].part};
}

/// Whether a logical operation on masks is sure to give no inactive lane.
bool stays_within_exec(const Emission& e, Value value, const Choice& choice, Words sources) {
  const Program& program = e.code.program();
  const bool inverts_second = choice.opcode == masks::kAndNot.in(program) || choice.opcode == masks::kOrNot.in(program);
  const bool first = e.exec.contains(sources[0]);
  const bool second = !inverts_second && e.exec.contains(sources[1]);
  return e.function.op(value) == Op::And ? first || second : first && second;
}

/// Where SCC is the opposite of the condition, subtracting -1 and SCC gives the same sum.
Operand add_scc(const Emission& e, Increment increment) {
  const Operand base = e.values.word(increment.base);
  if (set_scc(e, increment.condition)) return e.code.compute(s_addc_u32, {base, Operand::constant(0)});
  return e.code.compute(s_subb_u32, {base, Operand::constant(UINT32_MAX)});
}

Operand upper_word_of(const Emission& e, const WideOperation& operation) {
  OperandList sources;
  for (size_t n = 0; n < operation.words.size(); n += 2) {
    const std::array pair{e.values.word(operation.words[n]), e.values.word(operation.words[n + 1])};
    e.code.add_group(sources, pair, Bank::Scalar);
  }
  OperandList results = e.code.new_group(Bank::Scalar, 2);
  e.code.emit(operation.opcode, results.all(), sources.all());
  return results[1];
}

Operand invert_boolean(const Emission& e, Value value, Operand x) {
  if (e.plan.is_scalar(value)) return e.code.compute_mask(masks::kNot, {x});
  const Operand others = e.code.compute_mask(masks::kAndNot, {e.exec.lanes(), x});
  e.exec.note_contained(others);
  return others;
}

Operand integer_magnitude(const Emission& e, Value, Operand x) {
  const Operand negative = e.code.compute(v_sub_nc_u32, {Operand::constant(0), x});
  return e.code.compute(v_max_i32, {x, negative});
}

/// The hardware counts from the top, and gives -1 if it finds nothing.
Operand find_highest_bit(const Emission& e, Value value, Operand x) {
  const bool scalar = e.plan.is_scalar(value);
  const alu::Row& row = alu::row(e.function.op(value));
  const Operand from_top = e.code.compute(scalar ? row.scalar : row.vector.word, {x});
  const Operand from_bottom = e.code.compute(scalar ? s_xor_b32 : v_xor_b32, {Operand::constant(31), from_top});
  return e.code.compute(scalar ? s_max_i32 : v_max_i32, {Operand::constant(UINT32_MAX), from_bottom});
}

Operand half_in_clean_word(const Emission& e, Value, Operand x) {
  const Operand half = e.code.compute(v_cvt_f16_f32, {x});
  return e.code.compute(v_and_b32, {Operand::constant(0xffff), half});
}

/// An operation on one operand that has no choice.
struct Sequence {
  Op op;
  Operand (*compute)(const Emission& e, Value value, Operand x);
};
constexpr auto kSequences = std::to_array<Sequence>({
    {Op::Not, invert_boolean},
    {Op::IAbs, integer_magnitude},
    {Op::UFindMsb, find_highest_bit},
    {Op::IFindMsb, find_highest_bit},
    {Op::PackHalf, half_in_clean_word},
});

/// For any result: a mask, a pair, a uniform value, or one with a carry. The sources must be legal.
[[gnu::noinline]] void emit_with_results(const Emission& e, Value value, const Choice& choice, OperandList& sources,
                                         const SourceMasks& bits, std::optional<uint32_t> lanes) {
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  if (choice.opcode == v_fma_mixhi_f16) sources.add(e.values.word(value));
  const bool is_mask = e.function.type(value) == kBool;
  const Bank unit = info.unit == enc::Unit::Valu ? Bank::Vector : Bank::Scalar;
  OperandList results = is_mask ? OperandList{e.code.new_mask()} : e.code.new_group(unit, e.values.word_count(value));
  e.values.bind(value, results.all());
  if (const Value carry = e.plan.facts[value].carry; carry != kNone) {
    results.add(e.code.new_mask());
    e.values.bind(carry, results[1]);
    e.code.program().temps[results[1].id].prefers_vcc = true;
  } else if (info.destination_count == 2) {
    // Nobody reads the carry.
    const Operand null = Operand::fixed(enc::code::kNull, e.code.program().mask_size());
    results.add(e.code.chip().has(enc::Feature::NullRegister) ? null : e.code.new_mask());
  }
  Instr& instr = e.code.emit(choice.opcode, results.all(), sources.all());
  set_modifiers(instr, choice, bits);
  if (lanes) {
    instr.marks |= mark::kDpp;
    instr.immediate = static_cast<int32_t>(*lanes);
  }

  if (is_mask) {
    const bool compares = unit == Bank::Vector;
    if (compares || stays_within_exec(e, value, choice, sources.all())) e.exec.note_contained(results[0]);
    e.code.program().temps[results[0].id].prefers_vcc = compares;
  } else if (unit == Bank::Vector && e.plan.is_scalar(value)) {
    e.values.bind(value, e.code.copy(results[0], Bank::Scalar));
  }
}

}  // namespace

void emit_choice(const Emission& e, Value value, const Choice& choice) {
  OperandList sources;
  const SourceMasks bits = add_sources(e, choice, sources);
  const bool may_read_lane = e.function.may_have_traits(trait::kReadsOneLane);
  const std::optional<uint32_t> lanes = may_read_lane ? absorb_move_across_lanes(e, choice, sources) : std::nullopt;
  if (bits.in_vgprs + 1 != 1U << choice.count) {
    Instr fields;
    set_modifiers(fields, choice, bits);
    legalize(e.code, choice.opcode, sources, fields);
  }
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  const bool gives_one_vgpr = info.unit == enc::Unit::Valu && info.destination_count == 1 &&
                              e.function.type(value) == k32 && !e.plan.is_scalar(value);
  if (!gives_one_vgpr || choice.opcode == v_fma_mixhi_f16 || lanes)
    return emit_with_results(e, value, choice, sources, bits, lanes);
  const Operand result = e.code.new_temp(Bank::Vector);
  e.values.bind(value, Words(&result, 1));
  set_modifiers(e.code.emit(choice.opcode, {&result, 1}, sources.all()), choice, bits);
}

void emit_renaming(const Emission& e, Value value) {
  const Inst& inst = e.function[value];
  const Value first = e.function.arg(value, 0);
  if (inst.op == Op::HighWord) return e.values.bind(value, e.values.word(first, 1));
  if (inst.op != Op::Vec && inst.op != Op::Pack64) {
    const uint32_t count = e.values.word_count(value);
    const uint32_t skipped = inst.op == Op::Extract ? inst.get(field::kComponent) * count : 0;
    return e.values.bind(value, e.values.words_of(first, skipped, count).all());
  }
  uint32_t bound = 0;
  for (Value part : e.function.args(value)) {
    for (uint32_t n = 0; n < e.values.word_count(part); ++n) e.values.bind_word(value, bound++, e.values.word(part, n));
  }
  // A pointer or a descriptor is combined once, here. If nobody wants it whole, that is dead code.
  if (inst.op == Op::Vec && e.plan.is_scalar(value) && inst.type.bits == 32 && inst.type.components <= 8 &&
      inst.type.components % 2 == 0) {
    e.values.bind_tuple(value, e.values.tuple(value));
  }
}

void emit_arithmetic(const Emission& e, Value value) {
  const Op op = e.function.op(value);
  if (is_renaming(e.function, value)) return emit_renaming(e, value);
  if (op == Op::Select) return emit_select(e, value);
  if (op == Op::ULt && e.plan.facts[e.function.arg(value, 0)].carry == value) return;
  if (has(op, trait::kCompare)) return e.values.bind(value, boolean_from_scc(e, set_scc(e, value)));
  if (const auto wide = wide_operation(e.plan, value)) return e.values.bind(value, upper_word_of(e, *wide));
  if (const Increment increment = scalar_increment(e.plan, value)) return e.values.bind(value, add_scc(e, increment));
  const auto* sequence = std::ranges::find(kSequences, op, &Sequence::op);
  if (sequence == kSequences.end()) {
    const uint32_t bits = e.function.type(e.function.arg(value, 0)).bits;
    unsupported(std::string(info(op).name) + " on " + std::to_string(bits) + " bits");
  }
  e.values.bind(value, sequence->compute(e, value, e.values.arg(value, 0)));
}

}  // namespace kiln::amd

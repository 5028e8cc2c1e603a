// Emits arithmetic, lane masks and SCC, interpolation, derivatives and the operations across lanes.
#include <algorithm>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

bool Selector::is_within_exec(Operand mask) const {
  if (!mask.is_temp()) return mask.is_fixed(enc::code::kExecLo) || (mask.is_constant() && mask.id == 0);
  return mask.id < within_exec_.size() && within_exec_[mask.id] == exec_epoch_;
}

void Selector::mark_within_exec(Operand mask) {
  within_exec_.resize(program_.temps.size());
  within_exec_[mask.id] = exec_epoch_;
}

/// A mask means nothing in inactive lanes, unless it is known to have none.
Operand Selector::only_active(Operand mask) {
  if (is_within_exec(mask)) return mask;
  const Operand active = mask.is_constant() ? compute_mask(masks::kMove, {program_.exec()})
                                            : compute_mask(masks::kAnd, {mask, program_.exec()});
  mark_within_exec(active);
  return active;
}

/// Logical instructions leave in SCC whether their result is other than 0.
bool Selector::reuse_scc(Operand tested) {
  constexpr std::array kLogical{s_and_b32,   s_and_b64,   s_or_b32,   s_or_b64,   s_xor_b32, s_xor_b64,
                                s_andn2_b32, s_andn2_b64, s_orn2_b32, s_orn2_b64, s_bfe_u32, s_lshr_b32};
  if (program_.code.size() == program_.blocks[block_].code.first) return false;
  Instr& last = program_.code.back();
  if (std::find(kLogical.begin(), kLogical.end(), last.opcode) == kLogical.end() ||
      !program_.results(last)[0].same_value(tested))
    return false;
  last.marks |= mark::kSccUsed;
  return true;
}

void Selector::set_scc_if_any(Operand mask) {
  if (!reuse_scc(mask))
    emit(masks::kDiffers.in(program_), {}, {mask, Operand::constant(0, mask.size)}).marks |= mark::kSccUsed;
}

bool Selector::set_scc(Value value) {
  const Condition condition = plan_.condition(value);
  if (!plan_.is_scalar_compare(condition.value)) {
    const Operand mask = word(condition.value);
    set_scc_if_any(plan_.is_scalar(condition.value) ? mask : only_active(mask));
    return !condition.negated;
  }
  const Op op = function_.op(condition.value);
  OperandList sources{word(function_.arg(condition.value, 0)), word(function_.arg(condition.value, 1))};
  if ((op == Op::IEq || op == Op::INe) && sources[1].same_value(Operand::constant(0)) && reuse_scc(sources[0])) {
    return (op == Op::INe) != condition.negated;
  }
  legalize(alu::row(op).scalar, sources);
  emit(alu::row(op).scalar, {}, sources.all()).marks |= mark::kSccUsed;
  return !condition.negated;
}

void Selector::emit_choice(Value value, const Choice& choice) {
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  OperandList sources;
  Instr fields;
  for (uint32_t n = 0; n < choice.count; ++n) {
    const Source& source = choice.sources[n];
    const Inst& inst = function_[source.value];
    // A literal takes no modifier, so a constant gets its sign here.
    const bool is_constant = inst.op == Op::Const;
    const uint64_t sign = is_constant ? uint64_t{1} << (inst.type.bits - 1) : 0;
    uint64_t bits = (inst.imm & ~(source.absolute ? sign : 0)) ^ (source.negated ? sign : 0);
    if (is_constant && inst.type == k64) {
      // A double that needs both words goes into registers, which then serve either sign.
      if (info.sources[n].is_float() && static_cast<uint32_t>(bits) != 0 && (bits & sign) != 0) {
        bits ^= sign;
        fields.negated |= 1 << n;
      }
      sources.add(Operand::constant(static_cast<uint32_t>(bits)));
      sources.add({.id = static_cast<uint32_t>(bits >> 32), .kind = Operand::Kind::Constant, .continues = true});
    } else if (inst.type.bits == 64) {
      add_wide_source(sources, source.value);
    } else if (choice.opcode == v_cvt_f64_f32 && inst.type == k16) {
      // No instruction converts a half to a double, but simplification joins the two steps.
      sources.add(compute(v_cvt_f32_f16, {word(source.value)}));
    } else if (is_constant && inst.type != kBool) {
      sources.add(Operand::constant(static_cast<uint32_t>(bits)));
    } else {
      sources.add(source.value == kNone ? Operand::constant(source.constant) : word(source.value));
    }
    fields.negated |= (source.negated && !is_constant ? 1 : 0) << n;
    fields.absolute |= (source.absolute && !is_constant ? 1 : 0) << n;
    fields.halves |= (source.half ? 1 : 0) << n;
    fields.high_halves |= (source.high ? 1 : 0) << n;
  }
  fields.output_modifier = choice.output_modifier;
  fields.marks = choice.clamp ? mark::kClamp : 0;
  legalize(choice.opcode, sources, fields);
  if (choice.opcode == v_fma_mixhi_f16) sources.add(word(value));

  const bool is_mask = function_.type(value) == kBool;
  const bool to_scalar = !is_mask && info.unit == enc::Unit::Valu && plan_.is_scalar(value);
  OperandList results = is_mask
                            ? OperandList{new_mask()}
                            : new_group(info.unit == enc::Unit::Valu ? Bank::Vector : Bank::Scalar, word_count(value));
  bind(value, results.all());
  if (info.destination_count == 2) {
    results.add(program_.chip->has(enc::Feature::NullRegister) ? Operand::fixed(enc::code::kNull, program_.mask_size())
                                                               : new_mask());
  }
  Instr& instr = emit(choice.opcode, results.all(), sources.all());
  instr.negated = fields.negated;
  instr.absolute = fields.absolute;
  instr.halves = fields.halves;
  instr.high_halves = fields.high_halves;
  instr.parts = {choice.sources[0].part, choice.sources[1].part};
  instr.output_modifier = choice.output_modifier;
  instr.marks = fields.marks;
  if (to_scalar) bind(value, copy(results[0], Bank::Scalar));
  if (!is_mask) return;

  const bool compares = info.unit == enc::Unit::Valu;
  const bool first = !compares && is_within_exec(sources[0]);
  const bool second = !compares && is_within_exec(sources[1]) && choice.opcode != masks::kAndNot.in(program_) &&
                      choice.opcode != masks::kOrNot.in(program_);
  if (compares || (function_.op(value) == Op::And ? first || second : first && second)) mark_within_exec(results[0]);
  program_.temps[results[0].id].prefers_vcc = compares;
}

/// Both words must be constants, or lie side by side in one bank.
void Selector::add_wide_source(OperandList& sources, Value value) {
  OperandList pair = words_of(value);
  const Words before = sources.all();
  bool usable = pair[0].is_constant() && pair[1].is_constant();
  for (size_t n = 1; n < before.size(); ++n) {
    usable |= before[n].continues && before[n - 1].same_value(pair[0]) && before[n].same_value(pair[1]);
  }
  if (!usable) return add_group(sources, pair.all(), pair[0].bank == Bank::Vector ? Bank::Vector : pair[1].bank);
  pair[1].continues = true;
  for (const Operand& half : pair.all()) sources.add(half);
}

void Selector::emit_renaming(Value value) {
  const Inst& inst = function_[value];
  const Value first = function_.arg(value, 0);
  if (inst.op == Op::HighWord) return bind(value, word(first, 1));
  if (inst.op != Op::Vec && inst.op != Op::Pack64) {
    const uint32_t count = word_count(value);
    return bind(value, words_of(first, inst.op == Op::Extract ? inst.get(field::kComponent) * count : 0, count).all());
  }
  gathered_.clear();
  for (Value part : function_.args(value)) {
    for (uint32_t n = 0; n < word_count(part); ++n) gathered_.push_back(word(part, n));
  }
  bind(value, gathered_);
  // A pointer or a descriptor is combined once, here. If nobody wants it whole, that is dead code.
  if (inst.op == Op::Vec && plan_.is_scalar(value) && inst.type.bits == 32 && inst.type.components <= 8 &&
      inst.type.components % 2 == 0) {
    bindings_[value].whole = tuple(value);
  }
}

void Selector::emit_select(Value value) {
  const Value condition = function_.arg(value, 0);
  const bool is_mask = function_.type(value) == kBool;
  OperandList results;
  for (uint32_t n = 0; n < word_count(value); ++n) {
    OperandList sides{word(function_.arg(value, 1), n), word(function_.arg(value, 2), n)};
    if (selects_by_scc(plan_, value)) {
      const Opcode opcode = is_mask ? masks::kSelect.in(program_) : s_cselect_b32;
      legalize(opcode, sides);
      if (!set_scc(condition)) std::swap(sides[0], sides[1]);
      results.add(compute(opcode, {sides[0], sides[1]}));
    } else if (is_mask) {
      const Operand taken = compute_mask(masks::kAnd, {sides[0], word(condition)});
      results.add(compute_mask(masks::kOr, {taken, compute_mask(masks::kAndNot, {sides[1], word(condition)})}));
    } else {
      results.add(compute(v_cndmask_b32, {sides[1], sides[0], word(condition)}));
    }
  }
  bind(value, results.all());
}

/// The operations that take no instruction, or several.
void Selector::emit_arithmetic(Value value) {
  const Op op = function_.op(value);
  if (is_renaming(function_, value)) return emit_renaming(value);
  if (op == Op::Select) return emit_select(value);
  if (const std::optional<Increment> increment = scalar_increment(plan_, value)) {
    const Operand base = word(increment->base);
    const bool adds_scc = set_scc(increment->condition);
    return bind(value,
                compute(adds_scc ? s_addc_u32 : s_subb_u32, {base, Operand::constant(adds_scc ? 0 : UINT32_MAX)}));
  }
  if (is_compare(op)) {
    const uint32_t if_set = set_scc(value) ? UINT32_MAX : 0;
    const uint8_t size = program_.mask_size();
    return bind(value,
                compute_mask(masks::kSelect, {Operand::constant(if_set, size), Operand::constant(~if_set, size)}));
  }
  const Operand x = word(function_.arg(value, 0));
  const bool scalar = plan_.is_scalar(value);
  if (op == Op::Not) {
    bind(value, scalar ? compute_mask(masks::kNot, {x}) : compute_mask(masks::kAndNot, {program_.exec(), x}));
    if (!scalar) mark_within_exec(word(value));
  } else if (op == Op::IAbs) {
    bind(value, compute(v_max_i32, {x, compute(v_sub_nc_u32, {Operand::constant(0), x})}));
  } else if (op == Op::UFindMsb || op == Op::IFindMsb) {
    // The hardware counts from the top, and gives -1 if it finds nothing.
    const Operand from_top = compute(scalar ? alu::row(op).scalar : alu::row(op).vector.word, {x});
    const Operand from_bottom = compute(scalar ? s_xor_b32 : v_xor_b32, {Operand::constant(31), from_top});
    bind(value, compute(scalar ? s_max_i32 : v_max_i32, {Operand::constant(UINT32_MAX), from_bottom}));
  } else if (op == Op::PackHalf) {
    bind(value, compute(v_and_b32, {Operand::constant(0xffff), compute(v_cvt_f16_f32, {x})}));
  } else {
    unsupported(std::string(info(op).name) + " on " + std::to_string(function_.type(function_.arg(value, 0)).bits) +
                " bits");
  }
}

/// Source 0 comes from the lane that the DPP control names.
Operand Selector::compute_across(Opcode opcode, uint32_t control, Operands sources) {
  const Operand result = compute(opcode, sources);
  program_.code.back().marks = mark::kDpp;
  program_.code.back().immediate = static_cast<int32_t>(control);
  return result;
}

void Selector::emit_derivative(Value value) {
  using enc::dpp::quad_perm;
  const bool along_x = function_.op(value) == Op::Ddx;
  const uint32_t from = !function_[value].get<bool>(field::kFine) ? 0
                        : along_x                                 ? quad_perm(0, 0, 2, 2)
                                                                  : quad_perm(0, 1, 0, 1);
  const uint32_t to = from + (along_x ? quad_perm(1, 1, 1, 1) : quad_perm(2, 2, 2, 2));
  const Operand x = in_vgpr(function_.arg(value, 0));
  const Opcode subtract = function_.type(value) == k16 ? v_sub_f16 : v_sub_f32;
  bind(value, compute_across(subtract, to, {x, compute_across(v_mov_b32, from, {x})}));
}

/// Without a discard, the hardware knows which lanes are helpers, and ignores what they export.
bool Selector::only_exports_follow(Value value) const {
  for (Value later : Range{next(value), function_.all().last}) {
    const Op op = function_.op(later);
    if (op != LowOp::Export && !function_[later].is_pure() && op != Op::Nop) return false;
  }
  return true;
}

void Selector::emit_lane_operation(Value value) {
  const Op op = function_.op(value);
  const Operand x = function_[value].arg_count == 0 ? Operand{} : word(function_.arg(value, 0));
  const Operand all = Operand::constant(UINT32_MAX, program_.mask_size());
  const Operand none = Operand::constant(0, program_.mask_size());
  switch (op) {
    case LowOp::LaunchLanes: return bind(value, launch_lanes_);
    case Op::IsHelper:
      bind(value, compute_mask(masks::kAndNot, {program_.exec(), variables_[0]}));
      return mark_within_exec(word(value));
    case LowOp::EndHelpers:
      quads_are_whole_ &= !abi_.usage.discards && only_exports_follow(value);
      if (!quads_are_whole_) write_exec(masks::kMove, {variables_[0]});
      helpers_running_ = false;
      return;
    case LowOp::LaneIndex: {
      const Operand every_bit = Operand::constant(UINT32_MAX);
      const Operand low = compute(v_mbcnt_lo_u32_b32, {every_bit, Operand::constant(0)});
      return bind(value, program_.wave_size == 32 ? low : compute(v_mbcnt_hi_u32_b32, {every_bit, low}));
    }
    case Op::VoteAny: set_scc_if_any(only_active(x)); return bind(value, compute_mask(masks::kSelect, {all, none}));
    case Op::VoteAll:
      set_scc_if_any(compute_mask(masks::kAndNot, {program_.exec(), x}));
      return bind(value, compute_mask(masks::kSelect, {none, all}));
    case Op::QuadAny: return bind(value, compute_mask(masks::kWholeQuads, {only_active(x)}));
    case Op::Ballot:
      if (program_.wave_size == 32) return bind(value, std::array{only_active(x), Operand::constant(0)});
      bindings_[value].whole = in_bank(only_active(x), Bank::Scalar);
      return;
    case Op::QuadSwizzle:
      return bind(value, compute_across(v_mov_b32, function_[value].get(field::kPattern), {in_bank(x, Bank::Vector)}));
    case Op::ReadFirst: return bind(value, x.is_temp(Bank::Vector) ? copy(x, Bank::Scalar) : x);
    case Op::ReadLane: {
      Operand lane = word(function_.arg(value, 1));
      lane = lane.is_constant() ? Operand::constant(lane.id % program_.wave_size) : in_bank(lane, Bank::Scalar);
      return bind(value, x.is_temp(Bank::Vector) ? compute(v_readlane_b32, {x, lane}) : x);
    }
    default: unsupported(std::string(function_.info(op).name));
  }
}

}  // namespace kiln::amd

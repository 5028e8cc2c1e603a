// Emits what reads a boolean as a whole: the way from a lane mask into SCC, selects, votes and ballots. SCC is no
// temporary, so it is always set right before the instruction that reads it.
#include <algorithm>
#include <utility>

#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/scalar_floats.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// Logical instructions leave in SCC whether their result is other than 0.
bool reuse_scc(const Emission& e, Operand tested) {
  constexpr std::array kLogical{s_and_b32,   s_and_b64,   s_or_b32,   s_or_b64,   s_xor_b32, s_xor_b64,
                                s_andn2_b32, s_andn2_b64, s_orn2_b32, s_orn2_b64, s_bfe_u32, s_lshr_b32};
  Instr* last = e.code.last_in_block();
  if (last == nullptr) return false;
  if (std::find(kLogical.begin(), kLogical.end(), last->opcode) == kLogical.end() ||
      !e.code.program().results(*last)[0].same_value(tested))
    return false;
  last->marks |= mark::kSccUsed;
  return true;
}

void set_scc_if_any(const Emission& e, Operand mask) {
  if (reuse_scc(e, mask)) return;
  const Opcode differs = masks::kDiffers.in(e.code.program());
  e.code.emit(differs, {}, {mask, Operand::constant(0, mask.size)}).marks |= mark::kSccUsed;
}

/// Returns whether SCC is 1 where the floats are equal. See is_decided_by_bits.
bool compare_float_bits(const Emission& e, Operand x, Operand constant) {
  constexpr uint32_t kExponentBits = 0x7f800000;
  if (constant.id == 0) {
    e.code.compute(s_and_b32, {x, Operand::constant(kExponentBits)});
  } else {
    OperandList sources{x, constant};
    legalize(e.code, s_cmp_eq_u32, sources);
    e.code.emit(s_cmp_eq_u32, {}, sources.all());
  }
  e.code.last_in_block()->marks |= mark::kSccUsed;
  return constant.id != 0;
}

}  // namespace

bool set_scc(const Emission& e, Value value) {
  const Condition condition = e.plan.condition(value);
  if (!e.plan.is_scalar_compare(condition.value)) {
    const Operand mask = e.values.word(condition.value);
    set_scc_if_any(e, e.plan.is_scalar(condition.value) ? mask : e.exec.only_active(mask));
    return !condition.negated;
  }
  const Op op = e.function.op(condition.value);
  OperandList sources{e.values.arg(condition.value, 0), e.values.arg(condition.value, 1)};
  if ((op == Op::FEq || op == Op::FNe) && !e.plan.has_scalar_floats)
    return compare_float_bits(e, sources[0], sources[1]) == ((op == Op::FEq) != condition.negated);
  if ((op == Op::IEq || op == Op::INe) && sources[1].same_value(Operand::constant(0)) && reuse_scc(e, sources[0])) {
    return (op == Op::INe) != condition.negated;
  }
  const Opcode opcode = has(op, trait::kFloat) ? scalar_float_opcode(e.plan, condition.value) : alu::row(op).scalar;
  legalize(e.code, opcode, sources);
  e.code.emit(opcode, {}, sources.all()).marks |= mark::kSccUsed;
  return !condition.negated;
}

Operand boolean_from_scc(const Emission& e, bool true_if) {
  const Operand all = Operand::constant(UINT32_MAX, e.code.program().mask_size());
  const Operand none = Operand::constant(0, all.size);
  return e.code.compute_mask(masks::kSelect, {true_if ? all : none, true_if ? none : all});
}

void emit_select(const Emission& e, Value value) {
  const Value condition = e.function.arg(value, 0);
  const bool is_mask = e.function.type(value) == kBool;
  OperandList results;
  for (uint32_t n = 0; n < e.values.word_count(value); ++n) {
    OperandList sides{e.values.word(e.function.arg(value, 1), n), e.values.word(e.function.arg(value, 2), n)};
    if (selects_by_scc(e.plan, value)) {
      const Opcode opcode = is_mask ? masks::kSelect.in(e.code.program()) : s_cselect_b32;
      legalize(e.code, opcode, sides);
      if (!set_scc(e, condition)) std::swap(sides[0], sides[1]);
      results.add(e.code.compute(opcode, {sides[0], sides[1]}));
    } else if (is_mask) {
      const Operand taken = e.code.compute_mask(masks::kAnd, {sides[0], e.values.word(condition)});
      const Operand not_taken = e.code.compute_mask(masks::kAndNot, {sides[1], e.values.word(condition)});
      results.add(e.code.compute_mask(masks::kOr, {taken, not_taken}));
    } else {
      results.add(e.code.compute(v_cndmask_b32, {sides[1], sides[0], e.values.word(condition)}));
    }
  }
  e.values.bind(value, results.all());
}

void emit_vote_any(const Emission& e, Value value) {
  set_scc_if_any(e, e.exec.only_active(e.values.arg(value, 0)));
  e.values.bind(value, boolean_from_scc(e, true));
}

void emit_vote_all(const Emission& e, Value value) {
  set_scc_if_any(e, e.code.compute_mask(masks::kAndNot, {e.exec.lanes(), e.values.arg(value, 0)}));
  e.values.bind(value, boolean_from_scc(e, false));
}

void emit_quad_any(const Emission& e, Value value) {
  const Operand lanes = e.exec.only_active(e.values.arg(value, 0));
  e.values.bind(value, e.code.compute_mask(masks::kWholeQuads, {lanes}));
}

void emit_ballot(const Emission& e, Value value) {
  const Operand lanes = e.exec.only_active(e.values.arg(value, 0));
  if (e.plan.wave_size == 32) return e.values.bind(value, std::array{lanes, Operand::constant(0)});
  e.values.bind_tuple(value, e.code.in_bank(lanes, Bank::Scalar));
}

}  // namespace kiln::amd

// Emits reads of other lanes, shuffles, reductions and scans on words.
//
// Those that need inactive lanes turn the whole wave on. Inactive lanes of allocated VGPRs hold the values of other
// paths, so that stretch works only in two VGPRs that the allocator never sees.
#include "ir/evaluate.h"
#include "isa/amd/abi/usage.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;
namespace dpp = enc::dpp;

constexpr Operand kTotal = Operand::fixed(kWholeWaveVgprs, 1, Bank::Vector);
constexpr Operand kOther = Operand::fixed(kWholeWaveVgprs + 1, 1, Bank::Vector);
/// In a shared VGPR, lanes n and n + 32 are one.
constexpr Operand kFromLowHalf = Operand::fixed(kWholeWaveVgprs + 2, 1, Bank::Vector);
constexpr Operand kFromHighHalf = Operand::fixed(kWholeWaveVgprs + 3, 1, Bank::Vector);

constexpr Operand kWordShift = Operand::constant(2);
constexpr uint32_t kInPlace = dpp::quad_perm(0, 1, 2, 3);
// Rows of 16 lanes that an instruction skips.
constexpr uint8_t kLowRows = 0b0011;
constexpr uint8_t kHighRows = 0b1100;
constexpr uint8_t kEvenRows = 0b0101;
/// The pattern of ds_swizzle_b32 that exchanges the two rows of each 32 lanes.
constexpr int32_t kOtherRow = 0x401f;

Instr& emit_in_place(const Emission& e, Opcode opcode, Operand result, Operands sources) {
  e.code.program().uses_whole_wave_vgprs = true;
  Instr& instr = e.code.emit(opcode, {result}, sources);
  instr.marks = mark::kWholeWaveVgprs;
  return instr;
}

void emit_across(const Emission& e, Opcode opcode, uint32_t control, Operand result, Operands sources,
                 uint8_t skipped_rows = 0) {
  Instr& instr = emit_in_place(e, opcode, result, sources);
  instr.marks |= mark::kDpp;
  instr.immediate = static_cast<int32_t>(control);
  instr.skipped_rows = skipped_rows;
}

Operand read_in_place(const Emission& e, Opcode opcode, Operands sources) {
  const Operand result = e.code.new_temp(opcode == v_readlane_b32 ? Bank::Scalar : Bank::Vector);
  emit_in_place(e, opcode, result, sources);
  return result;
}

/// Returns the lanes that were active.
Operand enter_whole_wave(const Emission& e) {
  return e.code.compute_mask(masks::kSaveOr, {Operand::constant(UINT32_MAX, e.code.program().mask_size())});
}

/// Enters the whole wave, with each half's values in the other half of kOther. Returns the lanes that were active.
Operand swap_halves(const Emission& e, Operand x) {
  if (!shuffles_by_shared_vgprs(e.code.chip())) {
    emit_in_place(e, v_mov_b32, kOther, {x});
    const Operand active = enter_whole_wave(e);
    emit_in_place(e, v_permlane64_b32, kOther, {kOther});
    return active;
  }
  emit_across(e, v_mov_b32, kInPlace, kFromLowHalf, {x}, kHighRows);
  emit_across(e, v_mov_b32, kInPlace, kFromHighHalf, {x}, kLowRows);
  const Operand active = enter_whole_wave(e);
  emit_across(e, v_mov_b32, kInPlace, kOther, {kFromHighHalf}, kHighRows);
  emit_across(e, v_mov_b32, kInPlace, kOther, {kFromLowHalf}, kLowRows);
  return active;
}

/// Adds the last lane of each row to the rows after it, with Feature::DppAcrossRows.
void carry_across_rows(const Emission& e, Opcode opcode) {
  emit_across(e, opcode, dpp::kRowBroadcast15, kTotal, {kTotal, kTotal}, kEvenRows);
  emit_across(e, opcode, dpp::kRowBroadcast31, kTotal, {kTotal, kTotal}, kLowRows);
}

/// Leaves each cluster's total in all its lanes; that of a whole wave64 only in the last row.
void reduce_whole_wave(const Emission& e, Opcode opcode, uint32_t cluster) {
  constexpr std::array kSteps{dpp::quad_perm(1, 0, 3, 2), dpp::quad_perm(2, 3, 0, 1), dpp::kRowHalfMirror,
                              dpp::kRowMirror};
  for (size_t step = 0; step < kSteps.size() && 2U << step <= cluster; ++step)
    emit_across(e, opcode, kSteps[step], kTotal, {kTotal, kTotal});
  if (cluster < 32) return;
  if (e.code.chip().has(v_permlanex16_b32)) {
    emit_in_place(e, v_permlanex16_b32, kOther, {kTotal, Operand::constant(0), Operand::constant(0)});
  } else if (cluster == 32) {
    emit_in_place(e, ds_swizzle_b32, kOther, {kTotal}).immediate = kOtherRow;
  } else {
    return carry_across_rows(e, opcode);
  }
  emit_in_place(e, opcode, kTotal, {kOther, kTotal});
  if (cluster == 64)
    emit_in_place(e, opcode, kTotal, {read_in_place(e, v_readlane_b32, {kTotal, Operand::constant(0)}), kTotal});
}

/// A lane whose source is outside its row is not written, and so keeps its total.
void scan_whole_wave(const Emission& e, Opcode opcode) {
  for (uint32_t step = 1; step < 16; step *= 2)
    emit_across(e, opcode, dpp::kRowShiftRight | step, kTotal, {kTotal, kTotal});
  if (e.code.chip().has(enc::Feature::DppAcrossRows)) return carry_across_rows(e, opcode);
  const Operand last_of_row = Operand::constant(UINT32_MAX);
  emit_in_place(e, v_permlanex16_b32, kOther, {kTotal, last_of_row, last_of_row});
  emit_across(e, opcode, kInPlace, kTotal, {kOther, kTotal}, kEvenRows);
  if (e.plan.wave_size == 32) return;
  emit_in_place(e, v_mov_b32, kOther, {read_in_place(e, v_readlane_b32, {kTotal, Operand::constant(31)})});
  emit_across(e, opcode, kInPlace, kTotal, {kOther, kTotal}, kLowRows);
}

/// From kTotal into kOther.
void shift_by_one_lane(const Emission& e, Operand filler) {
  emit_in_place(e, v_mov_b32, kOther, {filler});
  if (e.code.chip().has(enc::Feature::DppAcrossRows))
    return emit_across(e, v_mov_b32, dpp::kWaveShiftRight, kOther, {kTotal});
  emit_across(e, v_mov_b32, dpp::kRowShiftRight | 1, kOther, {kTotal});
  for (uint32_t lane = 16; lane < e.plan.wave_size; lane += 16) {
    const Operand before = read_in_place(e, v_readlane_b32, {kTotal, Operand::constant(lane - 1)});
    emit_in_place(e, v_writelane_b32, kOther, {before, Operand::constant(lane), kOther});
  }
}

}  // namespace

void emit_lane_index(const Emission& e, Value value) {
  const Operand every_bit = Operand::constant(UINT32_MAX);
  const Operand low = e.code.compute(v_mbcnt_lo_u32_b32, {every_bit, Operand::constant(0)});
  e.values.bind(value, e.plan.wave_size == 32 ? low : e.code.compute(v_mbcnt_hi_u32_b32, {every_bit, low}));
}

void emit_read_first(const Emission& e, Value value) {
  const Operand x = e.values.arg(value, 0);
  e.values.bind(value, x.is_temp(Bank::Vector) ? e.code.copy(x, Bank::Scalar) : x);
}

void emit_read_lane(const Emission& e, Value value) {
  const Operand x = e.values.arg(value, 0);
  Operand lane = e.values.arg(value, 1);
  lane = lane.is_constant() ? Operand::constant(lane.id % e.plan.wave_size) : e.code.in_bank(lane, Bank::Scalar);
  e.values.bind(value, x.is_temp(Bank::Vector) ? e.code.compute(v_readlane_b32, {x, lane}) : x);
}

void emit_quad_swizzle(const Emission& e, Value value) {
  const Operand x = e.values.in_vgpr(e.function.arg(value, 0));
  e.values.bind(value, e.code.compute_across(v_mov_b32, e.function[value].get(field::kPattern), {x}));
}

void emit_shuffle(const Emission& e, Value value) {
  const Value lane = e.function.arg(value, 1);
  const Operand x = e.values.in_vgpr(e.function.arg(value, 0));
  const bool other_half = e.function[value].get<bool>(field::kOtherHalf);
  const bool has_xor_mask = !e.code.chip().has(enc::Feature::DppAcrossRows);
  if (!other_half && has_xor_mask && e.function.op(lane) == Op::Xor &&
      e.function.op(e.function.arg(lane, 0)) == LowOp::LaneIndex && e.function.is_constant(e.function.arg(lane, 1)) &&
      e.function[e.function.arg(lane, 1)].imm < 16) {
    return e.values.bind(
        value, e.code.compute_across(v_mov_b32, dpp::kRowXorMask | e.function[e.function.arg(lane, 1)].imm, {x}));
  }
  if (!other_half)
    return e.values.bind(
        value, e.code.compute(ds_bpermute_b32, {e.code.compute(v_lshlrev_b32, {kWordShift, e.values.word(lane)}), x}));

  // What is read from an inactive lane is undefined, and what an inactive lane reads is dropped.
  emit_in_place(e, v_lshlrev_b32, kTotal, {kWordShift, e.values.word(lane)});
  const Operand active = swap_halves(e, x);
  emit_in_place(e, ds_bpermute_b32, kOther, {kTotal, kOther});
  e.exec.write(masks::kMove, {active});
  e.values.bind(value, read_in_place(e, v_mov_b32, {kOther}));
}

void emit_reduction(const Emission& e, Value value) {
  const Inst& inst = e.function[value];
  const auto operation = inst.get<Op>(field::kOperation);
  const Opcode opcode = alu::row(operation).vector.word;
  const Operand identity = Operand::constant(static_cast<uint32_t>(identity_of(operation, k32)));
  emit_in_place(e, v_mov_b32, kTotal, {e.values.arg(value, 0)});
  const Operand active = enter_whole_wave(e);
  const bool fits_beside_mask = e.code.chip().has(enc::Feature::Vop3Literal) || enc::inline_constant(identity.id);
  if (!fits_beside_mask) emit_in_place(e, v_mov_b32, kOther, {identity});
  emit_in_place(e, v_cndmask_b32, kTotal, {fits_beside_mask ? identity : kOther, kTotal, active});
  if (inst.op == Op::Reduce || inst.op == Op::ClusterReduce) {
    reduce_whole_wave(e, opcode, inst.op == Op::Reduce ? e.plan.wave_size : inst.get(field::kClusterSize));
  } else {
    scan_whole_wave(e, opcode);
  }
  if (inst.op == Op::ExclusiveScan) shift_by_one_lane(e, identity);
  e.exec.write(masks::kMove, {active});
  if (inst.op == Op::Reduce)
    return e.values.bind(value, read_in_place(e, v_readlane_b32, {kTotal, Operand::constant(e.plan.wave_size - 1)}));
  e.values.bind(value, read_in_place(e, v_mov_b32, {inst.op == Op::ExclusiveScan ? kOther : kTotal}));
}

}  // namespace kiln::amd

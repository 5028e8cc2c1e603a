// Emits shuffles, reductions and scans on words.
//
// Those that need inactive lanes turn the whole wave on. Inactive lanes of allocated VGPRs hold the values of other
// paths, so that stretch works only in two VGPRs that the allocator never sees.
#include "ir/evaluate.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/selector.h"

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

}  // namespace

Instr& Selector::emit_in_place(Opcode opcode, Operand result, Operands sources) {
  program_.uses_whole_wave_vgprs = true;
  Instr& instr = emit(opcode, {result}, sources);
  instr.marks = mark::kWholeWaveVgprs;
  return instr;
}

void Selector::emit_across(Opcode opcode, uint32_t control, Operand result, Operands sources, uint8_t skipped_rows) {
  Instr& instr = emit_in_place(opcode, result, sources);
  instr.marks |= mark::kDpp;
  instr.immediate = static_cast<int32_t>(control);
  instr.skipped_rows = skipped_rows;
}

Operand Selector::read_in_place(Opcode opcode, Operands sources) {
  const Operand result = program_.new_temp(opcode == v_readlane_b32 ? Bank::Scalar : Bank::Vector);
  emit_in_place(opcode, result, sources);
  return result;
}

/// Returns the lanes that were active.
Operand Selector::enter_whole_wave() {
  return compute_mask(masks::kSaveOr, {Operand::constant(UINT32_MAX, program_.mask_size())});
}

/// Enters the whole wave, with each half's values in the other half of kOther. Returns the lanes that were active.
Operand Selector::swap_halves(Operand x) {
  if (!shuffles_by_shared_vgprs(*program_.chip)) {
    emit_in_place(v_mov_b32, kOther, {x});
    const Operand active = enter_whole_wave();
    emit_in_place(v_permlane64_b32, kOther, {kOther});
    return active;
  }
  emit_across(v_mov_b32, kInPlace, kFromLowHalf, {x}, kHighRows);
  emit_across(v_mov_b32, kInPlace, kFromHighHalf, {x}, kLowRows);
  const Operand active = enter_whole_wave();
  emit_across(v_mov_b32, kInPlace, kOther, {kFromHighHalf}, kHighRows);
  emit_across(v_mov_b32, kInPlace, kOther, {kFromLowHalf}, kLowRows);
  return active;
}

void Selector::emit_shuffle(Value value) {
  const Value lane = function_.arg(value, 1);
  const Operand x = in_vgpr(function_.arg(value, 0));
  const bool other_half = function_[value].get<bool>(field::kOtherHalf);
  const bool has_xor_mask = !program_.chip->has(enc::Feature::DppAcrossRows);
  if (!other_half && has_xor_mask && function_.op(lane) == Op::Xor &&
      function_.op(function_.arg(lane, 0)) == LowOp::LaneIndex && function_.is_constant(function_.arg(lane, 1)) &&
      function_[function_.arg(lane, 1)].imm < 16) {
    return bind(value, compute_across(v_mov_b32, dpp::kRowXorMask | function_[function_.arg(lane, 1)].imm, {x}));
  }
  if (!other_half) return bind(value, compute(ds_bpermute_b32, {compute(v_lshlrev_b32, {kWordShift, word(lane)}), x}));

  // What is read from an inactive lane is undefined, and what an inactive lane reads is dropped.
  emit_in_place(v_lshlrev_b32, kTotal, {kWordShift, word(lane)});
  const Operand active = swap_halves(x);
  emit_in_place(ds_bpermute_b32, kOther, {kTotal, kOther});
  write_exec(masks::kMove, {active});
  bind(value, read_in_place(v_mov_b32, {kOther}));
}

/// Adds the last lane of each row to the rows after it, with Feature::DppAcrossRows.
void Selector::carry_across_rows(Opcode opcode) {
  emit_across(opcode, dpp::kRowBroadcast15, kTotal, {kTotal, kTotal}, kEvenRows);
  emit_across(opcode, dpp::kRowBroadcast31, kTotal, {kTotal, kTotal}, kLowRows);
}

/// Leaves each cluster's total in all its lanes; that of a whole wave64 only in the last row.
void Selector::reduce_whole_wave(Opcode opcode, uint32_t cluster) {
  constexpr std::array kSteps{dpp::quad_perm(1, 0, 3, 2), dpp::quad_perm(2, 3, 0, 1), dpp::kRowHalfMirror,
                              dpp::kRowMirror};
  for (size_t step = 0; step < kSteps.size() && 2U << step <= cluster; ++step)
    emit_across(opcode, kSteps[step], kTotal, {kTotal, kTotal});
  if (cluster < 32) return;
  if (program_.chip->has(v_permlanex16_b32)) {
    emit_in_place(v_permlanex16_b32, kOther, {kTotal, Operand::constant(0), Operand::constant(0)});
  } else if (cluster == 32) {
    emit_in_place(ds_swizzle_b32, kOther, {kTotal}).immediate = kOtherRow;
  } else {
    return carry_across_rows(opcode);
  }
  emit_in_place(opcode, kTotal, {kOther, kTotal});
  if (cluster == 64)
    emit_in_place(opcode, kTotal, {read_in_place(v_readlane_b32, {kTotal, Operand::constant(0)}), kTotal});
}

/// A lane whose source is outside its row is not written, and so keeps its total.
void Selector::scan_whole_wave(Opcode opcode) {
  for (uint32_t step = 1; step < 16; step *= 2)
    emit_across(opcode, dpp::kRowShiftRight | step, kTotal, {kTotal, kTotal});
  if (program_.chip->has(enc::Feature::DppAcrossRows)) return carry_across_rows(opcode);
  const Operand last_of_row = Operand::constant(UINT32_MAX);
  emit_in_place(v_permlanex16_b32, kOther, {kTotal, last_of_row, last_of_row});
  emit_across(opcode, kInPlace, kTotal, {kOther, kTotal}, kEvenRows);
  if (program_.wave_size == 32) return;
  emit_in_place(v_mov_b32, kOther, {read_in_place(v_readlane_b32, {kTotal, Operand::constant(31)})});
  emit_across(opcode, kInPlace, kTotal, {kOther, kTotal}, kLowRows);
}

/// From kTotal into kOther.
void Selector::shift_by_one_lane(Operand filler) {
  emit_in_place(v_mov_b32, kOther, {filler});
  if (program_.chip->has(enc::Feature::DppAcrossRows))
    return emit_across(v_mov_b32, dpp::kWaveShiftRight, kOther, {kTotal});
  emit_across(v_mov_b32, dpp::kRowShiftRight | 1, kOther, {kTotal});
  for (uint32_t lane = 16; lane < program_.wave_size; lane += 16) {
    const Operand before = read_in_place(v_readlane_b32, {kTotal, Operand::constant(lane - 1)});
    emit_in_place(v_writelane_b32, kOther, {before, Operand::constant(lane), kOther});
  }
}

void Selector::emit_reduction(Value value) {
  const Inst& inst = function_[value];
  const auto operation = inst.get<Op>(field::kOperation);
  const Opcode opcode = alu::row(operation).vector.word;
  const Operand identity = Operand::constant(static_cast<uint32_t>(identity_of(operation, k32)));
  emit_in_place(v_mov_b32, kTotal, {word(function_.arg(value, 0))});
  const Operand active = enter_whole_wave();
  const bool fits_beside_mask = program_.chip->has(enc::Feature::Vop3Literal) || enc::inline_constant(identity.id);
  if (!fits_beside_mask) emit_in_place(v_mov_b32, kOther, {identity});
  emit_in_place(v_cndmask_b32, kTotal, {fits_beside_mask ? identity : kOther, kTotal, active});
  if (inst.op == Op::Reduce || inst.op == Op::ClusterReduce) {
    reduce_whole_wave(opcode, inst.op == Op::Reduce ? program_.wave_size : inst.get(field::kClusterSize));
  } else {
    scan_whole_wave(opcode);
  }
  if (inst.op == Op::ExclusiveScan) shift_by_one_lane(identity);
  write_exec(masks::kMove, {active});
  if (inst.op == Op::Reduce)
    return bind(value, read_in_place(v_readlane_b32, {kTotal, Operand::constant(program_.wave_size - 1)}));
  bind(value, read_in_place(v_mov_b32, {inst.op == Op::ExclusiveScan ? kOther : kTotal}));
}

}  // namespace kiln::amd

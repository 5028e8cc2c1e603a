// Emits reductions and scans on words. Inactive lanes take part with the operation's identity.
#include "ir/evaluate.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/whole_wave.h"

namespace kiln::amd {
namespace {

using namespace ir;
using namespace whole_wave;
using enum Opcode;
namespace dpp = enc::dpp;

/// After each of these exchanges, twice as many lanes of a row agree on their total.
constexpr std::array kStepsInRow{dpp::quad_perm(1, 0, 3, 2), dpp::quad_perm(2, 3, 0, 1), dpp::kRowHalfMirror,
                                 dpp::kRowMirror};

/// Adds the last lane of each row to the rows after it, with Feature::DppAcrossRows.
void carry_across_rows(const Emission& e, Opcode opcode) {
  emit_across(e, opcode, dpp::kRowBroadcast15, kTotal, {kTotal, kTotal}, kEvenRows);
  emit_across(e, opcode, dpp::kRowBroadcast31, kTotal, {kTotal, kTotal}, kLowRows);
}

/// Leaves each cluster's total in all its lanes; that of a whole wave64 only in the last row.
void reduce_whole_wave(const Emission& e, Opcode opcode, uint32_t cluster) {
  for (size_t step = 0; step < kStepsInRow.size() && 2U << step <= cluster; ++step)
    emit_across(e, opcode, kStepsInRow[step], kTotal, {kTotal, kTotal});
  if (cluster < 32) return;
  if (e.code.chip().has(v_permlanex16_b32)) {
    emit_in_place(e, v_permlanex16_b32, kOther, {kTotal, Operand::constant(0), Operand::constant(0)});
  } else if (cluster == 32) {
    emit_in_place(e, ds_swizzle_b32, kOther, {kTotal}).immediate = swizzle_by_xor(16);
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

/// With every lane active, ordinary temporaries will do, and several reductions can overlap.
Operand reduce_full_wave(const Emission& e, Opcode opcode, Operand total, uint32_t cluster) {
  for (size_t step = 0; step < kStepsInRow.size() && 2U << step <= cluster; ++step)
    total = e.code.compute_across(opcode, kStepsInRow[step], {total, total});
  if (cluster < 32) return total;
  const Operand first = Operand::constant(0);
  total = e.code.compute(opcode, {e.code.compute(v_permlanex16_b32, {total, first, first}), total});
  return cluster == 32 ? total : e.code.compute(opcode, {e.code.compute(v_readlane_b32, {total, first}), total});
}

/// Turns the inactive lanes on, with the identity in kTotal. Returns the lanes that were active.
Operand add_inactive_lanes(const Emission& e, Operand identity) {
  const Operand active = enter_whole_wave(e);
  const bool fits_beside_mask = e.code.chip().has(enc::Feature::Vop3Literal) || enc::inline_constant(identity.id);
  if (!fits_beside_mask) emit_in_place(e, v_mov_b32, kOther, {identity});
  emit_in_place(e, v_cndmask_b32, kTotal, {fits_beside_mask ? identity : kOther, kTotal, active});
  return active;
}

}  // namespace

void emit_reduction(const Emission& e, Value value) {
  const Inst& inst = e.function[value];
  const auto operation = inst.get<Op>(field::kOperation);
  const Opcode opcode = alu::row(operation).vector.word;
  const Operand identity = Operand::constant(static_cast<uint32_t>(identity_of(operation, k32)));
  const Operand last_lane = Operand::constant(e.plan.wave_size - 1);
  const bool is_scan = inst.op == Op::InclusiveScan || inst.op == Op::ExclusiveScan;
  const uint32_t cluster = inst.op == Op::ClusterReduce ? inst.get(field::kClusterSize) : e.plan.wave_size;
  const bool is_full = e.plan.full_waves && !e.plan.placement.arms()[e.plan.placement[value].arm].divergent;
  if (is_full && !is_scan && (cluster < 32 || e.code.chip().has(v_permlanex16_b32))) {
    const Operand total = reduce_full_wave(e, opcode, e.values.in_vgpr(e.function.arg(value, 0)), cluster);
    return e.values.bind(value, inst.op == Op::Reduce ? e.code.compute(v_readlane_b32, {total, last_lane}) : total);
  }

  emit_in_place(e, v_mov_b32, kTotal, {e.values.arg(value, 0)});
  const Operand active = is_full ? Operand{} : add_inactive_lanes(e, identity);
  is_scan ? scan_whole_wave(e, opcode) : reduce_whole_wave(e, opcode, cluster);
  if (inst.op == Op::ExclusiveScan) shift_by_one_lane(e, identity);
  if (!is_full) e.exec.write(masks::kMove, {active});
  if (inst.op == Op::Reduce) return e.values.bind(value, read_in_place(e, v_readlane_b32, {kTotal, last_lane}));
  e.values.bind(value, read_in_place(e, v_mov_b32, {inst.op == Op::ExclusiveScan ? kOther : kTotal}));
}

}  // namespace kiln::amd

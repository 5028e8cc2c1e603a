// Emits what reads one other lane. It is undefined what an inactive lane gives.
#include <algorithm>
#include <utility>

#include "isa/amd/abi/usage.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/lanes.h"
#include "isa/amd/select/whole_wave.h"

namespace kiln::amd {
namespace {

using namespace ir;
using namespace whole_wave;
using enum Opcode;
namespace dpp = enc::dpp;

/// In a shared VGPR, lanes n and n + 32 are one.
constexpr Operand kFromLowHalf = Operand::fixed(kWholeWaveVgprs + 2, 1, Bank::Vector);
constexpr Operand kFromHighHalf = Operand::fixed(kWholeWaveVgprs + 3, 1, Bank::Vector);

constexpr Operand kWordShift = Operand::constant(2);
/// How far back the instruction that made a value is looked for: past the shuffles of a few vectors.
constexpr size_t kNearInstructions = 24;

/// The hardware instruction that has made the temporary, if that was lately and for the lanes that are active now.
const Instr* recent_source(const Emission& e, Operand temp) {
  Program& program = e.code.program();
  const size_t count = std::min(program.code.size() - program.blocks.back().code.first, kNearInstructions);
  for (const Instr* instr = program.code.end(); instr != program.code.end() - count;) {
    --instr;
    const bool only_copies = instr->is(Pseudo::None) || instr->is(Pseudo::Copy) || instr->is(Pseudo::Word);
    if (!only_copies || instr->info().has(enc::kWritesExec)) return nullptr;
    for (const Operand& result : program.results(*instr)) {
      if (result.is_fixed(enc::code::kExecLo)) return nullptr;
      if (result.same_value(temp)) return instr->is(Pseudo::None) ? instr : nullptr;
    }
  }
  return nullptr;
}

/// A `v_permlane*` may not follow a comparison that writes EXEC. The instruction that it reads from parts the two.
Operand from_vector_instruction(const Emission& e, Operand x) {
  const Instr* source = recent_source(e, x);
  return source != nullptr && source->info().unit == enc::Unit::Valu ? x : e.code.compute(v_mov_b32, {x});
}

void share_halves(const Emission& e, Operand x) {
  emit_across(e, v_mov_b32, kInPlace, kFromLowHalf, {x}, kHighRows);
  emit_across(e, v_mov_b32, kInPlace, kFromHighHalf, {x}, kLowRows);
}

/// Enters the whole wave, with each half's values in the other half of kOther. Returns the lanes that were active.
Operand swap_halves(const Emission& e, Operand x) {
  if (!shuffles_by_shared_vgprs(e.code.chip())) {
    emit_in_place(e, v_mov_b32, kOther, {x});
    const Operand active = enter_whole_wave(e);
    emit_in_place(e, v_permlane64_b32, kOther, {kOther});
    return active;
  }
  share_halves(e, x);
  const Operand active = enter_whole_wave(e);
  emit_across(e, v_mov_b32, kInPlace, kOther, {kFromHighHalf}, kHighRows);
  emit_across(e, v_mov_b32, kInPlace, kOther, {kFromLowHalf}, kLowRows);
  return active;
}

/// Each lane finds its own value and its partner's in the shared VGPRs, and the xor takes its own out again.
Operand from_other_half(const Emission& e, Operand x) {
  if (!shuffles_by_shared_vgprs(e.code.chip()))
    return e.code.compute(v_permlane64_b32, {from_vector_instruction(e, x)});
  share_halves(e, x);
  return read_in_place(e, v_xor3_b32, {kFromLowHalf, kFromHighHalf, x});
}

std::optional<uint32_t> control_for_xor(const enc::Chip& chip, uint32_t distance) {
  if (distance < 4) return dpp::quad_perm(distance, 1 ^ distance, 2 ^ distance, 3 ^ distance);
  if (distance >= 16) return std::nullopt;
  if (!chip.has(enc::Feature::DppAcrossRows)) return dpp::kRowXorMask | distance;
  if (distance == 8) return dpp::kRowRotateRight | 8;
  if (distance == 7) return dpp::kRowHalfMirror;
  return distance == 15 ? std::optional(dpp::kRowMirror) : std::nullopt;
}

/// Within 32 lanes, a shuffle by xor needs no address.
Operand shuffle_by_xor(const Emission& e, Operand x, uint32_t distance) {
  if (const std::optional<uint32_t> control = control_for_xor(e.code.chip(), distance))
    return e.code.compute_across(v_mov_b32, *control, {x});
  if (distance == 16 && e.code.chip().has(v_permlanex16_b32)) {
    const std::array same_lanes{Operand::constant(0x76543210), Operand::constant(0xfedcba98)};
    const Operand source = from_vector_instruction(e, x);
    return e.code.compute(v_permlanex16_b32, {source, e.code.in_bank(same_lanes[0], Bank::Scalar), same_lanes[1]});
  }
  const Operand result = e.code.compute(ds_swizzle_b32, {x});
  e.code.last_in_block()->immediate = swizzle_by_xor(distance);
  return result;
}

bool is_plain(const Source& source) {
  return !source.negated && !source.absolute && !source.high && source.part.bytes == 0;
}

}  // namespace

std::optional<uint32_t> absorb_move_across_lanes(const Emission& e, const Choice& choice, OperandList& sources) {
  const auto is_moved = [&](const Source& source) {
    return has(e.function.op(source.value), trait::kReadsOneLane) && e.plan.placement[source.value].uses == 1;
  };
  if (choice.count != 2 || (!is_moved(choice.sources[0]) && !is_moved(choice.sources[1]))) return std::nullopt;
  const enc::Chip& chip = e.code.chip();
  const bool has_dpp =
      chip.format(choice.opcode) == enc::Format::Vop2 && enc::info(choice.opcode).has(enc::kCommutative) &&
      enc::info(choice.opcode).destination_count == 1 && enc::has_form(chip, choice.opcode, enc::Form::Dpp16);
  const auto is_vgpr = [](const Operand& operand) { return operand.is_temp(Bank::Vector); };
  if (!has_dpp || choice.clamp || choice.output_modifier != 0 || !std::ranges::all_of(choice.sources, is_plain) ||
      !std::ranges::all_of(sources.all(), is_vgpr))
    return std::nullopt;
  const size_t moved = is_moved(choice.sources[0]) ? 0 : 1;
  const Instr* move = recent_source(e, sources[moved]);
  if (move == nullptr || !move->is(v_mov_b32) || move->marks != mark::kDpp) return std::nullopt;
  // The move itself is dead code now.
  sources[1] = sources[1 - moved];
  sources[0] = e.code.program().sources(*move)[0];
  return static_cast<uint32_t>(move->immediate);
}

void emit_lane_index(const Emission& e, Value value) {
  const Operand every_bit = Operand::constant(UINT32_MAX);
  const Operand first = e.function.op(value) == LowOp::LaneIndex ? Operand::constant(0) : e.values.arg(value, 0);
  const Operand low = e.code.compute(v_mbcnt_lo_u32_b32, {every_bit, first});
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
  const std::optional<uint32_t> distance = xor_distance(e.function, lane);
  if (distance && *distance < 32 && !other_half) return e.values.bind(value, shuffle_by_xor(e, x, *distance));
  if (distance == 32U && other_half) return e.values.bind(value, from_other_half(e, x));
  if (!other_half) {
    const Operand address = e.code.compute(v_lshlrev_b32, {kWordShift, e.values.word(lane)});
    return e.values.bind(value, e.code.compute(ds_bpermute_b32, {address, x}));
  }

  // What is read from an inactive lane is undefined, and what an inactive lane reads is dropped.
  emit_in_place(e, v_lshlrev_b32, kTotal, {kWordShift, e.values.word(lane)});
  const Operand active = swap_halves(e, x);
  emit_in_place(e, ds_bpermute_b32, kOther, {kTotal, kOther});
  e.exec.write(masks::kMove, {active});
  e.values.bind(value, read_in_place(e, v_mov_b32, {kOther}));
}

}  // namespace kiln::amd

// Vector instructions that reach beyond a lane's own registers: DPP, permutes, single lanes, indexed registers and
// interpolation parameters.
#include <algorithm>
#include <utility>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;

constexpr int kOutsideRow = -1;

int dpp16_source(uint32_t control, int lane) {
  const int row = lane & ~15, position = lane & 15, amount = control & 15;
  if (control <= 0xff) return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control) {
    case enc::dpp::kWaveShiftLeft: return lane < 63 ? lane + 1 : kOutsideRow;
    case enc::dpp::kWaveShiftRight: return lane > 0 ? lane - 1 : kOutsideRow;
    case enc::dpp::kWaveRotateLeft: return (lane + 1) & 63;
    case enc::dpp::kWaveRotateRight: return (lane - 1) & 63;
    case enc::dpp::kRowBroadcast15: return row > 0 ? row - 1 : kOutsideRow;
    case enc::dpp::kRowBroadcast31: return lane >= 32 ? 31 : kOutsideRow;
    default: break;
  }
  switch (control & ~15u) {
    case enc::dpp::kRowShiftLeft: return position + amount < 16 ? lane + amount : kOutsideRow;
    case enc::dpp::kRowShiftRight: return position >= amount ? lane - amount : kOutsideRow;
    case enc::dpp::kRowRotateRight: return row | ((position - amount) & 15);
    case enc::dpp::kRowShare: return row | amount;
    case enc::dpp::kRowXorMask: return lane ^ amount;
    default: return lane ^ (control == enc::dpp::kRowMirror ? 15 : 7);
  }
}

// A lane whose source is missing reads 0 if `zero_if_missing`, and is otherwise not written.
const Row& permute(Wave& wave, const Row& source, LaneMask& lanes, bool fetch_inactive, bool zero_if_missing,
                   const LaneValues& partners) {
  const LaneMask readable = fetch_inactive ? wave.all_lanes() : wave.exec();
  const LaneMask present = lanes_with_partner_in(readable, partners, lanes);
  Row& result = wave.workspace.permuted;
  result.shuffle(source, partners, present);
  if (!zero_if_missing) lanes = present;
  return result;
}

// The lane from which each lane reads.
LaneValues list_partners(auto partner_of) {
  LaneValues partners;
  for (uint32_t lane = 0; lane < kMaxLanes; ++lane) partners[lane] = static_cast<uint32_t>(partner_of(lane));
  return partners;
}

const Row& permute_rows(Wave& wave, const Step& step, const Row& source, LaneMask& lanes) {
  const Step* before = wave.history.last_valu;
  if (before && before->op->has(enc::kWritesExec))
    throw Fault("v_permlane* needs another VALU instruction after v_cmpx");
  const enc::Instruction& instruction = step.instruction;
  if (instruction.opcode == v_permlane64_b32) {
    if (wave.size == 32) lanes = 0;
    return permute(wave, source, lanes, true, true, list_partners([](uint32_t lane) { return lane ^ kLanesPerHalf; }));
  }
  const uint64_t selectors = require_defined(read_scalar(wave, instruction.src[1]), "a lane") |
                             require_defined(read_scalar(wave, instruction.src[2]), "a lane") << 32;
  const unsigned other_row = instruction.opcode == v_permlanex16_b32 ? 16 : 0;
  const LaneValues partners = list_partners([&](uint32_t lane) {
    const auto eight_selectors = static_cast<uint32_t>(lane & 8 ? selectors >> 32 : selectors);
    return ((lane & ~15u) ^ other_row) | (eight_selectors >> 4 * (lane & 7) & 15);
  });
  return permute(wave, source, lanes, instruction.modifiers.op_sel & 1, instruction.modifiers.op_sel & 2, partners);
}

// A VGPR's lane becomes an SGPR. If it is undefined which lane, so is the result.
void read_from(Wave& wave, Step& step, Word lane) {
  const enc::Operand source = step.instruction.src[0];
  wave.waits.check_read({source.code, 1}, lane_bit(lane.value));
  wave.write_scalar(step.instruction.dst[0], 1,
                    join(lane.undefined ? kUndefinedWord : wave.vgprs[source.vgpr_index()].get(lane.value)));
  wave.history.last_valu = &step;
}

Word selected_lane(const Wave& wave, const Step& step) {
  const Word lane = dword_of(read_scalar(wave, step.instruction.src[1]), 0);
  return {lane.value & (wave.size - 1), lane.undefined & (wave.size - 1)};
}

void read_lane(Wave& wave, Step& step) {
  ++wave.gpu.counters.lane_reads;
  read_from(wave, step, selected_lane(wave, step));
}

void read_first_lane(Wave& wave, Step& step) {
  const LaneMask exec = wave.exec();
  const bool in_doubt = wave.undefined_exec() & (exec ^ (exec - 1));
  read_from(wave, step, {exec ? static_cast<uint32_t>(std::countr_zero(exec)) : 0, in_doubt});
}

void write_lane(Wave& wave, Step& step) {
  ++wave.gpu.counters.lane_writes;
  const enc::Operand destination = step.instruction.dst[0];
  const unsigned lane = require_defined(selected_lane(wave, step), "a lane");
  wave.waits.check_write({destination.code, 1}, lane_bit(lane));
  wave.vgprs[destination.vgpr_index()].set(lane, dword_of(read_scalar(wave, step.instruction.src[0]), 0));
  wave.history.last_valu = &step;
}

void swap(Wave& wave, Step& step) {
  const unsigned a = step.instruction.dst[0].vgpr_index(), b = step.instruction.src[0].vgpr_index();
  const Row old_a = wave.vgprs[a], old_b = wave.vgprs[b];
  wave.write_vgpr(a, old_b, wave.exec());
  wave.write_vgpr(b, old_a, wave.exec());
  wave.history.last_valu = &step;
}

void swap_halves(Wave& wave, Step& step) {
  const enc::Instruction& instruction = step.instruction;
  Row &a = wave.vgprs[instruction.dst[0].vgpr_index()], &b = wave.vgprs[instruction.src[0].vgpr_index()];
  const BitField in_a = half_field(instruction.modifiers.op_sel & 8),
                 in_b = half_field(instruction.modifiers.op_sel & 1);
  for_each_lane(require_defined(wave.read_mask(enc::kExec), "which lanes swap"), [&](unsigned lane) {
    const Word from_a = in_a.extract(a.get(lane)), from_b = in_b.extract(b.get(lane));
    a.set(lane, in_a.insert(a.get(lane), from_b));
    b.set(lane, in_b.insert(b.get(lane), from_a));
  });
  wave.history.last_valu = &step;
}

void no_operation(Wave& wave, Step& step) {
  if (wave.gpu.hardware.has(Trait::NopEndsPermlaneHazard)) wave.history.last_valu = &step;
}

// v_movrel*: a move whose source, destination or both lie M0 registers further on.
template <bool MovesSource, bool MovesDestination>
void move_relative(Wave& wave, Step& step) {
  const uint32_t distance = require_defined(wave.scalars[enc::code::kM0], "a register number");
  auto moved = [&](enc::Operand operand, bool moves) {
    if (!moves) return operand;
    if (uint64_t{distance} + operand.vgpr_index() >= wave.vgprs.size())
      throw Fault("M0 leads beyond the allocated VGPRs");
    return enc::vgpr(operand.vgpr_index() + distance);
  };
  const enc::Operand to = moved(step.instruction.dst[0], MovesDestination);
  const enc::Operand from = moved(step.instruction.src[0], MovesSource);
  if (MovesSource) wave.waits.check_read({from.code, 1}, wave.exec());
  wave.waits.check_write({to.code, 1}, wave.exec());
  Row& row = wave.workspace.results[0];
  if (from.is_vgpr())
    row = wave.vgprs[from.vgpr_index()];
  else
    row.fill(dword_of(read_scalar(wave, from), 0), wave.exec());
  wave.write_vgpr(to.vgpr_index(), row, wave.exec());
  wave.history.last_valu = &step;
}

constexpr std::pair<enc::Opcode, Handler> kCrossLaneHandlers[] = {
    {v_nop, no_operation},
    {v_readlane_b32, read_lane},
    {v_readfirstlane_b32, read_first_lane},
    {v_writelane_b32, write_lane},
    {v_swap_b32, swap},
    {v_swap_b16, swap_halves},
    {v_movrels_b32, move_relative<true, false>},
    {v_movreld_b32, move_relative<false, true>},
    {v_movrelsd_b32, move_relative<true, true>},
};

DppPlan plan_dpp(const enc::Instruction& instruction) {
  const enc::DppFields& dpp = instruction.dpp;
  if (enc::is_dpp8(instruction.form))
    return {list_partners([&](uint32_t lane) { return (lane & ~7u) | (dpp.control >> 3 * (lane & 7) & 7); }),
            ~LaneMask{0}, true};
  LaneMask enabled = 0;
  for (unsigned quad = 0; quad < kMaxLanes / 4; ++quad) {
    if (dpp.row_mask >> quad / 4 & dpp.bank_mask >> quad % 4 & 1) enabled |= LaneMask{0xf} << 4 * quad;
  }
  return {list_partners([&](int lane) { return dpp16_source(dpp.control, lane); }), enabled, dpp.bound_ctrl};
}

}  // namespace

void prepare_cross_lane(Step& step) {
  if (enc::is_dpp(step.instruction.form)) step.dpp = std::make_unique<DppPlan>(plan_dpp(step.instruction));
  for (const auto& [opcode, handler] : kCrossLaneHandlers) {
    if (opcode == step.instruction.opcode) step.execute = handler;
  }
}

[[gnu::noinline]] const Row& permute_source(Wave& wave, const Step& step, const Row& source, LaneMask& lanes) {
  if (!step.dpp) return permute_rows(wave, step, source, lanes);
  lanes &= step.dpp->enabled;
  return permute(wave, source, lanes, step.instruction.dpp.fetch_inactive, step.dpp->zero_if_missing,
                 step.dpp->partners);
}

// For each attribute and primitive, LDS holds P0 and P10 of each channel in turn, and then the four P20s.
[[gnu::noinline]] void read_parameter(const Wave& wave, const enc::InterpolationFields& attribute,
                                      enc::InterpolationParameter which, LaneMask lanes, Row& row) {
  using enum enc::InterpolationParameter;
  constexpr uint32_t kDwordsPerPrimitive = 12;
  const uint32_t m0 =
      require_defined(wave.scalars[enc::code::kM0], "where parameters lie: M0 must hold the primitive mask");
  const uint32_t starts = (m0 >> 16 & 0x7fff) << 1;  // A bit for each quad that begins another primitive.
  const uint32_t slot = which == P20 ? 8 + attribute.channel : 2 * attribute.channel + (which == P10);
  uint32_t address =
      (m0 & 0xfffc) + 4 * (attribute.attribute * (1 + std::popcount(starts)) * kDwordsPerPrimitive + slot);
  const auto read = [&] {
    if (address >= wave.group.lds.size()) throw Fault("the attribute lies beyond the wave's parameters in LDS");
    return wave.group.lds.read(address);
  };
  if (starts == 0 && lanes != 0) return row.fill(read(), whole_quads(lanes));
  row.set_undefined_lanes(0);
  for (unsigned first = 0; first < wave.size; first += 4) {
    address += (starts >> first / 4 & 1) * 4 * kDwordsPerPrimitive;
    if (!(lanes >> first & 0xf)) continue;
    const Word word = read();
    std::fill_n(&row.values[first], 4, word.value);
    for (unsigned lane = first; word.undefined && lane < first + 4; ++lane) row.set(lane, word);
  }
}

}  // namespace kiln::sim

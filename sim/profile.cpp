#include "sim/profile.h"

#include <algorithm>
#include <bit>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

// What the first cache and LDS deliver on RDNA.
constexpr uint64_t kBytesPerCycle = 128;

struct Traffic {
  uint64_t read = 0, written = 0;
};

// Of one lane, or of the wave for a scalar load.
Traffic traffic_of(const Step& step, unsigned wave_size) {
  const enc::OpcodeInfo& op = *step.op;
  const uint64_t piece = step.access.bytes, operand = piece * step.access.dwords;
  if (op.has(enc::kAtomic)) return {operand, operand};
  if (op.has(enc::kLoad)) return {piece * step.loads.count, 0};
  if (!op.has(enc::kStore)) return {};
  const uint64_t dwords = enc::source_dwords(step.instruction, op.source_count - 1, wave_size);
  return {0, piece * dwords * (op.has(enc::kTwoOffsets) ? 2 : 1)};
}

// All but the vector ALU's cycles, which run_steps counts.
InstructionProfile measure(const Wave& wave, const Step& step) {
  const auto lanes = static_cast<uint64_t>(std::popcount(wave.exec()));
  InstructionProfile once = {.executions = 1, .lanes = lanes, .waves_begun = wave.executed == 0};
  if (!step.op || step.op->unit == enc::Unit::Valu) return once;
  const Traffic traffic = traffic_of(step, wave.size);
  const uint64_t accesses = step.op->unit == enc::Unit::Smem ? 1 : lanes;
  once.bytes_read = accesses * traffic.read;
  once.bytes_written = accesses * traffic.written;
  // The texture unit filters a quad in a cycle.
  const uint64_t quads = step.op->has(enc::kSampler) ? std::popcount(whole_quads(wave.exec())) / 4 : 0;
  const uint64_t transfers = (once.bytes_read + once.bytes_written + kBytesPerCycle - 1) / kBytesPerCycle;
  once.cycles = std::max({uint64_t{1}, quads, transfers});
  return once;
}

}  // namespace

InstructionProfile& InstructionProfile::operator+=(const InstructionProfile& other) {
  executions += other.executions;
  lanes += other.lanes;
  cycles += other.cycles;
  bytes_read += other.bytes_read;
  bytes_written += other.bytes_written;
  waves_begun += other.waves_begun;
  return *this;
}

void HeatMap::begin(const std::array<uint32_t, 3>& work_extent) {
  if (work_extent != extent) *this = {work_extent};
}

void HeatMap::add(uint64_t cell, uint64_t cycles) {
  if (cell >= cells.size()) cells.resize(cell + 1);
  cells[cell] += cycles;
}

void run_profiled_steps(Wave& wave, unsigned count) {
  const Counters& counters = wave.gpu.counters;
  GroupCost& cost = wave.group.cost;
  // EXEC rarely changes, so its lanes are charged for a whole run of instructions at once.
  while (count > 0 && wave.status == Wave::Status::Running) {
    const LaneMask lanes = wave.exec();
    uint64_t cycles = 0;
    for (; count > 0 && wave.status == Wave::Status::Running && wave.exec() == lanes; --count) {
      const Step& step = *wave.next;
      InstructionProfile once = measure(wave, step);
      const uint64_t valu_cycles_before = counters.valu_cycles;
      run_steps(wave, 1);
      once.cycles += counters.valu_cycles - valu_cycles_before;
      wave.gpu.profile->instructions[step.address] += once;
      cycles += once.cycles;
    }
    cost.cycles += cycles;
    for_each_lane(lanes, [&](unsigned lane) { cost.lane_cycles[lane] += cycles; });
  }
}

}  // namespace kiln::sim

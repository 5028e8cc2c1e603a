// Waits and barriers.
#include <algorithm>
#include <optional>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;

// An instruction whose immediate is a count for one counter. If it waits for LDS too, that count is the low byte.
struct CounterWait {
  enc::Opcode opcode;
  Counter counter;
  bool with_lds = false;
};

constexpr CounterWait kCounterWaits[] = {
    {s_waitcnt_vmcnt, Counter::Vm},
    {s_waitcnt_expcnt, Counter::Exp},
    {s_waitcnt_lgkmcnt, Counter::Lgkm},
    {s_waitcnt_vscnt, Counter::Vs},
    {s_wait_loadcnt, Counter::Vm},
    {s_wait_expcnt, Counter::Exp},
    {s_wait_dscnt, Counter::Lgkm},
    {s_wait_storecnt, Counter::Vs},
    {s_wait_samplecnt, Counter::Sample},
    {s_wait_kmcnt, Counter::Km},
    {s_wait_loadcnt_dscnt, Counter::Vm, true},
    {s_wait_storecnt_dscnt, Counter::Vs, true},
};

// Nothing for an instruction that is no wait.
std::optional<CounterWaits> waits_in(const enc::Chip& chip, const enc::Instruction& instruction) {
  CounterWaits waits;
  if (instruction.opcode == s_wait_bvhcnt) return waits;  // No instruction that counts on it is simulated.
  if (instruction.opcode == s_waitcnt) {
    const enc::WaitCounts counts = enc::unpack_waitcnt(chip, instruction.immediate);
    waits[Counter::Vm] = counts.vm;
    waits[Counter::Exp] = counts.exp;
    waits[Counter::Lgkm] = counts.lgkm;
    return waits;
  }
  const auto* row = std::ranges::find(kCounterWaits, instruction.opcode, &CounterWait::opcode);
  if (row == std::end(kCounterWaits)) return std::nullopt;
  const enc::Operand added = instruction.src[0];
  if (!added.is_none() && added != enc::kNull) throw Fault("a count in an SGPR is not simulated");
  if (row->with_lds) waits[Counter::Lgkm] = static_cast<uint8_t>(instruction.immediate);
  waits[row->counter] =
      static_cast<uint8_t>(row->with_lds ? instruction.immediate >> 8 : std::min(instruction.immediate, 0xff));
  return waits;
}

// The hazard watches make more of it.
void wait_for_dependencies(Wave& wave, Step& step) {
  if (step.instruction.immediate & enc::depctr::kMemorySources) return;
  wave.sharing.lds_sent = wave.waits.issued(Counter::Lgkm);
  wave.sharing.stores_sent = wave.waits.issued_stores();
}

// Both parts of a split barrier do nothing in a wave that is alone in its group.
void signal_barrier(Wave& wave, Step&) {
  if (wave.group.wave_count() == 1) return;
  if (wave.sharing.at_signal) throw Fault("the wave signals a barrier twice, without s_barrier_wait between");
  wave.sharing.at_signal = wave.unfinished_writes();
}

void await_barrier(Wave& wave, Step&) {
  if (wave.group.wave_count() > 1 && !wave.sharing.at_signal)
    throw Fault("the wave would wait for ever for its own signal: needs s_barrier_signal");
  wave.status = Wave::Status::AtBarrier;
}

constexpr std::pair<enc::Opcode, Handler> kSynchronisationHandlers[] = {
    {s_barrier, [](Wave& wave, Step&) { wave.status = Wave::Status::AtBarrier; }},
    {s_barrier_signal, signal_barrier},
    {s_barrier_wait, await_barrier},
    {s_waitcnt_depctr, wait_for_dependencies},
};

}  // namespace

void prepare_synchronisation(Step& step, const Gpu& gpu) {
  if (const std::optional<CounterWaits> waits = waits_in(gpu.chip, step.instruction)) {
    step.counts = *waits;
    step.execute = [](Wave& wave, Step& own) { wave.waits.wait(own.counts); };
  }
  for (const auto& [opcode, handler] : kSynchronisationHandlers) {
    if (opcode == step.instruction.opcode) step.execute = handler;
  }
}

}  // namespace kiln::sim

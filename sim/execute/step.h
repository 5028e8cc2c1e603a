// An instruction made ready to run: decoded and checked once, with the function that executes it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "sim/execute/access.h"
#include "sim/execute/scalar_source.h"
#include "sim/execute/valu.h"
#include "sim/execute/valu_cycles.h"
#include "sim/workgroup.h"

namespace kiln::sim {

using Handler = void (*)(Wave& wave, Step& step);

// What a scalar ALU instruction computes with, and which of the result's bits it keeps.
struct ScalarPlan {
  std::array<ScalarSource, 2> sources;
  uint64_t result_bits = 0;
  enc::Operand destination;
  uint8_t width = 32;  // Of source 0.
  uint8_t result_dwords = 0;
  bool reads_scc = false, writes_scc = false, writes_exec = false, saves_exec = false;
};

struct DppPlan {
  LaneValues partners;  // The lane from which each reads source 0; beyond the wave if there is none.
  LaneMask enabled;
  bool zero_if_missing;
};

// What every instruction needs comes first, so that it shares a cache line.
struct alignas(64) Step {
  Handler execute = nullptr;
  Step* following = nullptr;  // Both are found when first needed.
  Step* target = nullptr;
  const enc::OpcodeInfo* op = nullptr;
  uint64_t Counters::*unit_counter = nullptr;
  RegisterBrief named = 0;  // Of `reads` and `writes`; everything if it has an `export_wait`.
  bool is_watched = false;
  uint8_t export_wait = 0xff;  // The expcnt for which it waits by a field of its own.
  ValuCycles cycles;
  CounterWaits counts;  // Of an instruction that waits.

  ScalarPlan scalar;
  ValuPlan valu;
  std::unique_ptr<DppPlan> dpp;
  Access access;
  enc::Instruction instruction;
  uint64_t address = 0;
  uint64_t end = 0;

  // The registers that it names, its partner's included. A load's own result is left to Waits::issue.
  std::vector<RegisterRange> reads;
  std::vector<RegisterRange> writes;
  RegisterRange loads;

  std::unique_ptr<Step> partner;    // The second of a dual-issue pair.
  Handler execute_first = nullptr;  // And how the first would run alone.
  std::string error;                // Why it cannot be executed.
};

using InstructionWords = std::array<uint32_t, enc::kMaxInstructionWords>;

// Null unless the words there, and those that the chip fetches ahead, are mapped.
inline const uint8_t* find_instruction(const Gpu& gpu, uint64_t address) {
  return gpu.memory.find(address, greater<size_t>(gpu.hardware.limits.prefetch_bytes, sizeof(InstructionWords)));
}

// Never throws a Fault: that is left for when the step runs.
std::unique_ptr<Step> prepare_step(Shader& shader, uint64_t address);

// Stops early at a barrier or the end.
void run_steps(Wave& wave, unsigned count);

// One that names the instruction.
Fault fault_at(const Wave& wave, const Step& step, const char* reason);

// Each sets step.execute if it knows the opcode. The first calls the others.
void choose_handler(Step& step, const Gpu& gpu);
void prepare_scalar(Step& step);
void prepare_control(Step& step);
void prepare_synchronisation(Step& step, const Gpu& gpu);
void prepare_scalar_memory(Step& step);
void prepare_cross_lane(Step& step);
void prepare_valu(Step& step, const Gpu& gpu);
void prepare_uniform_float(Step& step, const Gpu& gpu);
void prepare_lds(Step& step);
void prepare_vector_memory(Step& step, enc::Format format);
void prepare_image(Step& step);
void prepare_export(Step& step);

// Replaces execute_valu with a quicker handler where the plan allows.
void choose_plain_valu(Step& step, const Shader& shader);

[[noreturn]] void fail_undefined(const char* what);

// The value, which is about to decide `what`.
template <class Bits>
Bits require_defined(Tracked<Bits> word, const char* what) {
  if (word.undefined != 0) fail_undefined(what);
  return word.value;
}
// The same for these lanes of a VGPR.
const Row& require_defined(const Row& row, LaneMask lanes, const char* what);

// The words of a descriptor in SGPRs.
template <size_t Size>
std::array<uint32_t, Size> read_descriptor(const Wave& wave, enc::Operand operand) {
  std::array<uint32_t, Size> words;
  for (size_t i = 0; i < Size; ++i) words[i] = require_defined(wave.scalars[operand.code + i], "a descriptor");
  return words;
}

// Rows for intermediate values. No instruction leaves anything in them for the next.
struct Workspace {
  std::array<std::array<Row, 2>, 3> sources;
  Row permuted;
  std::array<Row, 5> results;
  std::array<Row, 9> probes;
  LaneAddresses addresses{};
  KernelArguments arguments;
};

// Copies the active lanes of Workspace::results to the registers that the step loads.
inline void deliver_results(Wave& wave, const Step& step) {
  for (unsigned i = 0; i < step.loads.count; ++i) {
    wave.write_vgpr(step.instruction.dst[0].vgpr_index() + i, wave.workspace.results[i], wave.exec());
  }
}

}  // namespace kiln::sim

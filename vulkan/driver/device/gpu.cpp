// Guards the simulator with one lock, and turns its faults into messages.
#include "vulkan/driver/device/gpu.h"

#include <cstdio>
#include <utility>

#include "sim/profile.h"

namespace kiln::vk {

bool Gpu::run(const std::function<void(sim::Gpu&)>& work) {
  const std::scoped_lock lock(mutex_);
  simulator_.counters = {};
  bool finished = true;
  try {
    work(simulator_);
  } catch (const std::exception& fault) {
    note(messages_.error, "device lost", fault.what());
    if (const auto* located = dynamic_cast<const sim::Fault*>(&fault)) last_fault_ = *located;
    finished = false;
  }
  const sim::Counters& counters = simulator_.counters;
  counts_.executedInstructions += counters.instructions;
  counts_.sideBySideInstructions += counters.helped_instructions;
  counts_.executedAluCycles += counters.valu_cycles;
  counts_.executedRoundTrips += counters.round_trips;
  counts_.executedVectorRoundTrips += counters.vector_round_trips;
  counts_.executedSpills += counters.spills();
  counts_.executedFills += counters.fills();
  if (counters.undefined_outputs != 0)
    note(messages_.warning, "warning", "an undefined value reaches memory or an export");
  return finished;
}

void Gpu::note(std::string& first, const char* kind, const char* message) const {
  if (first.empty()) first = message;
  if (!quiet_) std::fprintf(stderr, "kiln: %s: %s\n", kind, message);
}

Failure Gpu::report(const Failure& failure) {
  const std::scoped_lock lock(mutex_);
  if (*failure.what() != '\0') note(messages_.error, "refused", failure.what());
  return failure;
}

void Gpu::count_compiled(const object::Statistics& statistics) {
  const std::scoped_lock lock(mutex_);
  counts_.compiledSpills += statistics.spills;
  counts_.compiledFills += statistics.fills;
}

void Gpu::set_options(const VkSimulationOptionsKILN& options) {
  const std::scoped_lock lock(mutex_);
  simulator_.options.undefined_output_is_warning = options.undefinedOutputIsWarning;
  const sim::Options defaults;
  simulator_.options.random_rounding = simulator_.options.transcendental_noise = options.roundingNoise;
  simulator_.options.instruction_budget =
      options.instructionBudget ? options.instructionBudget : defaults.instruction_budget;
  const uint64_t group_budget = options.groupInstructionBudget;
  simulator_.options.group_instruction_budget = group_budget ? group_budget : defaults.group_instruction_budget;
  simulator_.options.wave_instruction_budget = group_budget ? group_budget : defaults.wave_instruction_budget;
  simulator_.options.threads = std::max(options.threads, 1u);
  simulator_.profile = options.profile ? std::make_unique<sim::Profile>() : nullptr;
  simulator_.on_progress = nullptr;
  if (options.pfnProgress) simulator_.on_progress = std::bind_front(options.pfnProgress, options.pUserData);
  simulator_.reseed(options.seed ? options.seed : defaults.seed);
  quiet_ = options.quiet;
}

VkSimulationReportKILN Gpu::take_report() {
  const std::scoped_lock lock(mutex_);
  reported_messages_ = std::exchange(messages_, {});
  counts_.pError = reported_messages_.error.c_str();
  counts_.pWarning = reported_messages_.warning.c_str();
  return std::exchange(counts_, {});
}

void Gpu::inspect(const std::function<void(const sim::Gpu&, const sim::Fault&)>& look) {
  const std::scoped_lock lock(mutex_);
  look(simulator_, last_fault_);
}

GpuBuffer::GpuBuffer(Gpu& gpu, uint64_t bytes, sim::Window window) : gpu_(gpu) {
  // A scalar load may be widened to 64 bytes, which on the chip is safe within an aligned block of that size.
  constexpr uint64_t kGranule = 64;
  const std::scoped_lock lock(gpu_.mutex_);
  allocation_ = gpu_.simulator_.memory.allocate(align_up(std::max<uint64_t>(bytes, 1), kGranule), window);
}

GpuBuffer::GpuBuffer(Gpu& gpu, std::span<const uint32_t> words)
    : GpuBuffer(gpu, words.size_bytes(), sim::Window::ShortPointers) {
  if (!words.empty()) std::memcpy(allocation_.bytes.data(), words.data(), words.size_bytes());
}

GpuBuffer::~GpuBuffer() {
  const std::scoped_lock lock(gpu_.mutex_);
  gpu_.simulator_.memory.release(allocation_.address);
}

}  // namespace kiln::vk

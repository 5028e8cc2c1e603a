// The simulated GPU's shared state: memory, register values, options and counters.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/amd/encoding/chip.h"
#include "isa/amd/registers/chip_layout.h"
#include "sim/coherence.h"
#include "sim/fault.h"
#include "sim/hardware.h"
#include "sim/memory.h"
#include "sim/random.h"
#include "sim/rings.h"

namespace kiln::sim {

class AccessGuard;
class DecodedProgram;
struct Profile;

// The SH and context registers, by the byte addresses of isa/amd/registers/registers.h.
class RegisterFile {
 public:
  void set(uint32_t address, uint32_t value) { values_[address] = value; }
  void clear() { values_.clear(); }
  void clear(uint32_t begin, uint32_t end) {
    std::erase_if(values_, [&](const auto& entry) { return entry.first >= begin && entry.first < end; });
  }
  bool is_set(uint32_t address) const { return values_.contains(address); }
  // 0 for a register that was never set.
  uint32_t get(uint32_t address) const { return is_set(address) ? values_.at(address) : 0; }

 private:
  std::unordered_map<uint32_t, uint32_t> values_;
};

struct Options {
  uint64_t seed = 1;                            // Of the order of waves, and of the noise.
  uint64_t instruction_budget = 2'000'000'000;  // For one dispatch or draw.
  uint64_t wave_instruction_budget = 50'000'000;
  uint64_t group_instruction_budget = UINT64_MAX;  // For the waves of one workgroup together.
  unsigned threads = 1;                            // The most that a dispatch or draw uses. No result depends on it.
  bool undefined_output_is_warning = false;        // Count undefined values that reach memory or an export, and go on.
  bool transcendental_noise = false;  // Results of rcp, rsq, sqrt, exp, log, sin and cos vary within 1 ULP.
  bool random_rounding = false;       // Each instruction that should round to nearest rounds up or down instead.
  bool unconfirmed_errata = true;     // Also stop on the errata that Mesa 25 or 26 does not avoid.

  bool operator==(const Options&) const = default;
};

// Instructions are counted once for each wave that executes them.
struct Counters {
  uint64_t waves = 0;
  uint64_t instructions = 0;
  uint64_t salu = 0;
  uint64_t control = 0;
  uint64_t smem = 0;
  uint64_t valu = 0;
  uint64_t lds = 0;
  uint64_t vmem = 0;
  uint64_t exports = 0;
  uint64_t scratch_stores = 0;
  uint64_t scratch_loads = 0;
  uint64_t lane_writes = 0;  // v_writelane_b32
  uint64_t lane_reads = 0;   // v_readlane_b32
  uint64_t undefined_outputs = 0;
  uint64_t valu_cycles = 0;
  uint64_t round_trips = 0;  // Both are sums of the RoundTrips of the waves that have ended.
  uint64_t vector_round_trips = 0;
  uint64_t helped_instructions = 0;  // Those that ran side by side. It alone depends on the threads.

  Counters& operator+=(const Counters& other);

  // Private arrays and subgroup operations use the same instructions, so these are upper bounds.
  uint64_t spills() const { return scratch_stores + lane_writes; }
  uint64_t fills() const { return scratch_loads + lane_reads; }
};

class Gpu {
 public:
  explicit Gpu(const Options& options = {}, const enc::Chip& chip = enc::kGfx1030);
  // A helper, which does a part of the other's current dispatch or draw on a thread of its own. It shares the other's
  // memory, which it touches only with the guard's leave. See sim/threads/speculation.h.
  Gpu(const Gpu& helped, AccessGuard& guard);
  ~Gpu();

  // Call before each draw; dispatch does so itself. Earlier writes become visible to all caches, and the budget is
  // renewed.
  void begin_work();
  // Throws a Fault that says "an undefined value reaches <destination>", or counts a warning.
  void report_undefined_output(std::string_view destination);
  void reseed(uint64_t seed) { random = Random(options.seed = seed); }
  // What a shader reads as the time: the instructions that all waves have executed.
  uint64_t read_clock() const;
  // Of a wave, as a *_TMPRING_SIZE register gives them.
  uint32_t scratch_bytes(uint32_t size_register) const {
    return layout.scratch_wave_size.get(registers.get(size_register)) * hardware.limits.scratch_step;
  }
  uint64_t instructions_in_this_work() const { return counters.instructions - instructions_before_work_; }

  const enc::Chip& chip;  // For decoding and printing. What the chip does is in `hardware`.
  const Hardware& hardware;
  const reg::ChipLayout& layout;
  Options options;
  Random random;  // It moves on once for each dispatch or draw, whose workgroups branch from it.
  Memory memory;
  Rings rings;
  RegisterFile registers;
  Counters counters;
  Coherence coherence;
  std::vector<std::unique_ptr<DecodedProgram>> decoded_programs;  // Those that no Shader has now, oldest first.
  // If set, it may change each image descriptor before an instruction uses it, to say where the texels are kept.
  std::function<void(reg::ImageDescriptor&)> locate_image;
  std::unique_ptr<Profile> profile;  // If set, all that runs is added to it.
  // If set, it hears often what share of a dispatch or draw is done, on the thread that started that.
  std::function<void(double)> on_progress;
  AccessGuard* const guard = nullptr;  // Only a helper has one.

 private:
  uint64_t instructions_before_work_ = 0;
};

}  // namespace kiln::sim

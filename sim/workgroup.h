// Launching and running waves. To run a shader: make a Shader for each draw or dispatch and a Workgroup on it; then,
// as often as needed, call reset, fill in the launch registers of each wave, and call run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "isa/amd/encoding/instruction.h"
#include "sim/allocation.h"
#include "sim/gpu.h"
#include "sim/profile.h"
#include "sim/wave.h"

namespace kiln::sim {

struct Export {
  enc::ExportFields fields;
  LaneMask exec = 0;                    // Always defined.
  std::array<const Row*, 4> rows = {};  // Null where disabled. A compressed export has only the first two.
};

// The fixed function around a graphics stage. It enforces the rules about exports and messages by throwing a Fault.
class StageHooks {
 public:
  virtual void on_export(Wave& wave, const Export& data) = 0;
  virtual void on_message(Wave& wave, uint16_t message, Word m0) = 0;
  virtual void on_end(Wave& wave) = 0;

 protected:
  ~StageHooks() = default;
};

// What a stage's registers say about how its waves run.
struct ShaderConfig {
  uint64_t address = 0;
  unsigned wave_size = 64;
  uint32_t rsrc1 = 0;  // For the fields that all stages share.
  bool wgp_mode = false;
  bool mem_ordered = true;
  unsigned shared_vgprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;  // Of a wave; 0 unless SCRATCH_EN.

  bool operator==(const ShaderConfig&) const = default;
};

// A program in memory. Each instruction is decoded and checked when a wave first reaches it.
class Shader {
 public:
  Shader(Gpu& gpu, const ShaderConfig& config);
  ~Shader();

  Step& step_at(uint64_t address);
  SgprAllocation& sgprs();
  Workspace& workspace();
  Step& entry() { return *(entry_ ? entry_ : entry_ = &step_at(config.address)); }

  Gpu& gpu;
  const ShaderConfig config;
  const unsigned private_vgprs;
  const unsigned vgprs;  // With those of the shared ones that have a number.

 private:
  std::unique_ptr<DecodedProgram> program_;
  Step* entry_ = nullptr;
};

// Waves that share LDS and barriers. A pixel wave is a group of one. v_interp_* reads LDS, as on the chip.
class Workgroup {
 public:
  // Without hooks, exports and messages are faults. Groups that run at the same time have different slots.
  explicit Workgroup(Shader& shader, StageHooks* hooks = nullptr, unsigned slot = 0);
  Workgroup(const Workgroup&) = delete;

  // Starts afresh with this many waves, and with their registers, LDS and scratch undefined.
  void reset(unsigned waves);
  unsigned wave_count() const { return wave_count_; }
  Wave& wave(unsigned index) { return *waves_[index]; }

  // Runs all waves to their end, in a random order.
  void run();
  // Runs one wave for a while; false once all have ended.
  bool advance();

  Shader& shader;
  StageHooks* const hooks;
  const unsigned slot;
  Random random;   // Of the order of its waves.
  GroupCost cost;  // Kept only while the Gpu has a profile.
  TrackedBytes lds;
  std::vector<Writer> lds_writers;     // By dword; kept only in a group of several waves.
  bool has_unfinished_lds = false;     // Whether one of several waves had LDS operations pending at the last barrier.
  bool has_unfinished_stores = false;  // And whether one had stores to memory.
  uint32_t first_wave = 0;             // Its waves have consecutive numbers from Coherence::number_waves.

  // Times of Coherence::tick.
  uint64_t last_barrier = 0;
  uint64_t last_acquire = 0;  // An atomic that returned a value, by which another group may have signalled.

 private:
  void clear_vgprs();
  Wave* choose_wave();
  uint64_t budget_left(const Wave& wave) const;
  [[noreturn]] void fail_budget(const Wave& wave);
  void release_barrier();

  std::vector<std::unique_ptr<Wave>> waves_;
  unsigned wave_count_ = 0;
  uint64_t executed_ = 0;  // By all its waves.
};

}  // namespace kiln::sim

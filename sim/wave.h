// The state of one wave.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "isa/amd/encoding/operand.h"
#include "sim/coherence.h"
#include "sim/hazards/watch.h"
#include "sim/lanes.h"
#include "sim/tracked_bytes.h"
#include "sim/waits.h"

namespace kiln::sim {

class Gpu;
class Workgroup;
struct Step;
struct Workspace;

enum class Rounding : uint8_t { NearestEven, Up, Down, TowardZero };

// The MODE register. f16 and f64 share their settings.
struct FloatMode {
  static constexpr uint32_t kKeepsOutputDenormals = 0xa0, kKeepsAllDenormals = 0xf0;

  uint32_t bits = 0;
  bool is_fixed = false;  // See Trait::FixedFloatModes.

  Rounding rounding(bool single) const { return static_cast<Rounding>(bits >> (single ? 0 : 2) & 3); }
  bool keeps_input_denormals(bool single) const { return bits >> (single ? 4 : 6) & 1; }
  bool keeps_output_denormals(bool single) const { return bits >> (single ? 5 : 7) & 1; }
  bool rounds_to_even() const { return (bits & 0xf) == 0; }
  bool dx10_clamp() const { return is_fixed || (bits >> 8 & 1); }
  bool ignores_omod(bool single) const { return !is_fixed && (keeps_output_denormals(single) || (bits >> 9 & 1)); }
};

// A wave's writes that others cannot yet be sure to see.
struct UnfinishedWrites {
  UnfinishedStores lds;
  UnfinishedStores memory;
};

class Wave {
 public:
  enum class Status : uint8_t { Running, AtBarrier, Ended };

  Wave(Workgroup& group, unsigned index);
  // Back to the entry, with every register undefined, EXEC too.
  void reset();

  // For whoever launches the wave.
  void set_sgpr(unsigned number, uint32_t value) { scalars[number] = {value}; }
  void set_exec(LaneMask lanes) { write_mask(enc::kExec, {lanes}); }
  // Throws a Fault for a register beyond the allocation.
  Row& vgpr(unsigned number);
  // The value of the scratch offset SGPR.
  uint32_t scratch_offset() const;

  // Among all waves of the draw or dispatch.
  uint32_t number() const;

  // As the other waves of its group see them.
  UnfinishedWrites unfinished_writes() const;

  LaneMask all_lanes() const { return first_lanes(size); }
  WideWord read_pair(unsigned code) const { return join(scalars[code], scalars[code + 1]); }
  WideWord read_mask(enc::Operand operand) const {
    if (operand == enc::kNull) return {};
    return size == 64 ? read_pair(operand.code) : join(scalars[operand.code]);
  }
  LaneMask exec() const { return read_mask(enc::kExec).value; }
  LaneMask undefined_exec() const { return read_mask(enc::kExec).undefined; }
  void write_scalar(enc::Operand operand, unsigned dwords, WideWord word) {
    if (operand == enc::kNull) return;
    if (dwords > 0) scalars[operand.code] = dword_of(word, 0);
    if (dwords > 1) scalars[operand.code + 1] = dword_of(word, 1);
  }
  void write_mask(enc::Operand operand, WideWord mask) { write_scalar(operand, size / 32, mask); }
  // Copies those lanes. Where EXEC is undefined, so is the register afterwards.
  void write_vgpr(unsigned number, const Row& row, LaneMask lanes);

  Gpu& gpu;
  Workgroup& group;
  Workspace& workspace;  // The shader's.
  const unsigned index;  // In the group.
  const unsigned size;
  LaneMask helper_lanes = 0;  // Of a pixel wave: the lanes that may not write memory.

  Status status = Status::Running;
  Step* next = nullptr;
  uint64_t executed = 0;

  std::array<Word, enc::code::kZero> scalars;  // By source code, so with VCC, M0 and EXEC.
  Word scc;
  FloatMode mode;
  std::array<Word, 2> flat_scratch;
  std::vector<Row> vgprs;
  TrackedBytes scratch;
  Waits waits;
  const std::vector<std::unique_ptr<HazardWatch>> hazards;

  // What the rules about sequences of instructions remember.
  struct History {
    const Step* last_valu = nullptr;
    const Step* clause_start = nullptr;
    unsigned clause_remaining = 0;
    uint64_t denorm_mode_allowed_at = 0;  // A value of `executed`.
    uint32_t last_ring_store = 0;         // A value of Waits::issued_stores.
  } history;

  // What the rules about sharing memory remember. Times are those of Coherence::tick.
  struct Sharing {
    UnfinishedStores lds;  // Both as they were at the last barrier.
    UnfinishedStores memory;
    uint32_t lds_sent = 0, stores_sent = 0;     // The last of each whose sources a wait has seen read.
    std::optional<UnfinishedWrites> at_signal;  // From s_barrier_signal until the barrier lets the wave pass.
    uint64_t l0_invalidated = 0;
    uint64_t l1_invalidated = 0;
    uint64_t volatile_lines_invalidated = 0;
  } sharing;
};

}  // namespace kiln::sim

// The decisions of instruction selection, made on Low IR before any code is emitted: each value's register bank, the
// instruction that computes it and what that absorbs, where it is placed, and which accesses go together.
#pragma once

#include <array>
#include <vector>

#include "ir/function.h"
#include "ir/liveness.h"
#include "isa/amd/machine/program.h"
#include "opt/lower/batches.h"
#include "opt/lower/placement.h"

namespace kiln::amd {

struct StageAbi;
using opt::Address;
using opt::Batch;

/// What an instruction reads: a value, and what the hardware does to it on the way.
struct Source {
  ir::Value value = ir::kNone;
  bool negated = false;
  bool absolute = false;
  bool half = false;      // Converted from 16 bits by a mixed-precision instruction.
  bool high = false;      // A half, read from the upper 16 bits.
  uint32_t constant = 0;  // Stands in where there is no value.
  Part part{};
};

/// One hardware instruction for a value. It is false where there is none.
struct Choice {
  Opcode opcode = Opcode::s_nop;
  uint8_t count = 0;
  bool clamp = false;
  uint8_t output_modifier = 0;
  bool has_second = false;  // The next choice fills the upper half of the result.
  bool is_scalar_float = false;
  std::array<Source, 3> sources{};

  Choice() = default;
  Choice(Opcode which, std::initializer_list<Source> list) : opcode(which) {
    for (const Source& source : list) sources[count++] = source;
  }
  explicit operator bool() const { return opcode != Opcode::s_nop; }
};

/// A boolean as a consumer takes it, where `not` is free.
struct Condition {
  ir::Value value;
  bool negated = false;
};

struct Plan {
  struct Fact {
    uint32_t uses_as_addend = 0;  // By sums that could absorb a product.
    uint32_t choice = 0;          // One more than its place in `choices`, if it has one.
    ir::Value carry = ir::kNone;  // Of a sum: the comparison that tells whether it wrapped, which it sets itself.
    uint32_t batch = 0;           // The same for `batches`.
  };

  const ir::Function* function = nullptr;
  const enc::Chip* chip = nullptr;
  uint32_t wave_size = 64;
  uint32_t pointer_high = 0;  // The upper half of the pointers that have 32 bits.
  bool has_halves = false;
  bool has_scalar_floats = false;
  bool has_helpers = false;  // Helper lanes run from the launch on.
  bool discards = false;
  bool orders_memory = false;    // Some barrier of the shader does.
  bool full_waves = false;       // All lanes are active outside the divergent constructs.
  bool several_waves = false;    // In a workgroup.
  bool lds_keeps_order = false;  // Among all waves of a workgroup.
  bool keeps_denormals = false;  // Of 32 bits.
  bool writes_memory = false;    // The source does, so a store may alias a load.
  bool robust_buffers = false;   // The shader may read past the end of a buffer.
  bool exact_bounds = false;     // And then every word within the buffer must still be read.
  opt::Placement placement;
  ir::PerValue<Fact> facts;
  Buffer<ir::Value> arguments;  // The live launch registers.
  Buffer<ir::Value> controls;   // The live markers, jumps and discards, in order.
  Buffer<Choice> choices;
  std::vector<Batch> batches;
  std::vector<opt::WordAccess> word_accesses;

  /// The function must have its divergence marked.
  void make(const ir::Function& low, const ir::Liveness& live, const enc::Chip& target, const StageAbi& abi);

  /// A boolean is in SGPRs either way: a scalar one is 0 or all ones, and any other is a lane mask.
  [[nodiscard]] bool is_scalar(ir::Value value) const { return !placement[value].per_lane; }
  [[nodiscard]] Bank bank(ir::Value value) const { return is_scalar(value) ? Bank::Scalar : Bank::Vector; }
  /// A comparison that sets SCC. It is repeated wherever SCC is wanted.
  [[nodiscard]] bool is_scalar_compare(ir::Value value) const;
  [[nodiscard]] Condition condition(ir::Value value) const;
};

// The steps of Plan::make.
/// Takes each live value in turn. The end of a loop revises what the loop holds.
void assign_bank(Plan& plan, ir::Value value);
/// Whether the operation is one that choose_instruction() knows.
bool is_chosen_for(ir::Op op);
/// Empty where the value takes no instruction, or more than one.
Choice choose_instruction(const Plan& plan, ir::Value value);
/// For a choice that has a second.
Choice choose_upper_half(const Plan& plan, ir::Value value);

// Forms that the plan and the emitters must agree on, since they decide which operands are read.
bool runs_on_scalar_unit(const Plan& plan, ir::Value value);
bool selects_by_scc(const Plan& plan, ir::Value select);
/// Whether the value is `condition ? 1 : 0`.
bool is_boolean_as_number(const ir::Function& function, ir::Value value);
/// Whether the operation only renames words of its operands.
bool is_renaming(const ir::Function& function, ir::Value value);

/// How many lanes enter the if, where it takes a fixed number of the first lanes of a full wave; else 0.
uint32_t fixed_lane_count(const Plan& plan, ir::Value branch);

/// A scalar `base + (condition ? 1 : 0)`, which adds SCC. It is false where the value is no such sum.
struct Increment {
  ir::Value base = ir::kNone;
  ir::Value condition = ir::kNone;

  explicit operator bool() const { return base != ir::kNone; }
};
Increment scalar_increment(const Plan& plan, ir::Value value);

}  // namespace kiln::amd

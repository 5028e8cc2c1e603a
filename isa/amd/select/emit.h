// The emitters. Each makes the code for one Low instruction that is not control flow, in the current block, and binds
// its value. The plan has seen to it that every operand which an emitter reads is bound by then.
#pragma once

#include <optional>

#include "isa/amd/select/builder.h"
#include "isa/amd/select/exec.h"
#include "isa/amd/select/plan.h"
#include "isa/amd/select/values.h"

namespace kiln::amd {

class PixelMasks;

/// Computes addresses whose constant does not fit an offset field. Accesses in a row share the last one.
class RebasedAddresses {
 public:
  RebasedAddresses(MachineBuilder& code, ValueMap& values, const Exec& exec)
      : code_(code), values_(values), exec_(exec) {}
  /// The whole address in a VGPR.
  Operand in_vgpr(Address address);

 private:
  MachineBuilder& code_;
  ValueMap& values_;
  const Exec& exec_;
  Address last_;
  Operand sum_;
  size_t blocks_ = 0;  // How many there were, and the epoch of EXEC, when the sum was computed.
  uint32_t epoch_ = 0;
};

/// What an emitter is lent. It has no state of its own. Blocks and the masks of constructs are left to the caller.
struct Emission {
  const ir::Function& function;
  const Plan& plan;
  MachineBuilder& code;
  ValueMap& values;
  Exec& exec;
  PixelMasks& pixels;
  RebasedAddresses& addresses;
  Operand window;  // An SGPR pair with the address from which the 32-bit pointers of the driver count.
};

/// Calls the emitter that the plan, or else the table in emit.cpp, names for the value.
void emit_instruction(const Emission& e, ir::Value value);

// emit_arithmetic.cpp
void emit_choice(const Emission& e, ir::Value value, const Choice& choice);
void emit_arithmetic(const Emission& e, ir::Value value);
void emit_renaming(const Emission& e, ir::Value value);

// emit_scalar_floats.cpp
void emit_scalar_float(const Emission& e, ir::Value value, const Choice& choice);

// emit_conditions.cpp
/// Puts a boolean that all active lanes agree on into SCC. Returns whether SCC is 1 where it is true.
bool set_scc(const Emission& e, ir::Value value);
/// Makes a boolean for the whole wave, which is true if SCC has the given value.
Operand boolean_from_scc(const Emission& e, bool true_if);
void emit_select(const Emission& e, ir::Value value);
void emit_vote_any(const Emission& e, ir::Value value);
void emit_vote_all(const Emission& e, ir::Value value);
void emit_quad_any(const Emission& e, ir::Value value);
void emit_ballot(const Emission& e, ir::Value value);

// emit_shuffles.cpp
/// Where a source of the choice has just been read from another lane, lets the instruction do that itself. Returns the
/// DPP control that it then needs.
std::optional<uint32_t> absorb_move_across_lanes(const Emission& e, const Choice& choice, OperandList& sources);
void emit_lane_index(const Emission& e, ir::Value value);
void emit_read_first(const Emission& e, ir::Value value);
void emit_read_lane(const Emission& e, ir::Value value);
void emit_quad_swizzle(const Emission& e, ir::Value value);
void emit_shuffle(const Emission& e, ir::Value value);

// emit_reductions.cpp
void emit_reduction(const Emission& e, ir::Value value);

// emit_pixels.cpp
void emit_attribute(const Emission& e, ir::Value value);
void emit_derivative(const Emission& e, ir::Value value);
void emit_launch_lanes(const Emission& e, ir::Value value);
void emit_is_helper(const Emission& e, ir::Value value);
void emit_end_helpers(const Emission& e, ir::Value value);
void emit_discard(const Emission& e, ir::Value value);

// emit_exports.cpp
void emit_exports(const Emission& e, std::span<const ir::Value> exports);

// emit_memory.cpp
void emit_batch(const Emission& e, ir::Value member);
void emit_descriptor(const Emission& e, ir::Value value);
void emit_buffer_access(const Emission& e, ir::Value access);
void emit_formatted_access(const Emission& e, ir::Value access);
void emit_buffer_atomic(const Emission& e, ir::Value access);
void emit_scratch_access(const Emission& e, ir::Value access);
void emit_global_access(const Emission& e, ir::Value access);
void emit_image(const Emission& e, ir::Value access);

// lane_descriptors.cpp
void emit_lane_descriptor(const Emission& e, ir::Value value);
/// Must follow each buffer or image instruction. Makes it a loop, if the lanes of the access name different
/// descriptors.
void repeat_for_each_descriptor(const Emission& e, ir::Value access);

// emit_shared.cpp
void emit_shared_batch(const Emission& e, const Batch& batch, Words data, Words results);
void emit_shared_access(const Emission& e, ir::Value access);
void emit_shared_atomic(const Emission& e, ir::Value access);
void emit_barrier(const Emission& e, ir::Value barrier);

// emit_wave.cpp
void emit_constant_address(const Emission& e, ir::Value value);
void emit_clock(const Emission& e, ir::Value value);
void emit_float_mode(const Emission& e, ir::Value value);
void emit_message(const Emission& e, ir::Value value);

}  // namespace kiln::amd

// What the files of the translator offer each other.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "spirv_in/bindings.h"

namespace kiln::spirv_in {

// Each file lists the instructions that it translates.
std::span<const Handling> access_handlers();
std::span<const Handling> arithmetic_handlers();
std::span<const Handling> atomic_handlers();
std::span<const Handling> composite_handlers();
std::span<const Handling> constant_handlers();
std::span<const Handling> geometry_handlers();
std::span<const Handling> image_handlers();
std::span<const Handling> matrix_handlers();
std::span<const Handling> subgroup_handlers();
std::span<const Handling> variable_pointer_handlers();
void translate_extended(Context& context, Instruction inst);
void translate_local_variable(Context& context, Instruction inst);

/// Null if the instruction of GLSL.std.450 has none.
Handler glsl_vector_handler(uint32_t number);

// amd_instructions.cpp
/// The number of one of AMD's extended instruction sets.
std::optional<uint32_t> find_amd_set(std::string_view name);
void translate_amd_instruction(Context& context, Instruction inst, uint32_t set);

// translator.cpp
/// Any instruction but a declaration or one of control flow.
void translate_instruction(Context& context, Instruction inst);

// features.cpp
void accept_capability(Context& context, spv::Capability capability);
[[noreturn]] void refuse_instruction(Context& context, Instruction inst);
void accept_extension(const std::string& name);
void accept_execution_mode(Context& context, Instruction inst);
std::optional<Stage> stage_of(spv::ExecutionModel model);

// declarations.cpp
/// Reads all that precedes the functions, and returns the entry point's OpEntryPoint.
Instruction read_declarations(Context& context);

// constants.cpp
/// Pushes a value of the type. `op` is Const, for zeros, or Undef.
void push_filler(Context& context, const Type& type, Op op);

// variables.cpp
/// Gives each variable that the entry point uses its place, and its first value.
void declare_globals(Context& context);

// control_flow.cpp
void translate_entry_point(Context& context, uint32_t function);

// access.cpp
/// A new variable of the lane's own.
Pointer make_local(Context& context, const Type& type);
/// The pointer to a composite's nth constituent.
Pointer part_of(Context& context, Pointer pointer, uint32_t n);
/// Pushes the scalars.
void load(Context& context, const Pointer& pointer);
void define_by_load(Context& context, Instruction inst, const Pointer& pointer);
void store(Context& context, const Pointer& pointer, Operand value);

// memory.cpp
/// A scalar, a vector or a matrix in a buffer, in push constants or in shared memory.
void load_memory(Context& context, const Pointer& pointer);
void store_memory(Context& context, const Pointer& pointer, uint32_t first_scalar);
/// The distance from one constituent of a vector, a matrix or an array in such memory to the next.
uint32_t stride_in_memory(Context& context, const Pointer& pointer);
Value dynamic_offset(Context& context, const Pointer& pointer);

// aliasing.cpp
/// The flag of a load whose decorations alone say that nothing writes its memory.
uint8_t read_only_flag(uint16_t qualities);
/// Flags the other loads that no store can precede, once the whole shader is translated.
void flag_read_only_loads(Context& context);

// variable_pointers.cpp
void push_pointer(Context& context, const Pointer& pointer);
void push_null_pointer(Context& context);
/// What `stride_in_memory` is to a matrix or a vector whose pointer has a `matrix_layout`.
Value stride_by_layout(Context& context, const Pointer& pointer);
Pointer pointer_from_value(Context& context, Operand value);
/// Moves the pointer by whole objects of the type that it points to.
void step_to_sibling(Context& context, Pointer& pointer, const Type& pointer_type, Value index);

// interface.cpp
Pointer declare_input(Context& context, const Type& type, const Decorations& decorations);
Pointer declare_output(Context& context, const Type& type, const Decorations& decorations);
/// The instruction that gives the weights of interpolation. A nop leaves them to the input's decorations.
struct Interpolant {
  Op op = Op::Nop;
  std::array<Value, 2> args{};
  uint32_t arg_count = 0;
  uint64_t imm = 0;
};
/// Pushes the scalars.
void load_input(Context& context, const Pointer& pointer, const Interpolant& at = {});
/// A scalar, a vector or a matrix in Space::Arrayed.
void load_arrayed(Context& context, const Pointer& pointer);
void store_arrayed(Context& context, const Pointer& pointer, uint32_t first_scalar);
/// The components from one element to the next, of an array, a matrix or a vector there.
uint32_t stride_in_components(Context& context, const Pointer& pointer);
/// The words of all outputs as they are now. `store` takes each with its port and its fields.
void for_each_output_word(Context& context, const std::function<void(uint32_t port, Value, uint64_t, uint8_t)>& store);
void store_outputs(Context& context);

// atomics.cpp
/// Defines the result, two words or one integer of 64 bits, as a clock's count.
void define_by_clock(Context& context, Instruction inst, bool is_real_time);

// geometry.cpp
void declare_vertex_counters(Context& context);

// builtins.cpp
/// Fills in the port for a built-in's nth scalar, or refuses the built-in.
void place_builtin(Context& context, Port& port, spv::BuiltIn builtin, uint32_t n, bool is_output);
/// Whether some stage gets this built-in from the system, and not from the stage before.
bool is_system_value(uint32_t builtin);
Value load_builtin(Context& context, spv::BuiltIn builtin, uint32_t component = 0);

// image.cpp
Value emit_texel_atomic(Context& context, const Pointer& texel, ir::Atomic atomic, Value data, Value comparand);

// subgroup.cpp
/// One word of the mask of the lanes below `lane`.
Value lanes_below(Context& context, Value lane, uint32_t word);
/// An instruction of SPV_AMD_shader_ballot. Returns false if the set has no such number.
bool translate_amd_ballot(Context& context, Instruction inst);

// composites.cpp
/// Defines the result as the bits of an operand.
void reinterpret(Context& context, Instruction inst, uint32_t id);
/// One of the values, by a chain of selects.
Value select_by_index(ir::Builder& builder, std::span<const Value> values, Value index);
/// Replaces one of the values, likewise.
void replace_by_index(ir::Builder& builder, std::span<Value> values, Value index, Value replacement);

}  // namespace kiln::spirv_in

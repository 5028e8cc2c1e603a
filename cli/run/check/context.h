// The state of one module's rewriting, and what its files offer each other.
#pragma once

#include "cli/run/check/links.h"
#include "cli/run/check/rewrite.h"
#include "cli/run/check/runtime.h"
#include "cli/run/check/shadows.h"

namespace kiln::cli::run::check {

/// What is known of one of the shader's pointers.
struct Pointer {
  Id variable = 0;   // Or the parameter that it leads into; 0 if that is unknown.
  std::string path;  // For messages: `lights[].colour`.
  Id mirror = 0;     // The pointer to its shadow, if a variable holds that.
  Id scalar = 0;     // How many scalars of its variable precede it, if that is in watched shared memory.
  Id in_range = 0;   // Whether all of its indices were; 0 if none needed a check.
  Id length = 0;     // Of the unsized array that it leads to.
  bool is_in_block = false;
  std::optional<spv::StorageClass> mirror_storage;  // If it is not that of the pointer itself.
};

struct SharedVariable {
  uint32_t first_scalar = 0;
  Origin origin;
};

/// An output that no later stage follows, so it is checked when it leaves the shader.
struct FinalOutput {
  const Type* type = nullptr;
  Id mirror = 0;
  std::vector<Sink> sinks;        // By scalar, as are the next three. They name the last store in the source.
  std::vector<Id> current_sinks;  // Variables, with the sink of the store that last changed the shadow.
  std::vector<bool> is_kept;      // A colour target drops the channels that its format lacks.
  std::vector<bool> must_be_set;  // The others are at fault only if an unset value was stored in them.
};

struct Context {
  Context(const Job& job, const Source& source, const Settings& settings, Catalog& catalog);

  [[nodiscard]] bool finds_faults() const { return settings.purpose == Purpose::Faults; }
  [[nodiscard]] bool traces_nans() const { return settings.purpose == Purpose::TraceNan; }
  [[nodiscard]] Place place(const Instruction& inst) const { return {&source, &inst}; }
  Id number(uint32_t value) { return writer.number(value); }

  /// Reports any shadow that is not 0.
  void reach(std::span<const Id> shadow, uint32_t sink);
  /// The same for a value that goes into memory or an output.
  void write_out(const Instruction& inst, Id value, const Shadow& shadow, const std::string& what);
  /// The same for a value that chooses a branch or an address, which a NaN may do.
  void decide_by(const Instruction& inst, Id value, const char* what);
  /// Asks for a trial that traces NaNs if the value holds one.
  void suspect_nan(Id value, const Type& type);
  /// The low and the high word of a scalar of any type. A narrow one keeps its value, not its bits.
  std::array<Id, 2> words_of(Id scalar, const Type& type);
  /// Loads a built-in input of 32-bit integers or floats, and returns its components as integers.
  std::vector<Id> load_builtin(spv::BuiltIn builtin, uint32_t components, bool is_float = false);
  /// The number of a point of a grid, in the order of its rows.
  Id flatten(std::span<const Id> point, uint32_t width, uint32_t height);

  const Job& job;
  const Source& source;
  const Module& module;
  const Types& types;
  const Settings& settings;
  Catalog& catalog;
  Writer writer;
  Runtime runtime;
  Shadows shadows;
  std::unordered_map<Id, Pointer> pointers;
  std::map<Id, SharedVariable> shared_variables;  // Empty unless shared memory is watched.
  std::map<Id, FinalOutput> final_outputs;        // By their variables.
  std::vector<std::pair<Id, Id>> unset_outputs;   // Each output and mirror, with what it holds until it is set.
  std::set<Id> placed_blocks;                     // The types whose mirrors have been given locations.
};

// variables.cpp
/// The origin of what an instruction leaves unset. It has no number if that is not followed in this trial.
Origin unset_origin(Context& context, const Instruction& inst, const Type& type, Origin::Kind kind);
/// A variable for the shadow of another, which starts with the numbers of `origin`.
Id make_mirror(Context& context, spv::StorageClass storage, const Type& type, const Origin& origin);
void declare_globals(Context& context);
void rewrite_local_variable(Context& context, const Instruction& inst);
void rewrite_undefined(Context& context, const Instruction& inst);

// interface.cpp
void declare_inputs(Context& context, const Links& links);
/// Returns what the entry point must emit first.
std::function<void()> declare_outputs(Context& context, const Links& links);
/// Emits `store`, which writes to a part of the output's mirror, and notes the instruction as the sink of that part.
void store_to_final_output(Context& context, const Instruction& inst, const FinalOutput& output,
                           const std::function<void()>& store);
void check_final_outputs(Context& context);
/// OpEmitVertex or OpEmitStreamVertex, after which all outputs are unset again.
void rewrite_emit(Context& context, const Instruction& inst);

// indices.cpp
void rewrite_access_chain(Context& context, const Instruction& inst);
/// OpVectorExtractDynamic or OpVectorInsertDynamic.
void rewrite_vector_index(Context& context, const Instruction& inst);

// memory.cpp
Shadow load_shadow(Context& context, const Instruction& inst, Id pointer);
/// `value` is 0 if the instruction computes it.
void store_shadow(Context& context, const Instruction& inst, Id pointer, Id value, const Shadow& shadow);
void rewrite_load(Context& context, const Instruction& inst);
void rewrite_store(Context& context, const Instruction& inst);
void rewrite_copy_memory(Context& context, const Instruction& inst);
void rewrite_atomic(Context& context, const Instruction& inst);
void rewrite_image_write(Context& context, const Instruction& inst);
void rewrite_texel_pointer(Context& context, const Instruction& inst);

// shared_memory.cpp
void declare_shared_memory(Context& context);
/// Emits the start of the watch.
void watch_shared_memory(Context& context);
Shadow load_shared_shadow(Context& context, const Pointer& pointer, uint32_t scalars);
void store_shared_shadow(Context& context, const Pointer& pointer, const Shadow& shadow);
/// Looks for a race with the access. `value` is what a write stores.
void note_shared_access(Context& context, const Instruction& inst, Id pointer, SharedAccess::Kind kind, Id value = 0);
void rewrite_barrier(Context& context, const Instruction& inst);

// moves.cpp
/// The shadow of the result, if the instruction only moves scalars within a lane or between lanes.
std::optional<Shadow> moved_shadow(Context& context, const Instruction& inst);

// arithmetic.cpp
/// Any other instruction that has a result.
void rewrite_computation(Context& context, const Instruction& inst);

// functions.cpp
/// Rewrites all that can run, and returns the new id of the entry point's function.
Id rewrite_functions(Context& context);

// print_statements.cpp
void rewrite_print(Context& context, const Instruction& inst);

}  // namespace kiln::cli::run::check

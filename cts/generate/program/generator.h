// What the files of the generator share. Each operation guards itself, so any operand will do for it.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <functional>
#include <optional>
#include <span>

#include "cts/generate/program/storage.h"
#include "ir/stage.h"

namespace kiln::cts::generate {

using Block = Function::Block;

enum class Spread : uint8_t {
  Uniform,  // Equal in all lanes of the workgroup, in the triangle's vertices, or in the pixels of a quad.
  Mostly,   // Made of uniform values and subgroup results, but control flow may have made it differ.
  Divergent,
};

/// A float is a multiple of 2^-fraction, and at most 2^whole in size.
struct Digits {
  uint32_t whole = 0;
  uint32_t fraction = 0;
};

struct Value {
  Id id = 0;
  Type type;
  Digits digits;
};

/// A value that dominates the place, for later use.
struct Known {
  uint64_t key;
  Value value;
  Spread spread;
  uint32_t limit = 0;      // A loop's counter or a ticket is below it.
  bool is_ticket = false;  // See guards.cpp.
};

struct Variable {
  uint64_t key;
  Type type;
  Spread spread;
  Id pointer = 0;       // 0 for one of the function's registers.
  size_t position = 0;  // Among those.
  bool is_private = false;
  bool is_counter = false;
};

/// A way out of a construct. Where lanes stay together inside it, they may only leave together.
struct Exit {
  bool exists = false;
  bool is_together = false;
  Block* target = nullptr;  // Null for a return.
};

/// What code may do at a point.
struct Place {
  bool is_together = true;     // All lanes that Spread::Uniform speaks of are here: barriers and derivatives work.
  bool is_sharing = false;     // Between two barriers, where coherent arrays are only read.
  bool knows_lanes = true;     // It is defined which lanes of the subgroup are active.
  bool may_terminate = false;  // Any lanes may, since no derivative follows.
  bool is_in_continue = false;
  uint32_t depth = 0;
  uint32_t trips = 1;  // The most times that a wave comes here.
  Exit leave_switch, leave_loop, continue_loop, leave_function;
  std::optional<Type> returned;  // Absent in the entry point.
};

/// Topics of habits. The lower numbers are in the files that use them.
enum Habit : uint64_t { kNonUniformIndices = 300, kTextureArray, kCarelessSamples, kSecretsAreUniform, kBrokenQuads };

/// The state of one shader. The two shaders of a draw share the choices and the program.
struct Generator {
  [[nodiscard]] bool is_fragment() const { return stage == Stage::Fragment; }
  [[nodiscard]] bool is_compute() const { return stage == Stage::Compute; }
  [[nodiscard]] uint32_t lane_count() const {
    return is_compute() ? plan.lanes : is_fragment() ? kTargetSide * kTargetSide : kCorners;
  }
  /// A number below `limit` that is the same throughout the program, so that programs differ in character.
  [[nodiscard]] uint32_t habit(uint64_t topic, uint32_t limit) const { return mix(~plan.seed, topic) % limit; }

  Value emit(spv::Op op, Type type, const Words& operands) {
    return {function->emit(op, module.type(type), operands), type};
  }
  Value constant(Type type, uint64_t bits) { return {module.constant(type, bits), type}; }
  Id number(uint32_t value) { return module.constant(kWord, value); }
  Value glsl(GLSLstd450 instruction, Type type, Words operands) {
    operands.insert(operands.begin(), {Module::kGlslInstructions, instruction});
    return emit(spv::Op::OpExtInst, type, operands);
  }
  /// An operation on a value and a constant, which has the value's type.
  Value with_constant(spv::Op op, Value value, uint64_t bits) {
    return emit(op, value.type, {value.id, module.constant(value.type, bits)});
  }

  const Plan& plan;
  Choices& choices;
  Program& program;
  Stage stage;
  Module module;
  Function* function = nullptr;
  Place place;
  std::vector<Known> known;
  std::vector<Variable> variables;
  std::vector<Array> arrays;
  std::vector<MatrixArray> matrices;
  std::vector<Varying> varyings;  // Those that the fragment shader may read.
  std::map<spv::BuiltIn, Id> builtins;
  Id lane = 0;  // A private variable: the lane's number in the workgroup, its vertex's, or its pixel's in the target.
  Id checksum = 0;       // A private variable, of all that the lane has observed.
  Id quad_is_whole = 0;  // A private variable, in a shader that may terminate a part of a quad before a derivative.
  View output{};
  // Each of these is declared when it is first used.
  std::optional<View> textures, totals, secrets;
};

/// When it ends, the place is as before, and what was made within is out of sight.
class Scope {
 public:
  explicit Scope(Generator& g) : g_(g), place_(g.place), known_(g.known.size()), variables_(g.variables.size()) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    g_.place = place_;
    g_.known.resize(known_);
    g_.variables.resize(variables_);
  }

 private:
  Generator& g_;
  Place place_;
  size_t known_;
  size_t variables_;
};

/// The sorts of parts. Those of expressions follow, one for each type.
enum Sort : uint32_t { kStatement, kDeclaration, kFirstExpression };

struct Request {
  Type type;
  Spread spread = Spread::Divergent;  // The most that is allowed.
  uint32_t depth = 2;
};

/// A way to make something. Each returns nothing, and has written nothing, where it does not apply.
template <typename Result, typename Argument>
struct Way {
  uint32_t weight;
  Result (*make)(Generator&, Argument);
};
using Made = std::optional<Value>;

/// Tries random ways until one applies; the first always does. Each program shuns some ways and favours others.
template <typename Result, typename Argument, size_t kCount>
Result make_somehow(Generator& g, const Way<Result, Argument> (&ways)[kCount], Argument argument) {
  constexpr uint32_t kFavour[] = {0, 1, 1, 1, 4};
  uint32_t ends[kCount];
  uint32_t total = 0;
  for (size_t n = 0; n < kCount; ++n)
    ends[n] = total += ways[n].weight * (n == 0 ? 1 : kFavour[g.habit(mix(kCount, n), std::size(kFavour))]);
  for (;;) {
    size_t n = 0;
    for (const uint32_t drawn = g.choices.below(total); ends[n] <= drawn;) ++n;
    if (Result result = ways[n].make(g, argument)) return result;
  }
}

// program.cpp
Value load_builtin(Generator& g, spv::BuiltIn which, Type type);
/// Writes the lane's checksum out.
void report(Generator& g);

// expressions.cpp
Type any_type(Generator& g);
Type any_type(Generator& g, Kind kind);
Spread any_spread(Generator& g, Spread most = Spread::Divergent);
Value any_constant(Generator& g, Type type);
Value expression(Generator& g, Request request);
/// A smaller expression within the one that is asked for.
Value operand(Generator& g, Request outer, Type type);
/// A word below `limit`.
Value index_below(Generator& g, uint32_t limit, Spread spread);

// conversions.cpp
Value convert(Generator& g, Value value, Type type);
Value component(Generator& g, Value vector, uint32_t n);
Value compose(Generator& g, Type type, std::span<const Value> parts);
Value select(Generator& g, Value condition, Value if_true, Value if_false);
Made rearrange(Generator& g, Request request);
Made reinterpret(Generator& g, Request request);

// formulas.cpp
Made formula(Generator& g, Request request);
Made comparison(Generator& g, Request request);
Made word_operation(Generator& g, Request request);

// floats.cpp
Value float_constant(Generator& g, Type type, double number);
/// What variables and arrays hold. Any one operation on such values is exact.
Digits stored_digits(Type type);
Digits widest(Digits first, Digits second);
bool is_exact(Type type, Digits digits);
/// Clamps and rounds a float as far as it must. Any other value stays.
Value confine(Generator& g, Value value, Digits digits);
Value to_float(Generator& g, Value value, Type type);
Value to_integer(Generator& g, Value value);
Made rounded_arithmetic(Generator& g, Request request);
Made half_packing(Generator& g, Request request);
Made dot_product(Generator& g, Request request);

// lanes.cpp
Value is_helper(Generator& g);
/// Zero in a helper lane, where the value is not defined.
Value unless_helper(Generator& g, Value value);
Id subgroup_scope(Generator& g, spv::Capability capability);
Made lane_identity(Generator& g, Request request);
Made reduction(Generator& g, Request request);
Made shuffle(Generator& g, Request request);
Made vote(Generator& g, Request request);
Made derivative(Generator& g, Request request);

// blocks.cpp
/// Returns its binding. An output starts as zeros, and any other resource as random words.
uint32_t add_resource(Generator& g, Resource::Use use, uint32_t bytes, uint32_t descriptors = 1);
void require_narrow_access(Generator& g, Resource::Use use, uint32_t bits);
uint32_t stride_of(Type element);
/// The only member of every block is an array.
Id block_type(Generator& g, Id element, uint32_t count, uint32_t stride, uint32_t offset);
View bound_view(Generator& g, uint32_t binding, Id type);
View declare_buffer(Generator& g, Resource::Use use, Type element, uint32_t count, uint32_t descriptors = 1);
/// One of a view's blocks or textures.
struct Selection {
  Id index = 0;  // 0 if there is only one.
  bool is_non_uniform = false;
};
Selection select_block(Generator& g, const View& view, Spread spread);
/// The first index is that of an element of the view's array.
Id point_into(Generator& g, const View& view, Selection selection, Id pointee, const Words& indices);
/// Completes the operands of a load or a store.
Words with_alignment(const View& view, Words operands);
Value load_word(Generator& g, const View& view, uint32_t index);

// addresses.cpp
struct Destination {
  std::optional<uint32_t> resource;  // Without one, every address on the way is null.
  uint32_t offset = 0;               // Of the first block.
  uint32_t blocks = 1;
  uint32_t spacing = 0;
  uint32_t granule;  // Divides the offset in its block of all that is loaded or stored.
  uint32_t scalar_bytes;
};
View addressed_view(Generator& g, Id block, const Destination& destination);
/// A pointer to the block that has the index, or to the only one if `index` is 0.
Id follow(Generator& g, const Route& route, Id index);

// arrays.cpp
void declare_arrays(Generator& g);
/// Decorates the only view of a storage buffer with some of what is true of it.
void promise_about(Generator& g, const View& view, bool is_only_read);

// textures.cpp
Made read_texture(Generator& g, Request request);

// matrices.cpp
void declare_matrices(Generator& g, uint64_t key, bool is_output);
Made matrix_arithmetic(Generator& g, Request request);
bool store_matrix(Generator& g, uint32_t size);

// varyings.cpp
void write_varyings(Generator& g, Value w);
Made read_varying(Generator& g, Request request);
void observe_varyings(Generator& g);

// guards.cpp
/// A word below `limit` that is dynamically uniform: the same in the whole draw or dispatch.
Value agreed_index(Generator& g, uint32_t limit);
/// Zero where a lane of the quad may have terminated, so that what came from it is not defined.
Value unless_quad_is_broken(Generator& g, Value value);
bool guarded_ticket(Generator& g, uint32_t size);
bool terminate_lanes(Generator& g, uint32_t size);
bool unreached_load(Generator& g, uint32_t size);

// memory.cpp
Id element_pointer(Generator& g, const Array& array, Value index, Spread spread = Spread::Divergent);
void fill_array(Generator& g, const Array& array);
void observe_array(Generator& g, const Array& array);
Made load_element(Generator& g, Request request);
/// Observes an element of an array that has several descriptors or addresses, if there is one.
bool load_from_any_block(Generator& g);
bool load_around_store(Generator& g, uint32_t size);
bool load_run(Generator& g, uint32_t size);
bool store_run(Generator& g, uint32_t size);
bool atomic(Generator& g, uint32_t size);
bool add_to_total(Generator& g, uint32_t size);
bool share(Generator& g, uint32_t size);

// statements.cpp
Variable& declare_variable(Generator& g, Value initial, Spread spread);
void declare_any_variable(Generator& g);
Value read(Generator& g, const Variable& variable);
void assign(Generator& g, const Variable& variable, Value value);
/// Makes the checksum depend on all of the value.
void observe(Generator& g, Value value);
/// Observes a divergent value, or assigns it to a variable.
void consume(Generator& g, Value value);
/// About `size` simple statements, in sequence or nested.
void statement(Generator& g, uint32_t size);

// control_flow.cpp
using Code = std::function<void()>;
Value any_condition(Generator& g, Spread spread);
void if_else(Generator& g, Value condition, bool stays_together, const Code& if_true, const Code& if_false = {});
// These two write nothing, and return false, where the place allows no such loop or jump. Neither kills a lane.
bool repeat(Generator& g, Value trips, uint32_t most_trips, bool stays_together, const Code& code);
bool leave_if(Generator& g, Value condition, bool stays_together);
bool branch(Generator& g, uint32_t size);
bool partly_defined(Generator& g, uint32_t size);
bool multiway_branch(Generator& g, uint32_t size);
bool counted_loop(Generator& g, uint32_t size);
bool peeling_loop(Generator& g, uint32_t size);
bool conditional_exit(Generator& g, uint32_t size);
bool demote(Generator& g, uint32_t size);
bool call(Generator& g, uint32_t size);
void finish_function(Generator& g);

}  // namespace kiln::cts::generate

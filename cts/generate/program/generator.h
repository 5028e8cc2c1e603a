// What the files of the generator share. Each operation guards itself, so any operand will do for it.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <optional>
#include <span>

#include "cts/generate/program/module.h"
#include "cts/generate/program/program.h"

namespace kiln::cts::generate {

using Block = Function::Block;

enum class Spread : uint8_t {
  Uniform,  // Equal in all lanes of the workgroup or, in a fragment shader, of a quad.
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
  uint32_t limit = 0;  // A loop's counter is below it.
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

struct Array {
  /// Where the elements of a lane are, if all lanes keep theirs in one array.
  enum class Order : uint8_t { Unshared, ByLane, ByElement };
  uint64_t key;
  spv::StorageClass storage;
  Type element;
  uint32_t count;  // For each lane.
  bool is_writable = false;
  Order order = Order::Unshared;
  bool is_coherent = false;      // After a barrier, lanes may read each other's elements.
  bool takes_constants = false;  // Only constants are stored in it, at constant indices: it is nearly a table.
  Id variable = 0;
  uint32_t descriptors = 1;  // An input may be an array of buffers.
};

/// A way out of a construct. Where lanes stay together inside it, they may only leave together.
struct Exit {
  bool exists = false;
  bool is_together = false;
  Block* target = nullptr;  // Null for a return.
};

/// What code may do at a point.
struct Place {
  bool is_together = true;  // All lanes that Spread::Uniform speaks of are here: barriers and derivatives work.
  bool is_sharing = false;  // Between two barriers, where coherent arrays are only read.
  bool knows_lanes = true;  // It is defined which lanes of the subgroup are active.
  bool may_terminate = false;
  uint32_t depth = 0;
  uint32_t trips = 1;  // The most times that a wave comes here.
  Exit leave_switch, leave_loop, continue_loop, leave_function;
  std::optional<Type> returned;  // Absent in the entry point.
};

struct Generator {
  explicit Generator(const Plan& plan) : plan(plan), choices(plan.seed, plan.edits) {}

  [[nodiscard]] bool is_fragment() const { return plan.lanes == 0; }
  [[nodiscard]] uint32_t lane_count() const { return is_fragment() ? kTargetSide * kTargetSide : plan.lanes; }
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
  Choices choices;
  Module module;
  Program program;
  Function* function = nullptr;
  Place place;
  std::vector<Known> known;
  std::vector<Variable> variables;
  std::vector<Array> arrays;
  std::map<spv::BuiltIn, Id> builtins;
  Id lane = 0;      // A private variable: the lane's number in the workgroup, or its pixel's in the target.
  Id checksum = 0;  // A private variable, of all that the lane has observed.
  Id output = 0;
  Id texture = 0;
  Id totals = 0;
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
Id subgroup_scope(Generator& g, spv::Capability capability);
Made lane_identity(Generator& g, Request request);
Made reduction(Generator& g, Request request);
Made shuffle(Generator& g, Request request);
Made vote(Generator& g, Request request);
Made derivative(Generator& g, Request request);

// memory.cpp and resources.cpp
void declare_arrays(Generator& g);
Id declare_buffer(Generator& g, Resource::Use use, Type element, uint32_t count, uint32_t descriptors = 1);
Id element_pointer(Generator& g, const Array& array, Value index, Spread spread = Spread::Divergent);
void fill_array(Generator& g, const Array& array);
void observe_array(Generator& g, const Array& array);
Made load_element(Generator& g, Request request);
Made read_texture(Generator& g, Request request);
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

// Branches, loops, calls and every way out of them. Each loop has a bound, so every program ends.
#include <algorithm>
#include <utility>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

/// The most times that a wave runs one statement. Only a short loop on its own is long enough not to be unrolled.
constexpr uint32_t kMostTrips = 16;
constexpr uint32_t kMostTripsAlone = 40;
constexpr uint32_t kPeeledValues = 3;

constexpr uint64_t kBlockOrder = 200;  // A habit.

/// None, or one of the two that ask for and against flattening or unrolling.
uint32_t any_hint(Generator& g) { return g.choices.one_of({0, 0, 0, 0, 1, 2}); }

void branch_on(Generator& g, Value condition, Block* if_true, Block* if_false) {
  g.function->end_block(OpBranchConditional, {condition.id, if_true->label, if_false->label}, {if_true, if_false});
}

/// A part of a construct, which goes on to `next` unless it has left another way.
void arm(Generator& g, Block* block, bool stays_together, const Code& code, Block* next) {
  const Scope scope(g);
  g.place.is_together &= stays_together;
  ++g.place.depth;
  g.function->enter(block);
  if (g.function->is_open()) code();
  if (g.function->is_open()) g.function->jump(next);
}

std::optional<Exit> any_exit(Generator& g) {
  const Place& place = g.place;
  const Exit termination{place.may_terminate};
  for (uint32_t tries = 0; tries < 2; ++tries) {
    const Exit exit = g.choices.one_of({place.leave_switch, place.leave_loop, place.leave_loop, place.continue_loop,
                                        place.continue_loop, place.returned ? place.leave_function : termination,
                                        g.choices.one_in(2) ? place.leave_function : Exit{}});
    if (exit.exists && (place.is_together || !exit.is_together)) return exit;
  }
  return {};
}

void leave_function(Generator& g) {
  if (g.place.may_terminate && g.choices.one_in(2))
    return g.function->end_block(g.choices.one_of({OpKill, OpTerminateInvocation}), {});
  if (!g.place.returned) {
    report(g);
    return g.function->end_block(OpReturn, {});
  }
  const Value value = expression(g, {*g.place.returned, Spread::Divergent, 1});
  g.function->end_block(OpReturnValue, {confine(g, value, stored_digits(value.type)).id});
}

void take(Generator& g, const Exit& exit) { exit.target ? g.function->jump(exit.target) : leave_function(g); }

/// Statements that may end in a jump. Where all arms jump, the merge block is unreachable, which the validator does not
/// allow within a continue construct.
Code arm_code(Generator& g, uint32_t size) {
  return [&g, size] {
    statement(g, size);
    const Choices::Within part(g.choices, kDeclaration);
    if (part.is_removed() || !g.function->is_open() || !g.choices.one_in(3) || g.place.is_in_continue) return;
    if (const std::optional<Exit> exit = any_exit(g)) take(g, *exit);
  };
}

struct Loop {
  Block* header;
  Block* body;
  Block* continue_target;
  Block* merge;
};

Loop begin_loop(Generator& g) {
  const Loop loop{g.function->new_block(), g.function->new_block(), g.function->new_block(), g.function->new_block()};
  g.function->enter_loop(loop.header);
  return loop;
}

void declare_merge(Generator& g, const Loop& loop) {
  g.function->emit_effect(OpLoopMerge, {loop.merge->label, loop.continue_target->label, any_hint(g)});
}

/// `last` ends the continue construct, from which there is no other way out.
void end_loop(Generator& g, const Loop& loop, const Code& last) {
  {
    const Scope scope(g);
    g.place.leave_switch = g.place.leave_loop = g.place.continue_loop = g.place.leave_function = {};
    g.place.may_terminate = false;
    g.place.is_in_continue = true;
    arm(g, loop.continue_target, true, last, loop.header);
  }
  g.function->close_loop(loop.header, loop.continue_target);
  g.function->enter(loop.merge);
}

/// Goes from a start to an end, which may be a variable, in equal steps.
class Counter {
 public:
  Counter(Generator& g, uint32_t most_trips, uint32_t fewest_trips, std::optional<Spread> spread)
      : g_(g),
        type_(g.choices.one_in(4) ? g.choices.one_of<Type>({{Kind::Integer, 16}, {Kind::Integer, 64}, kFloat}) : kWord),
        step_(g.choices.one_of({1, 1, 1, 1, 2, 3, -1, -2})),
        start_(step_ < 0 ? static_cast<int>(most_trips) * -step_ : g.choices.one_of({0, 0, 0, 1, 3})),
        limit_(start_ + 1 + most_trips * std::max(step_, 0) - (step_ == 1 ? 1 : 0)) {
    Value trips = g.constant(kWord, most_trips);
    if (spread) trips = g.with_constant(OpIAdd, index_below(g, most_trips + 1 - fewest_trips, *spread), fewest_trips);
    end_ = g.with_constant(OpIAdd, g.with_constant(OpIMul, trips, step_), start_);
    if (type_ != kWord) end_ = g.emit(is_float() ? OpConvertSToF : OpSConvert, type_, {end_.id});
    Variable& variable = declare_variable(g, number(start_), Spread::Mostly);
    variable.is_counter = true;
    variable_ = variable;
  }

  Value goes_on() {
    const bool rises = step_ > 0;
    const spv::Op op = is_float() ? (rises ? OpFOrdLessThan : OpFOrdGreaterThan)
                       : rises    ? g_.choices.one_of({OpSLessThan, OpULessThan, OpINotEqual})
                                  : g_.choices.one_of({OpSGreaterThan, OpUGreaterThan, OpINotEqual});
    return g_.emit(op, kBool, {read(g_, variable_).id, end_.id});
  }
  void publish() { g_.known.push_back({variable_.key, read(g_, variable_), Spread::Uniform, limit_}); }
  void advance() {
    assign(g_, variable_, g_.emit(is_float() ? OpFAdd : OpIAdd, type_, {read(g_, variable_).id, number(step_).id}));
  }

 private:
  [[nodiscard]] bool is_float() const { return type_.kind == Kind::Float; }
  Value number(int value) { return is_float() ? float_constant(g_, type_, value) : g_.constant(type_, value); }

  Generator& g_;
  Type type_;
  int step_;
  int start_;
  uint32_t limit_;
  Value end_;
  Variable variable_{};
};

enum class Test : uint8_t { InHeader, InBody, AtBottom };

void write_loop_body(Generator& g, const Loop& loop, Counter& counter, Test test, uint32_t size) {
  const bool together = g.place.is_together;
  g.place.leave_switch = {};
  g.place.leave_loop = {true, together, loop.merge};
  g.place.continue_loop = {true, together, loop.continue_target};
  if (test == Test::InBody) {
    Block* rest = g.function->new_block();
    branch_on(g, counter.goes_on(), rest, loop.merge);
    g.function->enter(rest);
  }
  counter.publish();
  g.choices.one_in(6) ? arm_code(g, size)() : statement(g, size);
}

void write_peeling_loop(Generator& g, uint32_t size) {
  const Value own = index_below(g, kPeeledValues, Spread::Divergent);
  const Loop loop = begin_loop(g);
  declare_merge(g, loop);
  g.function->jump(loop.body);
  const auto body = [&] {
    g.place.leave_switch = g.place.leave_loop = g.place.continue_loop = {};
    g.place.trips *= kPeeledValues;
    const Value first = g.emit(OpGroupNonUniformBroadcastFirst, kWord,
                               {subgroup_scope(g, spv::Capability::GroupNonUniformBallot), own.id});
    if_else(g, g.emit(OpIEqual, kBool, {first.id, own.id}), false, [&] {
      g.known.push_back({g.choices.bits(), first, Spread::Mostly, kPeeledValues});
      statement(g, size);
      if (g.function->is_open()) g.function->jump(loop.merge);
    });
  };
  arm(g, loop.body, false, body, loop.continue_target);
  end_loop(g, loop, [] {});
}

/// It takes a value and, if the caller has one to give, a pointer to a variable.
Id write_function(Generator& g, Type result, const Known& argument, const Variable* passed, uint32_t size) {
  Words parameter_types{g.module.type(argument.value.type)};
  if (passed) parameter_types.push_back(g.module.pointer(spv::StorageClass::Function, g.module.type(passed->type)));
  Function function(g.module, g.module.type(result), parameter_types);

  std::vector<Variable> variables;
  std::ranges::copy_if(g.variables, std::back_inserter(variables), &Variable::is_private);
  if (passed) variables.emplace_back(*passed).pointer = function.parameter(1);
  std::vector<Array> arrays = g.arrays;
  std::erase_if(arrays, [](const Array& array) { return array.view.storage == spv::StorageClass::Function; });
  std::vector<Known> known;
  Function* current = &function;
  Place place = g.place;
  place.is_together &= g.choices.one_in(2);
  place.leave_switch = place.leave_loop = place.continue_loop = {};
  place.leave_function = {true, place.is_together};
  place.returned = result;
  ++place.depth;
  const auto swap_sides = [&] {
    std::swap(g.variables, variables);
    std::swap(g.arrays, arrays);
    std::swap(g.known, known);
    std::swap(g.function, current);
    std::swap(g.place, place);
  };

  swap_sides();
  declare_variable(g, {function.parameter(0), argument.value.type, stored_digits(argument.value.type)},
                   argument.spread);
  statement(g, size);
  g.place.may_terminate = false;
  if (function.is_open()) leave_function(g);
  finish_function(g);
  swap_sides();
  return function.id();
}

}  // namespace

Value any_condition(Generator& g, Spread spread) { return expression(g, {kBool, spread, g.choices.between(0, 2)}); }

void if_else(Generator& g, Value condition, bool stays_together, const Code& if_true, const Code& if_false) {
  Block* merge = g.function->new_block();
  Block* first = if_true ? g.function->new_block() : merge;
  Block* second = if_false ? g.function->new_block() : merge;
  g.function->emit_effect(OpSelectionMerge, {merge->label, any_hint(g)});
  branch_on(g, condition, first, second);
  if (if_true) arm(g, first, stays_together, if_true, merge);
  if (if_false) arm(g, second, stays_together, if_false, merge);
  g.function->enter(merge);
}

bool repeat(Generator& g, Value trips, uint32_t most_trips, bool stays_together, const Code& code) {
  if (most_trips * g.place.trips > kMostTrips) return false;
  declare_variable(g, g.constant(kWord, 0), Spread::Mostly).is_counter = true;
  const Variable counter = g.variables.back();
  const Scope scope(g);
  g.place.trips *= most_trips;
  g.place.leave_switch = g.place.leave_loop = g.place.continue_loop = {};
  const Loop loop = begin_loop(g);
  const Value goes_on = g.emit(OpULessThan, kBool, {read(g, counter).id, trips.id});
  declare_merge(g, loop);
  branch_on(g, goes_on, loop.body, loop.merge);
  arm(g, loop.body, stays_together, code, loop.continue_target);
  end_loop(g, loop, [&] { assign(g, counter, g.with_constant(OpIAdd, read(g, counter), 1)); });
  return true;
}

bool leave_if(Generator& g, Value condition, bool stays_together) {
  const std::optional<Exit> exit = any_exit(g);
  if (!exit || (exit->is_together && !stays_together)) return false;
  if_else(g, condition, exit->is_together, [&] {
    g.place.may_terminate = false;
    take(g, *exit);
  });
  return true;
}

bool branch(Generator& g, uint32_t size) {
  const Spread spread = any_spread(g);
  const uint32_t first = g.choices.one_of({size - 1, 0U, g.choices.below(size), g.choices.below(size)});
  const uint32_t second = size - 1 - first;
  if_else(g, any_condition(g, spread), spread == Spread::Uniform, first > 0 ? arm_code(g, first) : Code(),
          second > 0 ? arm_code(g, second) : Code());
  return true;
}

/// A variable has a value only in the lanes where a condition held, and only those read it later.
bool partly_defined(Generator& g, uint32_t size) {
  const Type type = any_type(g);
  const Spread spread = any_spread(g);
  const Value condition = any_condition(g, any_spread(g));
  const Variable variable = declare_variable(g, {g.module.declare(OpUndef, g.module.type(type), {}), type}, spread);
  g.variables.pop_back();
  if_else(g, condition, false, [&] { assign(g, variable, expression(g, {type, spread, 1})); });
  statement(g, size - 1);
  if (g.function->is_open()) if_else(g, condition, false, [&] { observe(g, read(g, variable)); });
  return true;
}

bool multiway_branch(Generator& g, uint32_t size) {
  const Spread spread = any_spread(g);
  const bool together = g.place.is_together && spread == Spread::Uniform && g.choices.one_in(2);
  const uint32_t count = g.choices.between(1, std::min(size, 5U));
  const uint32_t lowest = g.choices.one_of({0U, 0U, 100U, ~0U - 1});
  const Value selector = g.with_constant(OpIAdd, index_below(g, count + 2, spread), lowest);
  Block* merge = g.function->new_block();
  std::vector<Block*> cases(count);
  for (Block*& block : cases) block = g.function->new_block();
  cases.push_back(merge);

  Block* fallback = cases[g.choices.below(count + 1)];
  std::vector<Block*> targets{fallback};
  Words operands{selector.id, fallback->label};
  uint32_t label = g.choices.below(count + 2);
  uint32_t spare_labels = 2;
  for (Block* block : std::span(cases).first(count)) {
    if (block == fallback) continue;
    const uint32_t extra = spare_labels > 0 && g.choices.one_in(4) ? 1 : 0;
    spare_labels -= extra;
    for (uint32_t n = 0; n <= extra; ++n)
      operands.insert(operands.end(), {lowest + label++ % (count + 2), block->label});
    targets.push_back(block);
  }
  g.function->emit_effect(OpSelectionMerge, {merge->label, any_hint(g)});
  g.function->end_block(OpSwitch, operands, targets);

  for (uint32_t n = 0; n < count; ++n) {
    const auto code = [&] {
      g.place.leave_switch = {true, together, merge};
      // Lanes with different selectors need not meet in a case that they share.
      g.place.knows_lanes &= spread == Spread::Uniform;
      arm_code(g, (size - 1 + n) / count)();
    };
    arm(g, cases[n], together, code, g.choices.one_in(3) ? cases[n + 1] : merge);
  }
  g.function->enter(merge);
  return true;
}

bool counted_loop(Generator& g, uint32_t size) {
  if (2 * g.place.trips > kMostTrips) return false;
  const bool is_long = g.place.trips == 1 && size <= 3 && g.choices.one_in(6);
  const uint32_t trips =
      is_long ? g.choices.between(8, kMostTripsAlone) : g.choices.between(1, std::min(kMostTrips / g.place.trips, 6U));
  const Test test = g.choices.one_of({Test::InHeader, Test::InBody, Test::InBody, Test::AtBottom});
  const std::optional<Spread> spread = g.choices.one_in(2) ? std::optional(any_spread(g)) : std::nullopt;
  const bool together = g.choices.one_in(2) && spread.value_or(Spread::Uniform) == Spread::Uniform;
  const uint32_t in_continue = g.choices.one_in(5) ? g.choices.below(std::min(size, 4U)) : 0;
  Counter counter(g, trips, test == Test::AtBottom ? 1 : 0, spread);

  const Place outside = g.place;
  g.place.is_together &= together;
  g.place.trips *= trips;
  const Loop loop = begin_loop(g);
  // What the header makes is seen after the loop, where lanes have it from different trips.
  const size_t known_before = g.known.size();
  if (g.choices.one_in(4)) expression(g, {any_type(g), any_spread(g), 1});
  const Value condition = test == Test::InHeader ? counter.goes_on() : Value{};
  declare_merge(g, loop);
  test == Test::InHeader ? branch_on(g, condition, loop.body, loop.merge) : g.function->jump(loop.body);
  arm(
      g, loop.body, true, [&] { write_loop_body(g, loop, counter, test, size - 1 - in_continue); },
      loop.continue_target);
  end_loop(g, loop, [&] {
    statement(g, in_continue);
    counter.advance();
    if (test == Test::AtBottom) branch_on(g, counter.goes_on(), loop.header, loop.merge);
  });
  for (Known& known : std::span(g.known).subspan(known_before)) known.spread = std::max(known.spread, Spread::Mostly);
  g.place = outside;
  return true;
}

/// Each trip serves the lanes that have the first lane's value. Helper lanes need not take part, so they stay out.
bool peeling_loop(Generator& g, uint32_t size) {
  if (kPeeledValues * g.place.trips > kMostTrips || !g.place.knows_lanes || g.stage == Stage::Vertex) return false;
  const auto code = [&] { write_peeling_loop(g, size - 1); };
  g.is_fragment() ? if_else(g, is_helper(g), false, {}, code) : code();
  return true;
}

bool conditional_exit(Generator& g, uint32_t) {
  const std::optional<Exit> exit = any_exit(g);
  if (!exit) return false;
  const Value condition = any_condition(g, exit->is_together ? Spread::Uniform : any_spread(g));
  if (!exit->target || g.choices.one_in(2)) {
    if_else(g, condition, exit->is_together, [&] { take(g, *exit); });
    return true;
  }
  Block* rest = g.function->new_block();
  g.choices.one_in(2) ? branch_on(g, condition, exit->target, rest) : branch_on(g, condition, rest, exit->target);
  g.function->enter(rest);
  return true;
}

bool demote(Generator& g, uint32_t) {
  if (!g.is_fragment()) return false;
  g.module.require(spv::Capability::DemoteToHelperInvocation);
  const Value first = any_condition(g, any_spread(g));
  const Value both = g.emit(OpLogicalAnd, kBool, {first.id, any_condition(g, Spread::Divergent).id});
  if_else(g, both, false, [&] { g.function->emit_effect(OpDemoteToHelperInvocation, {}); });
  return true;
}

bool call(Generator& g, uint32_t size) {
  const Type result = any_type(g);
  const Known parameter{0, {0, any_type(g)}, any_spread(g)};
  const Variable* passed = g.choices.pick(
      g.variables, [](const Variable& any) { return any.pointer != 0 && !any.is_private && !any.is_counter; });
  const Id pointer = passed ? passed->pointer : 0;
  const Id function = write_function(g, result, parameter, passed, size - 1);
  for (uint32_t calls = size <= 4 && g.choices.one_in(3) ? 2 : 1; calls > 0; --calls) {
    const Type type = parameter.value.type;
    Words operands{function, confine(g, expression(g, {type, parameter.spread, 1}), stored_digits(type)).id};
    if (pointer != 0) operands.push_back(pointer);
    consume(g, {g.emit(OpFunctionCall, result, operands).id, result, stored_digits(result)});
  }
  return true;
}

void finish_function(Generator& g) {
  Random order(g.choices.bits());
  g.function->finish(g.habit(kBlockOrder, 2) == 0 ? &order : nullptr);
}

}  // namespace kiln::cts::generate

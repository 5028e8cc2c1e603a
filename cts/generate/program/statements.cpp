// Variables, the checksum, and the choice among the ways to make a statement.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

constexpr uint32_t kDeepestNesting = 6;
constexpr uint32_t kLargestConstruct = 14;
constexpr uint32_t kChecksumFactor = 0x01000193;

constexpr uint64_t kRegisterShare = 100;  // A habit.

bool may_assign(const Generator& g, const Variable& variable) {
  return !variable.is_counter && (variable.spread != Spread::Uniform || g.place.is_together);
}

Value any_expression(Generator& g, Type type, Spread spread) {
  return expression(g, {type, spread, g.choices.between(1, 3)});
}

bool observe_expression(Generator& g, uint32_t) {
  const Type type = any_type(g);
  observe(g, any_expression(g, type, any_spread(g)));
  return true;
}

bool assignment(Generator& g, uint32_t) {
  const Variable* variable = g.choices.pick(g.variables, [&](const Variable& any) { return may_assign(g, any); });
  if (!variable) return false;
  Value value =
      g.choices.one_in(8) ? any_constant(g, variable->type) : any_expression(g, variable->type, variable->spread);
  // Without this, little of a variable's earlier values would reach the checksum.
  if (value.type.kind == Kind::Integer && g.choices.one_in(2)) {
    const Value earlier = read(g, *variable);
    value = g.emit(g.choices.one_of({OpIAdd, OpISub, OpBitwiseXor}), value.type, {earlier.id, value.id});
  }
  assign(g, *variable, value);
  return true;
}

/// In a loop, these become phis that read each other.
bool rotation(Generator& g, uint32_t) {
  const Variable* first = g.choices.pick(g.variables, [&](const Variable& any) { return may_assign(g, any); });
  if (!first) return false;
  Value carried = read(g, *first);
  for (const Variable& other : g.variables) {
    if (&other == first || !may_assign(g, other) || other.type != first->type || other.spread != first->spread)
      continue;
    const Value displaced = read(g, other);
    assign(g, other, carried);
    carried = displaced;
    if (g.choices.one_in(2)) break;
  }
  assign(g, *first, carried);
  return true;
}

bool declaration(Generator& g, uint32_t) {
  const Type type = any_type(g);
  const Spread spread = any_spread(g);
  declare_variable(g, any_expression(g, type, spread), spread);
  return true;
}

bool sequence(Generator& g, uint32_t size) {
  const uint32_t first = g.choices.between(1, size - 1);
  statement(g, first);
  statement(g, size - first);
  return true;
}

constexpr Way<bool, uint32_t> kSimpleStatements[] = {
    {5, observe_expression}, {12, assignment},    {2, rotation},     {1, declaration},      {3, load_run},
    {4, store_run},          {2, atomic},         {1, add_to_total}, {6, conditional_exit}, {1, demote},
    {6, load_around_store},  {1, unreached_load}, {4, store_matrix},
};

constexpr Way<bool, uint32_t> kCompoundStatements[] = {
    {15, sequence},    {1, partly_defined}, {10, branch}, {3, multiway_branch}, {10, counted_loop},
    {1, peeling_loop}, {2, call},           {10, share},  {2, guarded_ticket},  {4, terminate_lanes},
};

}  // namespace

Variable& declare_variable(Generator& g, Value initial, Spread spread) {
  Variable variable{g.choices.bits(), initial.type, spread};
  const Id type = g.module.type(initial.type);
  variable.is_private = g.choices.one_in(8);
  if (g.choices.below(2) < g.habit(kRegisterShare, 3)) {
    variable.is_private = false;
    variable.position = g.function->registers.size();
    g.function->registers.push_back({type, 0});
  } else {
    variable.pointer =
        variable.is_private ? g.module.global(spv::StorageClass::Private, type) : g.function->variable(type);
  }
  assign(g, variable, initial);
  return g.variables.emplace_back(variable);
}

void declare_any_variable(Generator& g) {
  const Request request{g.choices.one_in(6) ? kWord : any_type(g), any_spread(g), 0};
  const Made loaded = g.choices.one_in(4) ? std::nullopt : load_element(g, request);
  declare_variable(g, loaded ? *loaded : expression(g, {request.type, request.spread, 1}), request.spread);
}

Value read(Generator& g, const Variable& variable) {
  const Id id = variable.pointer == 0 ? g.function->registers[variable.position].value
                                      : g.emit(OpLoad, variable.type, {variable.pointer}).id;
  return {id, variable.type, stored_digits(variable.type)};
}

void assign(Generator& g, const Variable& variable, Value value) {
  value = confine(g, value, stored_digits(value.type));
  if (variable.pointer != 0) return g.function->emit_effect(OpStore, {variable.pointer, value.id});
  g.function->registers[variable.position].value = value.id;
}

void observe(Generator& g, Value value) {
  const Choices::Within part(g.choices, kDeclaration);
  if (part.is_removed()) return;
  if (value.type.kind == Kind::Float) value = to_integer(g, value);
  if (value.type.bits == 64) {
    const Value high = g.with_constant(OpIMul, g.with_constant(OpShiftRightLogical, value, 32), kChecksumFactor);
    value = g.emit(OpIAdd, value.type, {value.id, high.id});
  }
  value = convert(g, value, kWord.times(value.type.count));
  Value sum = g.emit(OpLoad, kWord, {g.checksum});
  for (uint32_t n = 0; n < value.type.count; ++n)
    sum = g.emit(OpIAdd, kWord, {g.with_constant(OpIMul, sum, kChecksumFactor).id, component(g, value, n).id});
  g.function->emit_effect(OpStore, {g.checksum, sum.id});
}

void consume(Generator& g, Value value) {
  const Variable* variable = g.choices.pick(g.variables, [&](const Variable& any) {
    return !any.is_counter && any.spread == Spread::Divergent && any.type == value.type;
  });
  g.choices.one_in(3) && variable ? assign(g, *variable, value) : observe(g, value);
}

void statement(Generator& g, uint32_t size) {
  if (size == 0) return;
  const Choices::Within part(g.choices, kStatement, size);
  if (part.is_removed() || !g.function->is_open()) return;
  size = part.size();
  if (size == 1) {
    make_somehow(g, kSimpleStatements, size);
  } else if (size > kLargestConstruct || g.place.depth >= kDeepestNesting) {
    sequence(g, size);
  } else {
    make_somehow(g, kCompoundStatements, size);
  }
}

}  // namespace kiln::cts::generate

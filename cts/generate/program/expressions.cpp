// Types, constants, and the choice among the ways to make an expression.

#include <bit>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

/// Rewrite rules look for a value that is used twice, so the latest ones are used again.
constexpr size_t kRecent = 4;

enum Topic : uint64_t { kShapes = 1, kVariety, kFloatShare, kUniformShare };

uint64_t interesting_bits(Random& random, Type type) {
  const uint64_t power = uint64_t{1} << random.below(type.bits);
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  const uint64_t field = (power - 1) << random.below(type.bits);
  const uint64_t small = random.below(70);
  return random.one_of<uint64_t>({0, 1, ~uint64_t{0}, small, small % 9, -(small % 20), power, power - 1, power + 1,
                                  -power, top, top - 1, field, uint64_t{0xff} << (small % 4 * 8), random.bits(),
                                  random.bits()});
}

Value scalar_constant(Generator& g, Type type) {
  if (type.kind != Kind::Float) return g.constant(type, interesting_bits(g.choices, type));
  return float_constant(g, type, g.choices.one_of({0.0, 1.0, -1.0, 0.5, 2.0, 4.0, g.choices.below(25) / 2.0 - 6}));
}

Made stored_value(Generator& g, Request request) {
  const bool is_choosy = !g.choices.one_in(8);
  const auto is_allowed = [&](const Variable& variable) { return variable.spread <= request.spread; };
  const Variable* variable = g.choices.pick(g.variables, [&](const Variable& candidate) {
    return is_choosy && is_allowed(candidate) && candidate.type == request.type;
  });

  const Variable* alike = g.choices.pick(g.variables, [&](const Variable& candidate) {
    return is_choosy && is_allowed(candidate) && candidate.type.scalar() == request.type.scalar();
  });
  if (!variable) variable = alike;
  if (const Variable* other = g.choices.pick(g.variables, is_allowed); !variable) variable = other;
  return variable ? convert(g, read(g, *variable), request.type) : any_constant(g, request.type);
}

Made known_value(Generator& g, Request request) {
  const bool is_recent = !g.choices.one_in(3);
  const Known* known = g.choices.pick(g.known, [&](const Known& candidate) {
    if (candidate.spread > request.spread) return false;
    return candidate.limit != 0 || (candidate.value.type == request.type &&
                                    (!is_recent || &candidate + kRecent >= g.known.data() + g.known.size()));
  });
  return known ? Made(convert(g, known->value, request.type)) : std::nullopt;
}

Made constant_value(Generator& g, Request request) { return any_constant(g, request.type); }

Made conversion(Generator& g, Request request) {
  const Type from = any_type(g).times(request.type.count);
  return convert(g, operand(g, request, from), request.type);
}

Made selection(Generator& g, Request request) {
  const Value condition = operand(g, request, kBool.times(g.choices.one_of({1U, request.type.count})));
  const Value if_true = operand(g, request, request.type);
  return select(g, condition, if_true, operand(g, request, request.type));
}

constexpr Way<Made, Request> kLeaves[] = {
    {12, stored_value}, {6, known_value}, {1, constant_value}, {1, load_element}, {1, lane_identity}, {2, read_varying},
};

constexpr Way<Made, Request> kOperations[] = {
    {45, formula},     {8, word_operation}, {4, conversion},   {4, selection},
    {3, rearrange},    {3, reinterpret},    {3, load_element}, {1, rounded_arithmetic},
    {1, half_packing}, {3, dot_product},    {2, reduction},    {2, read_texture},
    {3, shuffle},      {2, vote},           {10, derivative},  {3, matrix_arithmetic},
};

}  // namespace

Type any_type(Generator& g, Kind kind) {
  // Few conversions are needed where most values share a few types. Some programs are all pairs of halves.
  constexpr uint32_t kStrayOneIn = 10;
  const uint64_t slot = g.choices.below(1 + g.habit(kVariety, 3));
  Random shape(g.choices.one_in(kStrayOneIn) ? g.choices.bits() : mix(g.plan.seed, mix(kShapes, slot)));
  const uint32_t bits = shape.one_of({32, 32, 32, 32, 16, 16, 64, 8});
  const uint32_t count = bits == 16 ? shape.one_of({1, 2, 2, 2, 3, 4}) : shape.one_of({1, 1, 1, 1, 1, 2, 3, 4});
  return Type{kind, kind == Kind::Float && bits == 8 ? 32 : bits, count}.as(kind);
}

Type any_type(Generator& g) {
  const bool is_float = g.choices.below(8) < 2 * g.habit(kFloatShare, 4);
  return any_type(g, g.choices.one_in(8) ? Kind::Bool : is_float ? Kind::Float : Kind::Integer);
}

Spread any_spread(Generator& g, Spread most) {
  const Spread uniform = g.choices.one_of({Spread::Uniform, Spread::Mostly});
  return std::min(most, g.choices.below(8) < 1 + 2 * g.habit(kUniformShare, 3) ? uniform : Spread::Divergent);
}

Value any_constant(Generator& g, Type type) {
  const bool is_splat = g.choices.one_in(2);
  Value result = scalar_constant(g, type.scalar());
  if (type.count == 1) return result;
  Words components{result.id};
  while (components.size() < type.count) {
    const Value next = is_splat ? result : scalar_constant(g, type.scalar());
    components.push_back(next.id);
    result.digits = widest(result.digits, next.digits);
  }
  return {g.module.declare(OpConstantComposite, g.module.type(type), components), type, result.digits};
}

Value expression(Generator& g, Request request) {
  const Type type = request.type;
  const Choices::Within part(g.choices, kFirstExpression + (type.bits * 8 + type.count) * 4 + word(type.kind),
                             request.depth);
  if (part.is_removed()) return type.kind == Kind::Float ? float_constant(g, type, 1) : g.constant(type, 1);
  request.depth = part.size();
  const Value value =
      *(type.kind == Kind::Bool && !g.choices.one_in(request.depth == 0 ? 3 : 2) ? comparison(g, request)
        : request.depth == 0                                                     ? make_somehow(g, kLeaves, request)
                             : make_somehow(g, kOperations, request));
  g.known.push_back({part.key(), value, request.spread});
  return value;
}

Value operand(Generator& g, Request outer, Type type) {
  const Spread spread = g.choices.one_in(3) ? any_spread(g, outer.spread) : outer.spread;
  return expression(g, {type, spread, g.choices.below(std::max(outer.depth, 1U))});
}

Value index_below(Generator& g, uint32_t limit, Spread spread) {
  const Known* counter = g.choices.pick(g.known, [&](const Known& known) {
    return known.limit != 0 && known.spread <= spread && known.value.type == kWord;
  });
  const uint32_t way = g.choices.below(6);
  if (way == 0 || limit == 1) return g.constant(kWord, g.choices.below(limit));
  if (way <= 3 && counter && counter->limit <= limit) {
    const Value count = counter->value;
    if (way == 1) return g.emit(OpISub, kWord, {g.number(limit - 1), count.id});
    return g.with_constant(OpIAdd, count, g.choices.below(limit - counter->limit + 1));
  }
  const Value any = way <= 2 && counter ? counter->value : expression(g, {kWord, spread, g.choices.below(2)});
  if (g.choices.one_in(8)) return g.glsl(GLSLstd450UMin, kWord, {any.id, g.number(limit - 1)});
  return g.choices.one_in(3) ? g.with_constant(OpUMod, any, limit)
                             : g.with_constant(OpBitwiseAnd, any, std::bit_floor(limit) - 1);
}

}  // namespace kiln::cts::generate

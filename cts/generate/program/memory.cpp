// Loads, stores, atomics and barriers, without races: a lane keeps to its own elements, but for reading between
// barriers.
#include <algorithm>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::StorageClass;

constexpr uint32_t kLongestRun = 5;

/// Each is the only operation on its word of the totals, so the order of lanes does not matter.
constexpr spv::Op kCommutingAtomics[] = {OpAtomicIAdd, OpAtomicISub, OpAtomicXor, OpAtomicOr,
                                         OpAtomicUMax, OpAtomicSMin, OpAtomicSMax};

bool is_in_buffer(const Array& array) { return array.view.storage == StorageClass::StorageBuffer || array.view.route; }

bool may_write(const Generator& g, const Array& array) {
  return array.is_writable && !array.is_read_only_view && !(array.is_coherent && g.place.is_sharing);
}

/// The array as this place may read it.
Array for_reading(const Generator& g, Array array) {
  if (array.is_coherent && g.place.is_sharing) {
    array.count *= g.lane_count();
    array.order = Array::Order::Unshared;
  }
  return array;
}

/// A helper lane's stores and atomics do not happen, so what it reads back is not defined.
Value as_read_back(Generator& g, const Array& array, Value value) {
  return array.is_writable && is_in_buffer(array) ? unless_helper(g, value) : value;
}

Value load(Generator& g, const Array& array, Value index, Spread spread = Spread::Divergent) {
  Value value = g.emit(OpLoad, array.element, with_alignment(array.view, {element_pointer(g, array, index, spread)}));
  value.digits = stored_digits(array.element);
  return as_read_back(g, array, value);
}

void store(Generator& g, const Array& array, Value index, Value value) {
  const Words operands{element_pointer(g, array, index), confine(g, value, stored_digits(value.type)).id};
  g.function->emit_effect(OpStore, with_alignment(array.view, operands));
}

Value any_index(Generator& g, const Array& array, uint32_t limit, Spread spread) {
  if (array.view.storage != StorageClass::PushConstant) return index_below(g, limit, spread);
  return g.is_fragment() || !g.choices.one_in(4) ? g.constant(kWord, g.choices.below(limit))
                                                 : index_below(g, limit, Spread::Uniform);
}

/// Neighbouring indices, now and then with a gap, a repeat or a step back.
std::vector<Value> any_run(Generator& g, const Array& array) {
  const uint32_t length = g.choices.between(1, std::min(array.count, kLongestRun));
  const Value first = any_index(g, array, array.count - length + 1, any_spread(g));
  const bool is_ordered = !g.choices.one_in(3);
  std::vector<Value> indices;
  for (uint32_t n = 0; n < length; ++n)
    indices.push_back(g.with_constant(OpIAdd, first, is_ordered ? n : g.choices.below(length)));
  return indices;
}

Id atomic_scope(Generator& g, StorageClass storage) {
  return g.number(word(storage == StorageClass::Workgroup ? spv::Scope::Workgroup : spv::Scope::Device));
}

void barrier(Generator& g) {
  using enum spv::MemorySemanticsMask;
  const bool has_buffer = std::ranges::any_of(g.arrays, [](const Array& array) {
    return array.is_coherent && array.view.storage == StorageClass::StorageBuffer;
  });
  const Id scope = g.number(word(spv::Scope::Workgroup));
  g.function->emit_effect(
      OpControlBarrier,
      {scope, scope, g.number(word(AcquireRelease | WorkgroupMemory | (has_buffer ? UniformMemory : MaskNone)))});
}

}  // namespace

Id element_pointer(Generator& g, const Array& array, Value index, Spread spread) {
  if (array.order != Array::Order::Unshared) {
    Value lane = g.emit(OpLoad, kWord, {g.lane});
    if (array.order == Array::Order::ByLane) lane = g.with_constant(OpIMul, lane, array.count);
    if (array.order == Array::Order::ByElement) index = g.with_constant(OpIMul, index, g.lane_count());
    index = g.emit(OpIAdd, kWord, {lane.id, index.id});
  }
  return point_into(g, array.view, select_block(g, array.view, spread), g.module.type(array.element), {index.id});
}

void fill_array(Generator& g, const Array& array) {
  const Value base = convert(g, g.emit(OpLoad, kWord, {g.lane}), array.element);
  for (uint32_t n = 0; n < array.count; ++n) {
    const Value value = array.element.kind == Kind::Integer ? g.with_constant(OpIMul, base, g.choices.bits())
                                                            : expression(g, {array.element, Spread::Divergent, 0});
    store(g, array, g.constant(kWord, n), value);
  }
}

void observe_array(Generator& g, const Array& array) {
  const Choices::Within part(g.choices, kDeclaration);
  if (part.is_removed() || !array.is_writable || is_in_buffer(array)) return;
  for (uint32_t n = 0; n < array.count; ++n) observe(g, load(g, array, g.constant(kWord, n)));
}

Made load_element(Generator& g, Request request) {
  const Array* chosen = g.choices.pick(g.arrays, [&](const Array& array) {
    return (!array.is_writable || request.spread == Spread::Divergent) && (array.view.blocks == 1 || request.depth > 0);
  });
  if (!chosen) return {};
  const Array array = for_reading(g, *chosen);
  if (request.depth > 0)
    return convert(g, load(g, array, any_index(g, array, array.count, request.spread), request.spread), request.type);
  Value index = g.constant(kWord, g.choices.below(array.count));
  if (request.spread == Spread::Divergent && array.view.storage != StorageClass::PushConstant)
    index = g.with_constant(OpUMod, g.emit(OpIAdd, kWord, {g.emit(OpLoad, kWord, {g.lane}).id, index.id}), array.count);
  return convert(g, load(g, array, index), request.type);
}

bool load_from_any_block(Generator& g) {
  const Array* array = g.choices.pick(g.arrays, [](const Array& any) { return any.view.blocks > 1; });
  if (array) observe(g, load(g, *array, index_below(g, array->count, any_spread(g))));
  return array != nullptr;
}

/// An element is loaded through one view before and after a store through another. The first value is used last, and
/// often in a branch, which tempts a compiler to load it there.
bool load_around_store(Generator& g, uint32_t) {
  const Array* written =
      g.choices.pick(g.arrays, [&](const Array& any) { return any.alias != 0 && may_write(g, any); });
  if (!written) return false;
  const Array& other = *std::ranges::find(g.arrays, written->alias, &Array::key);
  const Value index = index_below(g, other.count, any_spread(g));
  const Value before = load(g, other, index);
  const Code write = [&] { store(g, *written, index, expression(g, {other.element, any_spread(g), 1})); };
  g.choices.one_in(4) ? if_else(g, any_condition(g, any_spread(g)), false, write) : write();
  if (g.choices.one_in(2)) observe(g, load(g, other, index));
  const Code use = [&] { consume(g, before); };
  g.choices.one_in(2) ? if_else(g, any_condition(g, any_spread(g)), false, use) : use();
  return true;
}

bool load_run(Generator& g, uint32_t) {
  const bool prefers_written = g.choices.one_in(2);
  const Array* chosen = g.choices.pick(g.arrays, [&](const Array& array) {
    return g.place.is_sharing ? array.is_coherent : array.is_writable || !prefers_written;
  });
  if (!chosen) return false;
  const Array array = for_reading(g, *chosen);
  std::vector<Value> values = any_run(g, array);
  for (Value& value : values) {
    value = load(g, array, value);
    if (g.choices.one_in(6)) store_run(g, 1);
  }
  for (const Value& value : values) consume(g, value);
  return true;
}

bool store_run(Generator& g, uint32_t) {
  const Array* array = g.choices.pick(g.arrays, [&](const Array& candidate) { return may_write(g, candidate); });
  if (!array) return false;
  if (array->takes_constants) {
    const Value index = g.constant(kWord, g.choices.below(array->count));
    store(g, *array, index, any_constant(g, array->element));
    return true;
  }
  for (const Value& index : any_run(g, *array))
    store(g, *array, index, expression(g, {array->element, any_spread(g), g.choices.below(2)}));
  return true;
}

bool atomic(Generator& g, uint32_t) {
  const Array* array = g.choices.pick(g.arrays, [&](const Array& candidate) {
    return may_write(g, candidate) && candidate.order != Array::Order::Unshared && candidate.element.count == 1 &&
           candidate.element.bits >= 32;
  });
  if (!array) return false;
  const Type type = array->element;
  if (type.bits == 64) g.module.require(spv::Capability::Int64Atomics);
  const spv::Op op =
      g.choices.one_of({OpAtomicIAdd, OpAtomicISub, OpAtomicSMin, OpAtomicUMin, OpAtomicSMax, OpAtomicUMax, OpAtomicAnd,
                        OpAtomicOr, OpAtomicXor, OpAtomicExchange, OpAtomicCompareExchange});
  const Id relaxed = g.number(0);
  const Value data = expression(g, {type, any_spread(g), 1});
  const Id pointer = element_pointer(g, *array, index_below(g, array->count, any_spread(g)));
  Words operands{pointer, atomic_scope(g, array->view.storage), relaxed, data.id};
  if (op == OpAtomicCompareExchange) {
    operands.insert(operands.end() - 1, relaxed);
    operands.push_back(load(g, *array, g.constant(kWord, 0)).id);
  }
  const Value old = g.emit(op, type, operands);
  if (!g.choices.one_in(3)) consume(g, as_read_back(g, *array, old));
  return true;
}

bool add_to_total(Generator& g, uint32_t) {
  if (g.stage == Stage::Vertex) return false;
  const uint32_t which = g.choices.below(std::size(kCommutingAtomics));
  const Value data = expression(g, {kWord, any_spread(g), 1});
  if (!g.totals) {
    const Choices::Within part(g.choices, kDeclaration);
    g.totals = declare_buffer(g, Resource::Use::Output, kWord, std::size(kCommutingAtomics));
  }
  const Array totals{.view = *g.totals, .element = kWord};
  g.emit(kCommutingAtomics[which], kWord,
         {element_pointer(g, totals, g.constant(kWord, which)), atomic_scope(g, totals.view.storage), g.number(0),
          data.id});
  return true;
}

bool share(Generator& g, uint32_t size) {
  if (!g.place.is_together || g.place.is_sharing || std::ranges::none_of(g.arrays, &Array::is_coherent)) return false;
  const Scope scope(g);
  if (g.choices.one_in(2)) store_run(g, 1);
  g.place.is_sharing = true;
  g.place.leave_switch = g.place.leave_loop = g.place.continue_loop = g.place.leave_function = {};
  barrier(g);
  load_run(g, 1);
  statement(g, size - 1);
  barrier(g);
  return true;
}

}  // namespace kiln::cts::generate

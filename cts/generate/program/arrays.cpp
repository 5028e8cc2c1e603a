// Declares a program's arrays, in every kind of memory.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;
using Use = Resource::Use;

constexpr uint32_t kPushConstantBytes = 96;

void mark_read_only(Generator& g, Id block) {
  g.module.annotate(OpMemberDecorate, {block, 0, word(Decoration::NonWritable)});
}

void declare_input(Generator& g, uint64_t key, Use use) {
  if (use == Use::PushConstants && g.stage == Stage::Vertex) return;
  const Type element = g.choices.one_in(3) ? kWord : any_type(g, Kind::Integer);
  const uint32_t count =
      use == Use::PushConstants ? std::min(8U, kPushConstantBytes / stride_of(element)) : g.choices.one_of({8, 16, 19});
  const uint32_t descriptors = use != Use::PushConstants && g.choices.one_in(4) ? kArrayLength : 1;
  const View view = declare_buffer(g, use, element, count, descriptors);
  if (use == Use::Input) promise_about(g, view, true);
  g.arrays.push_back({key, view, element, count});
}

/// Its blocks may be aligned to no more than a scalar.
void declare_addressed_input(Generator& g, uint64_t key) {
  const Type element = g.choices.one_in(3) ? kWord : any_type(g, Kind::Integer);
  const uint32_t count = g.choices.one_of({4, 8, 11});
  const uint32_t stride = stride_of(element);
  Destination destination{.granule = stride, .scalar_bytes = element.bits / 8};
  destination.offset = g.choices.below(3) * destination.scalar_bytes;
  destination.blocks = g.choices.one_of({1U, kArrayLength});
  destination.spacing = count * stride;
  destination.resource = add_resource(g, Use::Unbound, destination.offset + destination.blocks * destination.spacing);
  require_narrow_access(g, Use::Input, element.bits);
  const Id block = block_type(g, g.module.type(element), count, stride, 0);
  if (g.choices.one_in(2)) mark_read_only(g, block);
  g.arrays.push_back({key, addressed_view(g, block, destination), element, count});
}

Array any_shared_array(Generator& g, uint64_t key) {
  const Type element = g.choices.one_in(2) ? kWord : any_type(g, Kind::Integer);
  const uint32_t count = g.choices.between(1, element.count > 1 ? 2 : 6);
  return {key, {}, element, count, true, g.choices.one_of({Array::Order::ByLane, Array::Order::ByElement})};
}

void declare_output(Generator& g, uint64_t key) {
  if (g.stage == Stage::Vertex) return;
  Array array = any_shared_array(g, key);
  const uint32_t descriptors = array.count * array.element.count <= 2 && g.choices.one_in(3) ? kArrayLength : 1;
  array.is_coherent = g.choices.one_in(3) && g.is_compute() && descriptors == 1;
  array.view = declare_buffer(g, Use::Output, array.element, array.count * g.lane_count(), descriptors);
  if (array.is_coherent) g.module.decorate(array.view.variable, Decoration::Coherent);
  promise_about(g, array.view, false);
  g.arrays.push_back(array);
}

/// Sees an output through its own binding, through another binding or through its address.
View any_view(Generator& g, const Array& array, uint32_t resource, bool says_aliased) {
  const uint32_t stride = stride_of(array.element);
  const Id block = block_type(g, g.module.type(array.element), array.count * g.lane_count(), stride, 0);
  if (array.is_read_only_view) mark_read_only(g, block);
  const uint32_t way = g.choices.below(4);
  if (way == 0) return addressed_view(g, block, {resource, 0, 1, 0, stride, array.element.bits / 8});
  if (way > 1) g.program.resources.push_back({.use = Use::Output, .same_as = resource});
  const View view = bound_view(g, way > 1 ? g.program.resources.size() - 1 : resource, block);
  if (says_aliased) g.module.decorate(view.variable, Decoration::Aliased);
  return view;
}

/// Two views of one buffer. GLSL has no word for `Aliased`, and only `restrict` rules it out, so most do not say it.
void declare_aliased_output(Generator& g, uint64_t key) {
  if (g.stage == Stage::Vertex) return;
  Array first = any_shared_array(g, key);
  Array second = first;
  second.key = mix(key, 0);
  if (first.element.count % 2 == 0 && first.order == Array::Order::ByLane && g.choices.one_in(2)) {
    second.element = first.element.scalar();
    second.count *= first.element.count;
  } else {
    first.alias = second.key;
    second.alias = first.key;
  }
  if (!g.choices.one_in(3)) (g.choices.one_in(2) ? first : second).is_read_only_view = true;
  require_narrow_access(g, Use::Output, first.element.bits);
  const uint32_t resource = add_resource(g, Use::Output, first.count * g.lane_count() * stride_of(first.element));
  const bool says_aliased = g.choices.one_in(4);
  for (Array array : {first, second}) {
    array.view = any_view(g, array, resource, says_aliased);
    g.arrays.push_back(array);
  }
}

Id array_type(Generator& g, Type element, uint32_t count) {
  return g.module.declare(OpTypeArray, 0, {g.module.type(element), g.number(count)});
}

void declare_workgroup_array(Generator& g, uint64_t key) {
  if (!g.is_compute()) return;
  Array array = any_shared_array(g, key);
  array.is_coherent = true;
  const Id type = array_type(g, array.element, array.count * g.lane_count());
  array.view = {StorageClass::Workgroup, g.module.global(StorageClass::Workgroup, type)};
  fill_array(g, array);
  g.arrays.push_back(array);
}

/// A table of constants, or an array that is written too.
void declare_private_array(Generator& g, uint64_t key) {
  Array array{key,
              {g.choices.one_of({StorageClass::Private, StorageClass::Function})},
              g.choices.one_in(3) ? kWord : any_type(g)};
  array.count = g.choices.between(2, g.choices.one_in(3) ? 24 / array.element.count : 6);
  array.is_writable = !g.choices.one_in(5);
  array.takes_constants = g.choices.one_in(3);
  const Id type = array_type(g, array.element, array.count);
  Id initializer = 0;
  if (!array.is_writable || array.takes_constants || g.choices.one_in(2)) {
    Words elements(array.count);
    for (Id& element : elements) element = any_constant(g, array.element).id;
    initializer = g.module.declare(OpConstantComposite, type, elements);
  }
  array.view.variable = array.view.storage == StorageClass::Private
                            ? g.module.global(StorageClass::Private, type, initializer)
                            : g.function->variable(type, initializer);
  if (initializer == 0) fill_array(g, array);
  g.arrays.push_back(array);
}

struct Declaration {
  uint32_t one_in;
  void (*declare)(Generator& g, uint64_t key);
};

constexpr Declaration kDeclarations[] = {
    {1, [](Generator& g, uint64_t key) { declare_input(g, key, Use::Input); }},
    {2, [](Generator& g, uint64_t key) { declare_input(g, key, Use::Uniform); }},
    {2, [](Generator& g, uint64_t key) { declare_input(g, key, Use::PushConstants); }},
    {4, declare_addressed_input},
    {2, declare_output},
    {3, declare_aliased_output},
    {4, [](Generator& g, uint64_t key) { declare_matrices(g, key, false); }},
    {16, [](Generator& g, uint64_t key) { declare_matrices(g, key, true); }},
    {2, declare_workgroup_array},
    {3, declare_workgroup_array},
    {2, declare_private_array},
    {4, declare_private_array},
};

}  // namespace

void promise_about(Generator& g, const View& view, bool is_only_read) {
  if (is_only_read && !g.choices.one_in(4)) g.module.decorate(view.variable, Decoration::NonWritable);
  if (g.choices.one_in(3)) g.module.decorate(view.variable, Decoration::Restrict);
}

void declare_arrays(Generator& g) {
  for (const Declaration& declaration : kDeclarations) {
    if (!g.choices.one_in(declaration.one_in)) continue;
    if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed()) declaration.declare(g, part.key());
  }
}

}  // namespace kiln::cts::generate

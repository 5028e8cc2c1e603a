// Declares a program's arrays, in every kind of memory, and its texture.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;
using Use = Resource::Use;

constexpr uint32_t kPushConstantBytes = 96;

uint32_t stride_of(Type element) { return element.bits / 8 * (element.count == 3 ? 4 : element.count); }

StorageClass storage_of(Use use) {
  return use == Use::PushConstants ? StorageClass::PushConstant
         : use == Use::Uniform     ? StorageClass::Uniform
                                   : StorageClass::StorageBuffer;
}

void bind_last_resource(Generator& g, Id variable) {
  g.module.decorate(variable, Decoration::DescriptorSet, {0});
  g.module.decorate(variable, Decoration::Binding, {word(g.program.resources.size() - 1)});
}

void require_narrow_access(Generator& g, Use use, uint32_t bits) {
  using enum spv::Capability;
  if (bits > 16) return;
  if (use == Use::PushConstants) return g.module.require(bits == 8 ? StoragePushConstant8 : StoragePushConstant16);
  g.module.require(bits == 8 ? UniformAndStorageBuffer8BitAccess : UniformAndStorageBuffer16BitAccess);
}

/// A variable for the last resource: a block of one array.
Id declare_block(Generator& g, Type element, uint32_t count, uint32_t offset) {
  const Use use = g.program.resources.back().use;
  const uint32_t descriptors = g.program.resources.back().descriptors;
  require_narrow_access(g, use, element.bits);
  const Id array = g.module.declare_distinct(OpTypeArray, 0, {g.module.type(element), g.number(count)});
  g.module.decorate(array, Decoration::ArrayStride, {stride_of(element)});
  const Id block = g.module.declare_distinct(OpTypeStruct, 0, {array});
  g.module.decorate(block, Decoration::Block);
  g.module.annotate(OpMemberDecorate, {block, 0, word(Decoration::Offset), offset});
  const Id variable = g.module.global(
      storage_of(use), descriptors == 1 ? block : g.module.declare(OpTypeArray, 0, {block, g.number(descriptors)}));
  if (use != Use::PushConstants) bind_last_resource(g, variable);
  return variable;
}

void add_resource(Generator& g, Use use, uint32_t bytes, uint32_t descriptors = 1) {
  Random random(g.choices.bits());
  Words contents(size_t{(bytes + 3) / 4} * descriptors);
  for (uint32_t& content : contents) {
    const auto any = static_cast<uint32_t>(random.bits());
    content = use == Use::Output ? 0
              : random.one_in(4) ? random.one_of({0U, 1U, ~0U, 1U << 31, ~0U >> 1, any % 40})
                                 : any;
  }
  g.program.resources.push_back({use, std::move(contents), descriptors});
}

void declare_input(Generator& g, uint64_t key, Use use) {
  const Type element = g.choices.one_in(3) ? kWord : any_type(g, Kind::Integer);
  const uint32_t count =
      use == Use::PushConstants ? std::min(8U, kPushConstantBytes / stride_of(element)) : g.choices.one_of({8, 16, 19});
  const uint32_t descriptors = use != Use::PushConstants && g.choices.one_in(8) ? 3 : 1;
  const Id variable = declare_buffer(g, use, element, count, descriptors);
  if (use == Use::Input && !g.choices.one_in(4)) g.module.decorate(variable, Decoration::NonWritable);
  g.arrays.push_back({.key = key,
                      .storage = storage_of(use),
                      .element = element,
                      .count = count,
                      .variable = variable,
                      .descriptors = descriptors});
}

Array any_shared_array(Generator& g, uint64_t key, StorageClass storage) {
  const Type element = g.choices.one_in(2) ? kWord : any_type(g, Kind::Integer);
  const uint32_t count = g.choices.between(1, element.count > 1 ? 2 : 6);
  return {key, storage, element, count, true, g.choices.one_of({Array::Order::ByLane, Array::Order::ByElement})};
}

void declare_output(Generator& g, uint64_t key) {
  Array array = any_shared_array(g, key, StorageClass::StorageBuffer);
  const uint32_t count = array.count * g.lane_count();
  const bool has_alias = array.element.count % 2 == 0 && array.order == Array::Order::ByLane;
  array.is_coherent = g.choices.one_in(3) && !g.is_fragment() && !has_alias;
  if (has_alias) {
    add_resource(g, Use::Output, count * stride_of(array.element));
    Array scalars = array;
    scalars.key = mix(key, 0);
    scalars.element = array.element.scalar();
    scalars.count *= array.element.count;
    scalars.variable = declare_block(g, scalars.element, count * array.element.count, 0);
    array.variable = declare_block(g, array.element, count, 0);
    for (const Id variable : {scalars.variable, array.variable}) g.module.decorate(variable, Decoration::Aliased);
    g.arrays.push_back(scalars);
  } else {
    array.variable = declare_buffer(g, Use::Output, array.element, count);
  }
  if (array.is_coherent) g.module.decorate(array.variable, Decoration::Coherent);
  g.arrays.push_back(array);
}

Id array_type(Generator& g, Type element, uint32_t count) {
  return g.module.declare(OpTypeArray, 0, {g.module.type(element), g.number(count)});
}

void declare_workgroup_array(Generator& g, uint64_t key) {
  if (g.is_fragment()) return;
  Array array = any_shared_array(g, key, StorageClass::Workgroup);
  array.is_coherent = true;
  array.variable = g.module.global(array.storage, array_type(g, array.element, array.count * g.lane_count()));
  fill_array(g, array);
  g.arrays.push_back(array);
}

/// A table of constants, or an array that is written too.
void declare_private_array(Generator& g, uint64_t key) {
  Array array{key, g.choices.one_of({StorageClass::Private, StorageClass::Function}),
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
  array.variable = array.storage == StorageClass::Private ? g.module.global(array.storage, type, initializer)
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
    {2, declare_output},
    {6, declare_output},
    {2, declare_workgroup_array},
    {3, declare_workgroup_array},
    {2, declare_private_array},
    {4, declare_private_array},
};

}  // namespace

Id declare_buffer(Generator& g, Use use, Type element, uint32_t count, uint32_t descriptors) {
  const uint32_t offset = g.choices.below(2) * stride_of(element);
  add_resource(g, use, offset + count * stride_of(element), descriptors);
  return declare_block(g, element, count, offset);
}

void declare_arrays(Generator& g) {
  for (const Declaration& declaration : kDeclarations) {
    if (!g.choices.one_in(declaration.one_in)) continue;
    if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed()) declaration.declare(g, part.key());
  }
}

/// Each sample is at the middle of a texel, of the only level.
Made read_texture(Generator& g, Request request) {
  const Id image = g.module.declare(OpTypeImage, 0, {g.module.type(kWord), word(spv::Dim::Dim2D), 0, 0, 0, 1, 0});
  const Id sampled_image = g.module.declare(OpTypeSampledImage, 0, {image});
  if (g.texture == 0) {
    g.texture = g.module.global(StorageClass::UniformConstant, sampled_image);
    g.program.resources.push_back({Use::Texture});
    bind_last_resource(g, g.texture);
  }
  constexpr Type kTexel = kWord.times(4);
  constexpr Type kPoint = kFloat.times(2);
  constexpr uint32_t kLod = word(spv::ImageOperandsMask::Lod);
  const Value position = g.with_constant(OpBitwiseAnd, operand(g, request, kWord.times(2)), kTextureSide - 1);
  const Id texture = g.function->emit(OpLoad, sampled_image, {g.texture});
  if (g.choices.one_in(3)) {
    const Id unsampled = g.function->emit(OpImage, image, {texture});
    return convert(g, g.emit(OpImageFetch, kTexel, {unsampled, position.id, kLod, g.number(0)}), request.type);
  }
  Value point = g.emit(OpConvertUToF, kPoint, {position.id});
  point = g.emit(OpFAdd, kPoint, {point.id, float_constant(g, kPoint, 0.5).id});
  point = g.emit(OpFMul, kPoint, {point.id, float_constant(g, kPoint, 1.0 / kTextureSide).id});
  const Value sample =
      g.is_fragment() && g.place.is_together
          ? g.emit(OpImageSampleImplicitLod, kTexel, {texture, point.id})
          : g.emit(OpImageSampleExplicitLod, kTexel, {texture, point.id, kLod, float_constant(g, kFloat, 0).id});
  return convert(g, sample, request.type);
}

}  // namespace kiln::cts::generate

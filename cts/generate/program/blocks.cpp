// Resources, the blocks through which a shader sees them, and the choice of a block from an array of them.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;
using Use = Resource::Use;

StorageClass storage_of(Use use) {
  return use == Use::PushConstants ? StorageClass::PushConstant
         : use == Use::Uniform     ? StorageClass::Uniform
         : use == Use::Texture     ? StorageClass::UniformConstant
                                   : StorageClass::StorageBuffer;
}

void require_indexing(Generator& g, StorageClass storage, bool is_non_uniform) {
  using enum spv::Capability;
  if (storage == StorageClass::Uniform) {
    g.module.require(is_non_uniform ? UniformBufferArrayNonUniformIndexing : UniformBufferArrayDynamicIndexing);
  } else if (storage == StorageClass::UniformConstant) {
    g.module.require(is_non_uniform ? SampledImageArrayNonUniformIndexing : SampledImageArrayDynamicIndexing);
  } else {
    g.module.require(is_non_uniform ? StorageBufferArrayNonUniformIndexing : StorageBufferArrayDynamicIndexing);
  }
}

}  // namespace

uint32_t add_resource(Generator& g, Use use, uint32_t bytes, uint32_t descriptors) {
  Random random(g.choices.bits());
  Words contents(size_t{(bytes + 3) / 4} * descriptors);
  for (uint32_t& content : contents) {
    const auto any = static_cast<uint32_t>(random.bits());
    content = use == Use::Output ? 0
              : random.one_in(4) ? random.one_of({0U, 1U, ~0U, 1U << 31, ~0U >> 1, any % 40})
                                 : any;
  }
  g.program.resources.push_back({use, std::move(contents), descriptors});
  return g.program.resources.size() - 1;
}

void require_narrow_access(Generator& g, Use use, uint32_t bits) {
  using enum spv::Capability;
  if (bits > 16) return;
  if (use == Use::PushConstants) return g.module.require(bits == 8 ? StoragePushConstant8 : StoragePushConstant16);
  g.module.require(bits == 8 ? UniformAndStorageBuffer8BitAccess : UniformAndStorageBuffer16BitAccess);
}

uint32_t stride_of(Type element) { return element.bits / 8 * (element.count == 3 ? 4 : element.count); }

Id block_type(Generator& g, Id element, uint32_t count, uint32_t stride, uint32_t offset) {
  const Id array = g.module.declare_distinct(OpTypeArray, 0, {element, g.number(count)});
  g.module.decorate(array, Decoration::ArrayStride, {stride});
  const Id block = g.module.declare_distinct(OpTypeStruct, 0, {array});
  g.module.decorate(block, Decoration::Block);
  g.module.annotate(OpMemberDecorate, {block, 0, word(Decoration::Offset), offset});
  return block;
}

View bound_view(Generator& g, uint32_t binding, Id type) {
  const Resource& resource = g.program.resources[binding];
  if (resource.descriptors > 1) type = g.module.declare(OpTypeArray, 0, {type, g.number(resource.descriptors)});
  const StorageClass storage = storage_of(resource.use);
  const Id variable = g.module.global(storage, type);
  if (resource.use != Use::PushConstants) {
    g.module.decorate(variable, Decoration::DescriptorSet, {0});
    g.module.decorate(variable, Decoration::Binding, {binding});
  }
  return {storage, variable, resource.descriptors};
}

Selection select_block(Generator& g, const View& view, Spread spread) {
  if (view.blocks == 1) return {};
  // A compiler may treat all indices as non-uniform once one is, so half of the programs have none.
  const bool may_differ = view.route || g.habit(kNonUniformIndices, 2) == 0;
  const Known* ticket = g.choices.pick(g.known, [](const Known& known) { return known.is_ticket; });
  const bool takes_ticket = ticket && !g.choices.one_in(4);
  const bool is_non_uniform = may_differ && g.choices.one_in(2);
  if (!view.route) require_indexing(g, view.storage, is_non_uniform);
  if (takes_ticket) return {ticket->value.id, is_non_uniform};
  return {(is_non_uniform ? index_below(g, view.blocks, spread) : agreed_index(g, view.blocks)).id, is_non_uniform};
}

Id point_into(Generator& g, const View& view, Selection selection, Id pointee, const Words& indices) {
  using enum StorageClass;
  Words operands{view.route ? follow(g, *view.route, selection.index) : view.variable};
  if (!view.route && selection.index != 0) operands.push_back(selection.index);
  const bool is_block =
      view.route || view.storage == StorageBuffer || view.storage == Uniform || view.storage == PushConstant;
  if (is_block) operands.push_back(g.number(0));
  operands.insert(operands.end(), indices.begin(), indices.end());
  const Id pointer = g.function->emit(OpAccessChain, g.module.pointer(view.storage, pointee), operands);
  if (selection.is_non_uniform && !view.route) g.module.decorate(pointer, Decoration::NonUniform);
  return pointer;
}

Words with_alignment(const View& view, Words operands) {
  if (view.route) operands.insert(operands.end(), {word(spv::MemoryAccessMask::Aligned), view.alignment});
  return operands;
}

Value load_word(Generator& g, const View& view, uint32_t index) {
  const Id pointer = point_into(g, view, {}, g.module.type(kWord), {g.number(index)});
  return g.emit(OpLoad, kWord, with_alignment(view, {pointer}));
}

View declare_buffer(Generator& g, Use use, Type element, uint32_t count, uint32_t descriptors) {
  const uint32_t stride = stride_of(element);
  const uint32_t offset = g.choices.below(2) * stride;
  const uint32_t binding = add_resource(g, use, offset + count * stride, descriptors);
  require_narrow_access(g, use, element.bits);
  return bound_view(g, binding, block_type(g, g.module.type(element), count, stride, offset));
}

}  // namespace kiln::cts::generate

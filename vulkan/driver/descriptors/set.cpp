// Sets and their pools. Each set is an allocation of its own, so that the simulator stops
// code that reads past its end.
#include "vulkan/driver/descriptors/set.h"

#include <unordered_map>

namespace kiln::vk {

struct DescriptorPool {
  DescriptorPool(Device&, const VkDescriptorPoolCreateInfo& info) : capacity(info.maxSets) {}
  uint32_t capacity;
  std::unordered_map<VkDescriptorSet, std::unique_ptr<VkDescriptorSet_T>> sets;
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorPool);

namespace kiln::vk {
namespace {

/// A descriptor that was never written may hold anything on a chip, and a null one would forgive a load that the
/// shader's source does not make. So each starts as the largest of its kind, at an address that nothing maps.
constexpr uint64_t kNeverMapped = 0xdead'0000'0000;

reg::ImageDescriptor unwritten_image(const reg::ChipLayout& chip) {
  using namespace reg::image;
  reg::ImageDescriptor words = {};
  kBaseAddress.set(words, kNeverMapped >> 8);
  kBaseAddressHi.set(words, kNeverMapped >> 40);
  chip.set_format(chip.image.format, words, reg::DataFormat::F32Uint);
  for (const reg::DescriptorField size : {chip.image.width_low, chip.image.width_high, chip.image.height})
    size.set(words, ~0u);
  chip.image.resource_level.set(words, 1);
  kType.set(words, Type::D2);
  return words;
}

void mark_unwritten(DescriptorSet& set) {
  using Kind = object::DescriptorKind;
  const reg::ImageDescriptor image = unwritten_image(set.gpu.layout());
  const reg::BufferDescriptor buffer = set.gpu.layout().buffer_descriptor(kNeverMapped, 0, ~0u);
  for (const SetBinding& binding : set.layout->bindings) {
    if (binding.slot.kind == Kind::Sampler || binding.slot.kind == Kind::InlineUniformBlock) continue;
    for (uint32_t i = 0; i < binding.slot.count; ++i) {
      const SetElement element = set.element(binding.slot.binding, i);
      binding.slot.stride >= sizeof image ? element.store(image) : element.store(buffer);
    }
  }
}

void allocate_sets(VkDevice device, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* out) {
  DescriptorPool& pool = *info->descriptorPool;
  std::fill_n(out, info->descriptorSetCount, VK_NULL_HANDLE);
  if (pool.sets.size() + info->descriptorSetCount > pool.capacity) throw Failure(VK_ERROR_OUT_OF_POOL_MEMORY);
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    auto set = std::make_unique<VkDescriptorSet_T>(device->gpu, info->pSetLayouts[i]->layout);
    out[i] = set.get();
    pool.sets.emplace(out[i], std::move(set));
  }
}

void free_sets(VkDevice, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  for (const VkDescriptorSet set : std::span(sets, count)) pool->sets.erase(set);
}

void reset_pool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) { pool->sets.clear(); }

}  // namespace

DescriptorSet::DescriptorSet(Gpu& set_gpu, std::shared_ptr<const SetLayout> set_layout)
    : gpu(set_gpu),
      layout(std::move(set_layout)),
      storage(set_gpu, layout->bytes, sim::Window::ShortPointers),
      dynamic_buffers(layout->dynamic_count) {
  mark_unwritten(*this);
  for (const SetBinding& binding : layout->bindings)
    for (uint32_t i = 0; i < binding.immutable_samplers.size(); ++i)
      element(binding.slot.binding, i).store(binding.immutable_samplers[i], binding.slot.sampler_offset);
}

SetElement DescriptorSet::element(uint32_t number, uint32_t index) {
  auto binding =
      std::ranges::lower_bound(layout->bindings, number, {}, [](const SetBinding& b) { return b.slot.binding; });
  for (; index >= binding->slot.count; ++binding) index -= binding->slot.count;
  uint8_t* base =
      is_dynamic(binding->slot.kind) ? reinterpret_cast<uint8_t*>(dynamic_buffers.data()) : storage.place().host;
  return {gpu, *binding, base + binding->slot.offset + index * binding->slot.stride};
}

CommandTable descriptor_set_commands() {
  return {
      KILN_COMMAND(vkCreateDescriptorPool, kCreate),   KILN_COMMAND(vkDestroyDescriptorPool, kDestroy),
      KILN_COMMAND(vkResetDescriptorPool, reset_pool), KILN_COMMAND(vkAllocateDescriptorSets, allocate_sets),
      KILN_COMMAND(vkFreeDescriptorSets, free_sets),
  };
}

}  // namespace kiln::vk

// Pools, and the writing and copying of descriptors. Each set is an allocation of its own, so that the simulator stops
// code that reads past its end.
#include "vulkan/driver/descriptors/set.h"

#include <unordered_map>

#include "vulkan/driver/resources/image.h"

namespace kiln::vk {

struct DescriptorPool {
  DescriptorPool(Device&, const VkDescriptorPoolCreateInfo& info) : capacity(info.maxSets) {}
  uint32_t capacity;
  std::unordered_map<VkDescriptorSet, std::unique_ptr<VkDescriptorSet_T>> sets;
};

struct DescriptorUpdateTemplate {
  DescriptorUpdateTemplate(Device&, const VkDescriptorUpdateTemplateCreateInfo& info)
      : entries(to_vector(info.pDescriptorUpdateEntries, info.descriptorUpdateEntryCount)) {}
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorPool);
KILN_HANDLE(DescriptorUpdateTemplate);

namespace kiln::vk {
namespace {

/// One descriptor of a set.
struct Element {
  const Gpu& gpu;
  const SetBinding& binding;
  uint8_t* bytes;

  bool takes_sampler() const { return binding.immutable_samplers.empty(); }
  void store(const auto& words, uint32_t offset = 0) const { std::memcpy(bytes + offset, words.data(), sizeof words); }
};

/// An index past a binding's end runs on into the bindings that follow.
Element find_element(DescriptorSet& set, uint32_t number, uint32_t index) {
  auto binding =
      std::ranges::lower_bound(set.layout->bindings, number, {}, [](const SetBinding& b) { return b.slot.binding; });
  for (; index >= binding->slot.count; ++binding) index -= binding->slot.count;
  uint8_t* base = is_dynamic(binding->slot.kind) ? reinterpret_cast<uint8_t*>(set.dynamic_buffers.data())
                                                 : set.storage.place().host;
  return {set.gpu, *binding, base + binding->slot.offset + index * binding->slot.stride};
}

void write_element(const Element& element, const VkDescriptorImageInfo& info, VkDescriptorType type) {
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER) element.store(info.imageView->descriptor(element.gpu, type));
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER && type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
    element.store(info.imageView->fmask_descriptor(element.gpu), sizeof(reg::ImageDescriptor));
  if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && element.takes_sampler())
    element.store(info.sampler->descriptor, element.binding.slot.sampler_offset);
}

void write_element(const Element& element, const VkDescriptorBufferInfo& info) {
  element.store(element.gpu.layout().buffer_descriptor(info.buffer->place.address + info.offset, 0,
                                                       align_up(info.buffer->range(info.offset, info.range), 4)));
}

/// Writes the descriptors of `entry`, whose infos start at whichever of the three pointers its type uses.
void write_entry(DescriptorSet& set, const VkDescriptorUpdateTemplateEntry& entry, const void* images,
                 const void* views, const void* buffers) {
  for (uint32_t i = 0; i < entry.descriptorCount; ++i) {
    const Element element = find_element(set, entry.dstBinding, entry.dstArrayElement + i);
    const auto info = [&](const void* first, auto value) {
      std::memcpy(&value,
                  static_cast<const uint8_t*>(first) + entry.offset + i * (entry.stride ? entry.stride : sizeof value),
                  sizeof value);
      return value;
    };
    switch (entry.descriptorType) {
      case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
      case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: element.store(info(views, VkBufferView{})->descriptor); break;
      case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
      case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
      case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
      case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        write_element(element, info(buffers, VkDescriptorBufferInfo{}));
        break;
      default: write_element(element, info(images, VkDescriptorImageInfo{}), entry.descriptorType);
    }
  }
}

void copy_descriptors(const VkCopyDescriptorSet& copy) {
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    const Element from = find_element(*copy.srcSet, copy.srcBinding, copy.srcArrayElement + i);
    const Element to = find_element(*copy.dstSet, copy.dstBinding, copy.dstArrayElement + i);
    std::memcpy(to.bytes, from.bytes, to.takes_sampler() ? to.binding.slot.stride : to.binding.slot.sampler_offset);
  }
}

/// A descriptor that was never written may hold anything on a chip, and a null one would forgive a load that the
/// shader's source does not make. So each starts as the largest of its kind, at an address that nothing maps.
constexpr uint64_t kNeverMapped = 0xdead'0000'0000;

reg::ImageDescriptor unwritten_image(const reg::ChipLayout& chip) {
  using namespace reg::image;
  reg::ImageDescriptor words = {};
  kBaseAddress.set(words, kNeverMapped >> 8);
  kBaseAddressHi.set(words, kNeverMapped >> 40);
  chip.set_format(chip.image.format, words, reg::DataFormat::F32Uint);
  for (const reg::DescriptorField size : {chip.image.width_low, chip.image.width_high, kHeight}) size.set(words, ~0u);
  chip.image.resource_level.set(words, 1);
  kType.set(words, Type::D2);
  return words;
}

void mark_unwritten(DescriptorSet& set) {
  using Kind = object::DescriptorKind;
  const reg::ImageDescriptor image = unwritten_image(set.gpu.layout());
  const reg::BufferDescriptor buffer = set.gpu.layout().buffer_descriptor(kNeverMapped, 0, ~0u);
  for (const SetBinding& binding : set.layout->bindings) {
    if (binding.slot.kind == Kind::Sampler) continue;
    for (uint32_t i = 0; i < binding.slot.count; ++i) {
      const Element element = find_element(set, binding.slot.binding, i);
      binding.slot.stride >= sizeof image ? element.store(image) : element.store(buffer);
    }
  }
}

void update_sets(VkDevice, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                 const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count))
    write_entry(*write.dstSet, {write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType},
                write.pImageInfo, write.pTexelBufferView, write.pBufferInfo);
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) copy_descriptors(copy);
}

void update_with_template(VkDevice, VkDescriptorSet set, VkDescriptorUpdateTemplate update, const void* data) {
  for (const auto& entry : update->entries) write_entry(*set, entry, data, data, data);
}

void allocate_sets(VkDevice device, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* out) {
  DescriptorPool& pool = *info->descriptorPool;
  std::fill_n(out, info->descriptorSetCount, VK_NULL_HANDLE);
  if (pool.sets.size() + info->descriptorSetCount > pool.capacity) throw Failure(VK_ERROR_OUT_OF_POOL_MEMORY);
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    auto set = std::make_unique<VkDescriptorSet_T>(*device, info->pSetLayouts[i]->layout);
    out[i] = set.get();
    pool.sets.emplace(out[i], std::move(set));
  }
}

void free_sets(VkDevice, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  for (const VkDescriptorSet set : std::span(sets, count)) pool->sets.erase(set);
}

void reset_pool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) { pool->sets.clear(); }

}  // namespace

DescriptorSet::DescriptorSet(Device& device, std::shared_ptr<const SetLayout> set_layout)
    : gpu(device.gpu),
      layout(std::move(set_layout)),
      storage(device.gpu, layout->bytes, sim::Window::ShortPointers),
      dynamic_buffers(layout->dynamic_count) {
  mark_unwritten(*this);
  for (const SetBinding& binding : layout->bindings)
    for (uint32_t i = 0; i < binding.immutable_samplers.size(); ++i)
      find_element(*this, binding.slot.binding, i).store(binding.immutable_samplers[i], binding.slot.sampler_offset);
}

CommandTable descriptor_set_commands() {
  return {
      KILN_COMMAND(vkCreateDescriptorPool, kCreate),
      KILN_COMMAND(vkDestroyDescriptorPool, kDestroy),
      KILN_COMMAND(vkResetDescriptorPool, reset_pool),
      KILN_COMMAND(vkAllocateDescriptorSets, allocate_sets),
      KILN_COMMAND(vkFreeDescriptorSets, free_sets),
      KILN_COMMAND(vkUpdateDescriptorSets, update_sets),
      KILN_COMMAND(vkCreateDescriptorUpdateTemplate, kCreate),
      KILN_COMMAND(vkDestroyDescriptorUpdateTemplate, kDestroy),
      KILN_COMMAND(vkUpdateDescriptorSetWithTemplate, update_with_template),
  };
}

}  // namespace kiln::vk

// The writing, copying and pushing of descriptors. A null descriptor is all zeros.
#include <optional>
#include <utility>

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {

struct DescriptorUpdateTemplate {
  DescriptorUpdateTemplate(Device&, const VkDescriptorUpdateTemplateCreateInfo& info)
      : entries(to_vector(info.pDescriptorUpdateEntries, info.descriptorUpdateEntryCount)),
        point(info.pipelineBindPoint) {}
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint point;  // If it is for pushing.
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorUpdateTemplate);

namespace kiln::vk {
namespace {

void write_element(const SetElement& element, const VkDescriptorImageInfo& info, VkDescriptorType type) {
  const ImageView* view = info.imageView;
  const reg::ImageDescriptor null = {};
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER) element.store(view ? view->descriptor(element.gpu, type) : null);
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER && type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
    element.store(view ? view->fmask_descriptor(element.gpu) : null, sizeof null);
  if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && element.takes_sampler())
    element.store(info.sampler->descriptor, element.binding.slot.sampler_offset);
}

void write_element(const SetElement& element, VkBufferView view) {
  element.store(view ? view->descriptor : reg::BufferDescriptor{});
}

void write_element(const SetElement& element, const VkDescriptorBufferInfo& info) {
  if (!info.buffer) return element.store(reg::BufferDescriptor{});
  element.store(element.gpu.layout().buffer_descriptor(info.buffer->place.address + info.offset, 0,
                                                       align_up(info.buffer->range(info.offset, info.range), 4)));
}

/// Writes the descriptors of `entry`, whose infos start at whichever of the three pointers its type uses.
/// Without a stride they lie side by side, and with one of 0 they are all the same.
void write_entry(DescriptorSet& set, const VkDescriptorUpdateTemplateEntry& entry, const void* images,
                 const void* views, const void* buffers, std::optional<size_t> stride) {
  for (uint32_t i = 0; i < entry.descriptorCount; ++i) {
    const SetElement element = set.element(entry.dstBinding, entry.dstArrayElement + i);
    const auto info = [&](const void* first, auto value) {
      std::memcpy(&value, static_cast<const uint8_t*>(first) + entry.offset + i * stride.value_or(sizeof value),
                  sizeof value);
      return value;
    };
    switch (entry.descriptorType) {
      case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
      case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: write_element(element, info(views, VkBufferView{})); break;
      case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
      case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
      case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
      case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        write_element(element, info(buffers, VkDescriptorBufferInfo{}));
        break;
      case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
        *element.bytes = static_cast<const uint8_t*>(buffers)[entry.offset + i];
        break;
      default: write_element(element, info(images, VkDescriptorImageInfo{}), entry.descriptorType);
    }
  }
}

void write_descriptors(DescriptorSet& set, const VkWriteDescriptorSet& write) {
  const void* buffers = write.pBufferInfo;
  if (write.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
    buffers = find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
                  write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK)
                  ->pData;
  write_entry(set, {write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType},
              write.pImageInfo, write.pTexelBufferView, buffers, std::nullopt);
}

void copy_descriptors(const VkCopyDescriptorSet& copy) {
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    const SetElement from = copy.srcSet->element(copy.srcBinding, copy.srcArrayElement + i);
    const SetElement to = copy.dstSet->element(copy.dstBinding, copy.dstArrayElement + i);
    std::memcpy(to.bytes, from.bytes, to.takes_sampler() ? to.binding.slot.stride : to.binding.slot.sampler_offset);
  }
}

void update_sets(VkDevice, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                 const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) write_descriptors(*write.dstSet, write);
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) copy_descriptors(copy);
}

void update_with_template(VkDevice, VkDescriptorSet set, VkDescriptorUpdateTemplate update, const void* data) {
  for (const auto& entry : update->entries) write_entry(*set, entry, data, data, data, entry.stride);
}

/// Commands before this one still need the descriptors as they were, so each push makes a set, from the previous one.
DescriptorSet& push_set(CommandBuffer& buffer, VkPipelineBindPoint point, const PipelineLayout& layout,
                        uint32_t number) {
  const auto set = std::make_shared<DescriptorSet>(*layout.gpu, layout.sets[number]);
  const auto previous = std::exchange(buffer.pushed_sets[point], set);
  if (previous && previous->layout->bindings == set->layout->bindings)
    std::memcpy(set->storage.place().host, previous->storage.place().host, set->layout->bytes);
  buffer.record([=](Execution& execution) { execution.bind_points[point].sets[number] = {set.get()}; });
  return *set;
}

void push_descriptors(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t number,
                      uint32_t count, const VkWriteDescriptorSet* writes) {
  DescriptorSet& set = push_set(*buffer, point, *layout, number);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) write_descriptors(set, write);
}

void push_with_template(VkCommandBuffer buffer, VkDescriptorUpdateTemplate update, VkPipelineLayout layout,
                        uint32_t number, const void* data) {
  DescriptorSet& set = push_set(*buffer, update->point, *layout, number);
  for (const auto& entry : update->entries) write_entry(set, entry, data, data, data, entry.stride);
}

void push_descriptors2(VkCommandBuffer buffer, const VkPushDescriptorSetInfoKHR* info) {
  for_each_bind_point(info->stageFlags, [&](VkPipelineBindPoint point) {
    push_descriptors(buffer, point, info->layout, info->set, info->descriptorWriteCount, info->pDescriptorWrites);
  });
}

void push_with_template2(VkCommandBuffer buffer, const VkPushDescriptorSetWithTemplateInfoKHR* info) {
  push_with_template(buffer, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

}  // namespace

CommandTable descriptor_update_commands() {
  return {
      KILN_COMMAND(vkUpdateDescriptorSets, update_sets),
      KILN_COMMAND(vkCreateDescriptorUpdateTemplate, kCreate),
      KILN_COMMAND(vkDestroyDescriptorUpdateTemplate, kDestroy),
      KILN_COMMAND(vkUpdateDescriptorSetWithTemplate, update_with_template),
      KILN_COMMAND(vkCmdPushDescriptorSetKHR, push_descriptors),
      KILN_COMMAND(vkCmdPushDescriptorSetWithTemplateKHR, push_with_template),
      KILN_COMMAND(vkCmdPushDescriptorSet2KHR, push_descriptors2),
      KILN_COMMAND(vkCmdPushDescriptorSetWithTemplate2KHR, push_with_template2),
  };
}

}  // namespace kiln::vk

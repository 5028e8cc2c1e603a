// Commands that bind pipelines, sets, push constants and buffers.
#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {
namespace {

BufferRange range_of(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes) {
  return {buffer->place.address + offset, buffer->range(offset, bytes)};
}

void bind_pipeline(Execution& execution, VkPipelineBindPoint point, VkPipeline pipeline) {
  execution.bind_points[point].pipeline = pipeline;
}

void bind_sets(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout, uint32_t first, uint32_t count,
               const VkDescriptorSet* sets, uint32_t, const uint32_t* offsets) {
  for (uint32_t i = 0; i < count; ++i) {
    const BoundSet bound = {sets[i], to_vector(offsets, sets[i]->dynamic_buffers.size())};
    offsets += bound.dynamic_offsets.size();
    buffer->record([=](Execution& execution) { execution.bind_points[point].sets[first + i] = bound; });
  }
}

void push_constants(VkCommandBuffer buffer, VkPipelineLayout, VkShaderStageFlags, uint32_t offset, uint32_t size,
                    const void* data) {
  buffer->record([=, bytes = to_vector(static_cast<const uint8_t*>(data), size)](Execution& execution) {
    std::memcpy(&execution.push_constants[offset / 4], bytes.data(), bytes.size());
  });
}

void bind_index_buffer(Execution& execution, VkBuffer indices, VkDeviceSize offset, VkIndexType type) {
  execution.index_buffer = range_of(indices, offset, VK_WHOLE_SIZE);
  execution.index_bytes = type == VK_INDEX_TYPE_UINT32 ? 4 : type == VK_INDEX_TYPE_UINT16 ? 2 : 1;
}

void bind_vertex_buffers2(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* buffers,
                          const VkDeviceSize* offsets, const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  for (uint32_t i = 0; i < count; ++i) {
    const BufferRange range = range_of(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
    buffer->record([=](Execution& execution) { execution.vertex_buffers[first + i] = range; });
    if (strides)
      buffer->record(
          [=, stride = strides[i]](Execution& execution) { execution.dynamic_state.strides[first + i] = stride; });
  }
}

void bind_vertex_buffers(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* buffers,
                         const VkDeviceSize* offsets) {
  bind_vertex_buffers2(buffer, first, count, buffers, offsets, nullptr, nullptr);
}

}  // namespace

CommandTable binding_commands() {
  return {
      KILN_COMMAND(vkCmdBindPipeline, kRecord<bind_pipeline>),
      KILN_COMMAND(vkCmdBindDescriptorSets, bind_sets),
      KILN_COMMAND(vkCmdPushConstants, push_constants),
      KILN_COMMAND(vkCmdBindIndexBuffer, kRecord<bind_index_buffer>),
      KILN_COMMAND(vkCmdBindVertexBuffers, bind_vertex_buffers),
      KILN_COMMAND(vkCmdBindVertexBuffers2, bind_vertex_buffers2),
  };
}

}  // namespace kiln::vk

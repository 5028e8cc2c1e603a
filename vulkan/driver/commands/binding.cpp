// Commands that bind pipelines, shaders, sets, push constants and buffers.
#include <bit>

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {
namespace {

BufferRange range_of(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes) {
  if (!buffer) return {};
  return {buffer->place.address + offset, buffer->range(offset, bytes)};
}

void bind_pipeline(Execution& execution, VkPipelineBindPoint point, VkPipeline pipeline) {
  execution.bind_points[point].pipeline = pipeline;
  if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) execution.shaders = {};
}

void bind_shader(Execution& execution, VkShaderStageFlagBits stage, Shader* shader) {
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) {
    execution.bind_points[VK_PIPELINE_BIND_POINT_COMPUTE].pipeline = shader ? shader->compute_pipeline() : nullptr;
  } else if (stage & VK_SHADER_STAGE_ALL_GRAPHICS) {
    execution.bind_points[VK_PIPELINE_BIND_POINT_GRAPHICS].pipeline = nullptr;
    execution.shaders[std::countr_zero<uint32_t>(stage)] = shader;
  }
}

void bind_shaders(VkCommandBuffer buffer, uint32_t count, const VkShaderStageFlagBits* stages,
                  const VkShaderEXT* shaders) {
  for (uint32_t i = 0; i < count; ++i) kRecord<bind_shader>(buffer, stages[i], shaders ? shaders[i] : nullptr);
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

void bind_sets2(VkCommandBuffer buffer, const VkBindDescriptorSetsInfoKHR* info) {
  for_each_bind_point(info->stageFlags, [&](VkPipelineBindPoint point) {
    bind_sets(buffer, point, info->layout, info->firstSet, info->descriptorSetCount, info->pDescriptorSets,
              info->dynamicOffsetCount, info->pDynamicOffsets);
  });
}

void push_constants2(VkCommandBuffer buffer, const VkPushConstantsInfoKHR* info) {
  push_constants(buffer, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

void bind_index_range(Execution& execution, VkBuffer indices, VkDeviceSize offset, VkDeviceSize bytes,
                      VkIndexType type) {
  execution.index_buffer = range_of(indices, offset, bytes);
  execution.index_bytes = type == VK_INDEX_TYPE_UINT32 ? 4 : type == VK_INDEX_TYPE_UINT16 ? 2 : 1;
}

void bind_index_buffer(Execution& execution, VkBuffer indices, VkDeviceSize offset, VkIndexType type) {
  bind_index_range(execution, indices, offset, VK_WHOLE_SIZE, type);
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
      KILN_COMMAND(vkCmdBindShadersEXT, bind_shaders),
      KILN_COMMAND(vkCmdBindDescriptorSets, bind_sets),
      KILN_COMMAND(vkCmdPushConstants, push_constants),
      KILN_COMMAND(vkCmdBindDescriptorSets2KHR, bind_sets2),
      KILN_COMMAND(vkCmdPushConstants2KHR, push_constants2),
      KILN_COMMAND(vkCmdBindIndexBuffer, kRecord<bind_index_buffer>),
      KILN_COMMAND(vkCmdBindIndexBuffer2KHR, kRecord<bind_index_range>),
      KILN_COMMAND(vkCmdBindVertexBuffers, bind_vertex_buffers),
      KILN_COMMAND(vkCmdBindVertexBuffers2, bind_vertex_buffers2),
  };
}

}  // namespace kiln::vk

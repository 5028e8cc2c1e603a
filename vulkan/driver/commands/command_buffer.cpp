// Command pools, and the life of a command buffer.
#include "vulkan/driver/commands/command_buffer.h"

#include <unordered_map>

namespace kiln::vk {

struct CommandPool {
  CommandPool(Device&, const VkCommandPoolCreateInfo&) {}
  std::unordered_map<VkCommandBuffer, std::unique_ptr<VkCommandBuffer_T>> buffers;
};

}  // namespace kiln::vk

KILN_HANDLE(CommandPool);

namespace kiln::vk {
namespace {

void allocate_buffers(VkDevice, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* out) {
  for (VkCommandBuffer& handle : std::span(out, info->commandBufferCount)) {
    auto buffer = std::make_unique<VkCommandBuffer_T>();
    handle = buffer.get();
    info->commandPool->buffers.emplace(handle, std::move(buffer));
  }
}

void free_buffers(VkDevice, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  for (const VkCommandBuffer buffer : std::span(buffers, count)) pool->buffers.erase(buffer);
}

void reset_pool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  for (const auto& [handle, buffer] : pool->buffers) buffer->reset();
}

constexpr auto kReset = [](VkCommandBuffer buffer, auto) { buffer->reset(); };

void execute_commands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer* secondaries) {
  for (const VkCommandBuffer secondary : std::span(secondaries, count))
    buffer->record([=](Execution& execution) { secondary->run(execution); });
}

}  // namespace

CommandTable command_buffer_commands() {
  return {
      KILN_COMMAND(vkCreateCommandPool, kCreate),
      KILN_COMMAND(vkDestroyCommandPool, kDestroy),
      KILN_COMMAND(vkResetCommandPool, reset_pool),
      KILN_COMMAND(vkTrimCommandPool, kAlreadySo),
      KILN_COMMAND(vkAllocateCommandBuffers, allocate_buffers),
      KILN_COMMAND(vkFreeCommandBuffers, free_buffers),
      KILN_COMMAND(vkBeginCommandBuffer, kReset),
      KILN_COMMAND(vkEndCommandBuffer, kAlreadySo),
      KILN_COMMAND(vkResetCommandBuffer, kReset),
      KILN_COMMAND(vkCmdExecuteCommands, execute_commands),
      KILN_COMMAND(vkCmdSetDeviceMask, kAlreadySo),
  };
}

}  // namespace kiln::vk

// The commands of a device that each version of Vulkan added.
#include "vulkan/driver/device/versions.h"

#include <vulkan/vulkan_core.h>

#include <algorithm>

namespace kiln::vk {
namespace {

// clang-format off
constexpr std::string_view kCommands11[] = {
    "vkBindBufferMemory2", "vkBindImageMemory2", "vkCmdDispatchBase", "vkCmdSetDeviceMask",
    "vkCreateDescriptorUpdateTemplate", "vkCreateSamplerYcbcrConversion", "vkDestroyDescriptorUpdateTemplate",
    "vkDestroySamplerYcbcrConversion", "vkGetBufferMemoryRequirements2", "vkGetDescriptorSetLayoutSupport",
    "vkGetDeviceGroupPeerMemoryFeatures", "vkGetDeviceQueue2", "vkGetImageMemoryRequirements2",
    "vkGetImageSparseMemoryRequirements2", "vkTrimCommandPool", "vkUpdateDescriptorSetWithTemplate"};
constexpr std::string_view kCommands12[] = {
    "vkCmdBeginRenderPass2", "vkCmdDrawIndexedIndirectCount", "vkCmdDrawIndirectCount", "vkCmdEndRenderPass2",
    "vkCmdNextSubpass2", "vkCreateRenderPass2", "vkGetBufferDeviceAddress", "vkGetBufferOpaqueCaptureAddress",
    "vkGetDeviceMemoryOpaqueCaptureAddress", "vkGetSemaphoreCounterValue", "vkResetQueryPool", "vkSignalSemaphore",
    "vkWaitSemaphores"};
constexpr std::string_view kCommands13[] = {
    "vkCmdBeginRendering", "vkCmdBindVertexBuffers2", "vkCmdBlitImage2", "vkCmdCopyBuffer2",
    "vkCmdCopyBufferToImage2", "vkCmdCopyImage2", "vkCmdCopyImageToBuffer2", "vkCmdEndRendering",
    "vkCmdPipelineBarrier2", "vkCmdResetEvent2", "vkCmdResolveImage2", "vkCmdSetCullMode",
    "vkCmdSetDepthBiasEnable", "vkCmdSetDepthBoundsTestEnable", "vkCmdSetDepthCompareOp", "vkCmdSetDepthTestEnable",
    "vkCmdSetDepthWriteEnable", "vkCmdSetEvent2", "vkCmdSetFrontFace", "vkCmdSetPrimitiveRestartEnable",
    "vkCmdSetPrimitiveTopology", "vkCmdSetRasterizerDiscardEnable", "vkCmdSetScissorWithCount", "vkCmdSetStencilOp",
    "vkCmdSetStencilTestEnable", "vkCmdSetViewportWithCount", "vkCmdWaitEvents2", "vkCmdWriteTimestamp2",
    "vkCreatePrivateDataSlot", "vkDestroyPrivateDataSlot", "vkGetDeviceBufferMemoryRequirements",
    "vkGetDeviceImageMemoryRequirements", "vkGetDeviceImageSparseMemoryRequirements", "vkGetPrivateData",
    "vkQueueSubmit2", "vkSetPrivateData"};
// clang-format on

}  // namespace

bool is_newer_than(uint32_t version, std::string_view command) {
  return (version < VK_API_VERSION_1_1 && std::ranges::count(kCommands11, command) != 0) ||
         (version < VK_API_VERSION_1_2 && std::ranges::count(kCommands12, command) != 0) ||
         (version < VK_API_VERSION_1_3 && std::ranges::count(kCommands13, command) != 0);
}

}  // namespace kiln::vk

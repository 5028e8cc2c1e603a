// Draws the scene with Vulkan 1.0 and nothing of Kiln's: upload, mip levels by blits, one render pass, and read-back.
#include <vulkan/vulkan.h>

#include <bit>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <functional>
#include <span>
#include <stdexcept>

#include "scene.frag.h"
#include "scene.h"
#include "scene.vert.h"

namespace scene {
namespace {

constexpr VkFormat kColorFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;

void check(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error("a Vulkan call failed with VkResult " + std::to_string(result));
}

struct Buffer {
  VkBuffer handle;
  void* memory;
};

struct Image {
  VkImage handle;
  VkImageView view;
  uint32_t side;
  uint32_t levels;
};

/// A device and all that is made on it.
class Gpu {
 public:
  Gpu() {
    const VkInstanceCreateInfo instance{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    check(vkCreateInstance(&instance, nullptr, &instance_));
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance_, &count, &physical_));
    if (count == 0) throw std::runtime_error("there is no Vulkan device");
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_, &properties);
    std::printf("device: %s\n", properties.deviceName);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    check(vkCreateDevice(physical_, &info, nullptr, &device));
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance_, nullptr);
  }

  template <typename Info, typename Handle, typename Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), Destroy destroy,
              const std::type_identity_t<Info>& info) {
    Handle handle;
    check(create(device, &info, nullptr, &handle));
    cleanups_.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  Buffer make_buffer(size_t size, VkBufferUsageFlags usage) {
    Buffer buffer{
        make(vkCreateBuffer, vkDestroyBuffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size, usage})};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(device, buffer.handle, memory, 0));
    check(vkMapMemory(device, memory, 0, size, 0, &buffer.memory));
    return buffer;
  }

  template <typename Element>
  VkBuffer upload(std::span<const Element> elements, VkBufferUsageFlags usage) {
    const Buffer buffer = make_buffer(elements.size_bytes(), usage);
    std::memcpy(buffer.memory, elements.data(), elements.size_bytes());
    return buffer.handle;
  }

  Image make_image(VkFormat format, uint32_t side, uint32_t levels, VkImageUsageFlags usage) {
    VkImage image = make(vkCreateImage, vkDestroyImage,
                         {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                          nullptr,
                          0,
                          VK_IMAGE_TYPE_2D,
                          format,
                          {side, side, 1},
                          levels,
                          1,
                          VK_SAMPLE_COUNT_1_BIT,
                          VK_IMAGE_TILING_OPTIMAL,
                          usage});
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    check(vkBindImageMemory(device, image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    const VkImageAspectFlags aspect = format == kDepthFormat ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageView view = make(vkCreateImageView, vkDestroyImageView,
                            {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                             .image = image,
                             .viewType = VK_IMAGE_VIEW_TYPE_2D,
                             .format = format,
                             .subresourceRange = {aspect, 0, levels, 0, 1}});
    return {image, view, side, levels};
  }

  VkCommandBuffer begin_commands() {
    VkCommandPool pool = make(vkCreateCommandPool, vkDestroyCommandPool, {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, {}, 1};
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    check(vkAllocateCommandBuffers(device, &one, &commands));
    check(vkBeginCommandBuffer(commands, &begin));
    return commands;
  }

  void run(VkCommandBuffer commands) {
    check(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkFence fence = make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    const VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands};
    check(vkQueueSubmit(queue, 1, &submit, fence));
    check(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
  }

  VkDevice device = VK_NULL_HANDLE;

 private:
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical_, &types);
    uint32_t type = 0;  // Vulkan guarantees both kinds that are asked for here.
    while (!(needs.memoryTypeBits >> type & 1) || (~types.memoryTypes[type].propertyFlags & flags)) ++type;
    return make(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
  }

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

void change_layout(VkCommandBuffer commands, const Image& image, uint32_t level, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     from,
                                     to,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     image.handle,
                                     {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, 1}};
  constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vkCmdPipelineBarrier(commands, kAll, kAll, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

VkImageSubresourceLayers color_level(uint32_t level) { return {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1}; }
VkBufferImageCopy whole(const Image& image) { return {0, 0, 0, color_level(0), {}, {image.side, image.side, 1}}; }

Image make_texture(Gpu& gpu, VkCommandBuffer commands, const Picture& picture) {
  constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  constexpr VkImageLayout kTarget = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  const Image texture =
      gpu.make_image(kColorFormat, picture.width, std::bit_width(picture.width),
                     VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  const VkBufferImageCopy copy = whole(texture);
  for (uint32_t level = 0; level < texture.levels; ++level) {
    change_layout(commands, texture, level, VK_IMAGE_LAYOUT_UNDEFINED, kTarget);
    if (level == 0) {
      VkBuffer texels = gpu.upload<uint8_t>(picture.rgba, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
      vkCmdCopyBufferToImage(commands, texels, texture.handle, kTarget, 1, &copy);
    } else {
      const auto side = static_cast<int32_t>(texture.side >> level);
      const VkImageBlit blit{
          color_level(level - 1), {{}, {2 * side, 2 * side, 1}}, color_level(level), {{}, {side, side, 1}}};
      vkCmdBlitImage(commands, texture.handle, kSource, texture.handle, kTarget, 1, &blit, VK_FILTER_LINEAR);
    }
    change_layout(commands, texture, level, kTarget, kSource);
  }
  for (uint32_t level = 0; level < texture.levels; ++level) {
    change_layout(commands, texture, level, kSource, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  }
  return texture;
}

/// Binds the texture, the lights and the camera, and returns the layout that they follow.
VkPipelineLayout bind_resources(Gpu& gpu, VkCommandBuffer commands, const Scene& scene) {
  constexpr VkDescriptorType kTexture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  constexpr VkDescriptorType kUniforms = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  const VkDescriptorSetLayoutBinding bindings[] = {{0, kTexture, 1, VK_SHADER_STAGE_FRAGMENT_BIT},
                                                   {1, kUniforms, 1, VK_SHADER_STAGE_FRAGMENT_BIT}};
  VkDescriptorSetLayout set_layout =
      gpu.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
               {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2, bindings});
  const VkPushConstantRange camera{VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof scene.view_projection};
  VkPipelineLayout layout =
      gpu.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
               {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &camera});
  const VkDescriptorPoolSize sizes[] = {{kTexture, 1}, {kUniforms, 1}};
  VkDescriptorPool pool = gpu.make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes});
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &set_layout};
  VkDescriptorSet set;
  check(vkAllocateDescriptorSets(gpu.device, &one, &set));

  VkSampler sampler = gpu.make(vkCreateSampler, vkDestroySampler,
                               {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .magFilter = VK_FILTER_LINEAR,
                                .minFilter = VK_FILTER_LINEAR,
                                .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                .maxLod = VK_LOD_CLAMP_NONE});
  const VkDescriptorImageInfo texture{sampler, make_texture(gpu, commands, scene.texture).view,
                                      VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  const VkDescriptorBufferInfo lighting{gpu.upload<Lighting>({&scene.lighting, 1}, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT),
                                        0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet writes[] = {
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, kTexture, &texture},
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 1, 0, 1, kUniforms, nullptr, &lighting}};
  vkUpdateDescriptorSets(gpu.device, 2, writes, 0, nullptr);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, nullptr);
  vkCmdPushConstants(commands, layout, camera.stageFlags, 0, camera.size, scene.view_projection.data());
  return layout;
}

VkRenderPass begin_pass(Gpu& gpu, VkCommandBuffer commands, const Image& target) {
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkAttachmentReference depth{1, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
  const auto cleared = [](VkFormat format, VkImageLayout layout) {
    return VkAttachmentDescription{.format = format,
                                   .samples = VK_SAMPLE_COUNT_1_BIT,
                                   .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                   .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                   .finalLayout = layout};
  };
  const VkAttachmentDescription attachments[] = {cleared(kColorFormat, color.layout),
                                                 cleared(kDepthFormat, depth.layout)};
  const VkSubpassDescription subpass{
      .colorAttachmentCount = 1, .pColorAttachments = &color, .pDepthStencilAttachment = &depth};
  VkRenderPass pass = gpu.make(vkCreateRenderPass, vkDestroyRenderPass,
                               {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 2, attachments, 1, &subpass});
  const uint32_t side = target.side;
  const VkImageView views[] = {target.view,
                               gpu.make_image(kDepthFormat, side, 1, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT).view};
  VkFramebuffer framebuffer =
      gpu.make(vkCreateFramebuffer, vkDestroyFramebuffer,
               {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 2, views, side, side, 1});
  const VkClearValue clears[] = {{.color = {{0.05f, 0.07f, 0.12f, 1}}}, {.depthStencil = {1, 0}}};
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, {side, side}}, 2, clears};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  return pass;
}

VkPipelineShaderStageCreateInfo make_stage(Gpu& gpu, VkShaderStageFlagBits stage, std::span<const uint32_t> code) {
  VkShaderModule module =
      gpu.make(vkCreateShaderModule, vkDestroyShaderModule,
               {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()});
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, "main"};
}

VkResult create_pipeline(VkDevice device, const VkGraphicsPipelineCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkPipeline* pipeline) {
  return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, allocator, pipeline);
}

VkPipeline make_pipeline(Gpu& gpu, VkPipelineLayout layout, VkRenderPass pass) {
  const VkPipelineShaderStageCreateInfo stages[] = {make_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, scene_vert),
                                                    make_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, scene_frag)};
  const VkVertexInputBindingDescription binding{0, sizeof(Vertex)};
  const VkVertexInputAttributeDescription attributes[] = {
      {0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
      {1, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
      {2, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)},
      {3, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, tint)}};
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 4, attributes};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .cullMode = VK_CULL_MODE_BACK_BIT,
      .frontFace = VK_FRONT_FACE_CLOCKWISE,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, nullptr, 0, VK_TRUE, VK_TRUE, VK_COMPARE_OP_LESS};
  const VkPipelineColorBlendAttachmentState opaque{.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &opaque};
  const VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 2,
                                                 states};
  return gpu.make(create_pipeline, vkDestroyPipeline,
                  {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, nullptr, 0, 2, stages, &input, &assembly, nullptr,
                   &viewport, &raster, &samples, &depth, &blend, &dynamic, layout, pass});
}

void draw(Gpu& gpu, VkCommandBuffer commands, const Scene& scene, uint32_t side) {
  const VkViewport viewport{0, 0, static_cast<float>(side), static_cast<float>(side), 0, 1};
  const VkRect2D scissor{{}, {side, side}};
  vkCmdSetViewport(commands, 0, 1, &viewport);
  vkCmdSetScissor(commands, 0, 1, &scissor);
  VkBuffer vertices = gpu.upload<Vertex>(scene.vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  const VkDeviceSize start = 0;
  vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &start);
  vkCmdBindIndexBuffer(commands, gpu.upload<uint16_t>(scene.indices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT), 0,
                       VK_INDEX_TYPE_UINT16);
  vkCmdDrawIndexed(commands, scene.indices.size(), 1, 0, 0, 0);
}

}  // namespace

Picture render(const Scene& scene, uint32_t side) {
  Gpu gpu;
  VkCommandBuffer commands = gpu.begin_commands();
  const Image target =
      gpu.make_image(kColorFormat, side, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  VkPipelineLayout layout = bind_resources(gpu, commands, scene);
  VkRenderPass pass = begin_pass(gpu, commands, target);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, make_pipeline(gpu, layout, pass));
  draw(gpu, commands, scene, side);
  vkCmdEndRenderPass(commands);

  Picture picture{side, side, std::vector<uint8_t>(size_t{4} * side * side)};
  const Buffer pixels = gpu.make_buffer(picture.rgba.size(), VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  const VkBufferImageCopy copy = whole(target);
  change_layout(commands, target, 0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  vkCmdCopyImageToBuffer(commands, target.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels.handle, 1, &copy);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr,
                       0, nullptr);
  gpu.run(commands);
  std::memcpy(picture.rgba.data(), pixels.memory, picture.rgba.size());
  return picture;
}

}  // namespace scene

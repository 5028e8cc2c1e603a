#include "vulkan/driver/tests/fixture.h"

#include <bit>
#include <cstdlib>

#include "api/kiln_glsl.h"

namespace kiln::vk {
namespace {

uint32_t count(const auto& items) { return items.size(); }

VkBufferImageCopy whole(const TestImage& image) {
  return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, image.layers}, .imageExtent = image.extent};
}

}  // namespace

void Driver::SetUp() {
  setenv("VK_ICD_FILENAMES", KILN_ICD_MANIFEST, false);
  const VkApplicationInfo application = {.sType = VK_TYPE(APPLICATION_INFO), .apiVersion = version};
  const VkInstanceCreateInfo info = {.sType = VK_TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  ASSERT_EQ(vkCreateInstance(&info, nullptr, &instance), VK_SUCCESS);
  uint32_t one = 1;
  ASSERT_EQ(vkEnumeratePhysicalDevices(instance, &one, &physical), VK_SUCCESS);
  ASSERT_NO_FATAL_FAILURE(open_device());
  const VkCommandPool pool = VK_MAKE(
      CommandPool, {VK_TYPE(COMMAND_POOL_CREATE_INFO), nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
  const VkCommandBufferAllocateInfo allocation = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), nullptr, pool,
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  ASSERT_EQ(vkAllocateCommandBuffers(device, &allocation, &commands), VK_SUCCESS);
  begin_commands();
}

void Driver::open_device() {
  VkPhysicalDeviceVulkan13Features features13 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
  VkPhysicalDeviceVulkan12Features features12 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &features13};
  VkPhysicalDeviceVulkan11Features features11 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &features12};
  VkPhysicalDeviceFeatures2 features = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &features11};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  features.features.robustBufferAccess = has_robust_buffers;
  features13.pNext = more_features;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues[] = {{VK_TYPE(DEVICE_QUEUE_CREATE_INFO), nullptr, 0, 0, 1, &priority},
                                            {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), nullptr, 0, 1, 1, &priority}};
  uint32_t families = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &families, nullptr);
  const VkDeviceCreateInfo info = {
      VK_TYPE(DEVICE_CREATE_INFO), &features,        0, std::min(families, 2u), queues, 0, nullptr,
      count(extensions),           extensions.data()};
  ASSERT_EQ(vkCreateDevice(physical, &info, nullptr, &device), VK_SUCCESS);
  vkGetDeviceQueue(device, 0, 0, &queue);
  if (families > 1) vkGetDeviceQueue(device, 1, 0, &compute_queue);
}

void Driver::TearDown() {
  for (; !cleanup_.empty(); cleanup_.pop_back()) cleanup_.back()();
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void Driver::begin_commands() {
  const VkCommandBufferBeginInfo info = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)};
  vkBeginCommandBuffer(commands, &info);
}

VkDeviceMemory Driver::allocate(VkDeviceSize bytes) {
  const VkMemoryAllocateFlagsInfo flags = {VK_TYPE(MEMORY_ALLOCATE_FLAGS_INFO), nullptr,
                                           VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return make(vkAllocateMemory, vkFreeMemory, {VK_TYPE(MEMORY_ALLOCATE_INFO), &flags, bytes, 0});
}

TestBuffer Driver::buffer(const Words& words) {
  constexpr VkBufferUsageFlags kEveryUse =
      (2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1) | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  const VkBuffer handle =
      VK_MAKE(Buffer, {.sType = VK_TYPE(BUFFER_CREATE_INFO), .size = words.size() * 4, .usage = kEveryUse});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, handle, &needs);
  const VkDeviceMemory memory = allocate(needs.size);
  vkBindBufferMemory(device, handle, memory, 0);
  void* data = nullptr;
  vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data);
  std::ranges::copy(words, static_cast<uint32_t*>(data));
  return {handle, {static_cast<uint32_t*>(data), words.size()}};
}

TestImage Driver::image(VkFormat format, VkExtent2D size, const ImageOptions& options) {
  const VkExtent3D extent = {size.width, size.height, options.depth};
  const VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, options.levels, 0, options.layers};
  const VkImageCreateFlags flags =
      options.flags | (options.type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0);
  const VkImageType type = options.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
  const VkImage handle = VK_MAKE(Image, {VK_TYPE(IMAGE_CREATE_INFO), nullptr, flags, type, format, extent,
                                         options.levels, options.layers, options.samples, VK_IMAGE_TILING_OPTIMAL,
                                         VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                             VK_IMAGE_USAGE_SAMPLED_BIT | options.usage});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, handle, &needs);
  vkBindImageMemory(device, handle, allocate(needs.size), 0);
  const VkImageMemoryBarrier change = {
      .sType = VK_TYPE(IMAGE_MEMORY_BARRIER), .newLayout = kGeneral, .image = handle, .subresourceRange = all};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr,
                       0, nullptr, 1, &change);
  return {handle,
          VK_MAKE(ImageView, {VK_TYPE(IMAGE_VIEW_CREATE_INFO), nullptr, 0, handle, options.type, format, {}, all}),
          extent, options.layers};
}

Layout Driver::layout(const std::vector<VkDescriptorSetLayoutBinding>& bindings) {
  Layout result = {VK_MAKE(DescriptorSetLayout,
                           {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), nullptr, 0, count(bindings), bindings.data()})};
  const VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, 16};
  result.handle =
      VK_MAKE(PipelineLayout, {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0, 1, &result.set_layout, 1, &range});
  std::vector<VkDescriptorPoolSize> sizes = {{VK_DESCRIPTOR_TYPE_SAMPLER, 1}};
  for (const auto& binding : bindings) sizes.push_back({binding.descriptorType, binding.descriptorCount});
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
      VK_TYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO), nullptr, 1};
  const VkDescriptorPool pool =
      VK_MAKE(DescriptorPool, {VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, 0, 1, count(sizes), sizes.data()});
  const VkDescriptorSetAllocateInfo allocation = {VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), nullptr, pool, 1,
                                                  &result.set_layout};
  EXPECT_EQ(vkAllocateDescriptorSets(device, &allocation, &result.set), VK_SUCCESS);
  return result;
}

void Driver::write(const Layout& layout, uint32_t binding, VkDescriptorType type, const VkDescriptorBufferInfo& info) {
  const VkWriteDescriptorSet update = {
      VK_TYPE(WRITE_DESCRIPTOR_SET), nullptr, layout.set, binding, 0, 1, type, nullptr, &info};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
}

void Driver::write_image(const Layout& layout, uint32_t binding, VkDescriptorType type,
                         const VkDescriptorImageInfo& info) {
  const VkWriteDescriptorSet update = {VK_TYPE(WRITE_DESCRIPTOR_SET), nullptr, layout.set, binding, 0, 1, type, &info};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
}

Words spirv_of(VkShaderStageFlagBits stage, const std::string& glsl) {
  const std::string text = "#version 460\n" + glsl;
  const KilnSourceInfo source = {.struct_size = sizeof source,
                                 .text = text.c_str(),
                                 .environment = "vulkan1.1",
                                 .stage = static_cast<uint32_t>(std::countr_zero<uint32_t>(stage))};
  KilnSpirv* spirv = nullptr;
  EXPECT_EQ(kiln_spirv_from_glsl(&source, &spirv), KILN_SUCCESS) << spirv->message;
  Words words(spirv->words, spirv->words + spirv->word_count);
  kiln_spirv_destroy(spirv);
  return words;
}

VkPipelineShaderStageCreateInfo Driver::stage(VkShaderStageFlagBits stage, const std::string& glsl) {
  const Words spirv = spirv_of(stage, glsl);
  const VkShaderModule module =
      VK_MAKE(ShaderModule, {VK_TYPE(SHADER_MODULE_CREATE_INFO), nullptr, 0, spirv.size() * 4, spirv.data()});
  return {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), nullptr, 0, stage, module, "main"};
}

VkResult Driver::try_compute(const Layout& layout, const std::string& glsl, VkPipeline& out, VkPipelineCache cache,
                             VkPipelineCreateFlags flags) {
  const VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), nullptr, flags,
                                            stage(VK_SHADER_STAGE_COMPUTE_BIT, glsl), layout.handle};
  const VkResult result = vkCreateComputePipelines(device, cache, 1, &info, nullptr, &out);
  defer([=, this] { vkDestroyPipeline(device, out, nullptr); });
  return result;
}

void Driver::bind_compute(const Layout& layout, const std::string& glsl) {
  VkPipeline pipeline = VK_NULL_HANDLE;
  ASSERT_EQ(try_compute(layout, glsl, pipeline), VK_SUCCESS);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

void Driver::bind_graphics(const Layout& layout, const std::string& vertex, const std::string& fragment,
                           const GraphicsOptions& options) {
  const VkPipelineShaderStageCreateInfo stages[] = {stage(VK_SHADER_STAGE_VERTEX_BIT, vertex),
                                                    stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
  const VkPipelineVertexInputStateCreateInfo input = {VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
                                                      nullptr,
                                                      0,
                                                      count(options.bindings),
                                                      options.bindings.data(),
                                                      count(options.attributes),
                                                      options.attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {.sType = VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                           .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  const VkViewport viewport = {0, 0, kArea.extent.width, kArea.extent.height, 0, 1};
  const VkPipelineViewportStateCreateInfo viewports = {
      VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), nullptr, 0, 1, &viewport, 1, &kArea};
  const VkPipelineRasterizationStateCreateInfo raster = {.sType = VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                         .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {.sType = VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                        .rasterizationSamples = options.samples};
  const VkPipelineColorBlendAttachmentState target = {.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, .pAttachments = &target};
  const VkPipelineDynamicStateCreateInfo dynamic = {VK_TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), nullptr, 0,
                                                    count(options.dynamic), options.dynamic.data()};
  const VkFormat format = VK_FORMAT_R32_UINT;
  const VkPipelineRenderingCreateInfo formats = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), nullptr, 0, 1, &format};
  VkGraphicsPipelineCreateInfo info = {VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                       &formats,
                                       0,
                                       2,
                                       stages,
                                       &input,
                                       &assembly,
                                       nullptr,
                                       &viewports,
                                       &raster,
                                       &samples,
                                       nullptr,
                                       &blend,
                                       &dynamic,
                                       layout.handle,
                                       options.pass,
                                       options.subpass};
  if (options.edit) options.edit(info);
  VkPipeline pipeline = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), VK_SUCCESS);
  defer([=, this] { vkDestroyPipeline(device, pipeline, nullptr); });
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
}

void Driver::begin_rendering(const TestImage& target) {
  const VkRenderingAttachmentInfo color = {.sType = VK_TYPE(RENDERING_ATTACHMENT_INFO),
                                           .imageView = target.view,
                                           .imageLayout = kGeneral,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkRenderingInfo info = {VK_TYPE(RENDERING_INFO), nullptr, 0, kArea, 1, 0, 1, &color};
  vkCmdBeginRendering(commands, &info);
}

void Driver::barrier() {
  const VkMemoryBarrier all = {VK_TYPE(MEMORY_BARRIER), nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0,
                       nullptr, 0, nullptr);
}

void Driver::upload(const TestImage& to, const Words& texels) {
  const VkBufferImageCopy region = whole(to);
  vkCmdCopyBufferToImage(commands, buffer(texels).handle, to.handle, kGeneral, 1, &region);
  barrier();
}

VkResult Driver::finish() {
  vkEndCommandBuffer(commands);
  const VkSubmitInfo submit = {.sType = VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE);
  const VkResult result = vkQueueWaitIdle(queue);
  begin_commands();
  return result;
}

Words Driver::download(const TestImage& from) {
  const TestBuffer texels = buffer(Words(from.extent.width * from.extent.height * from.layers));
  const VkBufferImageCopy region = whole(from);
  barrier();
  vkCmdCopyImageToBuffer(commands, from.handle, kGeneral, texels.handle, 1, &region);
  EXPECT_EQ(finish(), VK_SUCCESS);
  return texels.contents();
}

VkRenderPass Driver::two_subpasses(const void* extension) {
  const VkAttachmentDescription cleared = {.format = VK_FORMAT_R32_UINT,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .initialLayout = kGeneral,
                                           .finalLayout = kGeneral};
  const VkAttachmentDescription attachments[] = {cleared, cleared};
  const VkAttachmentReference references[] = {{0, kGeneral}, {1, kGeneral}};
  const VkSubpassDescription subpasses[] = {{.colorAttachmentCount = 1, .pColorAttachments = references},
                                            {0, {}, 1, references, 1, references + 1}};
  const VkSubpassDependency order = {0,
                                     1,
                                     VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                     VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT};
  return VK_MAKE(RenderPass, {VK_TYPE(RENDER_PASS_CREATE_INFO), extension, 0, 2, attachments, 2, subpasses, 1, &order});
}

}  // namespace kiln::vk

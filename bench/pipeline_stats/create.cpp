#include "bench/pipeline_stats/create.h"

#include <algorithm>
#include <stdexcept>

namespace kiln::bench {
namespace {

VkPipeline create_graphics(VkDevice device, const cts::Interface& source, VkPipelineLayout layout,
                           VkPipelineCreateFlags flags, const std::vector<VkPipelineShaderStageCreateInfo>& stages,
                           const DrawState& state) {
  VkVertexInputBindingDescription buffer{0, source.vertex_stride, VK_VERTEX_INPUT_RATE_VERTEX};
  VkPipelineVertexInputStateCreateInfo input{.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                             .vertexBindingDescriptionCount = !source.attributes.empty(),
                                             .pVertexBindingDescriptions = &buffer,
                                             .vertexAttributeDescriptionCount = uint32_t(source.attributes.size()),
                                             .pVertexAttributeDescriptions = source.attributes.data()};
  VkPipelineInputAssemblyStateCreateInfo assembly{.sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                  .topology = source.topology};
  VkPipelineTessellationDomainOriginStateCreateInfo origin{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO,
      .domainOrigin = VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT};
  VkPipelineTessellationStateCreateInfo tessellation{.sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                                     .pNext = state.lower_left_domain_origin ? &origin : nullptr,
                                                     .patchControlPoints = source.patch_points};
  VkViewport viewport{0, 0, 256, 256, 0, 1};
  VkRect2D scissor{{0, 0}, {256, 256}};
  VkPipelineViewportStateCreateInfo viewports{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  VkPipelineRasterizationStateCreateInfo raster{.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                               .rasterizationSamples = state.samples,
                                               .sampleShadingEnable = state.sample_shading,
                                               .minSampleShading = 1,
                                               .alphaToCoverageEnable = state.alpha_to_coverage};
  VkPipelineDepthStencilStateCreateInfo depth{.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                              .depthTestEnable = VK_TRUE,
                                              .depthWriteEnable = VK_TRUE,
                                              .depthCompareOp = VK_COMPARE_OP_LESS};
  std::vector blends(source.colors.size(), state.blend);
  VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                            .attachmentCount = uint32_t(blends.size()),
                                            .pAttachments = blends.data()};

  // A pipeline that lacks one of its halves is compiled as a library of the other.
  VkGraphicsPipelineLibraryCreateInfoEXT half{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT};
  if (source.stage_mask == VK_SHADER_STAGE_FRAGMENT_BIT)
    half.flags = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
  else if (!(source.stage_mask & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_MESH_BIT_EXT)))
    throw std::runtime_error("no vertex or mesh stage");
  else if (!(source.stage_mask & VK_SHADER_STAGE_FRAGMENT_BIT))
    half.flags = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
  VkPipelineRenderingCreateInfo targets{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                        half.flags ? &half : nullptr,
                                        0,
                                        uint32_t(source.colors.size()),
                                        source.colors.data(),
                                        VK_FORMAT_D32_SFLOAT};
  VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                    &targets,
                                    flags | (half.flags ? VK_PIPELINE_CREATE_LIBRARY_BIT_KHR : 0),
                                    uint32_t(stages.size()),
                                    stages.data(),
                                    &input,
                                    &assembly,
                                    &tessellation,
                                    &viewports,
                                    &raster,
                                    &samples,
                                    &depth,
                                    &blend,
                                    nullptr,
                                    layout};
  VkPipeline pipeline;
  check(vkCreateGraphicsPipelines(device, nullptr, 1, &info, nullptr, &pipeline), "vkCreateGraphicsPipelines");
  return pipeline;
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) throw std::runtime_error(std::string(call) + ": " + std::to_string(result));
}

VkDevice open_device() {
  VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app};
  VkInstance instance;
  check(vkCreateInstance(&instance_info, nullptr, &instance), "vkCreateInstance");
  auto gpus = enumerate(VkPhysicalDevice{}, [&](auto n, auto p) { vkEnumeratePhysicalDevices(instance, n, p); });
  if (gpus.empty()) throw std::runtime_error("no Vulkan device");

  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v11};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &v12};
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, &v13};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, &mesh};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, &library};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &executables};
  vkGetPhysicalDeviceFeatures2(gpus[0], &features);
  features.features.robustBufferAccess = VK_FALSE;
  v13.robustImageAccess = VK_FALSE;
  mesh.primitiveFragmentShadingRateMeshShader = mesh.meshShaderQueries = VK_FALSE;

  auto offered = enumerate(VkExtensionProperties{},
                           [&](auto n, auto p) { vkEnumerateDeviceExtensionProperties(gpus[0], nullptr, n, p); });
  std::vector<const char*> extensions;
  for (const char* name : {"VK_KHR_pipeline_executable_properties", "VK_KHR_pipeline_library",
                           "VK_EXT_graphics_pipeline_library", "VK_EXT_mesh_shader"})
    if (std::ranges::any_of(offered, [&](auto& e) { return std::string_view(name) == e.extensionName; }))
      extensions.push_back(name);

  float priority = 1;
  VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &features,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue,
                          .enabledExtensionCount = uint32_t(extensions.size()),
                          .ppEnabledExtensionNames = extensions.data()};
  VkDevice device;
  check(vkCreateDevice(gpus[0], &info, nullptr, &device), "vkCreateDevice");
  return device;
}

VkPipelineLayout create_layout(VkDevice device, const cts::Interface& pipeline) {
  std::vector<VkDescriptorSetLayout> sets(pipeline.sets.empty() ? 0 : pipeline.sets.rbegin()->first + 1);
  for (uint32_t index = 0; index < sets.size(); index++) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    if (auto set = pipeline.sets.find(index); set != pipeline.sets.end())
      for (auto& [number, binding] : set->second) bindings.push_back(binding);
    VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                         .bindingCount = uint32_t(bindings.size()),
                                         .pBindings = bindings.data()};
    check(vkCreateDescriptorSetLayout(device, &info, nullptr, &sets[index]), "vkCreateDescriptorSetLayout");
  }
  VkPushConstantRange push{pipeline.stage_mask, 0, pipeline.push_bytes};
  VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                  .setLayoutCount = uint32_t(sets.size()),
                                  .pSetLayouts = sets.data(),
                                  .pushConstantRangeCount = pipeline.push_bytes != 0,
                                  .pPushConstantRanges = &push};
  VkPipelineLayout layout;
  check(vkCreatePipelineLayout(device, &info, nullptr, &layout), "vkCreatePipelineLayout");
  return layout;
}

VkPipeline create_pipeline(VkDevice device, const cts::Interface& source, VkPipelineLayout layout,
                           VkPipelineCreateFlags flags, const DrawState& state) {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (auto& stage : source.stages) {
    VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, stage.words.size() * 4,
                                  stage.words.data()};
    VkShaderModule module;
    check(vkCreateShaderModule(device, &info, nullptr, &module), "vkCreateShaderModule");
    stages.push_back(
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage.stage, module, stage.entry.c_str()});
  }
  if (source.stage_mask != VK_SHADER_STAGE_COMPUTE_BIT)
    return create_graphics(device, source, layout, flags, stages, state);
  VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, flags, stages[0], layout};
  VkPipeline pipeline;
  check(vkCreateComputePipelines(device, nullptr, 1, &info, nullptr, &pipeline), "vkCreateComputePipelines");
  return pipeline;
}

}  // namespace kiln::bench

// Calls RADV as a loader would. Every handle in this file is RADV's, never one of our driver's.
#include "cts/aco/radv.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

namespace kiln::aco {
namespace {

constexpr uint32_t kMesaVersion = VK_MAKE_API_VERSION(0, 25, 0, 7);

// Where RADV keeps a command buffer's packets. No Vulkan call gives them.
constexpr size_t kStreamPointerOffset = 6144;
struct PacketStream {
  uint64_t words_used;
  uint64_t unknown[2];
  const uint32_t* words;
};

struct Radv {
  PFN_vkGetInstanceProcAddr get_function = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
};

std::mutex radv_mutex;
Radv radv;

#define RADV(name) reinterpret_cast<PFN_##name>(radv.get_function(radv.instance, #name))

void require(bool condition, std::string_view otherwise) {
  if (!condition) throw vk::Failure(VK_ERROR_UNKNOWN, fmt::format("RADV: {}", otherwise));
}

void check(VkResult result) {
  require(result == VK_SUCCESS, fmt::format("a call failed with {}", static_cast<int>(result)));
}

/// The code comes out of a pipeline cache, so caches stay on. Culling in the vertex shader would need more user SGPRs.
void set_environment(bool wave32) {
  const char* given = std::getenv("RADV_DEBUG");
  std::string debug = given ? given : "";
  for (size_t at; (at = debug.find("nocache")) != std::string::npos;) debug.erase(at, std::strlen("nocache"));
  setenv("RADV_DEBUG", (debug + ",nonggc").c_str(), true);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", true);
  if (wave32) setenv("RADV_PERFTEST", "cswave32,pswave32,gewave32", true);
}

void open_instance() {
  void* library = dlopen("libvulkan_radeon.so", RTLD_NOW | RTLD_LOCAL);
  require(library, "libvulkan_radeon.so is not on LD_LIBRARY_PATH");
  radv.get_function = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vk_icdGetInstanceProcAddr"));
  require(radv.get_function, "libvulkan_radeon.so is not a Vulkan driver");
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  check(RADV(vkCreateInstance)(&info, nullptr, &radv.instance));
}

std::string_view mesa_name(const enc::Chip& chip) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"gfx900", "VEGA10"}, {"gfx1030", "NAVI21"}, {"gfx1100", "NAVI31"}};
  for (const auto& [ours, theirs] : kNames)
    if (ours == chip.name) return theirs;
  throw vk::Failure(VK_ERROR_UNKNOWN, fmt::format("RADV: its stub kernel driver has no {}", chip.name));
}

void open_device(const enc::Chip& chip) {
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  RADV(vkEnumeratePhysicalDevices)(radv.instance, &count, &physical);
  require(physical, "no device; preload Mesa's libamdgpu_noop_drm_shim.so and set AMDGPU_GPU_ID");
  VkPhysicalDeviceProperties properties;
  RADV(vkGetPhysicalDeviceProperties)(physical, &properties);
  require(properties.driverVersion == kMesaVersion, "the version is not Mesa 25.0.7");
  require(std::string_view(properties.deviceName).find(mesa_name(chip)) != std::string_view::npos,
          fmt::format("the device is {}, but {} needs AMDGPU_GPU_ID to name {}", properties.deviceName, chip.name,
                      mesa_name(chip)));

  const float priority = 1;
  const char* const extension = VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME;  // For its query of a binding's offset.
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = 1,
                                   .ppEnabledExtensionNames = &extension};
  check(RADV(vkCreateDevice)(physical, &info, nullptr, &radv.device));
}

/// RADV's objects for one compile.
class Objects {
 public:
  Objects() = default;
  Objects(const Objects&) = delete;
  ~Objects() {
    for (; !destructors_.empty(); destructors_.pop_back()) destructors_.back()();
  }

  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), auto destroy,
              const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    check(create(radv.device, &info, nullptr, &handle));
    return own(handle, destroy);
  }

  auto own(auto handle, auto destroy) {
    destructors_.push_back([=] { destroy(radv.device, handle, nullptr); });
    return handle;
  }

 private:
  std::vector<std::function<void()>> destructors_;
};

#define RADV_MAKE(objects, Type, ...) (objects).make(RADV(vkCreate##Type), RADV(vkDestroy##Type), __VA_ARGS__)

/// Replaces the slots' offsets with RADV's own, against which the driver will check its layout.
VkPipelineLayout make_layout(Objects& objects, const vk::PipelineLayout& layout,
                             std::vector<object::DescriptorSlot>& slots) {
  std::vector<VkDescriptorSetLayout> sets;
  for (uint32_t set = 0; set < layout.set_count(); ++set) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const object::DescriptorSlot& slot : slots)
      if (slot.set == set)
        bindings.push_back({slot.binding, static_cast<VkDescriptorType>(slot.kind), slot.count, VK_SHADER_STAGE_ALL});
    sets.push_back(RADV_MAKE(objects, DescriptorSetLayout,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                              .bindingCount = static_cast<uint32_t>(bindings.size()),
                              .pBindings = bindings.data()}));
  }
  for (object::DescriptorSlot& slot : slots) {
    VkDeviceSize offset = 0;
    RADV(vkGetDescriptorSetLayoutBindingOffsetEXT)(radv.device, sets[slot.set], slot.binding, &offset);
    if (!vk::is_dynamic(slot.kind)) slot.offset = offset;
  }
  const VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, layout.push_constant_bytes};
  return RADV_MAKE(objects, PipelineLayout,
                   {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, layout.set_count(), sets.data(),
                    range.size != 0, &range});
}

constexpr VkPipelineShaderStageRequiredSubgroupSizeCreateInfo kSubgroupSizes[] = {
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 32},
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 64}};

std::vector<VkPipelineShaderStageCreateInfo> make_stages(Objects& objects, const vk::PipelineSource& source) {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (const vk::ShaderSource& shader : source.shaders) {
    const VkShaderModule module = RADV_MAKE(
        objects, ShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, shader.spirv.size_bytes(), shader.spirv.data()});
    const void* size =
        shader.required_subgroup_size == 0 ? nullptr : &kSubgroupSizes[shader.required_subgroup_size / 64];
    stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, size, 0, shader.stage, module,
                      shader.entry_point, &shader.specialization});
  }
  return stages;
}

VkPipeline make_compute(VkPipelineCache cache, VkPipelineLayout layout, const VkPipelineShaderStageCreateInfo& stage) {
  const VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage, layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(RADV(vkCreateComputePipelines)(radv.device, cache, 1, &info, nullptr, &pipeline));
  return pipeline;
}

/// Of the state, passes on only what the code can depend on.
VkPipeline make_graphics(VkPipelineCache cache, VkPipelineLayout layout,
                         std::span<const VkPipelineShaderStageCreateInfo> stages, const vk::GraphicsState& state) {
  const auto count = [](const auto& items) { return static_cast<uint32_t>(items.size()); };
  const VkPipelineVertexInputStateCreateInfo input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                      nullptr,
                                                      0,
                                                      count(state.vertex_bindings),
                                                      state.vertex_bindings.data(),
                                                      count(state.attributes),
                                                      state.attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = state.topology};
  const VkPipelineTessellationStateCreateInfo tessellation = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
      .patchControlPoints = state.patch_control_points};
  const VkViewport viewport = {0, 0, 1, 1, 0, 1};
  const VkRect2D scissor = {{}, {1, 1}};
  const VkPipelineViewportStateCreateInfo viewports = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .rasterizerDiscardEnable = state.raster.discard,
      .polygonMode = static_cast<VkPolygonMode>(state.raster.polygon_mode),
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo multisample = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = static_cast<VkSampleCountFlagBits>(state.multisample.samples),
      .sampleShadingEnable = state.multisample.sample_shading,
      .minSampleShading = 1,
      .alphaToCoverageEnable = state.multisample.alpha_to_coverage};
  const VkPipelineDepthStencilStateCreateInfo depth = {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  const VkPipelineColorBlendStateCreateInfo blend = {.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                     .attachmentCount = count(state.blends),
                                                     .pAttachments = state.blends.data()};
  const VkPipelineRenderingCreateInfo formats = {
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
      nullptr,
      0,
      count(state.color_formats),
      state.color_formats.data(),
      state.depth_stencil_format ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_UNDEFINED};
  const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             &formats,
                                             0,
                                             count(stages),
                                             stages.data(),
                                             &input,
                                             &assembly,
                                             &tessellation,
                                             &viewports,
                                             &raster,
                                             &multisample,
                                             &depth,
                                             &blend,
                                             nullptr,
                                             layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(RADV(vkCreateGraphicsPipelines)(radv.device, cache, 1, &info, nullptr, &pipeline));
  return pipeline;
}

std::vector<uint8_t> cache_data(VkPipelineCache cache) {
  size_t size = 0;
  check(RADV(vkGetPipelineCacheData)(radv.device, cache, &size, nullptr));
  std::vector<uint8_t> data(size);
  check(RADV(vkGetPipelineCacheData)(radv.device, cache, &size, data.data()));
  data.resize(size);
  return data;
}

std::vector<uint32_t> record_use(Objects& objects, VkPipeline pipeline, bool graphics) {
  const VkCommandPool pool = RADV_MAKE(objects, CommandPool, {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
  const VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  check(RADV(vkAllocateCommandBuffers)(radv.device, &allocation, &buffer));
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(RADV(vkBeginCommandBuffer)(buffer, &begin));
  RADV(vkCmdBindPipeline)
  (buffer, graphics ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (graphics) {
    const VkRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = {{}, {1, 1}}, .layerCount = 1};
    RADV(vkCmdBeginRendering)(buffer, &rendering);
    RADV(vkCmdDraw)(buffer, 3, 1, 0, kMarkedInstance);
  } else {
    RADV(vkCmdDispatch)(buffer, 1, 1, 1);
  }
  const PacketStream* stream = nullptr;
  std::memcpy(&stream, reinterpret_cast<const uint8_t*>(buffer) + kStreamPointerOffset, sizeof(void*));
  return vk::to_vector(stream->words, stream->words_used);
}

}  // namespace

void start_radv(const enc::Chip& chip, bool wave32) {
  const std::scoped_lock lock(radv_mutex);
  if (radv.device) return;
  set_environment(wave32);
  if (!radv.instance) open_instance();
  open_device(chip);
}

RadvOutput compile_with_radv(const vk::PipelineSource& source) {
  Objects objects;
  RadvOutput output = {.descriptor_layout = source.layout.slots};
  const VkPipelineLayout layout = make_layout(objects, source.layout, output.descriptor_layout);
  const std::vector<VkPipelineShaderStageCreateInfo> stages = make_stages(objects, source);
  const VkPipelineCache cache = RADV_MAKE(objects, PipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
  const VkPipeline pipeline =
      source.graphics ? make_graphics(cache, layout, stages, *source.graphics) : make_compute(cache, layout, stages[0]);
  // RADV frees its code arena with the last pipeline, and the stub runs out of memory after some hundred new ones.
  static std::atomic_flag first_is_kept;
  if (first_is_kept.test_and_set()) objects.own(pipeline, RADV(vkDestroyPipeline));
  output.cache = cache_data(cache);
  output.commands = record_use(objects, pipeline, source.graphics != nullptr);
  return output;
}

}  // namespace kiln::aco

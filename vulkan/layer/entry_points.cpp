// The commands that the layer intercepts.
#include <algorithm>
#include <string_view>

#include "vulkan/layer/chain.h"
#include "vulkan/layer/device.h"

namespace kiln::layer {
namespace {

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr find = nullptr;
  PFN_vkDestroyInstance destroy = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 get_properties = nullptr;
  Settings settings;
  ProgramNames program;
};

/// Never destroyed, since a program's own static destructors may still use Vulkan.
template <class State>
ByHandle<State>& all() {
  static auto* const states = new ByHandle<State>;
  return *states;
}

/// The create info's extensions and `more`.
std::vector<const char*> extensions_with(const auto& info, std::initializer_list<const char*> more) {
  std::vector<const char*> names(info.ppEnabledExtensionNames,
                                 info.ppEnabledExtensionNames + info.enabledExtensionCount);
  for (const char* name : more) {
    if (std::ranges::count(names, std::string_view(name)) == 0) names.push_back(name);
  }
  return names;
}

auto with_extensions(auto info, const std::vector<const char*>& names) {
  info.enabledExtensionCount = names.size();
  info.ppEnabledExtensionNames = names.data();
  return info;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* handle) try {
  const auto link = take_link<VkLayerInstanceCreateInfo>(info->pNext, KILN_TYPE(LOADER_INSTANCE_CREATE_INFO));
  auto instance =
      std::make_unique<Instance>(Instance{.find = link.pfnNextGetInstanceProcAddr, .settings = read_settings()});
  if (const VkApplicationInfo* application = info->pApplicationInfo) {
    if (application->pApplicationName != nullptr) instance->program.application = application->pApplicationName;
    if (application->pEngineName != nullptr) instance->program.engine = application->pEngineName;
  }
  // Vulkan 1.0 cannot otherwise ask who the driver is. The loader passes this on only to drivers that have it.
  const std::vector<const char*> names =
      extensions_with(*info, {VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME});
  const VkInstanceCreateInfo extended = with_extensions(*info, names);
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(instance->find(nullptr, "vkCreateInstance"));
  if (const VkResult result = create(&extended, allocator, handle); result != VK_SUCCESS) return result;
  instance->handle = *handle;
  instance->destroy = reinterpret_cast<PFN_vkDestroyInstance>(instance->find(*handle, "vkDestroyInstance"));
  instance->get_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(
      instance->find(*handle, "vkGetPhysicalDeviceProperties2KHR"));
  all<Instance>().add(*handle, std::move(instance));
  return VK_SUCCESS;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (handle != VK_NULL_HANDLE) all<Instance>().take(handle)->destroy(handle, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* handle) try {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, KILN_TYPE(LOADER_DEVICE_CREATE_INFO));
  const Instance& instance = all<Instance>()[physical];
  const bool has_layer_beneath = link.pNext != nullptr && !instance.settings.trusts_layers_beneath;
  Verdict verdict = judge_device(instance.get_properties, physical, *info, instance.program, has_layer_beneath);
  // The tested releases need only the extensions. Their features stay off, since some change what the program sees.
  const std::vector<const char*> names =
      extensions_with(*info, {"VK_KHR_pipeline_binary", VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME,
                              VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME});
  const VkDeviceCreateInfo extended = verdict.obstacle ? *info : with_extensions(*info, names);
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  if (const VkResult result = create(physical, &extended, allocator, handle); result != VK_SUCCESS) return result;
  const NextDevice next = {*handle, link.pfnNextGetDeviceProcAddr};
  all<Device>().add(*handle, std::make_unique<Device>(next, instance.settings, std::move(verdict)));
  return VK_SUCCESS;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle != VK_NULL_HANDLE) all<Device>().take(handle)->next.DestroyDevice(handle, allocator);
}

Module describe(const Device&, VkShaderModule, const VkShaderModuleCreateInfo& info) { return Module(info); }

Sampler describe(const Device& device, VkSampler handle, const VkSamplerCreateInfo& info) {
  return device.verdict.obstacle ? Sampler{} : describe_sampler(device.next, handle, info);
}

Layout describe(const Device& device, VkDescriptorSetLayout handle, const VkDescriptorSetLayoutCreateInfo& info) {
  return device.verdict.obstacle
             ? Layout{}
             : describe_set(device.next, device.objects, device.verdict.descriptor_sizes, handle, info);
}

Layout describe(const Device& device, VkPipelineLayout, const VkPipelineLayoutCreateInfo& info) {
  return describe_pipeline_layout(device.objects, info);
}

RenderPass describe(const Device&, VkRenderPass, const auto& info) { return describe_render_pass(info); }

template <auto command, auto registry, class Info, class Handle>
VkResult create_object(VkDevice handle, const Info* info, const VkAllocationCallbacks* allocator, Handle* object) {
  Device& device = all<Device>()[handle];
  const VkResult result = (device.next.*command)(handle, info, allocator, object);
  try {
    if (result == VK_SUCCESS) (device.objects.*registry).add(*object, describe(device, *object, *info));
  } catch (const std::exception&) {
    return result;  // A pipeline that needs the object keeps RADV's code.
  }
  return result;
}

/// The handle is forgotten first, since another thread may get the same one as soon as it is free.
template <auto command, auto registry, class Handle>
void destroy_object(VkDevice handle, Handle object, const VkAllocationCallbacks* allocator) {
  Device& device = all<Device>()[handle];
  (device.objects.*registry).remove(object);
  (device.next.*command)(handle, object, allocator);
}

template <class Info>
VkResult create_some_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count, const Info* infos,
                               const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  return create_pipelines<Info>(all<Device>()[handle], cache, {infos, count}, allocator, {pipelines, count});
}

PFN_vkVoidFunction find_for_device(VkDevice handle, const char* name);
PFN_vkVoidFunction find_for_instance(VkInstance handle, const char* name);

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

#define KILN_HOOK(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__)) }
#define KILN_CREATE(name, registry) KILN_HOOK(name, create_object<&NextDevice::name, &Objects::registry>)
#define KILN_DESTROY(name, registry) KILN_HOOK(name, destroy_object<&NextDevice::name, &Objects::registry>)

const Hook kInstanceHooks[] = {KILN_HOOK(GetInstanceProcAddr, find_for_instance),
                               KILN_HOOK(CreateInstance, create_instance), KILN_HOOK(DestroyInstance, destroy_instance),
                               KILN_HOOK(CreateDevice, create_device)};

const Hook kDeviceHooks[] = {
    KILN_HOOK(GetDeviceProcAddr, find_for_device),
    KILN_HOOK(DestroyDevice, destroy_device),
    KILN_HOOK(CreateComputePipelines, create_some_pipelines),
    KILN_HOOK(CreateGraphicsPipelines, create_some_pipelines),
    KILN_CREATE(CreateShaderModule, modules),
    KILN_DESTROY(DestroyShaderModule, modules),
    KILN_CREATE(CreateSampler, samplers),
    KILN_DESTROY(DestroySampler, samplers),
    KILN_CREATE(CreateDescriptorSetLayout, set_layouts),
    KILN_DESTROY(DestroyDescriptorSetLayout, set_layouts),
    KILN_CREATE(CreatePipelineLayout, pipeline_layouts),
    KILN_DESTROY(DestroyPipelineLayout, pipeline_layouts),
    KILN_CREATE(CreateRenderPass, render_passes),
    KILN_CREATE(CreateRenderPass2, render_passes),
    KILN_CREATE(CreateRenderPass2KHR, render_passes),
    KILN_DESTROY(DestroyRenderPass, render_passes),
};

PFN_vkVoidFunction find_hook(std::span<const Hook> hooks, std::string_view name) {
  const auto hook = std::ranges::find(hooks, name, &Hook::name);
  return hook != hooks.end() ? hook->function : nullptr;
}

PFN_vkVoidFunction find_for_device(VkDevice handle, const char* name) {
  const PFN_vkVoidFunction next = all<Device>()[handle].next.find(handle, name);
  const PFN_vkVoidFunction hook = find_hook(kDeviceHooks, name);
  return next != nullptr && hook != nullptr ? hook : next;
}

PFN_vkVoidFunction find_for_instance(VkInstance handle, const char* name) {
  if (const PFN_vkVoidFunction hook = find_hook(kInstanceHooks, name)) return hook;
  return handle != VK_NULL_HANDLE ? all<Instance>()[handle].find(handle, name) : nullptr;
}

}  // namespace
}  // namespace kiln::layer

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  constexpr uint32_t kVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kVersion) return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = kVersion;
  pVersionStruct->pfnGetInstanceProcAddr = kiln::layer::find_for_instance;
  pVersionStruct->pfnGetDeviceProcAddr = kiln::layer::find_for_device;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}

// The Vulkan instance and device of one process.
#include "cts/run/device.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

uint32_t find_queue_family(VkPhysicalDevice physical) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  for (uint32_t family = 0; family < count; ++family) {
    if ((families[family].queueFlags & kNeeded) == kNeeded) return family;
  }
  bad_input("the device has no queue for both graphics and compute");
}

void full_barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                       nullptr);
}

VkBool32 keep_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                      const VkDebugUtilsMessengerCallbackDataEXT* data, void* messages) {
  static_cast<std::set<std::string>*>(messages)->insert(data->pMessage);
  return VK_FALSE;
}

/// On the stand-in, the simulator lies behind a driver that knows nothing of it.
void* find_simulation_command(VkDevice device, const char* name, const char* name_in_stand_in) {
  const PFN_vkVoidFunction function = vkGetDeviceProcAddr(device, name);
  return function ? reinterpret_cast<void*>(function) : dlsym(RTLD_DEFAULT, name_in_stand_in);
}

VkPhysicalDevice find_device(VkInstance instance, bool radv_only) {
  uint32_t count = 0;
  check(vkEnumeratePhysicalDevices(instance, &count, nullptr), "finding a device");
  std::vector<VkPhysicalDevice> devices(count);
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()), "finding a device");
  std::string others;
  for (VkPhysicalDevice device : devices) {
    VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    vkGetPhysicalDeviceProperties2(device, &all);
    if (!radv_only || driver.driverID == VK_DRIVER_ID_MESA_RADV) return device;
    others += fmt::format("{}{}", others.empty() ? "" : ", ", all.properties.deviceName);
  }
  bad_input(others.empty() ? "the driver has no device" : "no device has Mesa's RADV as its driver; found " + others);
}

}  // namespace

void check(VkResult result, std::string_view call) {
  static const std::map<VkResult, std::string_view> kReasons = {
      {VK_ERROR_OUT_OF_HOST_MEMORY, "out of host memory"},
      {VK_ERROR_OUT_OF_DEVICE_MEMORY, "out of device memory"},
      {VK_ERROR_DEVICE_LOST, "the device was lost"},
      {VK_ERROR_LAYER_NOT_PRESENT, "the validation layer is not installed"},
      {VK_ERROR_INCOMPATIBLE_DRIVER, "the loader found no driver"}};
  if (result >= VK_SUCCESS) return;
  if (kReasons.contains(result)) bad_input(fmt::format("{} failed: {}", call, kReasons.at(result)));
  bad_input(fmt::format("{} failed with VkResult {}", call, static_cast<int>(result)));
}

Device::Device(VkPhysicalDevice physical, const Capabilities& capabilities, DeviceRecipe recipe)
    : physical_(physical), capabilities_(capabilities), recipe_(std::move(recipe)) {
  Features features = capabilities.features;
  features.core.features.robustBufferAccess = recipe_.robust_buffers;
  features.v13.robustImageAccess = VK_FALSE;
  std::vector<const char*> extensions;
  for (const std::string& name : recipe_.extensions) extensions.push_back(name.c_str());

  const uint32_t family = find_queue_family(physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.chain(recipe_.extensions),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(vkCreateDevice(physical, &info, nullptr, &handle_), "creating the device");
  vkGetDeviceQueue(handle_, family, 0, &queue_);

  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  check(vkCreateCommandPool(handle_, &pool, nullptr, &pool_), "creating a command pool");
  const VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(handle_, &buffer, &commands_), "allocating a command buffer");
}

Device::~Device() {
  release_objects();
  vkDestroyQueryPool(handle_, timestamps_, nullptr);
  vkDestroyCommandPool(handle_, pool_, nullptr);
  vkDestroyDevice(handle_, nullptr);
}

void Device::submit(const std::function<void(VkCommandBuffer)>& record) {
  check(vkResetCommandPool(handle_, pool_, 0), "resetting the command pool");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(commands_, &begin), "beginning a command buffer");
  record(commands_);
  full_barrier(commands_);
  check(vkEndCommandBuffer(commands_), "recording commands");
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
  VkResult result = vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE);
  if (result == VK_SUCCESS) result = vkQueueWaitIdle(queue_);
  is_lost_ |= result != VK_SUCCESS;
  check(result, "running commands");
}

uint64_t Device::submit_timed(const std::function<void(VkCommandBuffer)>& record) {
  const VkPhysicalDeviceLimits& limits = capabilities_.core.properties.limits;
  if (!limits.timestampComputeAndGraphics) unsupported("timestamps");
  if (!timestamps_) {
    const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2};
    check(vkCreateQueryPool(handle_, &info, nullptr, &timestamps_), "creating a pool of timestamps");
  }
  submit([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, timestamps_, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 0);
    record(commands);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 1);
  });
  uint64_t ticks[2] = {};
  check(vkGetQueryPoolResults(handle_, timestamps_, 0, 2, sizeof ticks, ticks, sizeof ticks[0],
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "reading timestamps");
  return static_cast<uint64_t>(static_cast<double>(ticks[1] - ticks[0]) * limits.timestampPeriod);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties, bool has_address) {
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) && (memory.memoryTypes[type].propertyFlags & properties) == properties) {
      return create("allocating memory", vkAllocateMemory, vkFreeMemory,
                    {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_address ? &flags : nullptr, needs.size, type});
    }
  }
  bad_input("the device has no suitable type of memory");
}

void Device::release_objects() {
  for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
}

void Device::set_simulation_options(const VkSimulationOptionsKILN& options) const {
  void* const function = find_simulation_command(handle_, "vkSetSimulationOptionsKILN", "kiln_stand_in_set_options");
  if (function) reinterpret_cast<PFN_vkSetSimulationOptionsKILN>(function)(handle_, &options);
}

std::optional<VkSimulationReportKILN> Device::simulation_report() const {
  void* const function = find_simulation_command(handle_, "vkGetSimulationReportKILN", "kiln_stand_in_report");
  if (!function) return std::nullopt;
  VkSimulationReportKILN report{};
  reinterpret_cast<PFN_vkGetSimulationReportKILN>(function)(handle_, &report);
  return report;
}

Instance::Instance(InstanceOptions options) {
  const bool validate = options.validate;
  uint32_t count = 0;
  vkEnumerateInstanceExtensionProperties(nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> listed(count);
  vkEnumerateInstanceExtensionProperties(nullptr, &count, listed.data());
  for (const VkExtensionProperties& extension : listed) extensions_.insert(extension.extensionName);

  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* debug_utils = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "kiln-cts", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, validate, &layer, validate, &debug_utils};
  check(vkCreateInstance(&info, nullptr, &handle_), "starting Vulkan");
  if (validate) {
    const VkDebugUtilsMessengerCreateInfoEXT messenger{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                       .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                       .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                       .pfnUserCallback = keep_message,
                                                       .pUserData = &validation_messages_};
    const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(handle_, "vkCreateDebugUtilsMessengerEXT"));
    check(create(handle_, &messenger, nullptr, &messenger_), "listening to the validation layer");
  }
  physical_ = find_device(handle_, options.radv_only);
  capabilities_.emplace(physical_).claims_every_format = options.ignore_format_limits;
}

Instance::~Instance() {
  device_.reset();
  if (messenger_) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(handle_, "vkDestroyDebugUtilsMessengerEXT"))(handle_, messenger_, nullptr);
  }
  vkDestroyInstance(handle_, nullptr);
}

DeviceRecipe Instance::recipe(const Requirements& requirements) const {
  // A script cannot call an instance extension's commands, so there is no need to enable it.
  for (const std::string& name : requirements.instance_extensions) {
    if (!extensions_.contains(name)) unsupported("the instance extension " + name);
  }
  return capabilities_->recipe(requirements);
}

Device& Instance::device(const DeviceRecipe& recipe) {
  if (!device_ || !device_->serves(recipe)) device_.emplace(physical_, *capabilities_, recipe);
  return *device_;
}

}  // namespace kiln::cts

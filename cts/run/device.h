// The Vulkan instance and device of one process, which outlive the cases that it runs.
#pragma once

#include <functional>
#include <utility>

#include "cts/run/features.h"
#include "vulkan/driver/simulation_ext.h"

namespace kiln::cts {

/// Throws a BadInput error unless `result` is a success.
void check(VkResult result, std::string_view call);

class Device {
 public:
  Device(VkPhysicalDevice physical, const Capabilities& capabilities, DeviceRecipe recipe);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Records commands, runs them and waits. Everything before them is visible to them, and they to the host.
  void submit(const std::function<void(VkCommandBuffer)>& record);
  /// The same, and gives the nanoseconds between timestamps around the commands.
  uint64_t submit_timed(const std::function<void(VkCommandBuffer)>& record);
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties,
                          bool has_address = false);

  /// Makes an object with one of Vulkan's pairs of functions. It lasts until `release_objects`.
  template <typename Info, typename Handle>
  Handle create(std::string_view what, VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info) {
    Handle object = VK_NULL_HANDLE;
    check(make(handle_, &info, nullptr, &object), what);
    return own(object, destroy);
  }
  template <typename Handle>
  Handle own(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    releases_.emplace_back([=, this] { destroy(handle_, object, nullptr); });
    return object;
  }
  void release_objects();

  // Without the simulator, the first does nothing and the second gives nothing.
  void set_simulation_options(const VkSimulationOptionsKILN& options) const;
  [[nodiscard]] std::optional<VkSimulationReportKILN> simulation_report() const;

  [[nodiscard]] VkDevice handle() const { return handle_; }
  [[nodiscard]] VkPhysicalDevice physical() const { return physical_; }
  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }
  [[nodiscard]] bool serves(const DeviceRecipe& recipe) const { return !is_lost_ && recipe == recipe_; }

 private:
  VkPhysicalDevice physical_;
  const Capabilities& capabilities_;
  DeviceRecipe recipe_;
  VkDevice handle_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkQueryPool timestamps_ = VK_NULL_HANDLE;
  bool is_lost_ = false;
  std::vector<std::function<void()>> releases_;
};

struct InstanceOptions {
  bool validate = false;              // Turns on the Khronos validation layer.
  bool ignore_format_limits = false;  // Uses formats and sample counts that the device does not advertise.
  bool radv_only = false;             // Takes the first device of Mesa's RADV, and not the first of all.
};

class Instance {
 public:
  explicit Instance(InstanceOptions options);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  /// Throws Unsupported, naming the first requirement that the driver does not meet.
  [[nodiscard]] DeviceRecipe recipe(const Requirements& requirements) const;
  /// The last device, if it will do, or else a new one.
  Device& device(const DeviceRecipe& recipe);
  /// Kiln's driver reads its options when a device is made, so this lets them change.
  void close_device() { device_.reset(); }
  /// The layer's errors since the last call.
  std::set<std::string> take_validation_messages() { return std::exchange(validation_messages_, {}); }

 private:
  VkInstance handle_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  std::set<std::string> extensions_;
  std::set<std::string> validation_messages_;
  std::optional<Capabilities> capabilities_;
  std::optional<Device> device_;
};

}  // namespace kiln::cts

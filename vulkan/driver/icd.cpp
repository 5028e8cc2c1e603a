// What the Vulkan loader calls: the interface version, and commands by name.
#include <array>
#include <unordered_map>

#include "vulkan/driver/device/device.h"
#include "vulkan/driver/device/versions.h"

namespace kiln::vk {
namespace {

constexpr uint32_t kLoaderInterfaceVersion = 5;

constexpr auto kTables = std::to_array({instance_commands,       extension_commands,
                                        feature_commands,        property_commands,
                                        format_commands,         device_commands,
                                        queue_commands,          query_commands,
                                        memory_commands,         image_commands,
                                        sampler_commands,        layout_commands,
                                        descriptor_set_commands, pipeline_commands,
                                        pipeline_cache_commands, executable_commands,
                                        dynamic_state_commands,  command_buffer_commands,
                                        binding_commands,        render_pass_commands,
                                        rendering_commands,      transfer_commands,
                                        work_commands,           private_data_commands,
                                        shader_commands,         descriptor_update_commands});

PFN_vkVoidFunction find_command(std::string_view name);

PFN_vkVoidFunction find_for_instance(VkInstance, const char* name) { return find_command(name); }

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  return is_newer_than(device->command_version, name) ? nullptr : find_command(name);
}

std::unordered_map<std::string_view, PFN_vkVoidFunction> all_commands() {
  std::unordered_map<std::string_view, PFN_vkVoidFunction> commands;
  const auto add = [&](const CommandTable& table) {
    for (const Command& command : table) commands.emplace(command.name, command.function);
  };
  add({KILN_COMMAND(vkGetInstanceProcAddr, find_for_instance), KILN_COMMAND(vkGetDeviceProcAddr, find_for_device)});
  for (const auto table : kTables) add(table());
  return commands;
}

PFN_vkVoidFunction find_command(std::string_view name) {
  static const auto commands = all_commands();
  auto found = commands.find(name);
  // A command that became core keeps its extension's name as an alias.
  if (found == commands.end() && (name.ends_with("KHR") || name.ends_with("EXT")))
    found = commands.find(name.substr(0, name.size() - 3));
  return found == commands.end() ? nullptr : found->second;
}

}  // namespace
}  // namespace kiln::vk

extern "C" {

[[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, kiln::vk::kLoaderInterfaceVersion);
  return VK_SUCCESS;
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance, const char* name) {
  return kiln::vk::find_command(name);
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance, const char* name) {
  return std::string_view(name).starts_with("vkGetPhysicalDevice") ? kiln::vk::find_command(name) : nullptr;
}
}

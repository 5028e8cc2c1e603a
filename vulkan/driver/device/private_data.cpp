// Private data. A handle of any type is an address, so one table serves every object of every device.
#include <map>
#include <mutex>

#include "vulkan/driver/dispatch.h"

namespace kiln::vk {

struct PrivateDataSlot {};

}  // namespace kiln::vk

KILN_HANDLE(PrivateDataSlot);

namespace kiln::vk {
namespace {

struct PrivateData {
  std::mutex mutex;
  std::map<uint64_t, std::map<VkPrivateDataSlot, uint64_t>> by_handle;
};

PrivateData all_private_data;

void create_slot(VkDevice, const VkPrivateDataSlotCreateInfo*, const VkAllocationCallbacks*, VkPrivateDataSlot* out) {
  *out = new VkPrivateDataSlot_T;
}

void destroy_slot(VkDevice, VkPrivateDataSlot slot, const VkAllocationCallbacks*) {
  {
    const std::scoped_lock lock(all_private_data.mutex);
    for (auto& [handle, values] : all_private_data.by_handle) values.erase(slot);
  }
  delete slot;
}

void set_private_data(VkDevice, VkObjectType, uint64_t handle, VkPrivateDataSlot slot, uint64_t value) {
  const std::scoped_lock lock(all_private_data.mutex);
  all_private_data.by_handle[handle][slot] = value;
}

void get_private_data(VkDevice, VkObjectType, uint64_t handle, VkPrivateDataSlot slot, uint64_t* out) {
  const std::scoped_lock lock(all_private_data.mutex);
  *out = all_private_data.by_handle[handle][slot];
}

}  // namespace

void forget_private_data(const void* handle) {
  const std::scoped_lock lock(all_private_data.mutex);
  all_private_data.by_handle.erase(reinterpret_cast<uint64_t>(handle));
}

CommandTable private_data_commands() {
  return {
      KILN_COMMAND(vkCreatePrivateDataSlot, create_slot),
      KILN_COMMAND(vkDestroyPrivateDataSlot, destroy_slot),
      KILN_COMMAND(vkSetPrivateData, set_private_data),
      KILN_COMMAND(vkGetPrivateData, get_private_data),
  };
}

}  // namespace kiln::vk

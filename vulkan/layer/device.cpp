#include "vulkan/layer/device.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

template <class Features>
bool enables(const VkDeviceCreateInfo& info, VkStructureType type, VkBool32 Features::*feature) {
  const auto* features = vk::find_in_chain<Features>(info.pNext, type);
  return features != nullptr && features->*feature != 0;
}

/// As KilnRobustness bits.
uint64_t robustness_of(const VkDeviceCreateInfo& info) {
  using Features = VkPhysicalDeviceRobustness2FeaturesEXT;
  const auto bit = [&](VkBool32 Features::*feature, uint64_t flag) {
    return enables(info, KILN_TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT), feature) ? flag : 0;
  };
  return bit(&Features::robustBufferAccess2, KILN_ROBUST_BUFFER_ACCESS_2) |
         bit(&Features::robustImageAccess2, KILN_ROBUST_IMAGE_ACCESS) |
         bit(&Features::nullDescriptor, KILN_NULL_DESCRIPTORS);
}

/// With each of these, RADV's shaders do extra work for a storage image.
const char* storage_image_obstacle(const VkDeviceCreateInfo& info, const Chip& chip) {
  if (!chip.has_ngg && enables(info, KILN_TYPE(PHYSICAL_DEVICE_IMAGE_2D_VIEW_OF_3D_FEATURES_EXT),
                               &VkPhysicalDeviceImage2DViewOf3DFeaturesEXT::image2DViewOf3D)) {
    return "the layout has a storage image, and the program enables 2D views of 3D images on Vega";
  }
  const std::span extensions(info.ppEnabledExtensionNames, info.enabledExtensionCount);
  if (std::ranges::count(extensions, std::string_view("VK_EXT_image_sliced_view_of_3d")) != 0)
    return "the layout has a storage image, and the program enables sliced views of 3D images";
  return nullptr;
}

}  // namespace

Verdict judge_device(PFN_vkGetPhysicalDeviceProperties2 get_properties, VkPhysicalDevice physical,
                     const VkDeviceCreateInfo& info, const ProgramNames& program, bool has_layer_beneath) {
  Verdict verdict;
  try {
    fall_back_if(get_properties == nullptr, "the driver is not RADV");
    VkPhysicalDeviceDriverProperties driver = {KILN_TYPE(PHYSICAL_DEVICE_DRIVER_PROPERTIES)};
    VkPhysicalDeviceProperties2 properties = {KILN_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &driver};
    get_properties(physical, &properties);
    verdict.names = {properties.properties.deviceName, driver.driverInfo};
    const TestedDriver& tested = find_tested(properties.properties, driver.driverID);
    // One that does not know pipeline binaries hands RADV its own handles in place of the driver's, and RADV crashes.
    fall_back_if(has_layer_beneath, "another layer lies between this one and RADV");
    if (const std::string option = find_shader_workaround(program); !option.empty())
      throw Fallback("RADV has a workaround for this program's shaders", option);

    verdict.descriptor_sizes.sType = KILN_TYPE(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT);
    properties.pNext = &verdict.descriptor_sizes;
    get_properties(physical, &properties);
    verdict.has_robust_buffers = vk::asks_for_robust_buffers(info);
    verdict.robustness = robustness_of(info);
    verdict.storage_image_obstacle = storage_image_obstacle(info, tested.chip);
    verdict.driver = &tested;
  } catch (const Fallback& obstacle) {
    verdict.obstacle = obstacle;
  } catch (const std::exception& error) {
    verdict.obstacle = Fallback("the layer failed", error.what());
  }
  return verdict;
}

Device::Device(const NextDevice& next, Settings settings, Verdict verdict)
    : next(next),
      settings(std::move(settings)),
      verdict(std::move(verdict)),
      captured(this->settings.capture_folder + "/" + vk::kCaptureManifest),
      refused(this->settings.capture_folder + "/kiln-refused.json") {
  if (this->verdict.driver != nullptr) probes.emplace(this->next, *this->verdict.driver);
}

}  // namespace kiln::layer

// A script's buffers on the device. Each has mapped memory and, if it is used as an image, an image in the general
// layout as well. Data moves between the two only when the stale one is needed.
#pragma once

#include "cts/run/device.h"

namespace kiln::cts {

class Resources {
 public:
  /// Throws Unsupported if the device cannot use a format as the script does.
  Resources(Device& device, const Script& script);

  /// The current contents.
  std::span<const uint8_t> read(BufferId id);
  void write(BufferId id, size_t offset, std::span<const uint8_t> bytes);

  /// Each brings that form of the resource up to date, for a command that may change it.
  void use_as_buffer(BufferId id, bool writes);
  void use_as_image(BufferId id, bool writes, uint32_t mip_level);

  [[nodiscard]] VkBuffer buffer(BufferId id) const { return resources_[id].buffer; }
  [[nodiscard]] VkDeviceAddress address(BufferId id) const;
  VkBufferView texel_view(BufferId id);
  /// For shaders: every level from `base_level` on, and depth without stencil.
  VkImageView shader_view(BufferId id, uint32_t base_level);
  VkImageView attachment_view(BufferId id, uint32_t level);

 private:
  struct Resource {
    VkBufferUsageFlags buffer_usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkImageUsageFlags image_usage = 0;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;
    std::span<uint8_t> memory;
    bool image_is_stale = false;
    std::optional<uint32_t> newer_level;  // The level that was written last, if the memory lacks it.
  };

  void note_usage(const Pipeline& pipeline);
  void create_buffer(const Buffer& source, Resource& resource);
  void create_image(const Buffer& source, Resource& resource);
  VkImageView view(BufferId id, const VkImageSubresourceRange& range);

  Device& device_;
  const Script& script_;
  std::vector<Resource> resources_;
};

bool is_image(VkDescriptorType type);
/// Throws Unsupported unless buffers of this format have `feature`.
void require_buffer_format(const Device& device, const Layout& layout, VkFormatFeatureFlags feature);

}  // namespace kiln::cts

// A pipeline's layout, descriptor sets and push constants.
#pragma once

#include "cts/run/resources.h"

namespace kiln::cts {

class Bindings {
 public:
  Bindings(Device& device, Resources& resources, const Script& script, const Pipeline& pipeline);

  /// Brings every bound resource up to date. Call it before recording.
  void prepare();
  void bind(VkCommandBuffer commands) const;
  [[nodiscard]] VkPipelineLayout layout() const { return layout_; }

 private:
  std::vector<VkDescriptorSetLayout> create_set_layouts();
  void allocate_sets(std::span<const VkDescriptorSetLayout> layouts);
  void write_descriptor(Slot slot, uint32_t index, VkDescriptorType type, const Descriptor& descriptor);
  VkDescriptorBufferInfo buffer_range(const Descriptor& descriptor) const;

  Device& device_;
  Resources& resources_;
  const Script& script_;
  const Pipeline& pipeline_;
  VkShaderStageFlags stages_ = 0;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> sets_;
  std::vector<uint32_t> dynamic_offsets_;
  Bytes push_constants_;
};

}  // namespace kiln::cts

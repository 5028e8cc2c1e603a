// A graphics pipeline's attachments, for dynamic rendering.
#pragma once

#include "cts/run/resources.h"

namespace kiln::cts {

class Targets {
 public:
  Targets(Resources& resources, const Script& script, const Pipeline& pipeline);

  /// Brings every attachment up to date. Call it before recording.
  void prepare();
  /// Begins rendering. Without `clear`, the attachments keep their contents.
  void begin(VkCommandBuffer commands, const Clear* clear = nullptr) const;

  [[nodiscard]] VkPipelineRenderingCreateInfo formats() const;
  [[nodiscard]] VkExtent2D size() const { return size_; }
  [[nodiscard]] VkSampleCountFlagBits samples() const { return static_cast<VkSampleCountFlagBits>(samples_); }

 private:
  VkRenderingAttachmentInfo attach(Attachment attachment);

  Resources& resources_;
  const Script& script_;
  const Pipeline& pipeline_;
  std::vector<Attachment> attached_;
  std::vector<VkRenderingAttachmentInfo> colors_;  // By location, with gaps.
  std::vector<VkFormat> color_formats_;
  VkRenderingAttachmentInfo depth_stencil_{};
  VkFormat depth_format_ = VK_FORMAT_UNDEFINED;
  VkFormat stencil_format_ = VK_FORMAT_UNDEFINED;
  VkExtent2D size_;
  uint32_t samples_ = 1;
};

}  // namespace kiln::cts

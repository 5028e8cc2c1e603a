// Records on their way out of RADV and back in, through VK_KHR_pipeline_binary.
#pragma once

#include <span>
#include <vector>

#include "vulkan/layer/next_device.h"
#include "vulkan/layer/radv/record.h"

namespace kiln::layer {

/// Owns pipeline binaries. The constructors throw Fallback.
class Binaries {
 public:
  /// Of a pipeline that was created with CreateFlags2::kCaptureData.
  Binaries(const NextDevice& next, VkPipeline pipeline);
  Binaries(const NextDevice& next, std::span<const Record> records);
  Binaries(const Binaries&) = delete;
  Binaries& operator=(const Binaries&) = delete;
  ~Binaries();

  [[nodiscard]] std::vector<Record> records(const RecordLayout& layout) const;

  /// To put in front of a create info's chain.
  [[nodiscard]] BinaryInfo info(const void* chain) const {
    return {.next = chain, .count = static_cast<uint32_t>(handles_.size()), .binaries = handles_.data()};
  }

 private:
  explicit Binaries(const NextDevice& next) : next_(next) {}
  void create(const BinaryCreateInfo& source);

  const NextDevice& next_;
  std::vector<Binary> handles_;
};

}  // namespace kiln::layer

// Creates a device and pipelines on whichever Vulkan driver the loader picks. Failures throw.
#pragma once

#include <vulkan/vulkan.h>

#include <vector>

#include "cts/compare/reflect.h"

namespace kiln::bench {

/// The items of a Vulkan query that is called once for the count and once for the items.
template <class T, class Query>
std::vector<T> enumerate(T blank, Query query) {
  uint32_t count = 0;
  query(&count, nullptr);
  std::vector<T> items(count, blank);
  query(&count, items.data());
  return items;
}

/// The state that shaders do not imply. The defaults are Kiln's.
struct DrawState {
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  bool sample_shading = false;
  bool alpha_to_coverage = false;
  bool lower_left_domain_origin = false;
  VkPipelineColorBlendAttachmentState blend{.colorWriteMask = 0xf};  // Of every attachment.
};

void check(VkResult result, const char* call);

VkDevice open_device();
VkPipelineLayout create_layout(VkDevice device, const cts::Interface& pipeline);
VkPipeline create_pipeline(VkDevice device, const cts::Interface& source, VkPipelineLayout layout,
                           VkPipelineCreateFlags flags, const DrawState& state = {});

}  // namespace kiln::bench

// What the layer remembers of the objects that a program's pipelines are made from.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "api/kiln.h"
#include "vulkan/layer/fallback.h"
#include "vulkan/layer/next_device.h"

namespace kiln::layer {

struct Module {
  explicit Module(std::vector<uint32_t> spirv);
  explicit Module(const VkShaderModuleCreateInfo& info);

  std::vector<uint32_t> words;
  uint64_t hash;
};

struct Sampler {
  std::array<uint32_t, 4> descriptor{};
  bool converts_ycbcr = false;

  bool operator==(const Sampler&) const = default;
};

/// A binding that Kiln's code cannot use. Kiln is not told of it, so only a shader that uses it falls back.
struct ForeignBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  const char* reason = nullptr;
};

/// Of a set or a pipeline. The offsets of dynamic buffers count from the first of them.
struct Layout {
  std::vector<KilnDescriptorBinding> bindings;
  std::vector<ForeignBinding> foreign;
  uint32_t dynamic_bytes = 0;
  uint32_t push_constant_bytes = 0;  // A multiple of 16.
  const char* obstacle = nullptr;    // Why no pipeline with it can have Kiln's code.
};

struct Subpass {
  std::vector<VkFormat> color_formats;
  bool has_views = false;
  bool is_plain = true;
};

using RenderPass = std::vector<Subpass>;

/// Any thread may use it, and keep an object after its handle is destroyed.
template <class Handle, class Object>
class Registry {
 public:
  void add(Handle handle, Object object) {
    auto shared = std::make_shared<const Object>(std::move(object));
    const std::scoped_lock lock(mutex_);
    objects_[handle] = std::move(shared);
  }

  void remove(Handle handle) {
    const std::scoped_lock lock(mutex_);
    objects_.erase(handle);
  }

  [[nodiscard]] std::shared_ptr<const Object> find(Handle handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    fall_back_if(found == objects_.end(), "the layer does not know a module, layout or render pass of the pipeline");
    return found->second;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<const Object>> objects_;
};

struct Objects {
  Registry<VkShaderModule, Module> modules;
  Registry<VkSampler, Sampler> samplers;
  Registry<VkDescriptorSetLayout, Layout> set_layouts;
  Registry<VkPipelineLayout, Layout> pipeline_layouts;
  Registry<VkRenderPass, RenderPass> render_passes;
};

Sampler describe_sampler(const NextDevice& next, VkSampler handle, const VkSamplerCreateInfo& info);
/// Asks the driver where each binding lies.
Layout describe_set(const NextDevice& next, const Objects& objects,
                    const VkPhysicalDeviceDescriptorBufferPropertiesEXT& sizes, VkDescriptorSetLayout handle,
                    const VkDescriptorSetLayoutCreateInfo& info);
Layout describe_pipeline_layout(const Objects& objects, const VkPipelineLayoutCreateInfo& info);
RenderPass describe_render_pass(const VkRenderPassCreateInfo& info);
RenderPass describe_render_pass(const VkRenderPassCreateInfo2& info);

}  // namespace kiln::layer

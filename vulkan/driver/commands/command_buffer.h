// A command buffer is a list of closures, which act on an Execution when it is submitted.
#pragma once

#include <functional>

#include "vulkan/driver/descriptors/set.h"
#include "vulkan/driver/pipelines/shader.h"
#include "vulkan/driver/resources/image.h"

namespace kiln::vk {

struct BoundSet {
  const DescriptorSet* set = nullptr;
  std::vector<uint32_t> dynamic_offsets;
};

struct BindPoint {
  const Pipeline* pipeline = nullptr;
  std::array<BoundSet, kMaxSets> sets;

  const Pipeline& bound_pipeline() const {
    if (!pipeline) throw sim::Fault("a draw or dispatch has no pipeline bound");
    return *pipeline;
  }
};

struct BufferRange {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

struct Attachment {
  const ImageView* view = nullptr;
  const ImageView* resolve = nullptr;
};

/// What draws go to: a subpass, or an instance of dynamic rendering.
struct Rendering {
  VkRect2D area = {};
  uint32_t layers = 1;
  uint32_t view_mask = 0;  // Unless it is 0, its bits are the layers, and each draw runs once for each.
  std::vector<Attachment> colors;
  Attachment depth, stencil;
};

/// The state that commands set and draws read, for the length of a primary command buffer.
struct Execution {
  Gpu& gpu;
  sim::Gpu& simulator;
  std::array<BindPoint, 2> bind_points;  // By VkPipelineBindPoint.
  std::array<uint32_t, kMaxPushConstantBytes / 4> push_constants = {};
  std::array<BufferRange, kMaxVertexBindings> vertex_buffers;
  BufferRange index_buffer;
  uint32_t index_bytes = 0;
  GraphicsShaders shaders = {};  // Bound in place of a graphics pipeline.
  GraphicsState dynamic_state = {.blends = std::vector<VkPipelineColorBlendAttachmentState>(kMaxColorAttachments)};
  Rendering rendering;
  uint64_t samples_passed = 0;
};

/// What recording must remember from one subpass to the next.
struct PassInstance {
  VkRenderPass pass = VK_NULL_HANDLE;
  std::vector<const ImageView*> views;
  std::vector<VkClearValue> clear_values;
  VkRect2D area = {};
  uint32_t layers = 1;
  uint32_t subpass = 0;
};

class CommandBuffer : public Dispatchable {
 public:
  using Step = std::function<void(Execution&)>;

  void record(Step step) { steps_.push_back(std::move(step)); }
  void reset() {
    steps_.clear();
    pushed_sets = {};
  }
  void run(Execution& execution) const {
    for (const Step& step : steps_) step(execution);
  }

  PassInstance pass_instance;
  std::array<std::shared_ptr<const DescriptorSet>, 2> pushed_sets;  // The latest, by VkPipelineBindPoint.

 private:
  std::vector<Step> steps_;
};

}  // namespace kiln::vk

KILN_HANDLE(CommandBuffer);

namespace kiln::vk {

/// Calls `visit` for the bind point of each kind of stage among these.
void for_each_bind_point(VkShaderStageFlags stages, auto visit) {
  if (stages & VK_SHADER_STAGE_ALL_GRAPHICS) visit(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if (stages & VK_SHADER_STAGE_COMPUTE_BIT) visit(VK_PIPELINE_BIND_POINT_COMPUTE);
}

/// The vkCmd* that calls `function(execution, arguments...)` later. No argument may point into the caller's memory.
template <auto function>
inline constexpr auto kRecord = [](VkCommandBuffer buffer, auto... arguments) {
  buffer->record([=](Execution& execution) { function(execution, arguments...); });
};

}  // namespace kiln::vk

// The state of a graphics pipeline, copied out of its create info. Commands set the dynamic parts in a second copy.
#pragma once

#include <array>
#include <vector>

#include "sim/graphics/fixed_function.h"
#include "vulkan/driver/device/limits.h"

namespace kiln::vk {

struct GraphicsState {
  std::vector<VkVertexInputBindingDescription> vertex_bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  std::array<uint32_t, kMaxVertexBindings> strides = {};
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitive_restart = false;
  uint32_t patch_control_points = 0;  // 0 without tessellation.
  VkTessellationDomainOrigin domain_origin = VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT;

  std::array<VkViewport, kMaxViewports> viewports = {};
  std::array<VkRect2D, kMaxViewports> scissors = {};
  uint32_t viewport_count = 0;

  sim::RasterState raster;  // Without its depth bias.
  bool depth_bias_enable = false;
  sim::DepthBias depth_bias;
  sim::MultisampleState multisample;
  sim::DepthStencilState depth_stencil;

  bool multiview = false;
  std::vector<VkFormat> color_formats;
  VkFormat depth_stencil_format = VK_FORMAT_UNDEFINED;
  std::vector<VkPipelineColorBlendAttachmentState> blends;  // One for each colour format.
  std::array<float, 4> blend_constants = {};
  bool logic_op_enable = false;
  VkLogicOp logic_op = VK_LOGIC_OP_COPY;

  std::vector<VkDynamicState> dynamic;

  bool is_dynamic(VkDynamicState state) const;
  bool is_per_instance(uint32_t binding) const;
  bool has_dual_source_blend() const;
  /// A logic operation turns blending off, even for the attachments to which it does not apply.
  void apply_logic_op();
};

GraphicsState read_graphics_state(const VkGraphicsPipelineCreateInfo& info);

/// The state that a draw sees: the pipeline's, with its dynamic parts from what commands have set.
GraphicsState merge_dynamic_state(const GraphicsState& pipeline, const GraphicsState& commands);

}  // namespace kiln::vk

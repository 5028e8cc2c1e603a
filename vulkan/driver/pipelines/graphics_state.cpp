// Reads a graphics pipeline's create info, following none of the pointers that Vulkan says to ignore.
#include "vulkan/driver/pipelines/graphics_state.h"

#include "vulkan/driver/commands/render_pass.h"

namespace kiln::vk {
namespace {

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, GraphicsState& state) {
  state.vertex_bindings = to_vector(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount);
  state.attributes = to_vector(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount);
  for (const auto& binding : state.vertex_bindings) state.strides[binding.binding] = binding.stride;
}

void read_tessellation(const VkPipelineTessellationStateCreateInfo& info, GraphicsState& state) {
  state.patch_control_points = info.patchControlPoints;
  if (const auto* origin = find_in_chain<VkPipelineTessellationDomainOriginStateCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO))
    state.domain_origin = origin->domainOrigin;
}

void read_viewports(const VkPipelineViewportStateCreateInfo& info, GraphicsState& state) {
  state.viewport_count = info.viewportCount;
  if (!state.is_dynamic(VK_DYNAMIC_STATE_VIEWPORT))
    std::copy_n(info.pViewports, info.viewportCount, state.viewports.begin());
  if (!state.is_dynamic(VK_DYNAMIC_STATE_SCISSOR))
    std::copy_n(info.pScissors, info.scissorCount, state.scissors.begin());
}

void read_rasterization(const VkPipelineRasterizationStateCreateInfo& info, GraphicsState& state) {
  state.raster = {
      .discard = info.rasterizerDiscardEnable && !state.is_dynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE),
      .depth_clamp = info.depthClampEnable != 0,
      .polygon_mode = static_cast<sim::PolygonMode>(info.polygonMode),
      .cull_front = (info.cullMode & VK_CULL_MODE_FRONT_BIT) != 0,
      .cull_back = (info.cullMode & VK_CULL_MODE_BACK_BIT) != 0,
      .front_is_clockwise = info.frontFace == VK_FRONT_FACE_CLOCKWISE,
      .line_width = info.lineWidth};
  state.depth_bias_enable = info.depthBiasEnable;
  state.depth_bias = {info.depthBiasConstantFactor, info.depthBiasClamp, info.depthBiasSlopeFactor};
}

sim::MultisampleState multisample_state(const VkPipelineMultisampleStateCreateInfo& info) {
  const uint32_t samples = info.rasterizationSamples;
  return {.samples = samples,
          .sample_mask = info.pSampleMask ? info.pSampleMask[0] : ~0u,
          .sample_shading = info.sampleShadingEnable && info.minSampleShading * static_cast<float>(samples) > 1,
          .alpha_to_coverage = info.alphaToCoverageEnable != 0,
          .alpha_to_one = info.alphaToOneEnable != 0};
}

sim::StencilFace stencil_face(const VkStencilOpState& face) {
  return {static_cast<sim::StencilOp>(face.failOp),      static_cast<sim::StencilOp>(face.passOp),
          static_cast<sim::StencilOp>(face.depthFailOp), static_cast<sim::CompareOp>(face.compareOp),
          static_cast<uint8_t>(face.compareMask),        static_cast<uint8_t>(face.writeMask),
          static_cast<uint8_t>(face.reference)};
}

sim::DepthStencilState depth_stencil_state(const VkPipelineDepthStencilStateCreateInfo& info) {
  return {.depth_test = info.depthTestEnable != 0,
          .depth_write = info.depthWriteEnable != 0,
          .depth_compare = static_cast<sim::CompareOp>(info.depthCompareOp),
          .depth_bounds_test = info.depthBoundsTestEnable != 0,
          .min_depth_bound = info.minDepthBounds,
          .max_depth_bound = info.maxDepthBounds,
          .stencil_test = info.stencilTestEnable != 0,
          .front = stencil_face(info.front),
          .back = stencil_face(info.back)};
}

void read_formats(const VkGraphicsPipelineCreateInfo& info, GraphicsState& state) {
  if (info.renderPass) {
    const RenderPass::Subpass& subpass = info.renderPass->subpasses[info.subpass];
    state.multiview = subpass.view_mask != 0;
    for (const uint32_t color : subpass.colors) state.color_formats.push_back(info.renderPass->format(color));
    state.depth_stencil_format = info.renderPass->format(subpass.depth_stencil);
  } else if (const auto* rendering = find_in_chain<VkPipelineRenderingCreateInfo>(
                 info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO)) {
    state.multiview = rendering->viewMask != 0;
    state.color_formats = to_vector(rendering->pColorAttachmentFormats, rendering->colorAttachmentCount);
    state.depth_stencil_format =
        rendering->depthAttachmentFormat ? rendering->depthAttachmentFormat : rendering->stencilAttachmentFormat;
  }
  state.blends.resize(state.color_formats.size());
}

void read_blending(const VkPipelineColorBlendStateCreateInfo& info, GraphicsState& state) {
  std::copy_n(info.pAttachments, std::min<size_t>(info.attachmentCount, state.blends.size()), state.blends.begin());
  std::ranges::copy(info.blendConstants, state.blend_constants.begin());
  state.logic_op_enable = info.logicOpEnable;
  state.logic_op = info.logicOp;
  state.apply_logic_op();
}

}  // namespace

bool GraphicsState::is_dynamic(VkDynamicState state) const { return std::ranges::count(dynamic, state) != 0; }

bool GraphicsState::is_per_instance(uint32_t binding) const {
  const auto found = std::ranges::find(vertex_bindings, binding, &VkVertexInputBindingDescription::binding);
  return found != vertex_bindings.end() && found->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
}

bool GraphicsState::has_dual_source_blend() const {
  return std::ranges::any_of(blends, [](const auto& blend) {
    return blend.blendEnable &&
           std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                     blend.dstAlphaBlendFactor}) >= VK_BLEND_FACTOR_SRC1_COLOR;
  });
}

void GraphicsState::apply_logic_op() {
  for (auto& blend : blends) blend.blendEnable = blend.blendEnable && !logic_op_enable;
}

GraphicsState read_graphics_state(const VkGraphicsPipelineCreateInfo& info) {
  GraphicsState state;
  if (info.pDynamicState)
    state.dynamic = to_vector(info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount);
  if (info.pVertexInputState) read_vertex_input(*info.pVertexInputState, state);
  if (info.pInputAssemblyState) {
    state.topology = info.pInputAssemblyState->topology;
    state.primitive_restart = info.pInputAssemblyState->primitiveRestartEnable;
  }
  const bool tessellates =
      std::ranges::count(std::span(info.pStages, info.stageCount), VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                         &VkPipelineShaderStageCreateInfo::stage);
  if (tessellates && info.pTessellationState) read_tessellation(*info.pTessellationState, state);
  if (info.pRasterizationState) read_rasterization(*info.pRasterizationState, state);
  if (state.raster.discard) return state;

  read_formats(info, state);
  if (info.pViewportState) read_viewports(*info.pViewportState, state);
  if (info.pMultisampleState) state.multisample = multisample_state(*info.pMultisampleState);
  if (state.depth_stencil_format && info.pDepthStencilState)
    state.depth_stencil = depth_stencil_state(*info.pDepthStencilState);
  const bool has_color = std::ranges::any_of(state.color_formats, std::identity());
  if (has_color && info.pColorBlendState) read_blending(*info.pColorBlendState, state);
  return state;
}

}  // namespace kiln::vk

// Reads the fixed function that a graphics pipeline's code depends on.
#include <algorithm>
#include <cmath>

#include "vulkan/layer/program/recipe.h"
#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

/// State that changes only registers. For the rest RADV adds a prolog or an epilog, or passes values to its shaders.
constexpr VkDynamicState kHarmlessDynamicStates[] = {VK_DYNAMIC_STATE_VIEWPORT,
                                                     VK_DYNAMIC_STATE_SCISSOR,
                                                     VK_DYNAMIC_STATE_LINE_WIDTH,
                                                     VK_DYNAMIC_STATE_DEPTH_BIAS,
                                                     VK_DYNAMIC_STATE_BLEND_CONSTANTS,
                                                     VK_DYNAMIC_STATE_DEPTH_BOUNDS,
                                                     VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
                                                     VK_DYNAMIC_STATE_STENCIL_WRITE_MASK,
                                                     VK_DYNAMIC_STATE_STENCIL_REFERENCE,
                                                     VK_DYNAMIC_STATE_CULL_MODE,
                                                     VK_DYNAMIC_STATE_FRONT_FACE,
                                                     VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY,
                                                     VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT,
                                                     VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
                                                     VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE,
                                                     VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE,
                                                     VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
                                                     VK_DYNAMIC_STATE_DEPTH_COMPARE_OP,
                                                     VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE,
                                                     VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE,
                                                     VK_DYNAMIC_STATE_STENCIL_OP,
                                                     VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE,
                                                     VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE,
                                                     VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE,
                                                     VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT,
                                                     VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT,
                                                     VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT,
                                                     VK_DYNAMIC_STATE_SAMPLE_MASK_EXT};

std::span<const VkDynamicState> read_dynamic_states(const VkPipelineDynamicStateCreateInfo* info) {
  if (info == nullptr) return {};
  const std::span states(info->pDynamicStates, info->dynamicStateCount);
  for (const VkDynamicState state : states) {
    if (std::ranges::count(kHarmlessDynamicStates, state) == 0)
      throw Fallback("state that the code depends on is dynamic", "VkDynamicState " + std::to_string(state));
  }
  return states;
}

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, Recipe& recipe) {
  constexpr VkStructureType kDivisors = KILN_TYPE(PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT);
  allow_in_chain(info.pNext, {kDivisors});
  if (const auto* list = vk::find_in_chain<VkPipelineVertexInputDivisorStateCreateInfoEXT>(info.pNext, kDivisors)) {
    for (const auto& each : std::span(list->pVertexBindingDivisors, list->vertexBindingDivisorCount))
      fall_back_if(each.divisor != 1, "a vertex binding has a divisor");
  }
  const std::span bindings(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount);
  for (const auto& attribute : std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    const auto binding = std::ranges::find(bindings, attribute.binding, &VkVertexInputBindingDescription::binding);
    fall_back_if(binding == bindings.end(), "a vertex attribute has no binding");
    // For robust access RADV gives each attribute a descriptor, whose bounds allow for its offset and size.
    const uint32_t descriptor = recipe.state.robust_buffer_access ? attribute.location : attribute.binding;
    recipe.attributes.push_back({sizeof(KilnVertexAttribute), attribute.location, descriptor, attribute.format,
                                 attribute.offset, binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE});
  }
}

void read_tessellation(const VkPipelineTessellationStateCreateInfo* info, KilnPipelineState& state) {
  constexpr VkStructureType kOrigin = KILN_TYPE(PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO);
  fall_back_if(info == nullptr, "the pipeline lacks some state");
  allow_in_chain(info->pNext, {kOrigin});
  const auto* origin = vk::find_in_chain<VkPipelineTessellationDomainOriginStateCreateInfo>(info->pNext, kOrigin);
  state.lower_left_domain_origin =
      origin != nullptr && origin->domainOrigin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
  state.patch_control_points = info->patchControlPoints;
}

void check_rasterization(const VkPipelineRasterizationStateCreateInfo& info) {
  constexpr VkStructureType kLines = KILN_TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT);
  constexpr VkStructureType kProvoking = KILN_TYPE(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT);
  allow_in_chain(info.pNext, {kLines, kProvoking, KILN_TYPE(PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT)});
  const auto* lines = vk::find_in_chain<VkPipelineRasterizationLineStateCreateInfoEXT>(info.pNext, kLines);
  fall_back_if(lines != nullptr && lines->lineRasterizationMode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT,
               "lines are smooth");
  const auto* provoking =
      vk::find_in_chain<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.pNext, kProvoking);
  fall_back_if(provoking != nullptr && provoking->provokingVertexMode != VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT,
               "the last vertex is the provoking one");
}

void read_multisampling(const VkPipelineMultisampleStateCreateInfo& info, KilnPipelineState& state) {
  allow_in_chain(info.pNext, {});
  fall_back_if(info.alphaToOneEnable != 0, "the pipeline has alpha to one");
  state.samples = info.rasterizationSamples;
  state.alpha_to_coverage = info.alphaToCoverageEnable != 0;
  if (info.sampleShadingEnable == 0) return;
  // RADV rounds this count up to a power of two. Kiln's code runs once for each pixel, or once for each sample.
  const float shaded = std::ceil(info.minSampleShading * static_cast<float>(state.samples));
  state.sample_shading = 2 * shaded > static_cast<float>(state.samples);
  fall_back_if(!state.sample_shading && shaded > 1, "only some of the samples are shaded one by one");
}

Subpass subpass_of(const Objects& objects, const VkGraphicsPipelineCreateInfo& info) {
  if (info.renderPass != VK_NULL_HANDLE) return objects.render_passes.find(info.renderPass)->at(info.subpass);
  const auto* given =
      vk::find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext, KILN_TYPE(PIPELINE_RENDERING_CREATE_INFO));
  if (given == nullptr) return {};
  const VkFormat* formats = given->pColorAttachmentFormats;
  return {{formats, formats + given->colorAttachmentCount}, given->viewMask != 0};
}

/// A minimum or a maximum has no factors.
bool reads_second_source(VkBlendOp op, VkBlendFactor source, VkBlendFactor destination) {
  return op != VK_BLEND_OP_MIN && op != VK_BLEND_OP_MAX && std::max(source, destination) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

void read_color_targets(const std::vector<VkFormat>& formats, const VkPipelineColorBlendStateCreateInfo* info,
                        Recipe& recipe) {
  // Without an attachment, `info` need not be valid.
  if (std::ranges::all_of(formats, [](VkFormat format) { return format == VK_FORMAT_UNDEFINED; })) return;
  fall_back_if(info == nullptr || info->attachmentCount < formats.size(), "an attachment has no blend state");
  allow_in_chain(info->pNext, {KILN_TYPE(PIPELINE_COLOR_WRITE_CREATE_INFO_EXT)});
  fall_back_if(info->flags != 0, "the blend state has flags that the layer does not support");
  for (size_t n = 0; n < formats.size(); ++n) {
    const VkPipelineColorBlendAttachmentState& blend = info->pAttachments[n];
    recipe.targets.push_back({sizeof(KilnColorTarget), formats[n], blend.colorWriteMask & 0xf, blend.blendEnable != 0});
  }
  const VkPipelineColorBlendAttachmentState& first = info->pAttachments[0];
  recipe.state.dual_source_blend =
      first.blendEnable != 0 && first.colorWriteMask != 0 &&
      (reads_second_source(first.colorBlendOp, first.srcColorBlendFactor, first.dstColorBlendFactor) ||
       reads_second_source(first.alphaBlendOp, first.srcAlphaBlendFactor, first.dstAlphaBlendFactor));
  fall_back_if(recipe.state.dual_source_blend && info->logicOpEnable != 0,
               "a logic operation overrules a dual-source blend");
}

}  // namespace

void read_fixed_function(const Objects& objects, const VkGraphicsPipelineCreateInfo& info, Recipe& recipe) {
  const std::span<const VkDynamicState> dynamic = read_dynamic_states(info.pDynamicState);
  fall_back_if(!info.pVertexInputState || !info.pInputAssemblyState || !info.pRasterizationState,
               "the pipeline lacks some state");
  read_vertex_input(*info.pVertexInputState, recipe);
  recipe.state.topology = vk::primitive_kind(info.pInputAssemblyState->topology);
  recipe.has_dynamic_topology = std::ranges::count(dynamic, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY) != 0;
  if (std::ranges::count(recipe.shaders, KILN_STAGE_TESS_CONTROL, &Shader::stage) != 0)
    read_tessellation(info.pTessellationState, recipe.state);
  check_rasterization(*info.pRasterizationState);
  // The state after the rasteriser then need not be valid.
  fall_back_if(info.pRasterizationState->rasterizerDiscardEnable != 0 &&
                   std::ranges::count(dynamic, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE) == 0,
               "the pipeline discards its primitives");

  const Subpass subpass = subpass_of(objects, info);
  fall_back_if(subpass.has_views, "the pipeline draws to several views");
  fall_back_if(!subpass.is_plain, "the subpass has a shading rate attachment, or another extension");
  fall_back_if(info.pMultisampleState == nullptr, "the pipeline lacks some state");
  read_multisampling(*info.pMultisampleState, recipe.state);
  read_color_targets(subpass.color_formats, info.pColorBlendState, recipe);
}

}  // namespace kiln::layer

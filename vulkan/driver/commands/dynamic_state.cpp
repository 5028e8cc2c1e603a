// The vkCmdSet* commands, and which members of GraphicsState each dynamic state stands for.
#include <tuple>

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {
namespace {

struct DynamicPart {
  VkDynamicState state;
  void (*copy)(const GraphicsState& from, GraphicsState& to);
};

/// The members are those of `s`.
#define KILN_PART(state, ...)                                                    \
  DynamicPart {                                                                  \
    VK_DYNAMIC_STATE_##state, [](const GraphicsState& from, GraphicsState& to) { \
      const auto members = [](auto& s) { return std::tie(__VA_ARGS__); };        \
      members(to) = members(from);                                               \
    }                                                                            \
  }
#define KILN_FACES(member) s.depth_stencil.front.member, s.depth_stencil.back.member

constexpr DynamicPart kParts[] = {
    KILN_PART(VIEWPORT, s.viewports),
    KILN_PART(SCISSOR, s.scissors),
    KILN_PART(LINE_WIDTH, s.raster.line_width),
    KILN_PART(DEPTH_BIAS, s.depth_bias),
    KILN_PART(BLEND_CONSTANTS, s.blend_constants),
    KILN_PART(DEPTH_BOUNDS, s.depth_stencil.min_depth_bound, s.depth_stencil.max_depth_bound),
    KILN_PART(STENCIL_COMPARE_MASK, KILN_FACES(compare_mask)),
    KILN_PART(STENCIL_WRITE_MASK, KILN_FACES(write_mask)),
    KILN_PART(STENCIL_REFERENCE, KILN_FACES(reference)),
    KILN_PART(CULL_MODE, s.raster.cull_front, s.raster.cull_back),
    KILN_PART(FRONT_FACE, s.raster.front_is_clockwise),
    KILN_PART(PRIMITIVE_TOPOLOGY, s.topology),
    KILN_PART(VIEWPORT_WITH_COUNT, s.viewports, s.viewport_count),
    KILN_PART(SCISSOR_WITH_COUNT, s.scissors),
    KILN_PART(VERTEX_INPUT_BINDING_STRIDE, s.strides),
    KILN_PART(DEPTH_TEST_ENABLE, s.depth_stencil.depth_test),
    KILN_PART(DEPTH_WRITE_ENABLE, s.depth_stencil.depth_write),
    KILN_PART(DEPTH_COMPARE_OP, s.depth_stencil.depth_compare),
    KILN_PART(DEPTH_BOUNDS_TEST_ENABLE, s.depth_stencil.depth_bounds_test),
    KILN_PART(STENCIL_TEST_ENABLE, s.depth_stencil.stencil_test),
    KILN_PART(STENCIL_OP, KILN_FACES(fail), KILN_FACES(pass), KILN_FACES(depth_fail), KILN_FACES(compare)),
    KILN_PART(RASTERIZER_DISCARD_ENABLE, s.raster.discard),
    KILN_PART(DEPTH_BIAS_ENABLE, s.depth_bias_enable),
    KILN_PART(PRIMITIVE_RESTART_ENABLE, s.primitive_restart),
    KILN_PART(LOGIC_OP_EXT, s.logic_op),
};

/// The command whose one argument becomes the member at `path`, a chain of member pointers.
template <auto... path>
constexpr auto kSet = [](VkCommandBuffer buffer, auto value) {
  buffer->record([=](Execution& execution) {
    auto& member = (execution.dynamic_state.*....*path);
    member = static_cast<std::remove_reference_t<decltype(member)>>(value);
  });
};

template <auto member>
constexpr auto kSetRaster = kSet<&GraphicsState::raster, member>;
template <auto member>
constexpr auto kSetDepthStencil = kSet<&GraphicsState::depth_stencil, member>;
template <auto member>
constexpr auto kSetMultisample = kSet<&GraphicsState::multisample, member>;

template <auto member>
constexpr auto kSetElements = [](VkCommandBuffer buffer, uint32_t first, uint32_t count, const auto* items) {
  buffer->record([=, copy = to_vector(items, count)](Execution& execution) {
    std::ranges::copy(copy, (execution.dynamic_state.*member).begin() + first);
  });
};

void set_viewports(VkCommandBuffer buffer, uint32_t count, const VkViewport* viewports) {
  kSet<&GraphicsState::viewport_count>(buffer, count);
  kSetElements<&GraphicsState::viewports>(buffer, 0, count, viewports);
}

void set_scissors(VkCommandBuffer buffer, uint32_t count, const VkRect2D* scissors) {
  kSetElements<&GraphicsState::scissors>(buffer, 0, count, scissors);
}
void set_blend_constants(VkCommandBuffer buffer, const float* constants) {
  kSetElements<&GraphicsState::blend_constants>(buffer, 0, 4, constants);
}

void set_depth_bias(Execution& execution, float constant, float clamp, float slope) {
  execution.dynamic_state.depth_bias = {constant, clamp, slope};
}

void set_depth_bounds(Execution& execution, float low, float high) {
  execution.dynamic_state.depth_stencil.min_depth_bound = low;
  execution.dynamic_state.depth_stencil.max_depth_bound = high;
}

void set_cull_mode(Execution& execution, VkCullModeFlags mode) {
  execution.dynamic_state.raster.cull_front = mode & VK_CULL_MODE_FRONT_BIT;
  execution.dynamic_state.raster.cull_back = mode & VK_CULL_MODE_BACK_BIT;
}

template <auto member>
void set_faces(Execution& execution, VkStencilFaceFlags faces, uint32_t value) {
  sim::DepthStencilState& state = execution.dynamic_state.depth_stencil;
  const auto typed = static_cast<std::remove_reference_t<decltype(state.front.*member)>>(value);
  if (faces & VK_STENCIL_FACE_FRONT_BIT) state.front.*member = typed;
  if (faces & VK_STENCIL_FACE_BACK_BIT) state.back.*member = typed;
}

void set_stencil_op(Execution& execution, VkStencilFaceFlags faces, VkStencilOp fail, VkStencilOp pass,
                    VkStencilOp depth_fail, VkCompareOp compare) {
  set_faces<&sim::StencilFace::fail>(execution, faces, fail);
  set_faces<&sim::StencilFace::pass>(execution, faces, pass);
  set_faces<&sim::StencilFace::depth_fail>(execution, faces, depth_fail);
  set_faces<&sim::StencilFace::compare>(execution, faces, compare);
}

void set_sample_mask(VkCommandBuffer buffer, VkSampleCountFlagBits, const VkSampleMask* mask) {
  kSetMultisample<&sim::MultisampleState::sample_mask>(buffer, mask[0]);
}

using BlendState = VkPipelineColorBlendAttachmentState;

void set_blend_enable(BlendState& blend, VkBool32 enable) { blend.blendEnable = enable; }
void set_write_mask(BlendState& blend, VkColorComponentFlags mask) { blend.colorWriteMask = mask; }
void set_equation(BlendState& blend, const VkColorBlendEquationEXT& from) {
  blend = {blend.blendEnable,        from.srcColorBlendFactor, from.dstColorBlendFactor, from.colorBlendOp,
           from.srcAlphaBlendFactor, from.dstAlphaBlendFactor, from.alphaBlendOp,        blend.colorWriteMask};
}

template <auto set>
constexpr auto kSetBlends = [](VkCommandBuffer buffer, uint32_t first, uint32_t count, const auto* items) {
  buffer->record([=, copy = to_vector(items, count)](Execution& execution) {
    for (uint32_t i = 0; i < count; ++i) set(execution.dynamic_state.blends[first + i], copy[i]);
  });
};

void set_vertex_input(VkCommandBuffer buffer, uint32_t binding_count,
                      const VkVertexInputBindingDescription2EXT* bindings, uint32_t attribute_count,
                      const VkVertexInputAttributeDescription2EXT* attributes) {
  buffer->record([bindings = to_vector(bindings, binding_count),
                  attributes = to_vector(attributes, attribute_count)](Execution& execution) {
    GraphicsState& state = execution.dynamic_state;
    state.vertex_bindings.clear();
    state.attributes.clear();
    for (const auto& from : bindings) {
      state.vertex_bindings.push_back({from.binding, from.stride, from.inputRate});
      state.strides[from.binding] = from.stride;
    }
    for (const auto& from : attributes)
      state.attributes.push_back({from.location, from.binding, from.format, from.offset});
  });
}

}  // namespace

GraphicsState merge_dynamic_state(const GraphicsState& pipeline, const GraphicsState& commands) {
  GraphicsState state = pipeline;
  for (const DynamicPart& part : kParts)
    if (pipeline.is_dynamic(part.state)) part.copy(commands, state);
  return state;
}

CommandTable dynamic_state_commands() {
  return {
      KILN_COMMAND(vkCmdSetViewport, kSetElements<&GraphicsState::viewports>),
      KILN_COMMAND(vkCmdSetScissor, kSetElements<&GraphicsState::scissors>),
      KILN_COMMAND(vkCmdSetViewportWithCount, set_viewports),
      KILN_COMMAND(vkCmdSetScissorWithCount, set_scissors),
      KILN_COMMAND(vkCmdSetBlendConstants, set_blend_constants),
      KILN_COMMAND(vkCmdSetPrimitiveTopology, kSet<&GraphicsState::topology>),
      KILN_COMMAND(vkCmdSetPrimitiveRestartEnable, kSet<&GraphicsState::primitive_restart>),
      KILN_COMMAND(vkCmdSetDepthBiasEnable, kSet<&GraphicsState::depth_bias_enable>),
      KILN_COMMAND(vkCmdSetDepthBias, kRecord<set_depth_bias>),
      KILN_COMMAND(vkCmdSetCullMode, kRecord<set_cull_mode>),
      KILN_COMMAND(vkCmdSetLineWidth, kSetRaster<&sim::RasterState::line_width>),
      KILN_COMMAND(vkCmdSetFrontFace, kSetRaster<&sim::RasterState::front_is_clockwise>),
      KILN_COMMAND(vkCmdSetRasterizerDiscardEnable, kSetRaster<&sim::RasterState::discard>),
      KILN_COMMAND(vkCmdSetDepthTestEnable, kSetDepthStencil<&sim::DepthStencilState::depth_test>),
      KILN_COMMAND(vkCmdSetDepthWriteEnable, kSetDepthStencil<&sim::DepthStencilState::depth_write>),
      KILN_COMMAND(vkCmdSetDepthCompareOp, kSetDepthStencil<&sim::DepthStencilState::depth_compare>),
      KILN_COMMAND(vkCmdSetDepthBoundsTestEnable, kSetDepthStencil<&sim::DepthStencilState::depth_bounds_test>),
      KILN_COMMAND(vkCmdSetStencilTestEnable, kSetDepthStencil<&sim::DepthStencilState::stencil_test>),
      KILN_COMMAND(vkCmdSetDepthBounds, kRecord<set_depth_bounds>),
      KILN_COMMAND(vkCmdSetStencilCompareMask, kRecord<set_faces<&sim::StencilFace::compare_mask>>),
      KILN_COMMAND(vkCmdSetStencilWriteMask, kRecord<set_faces<&sim::StencilFace::write_mask>>),
      KILN_COMMAND(vkCmdSetStencilReference, kRecord<set_faces<&sim::StencilFace::reference>>),
      KILN_COMMAND(vkCmdSetStencilOp, kRecord<set_stencil_op>),
      KILN_COMMAND(vkCmdSetLogicOpEXT, kSet<&GraphicsState::logic_op>),
      // Only shader objects take the rest.
      KILN_COMMAND(vkCmdSetVertexInputEXT, set_vertex_input),
      KILN_COMMAND(vkCmdSetPatchControlPointsEXT, kSet<&GraphicsState::patch_control_points>),
      KILN_COMMAND(vkCmdSetTessellationDomainOriginEXT, kSet<&GraphicsState::domain_origin>),
      KILN_COMMAND(vkCmdSetDepthClampEnableEXT, kSetRaster<&sim::RasterState::depth_clamp>),
      KILN_COMMAND(vkCmdSetPolygonModeEXT, kSetRaster<&sim::RasterState::polygon_mode>),
      KILN_COMMAND(vkCmdSetRasterizationSamplesEXT, kSetMultisample<&sim::MultisampleState::samples>),
      KILN_COMMAND(vkCmdSetSampleMaskEXT, set_sample_mask),
      KILN_COMMAND(vkCmdSetAlphaToCoverageEnableEXT, kSetMultisample<&sim::MultisampleState::alpha_to_coverage>),
      KILN_COMMAND(vkCmdSetAlphaToOneEnableEXT, kSetMultisample<&sim::MultisampleState::alpha_to_one>),
      KILN_COMMAND(vkCmdSetLogicOpEnableEXT, kSet<&GraphicsState::logic_op_enable>),
      KILN_COMMAND(vkCmdSetColorBlendEnableEXT, kSetBlends<set_blend_enable>),
      KILN_COMMAND(vkCmdSetColorBlendEquationEXT, kSetBlends<set_equation>),
      KILN_COMMAND(vkCmdSetColorWriteMaskEXT, kSetBlends<set_write_mask>),
  };
}

}  // namespace kiln::vk

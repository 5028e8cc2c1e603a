// Draws and dispatches.
#include "sim/compute.h"
#include "sim/graphics/draw.h"
#include "sim/graphics/register_errata.h"
#include "vulkan/driver/commands/launch.h"
#include "vulkan/driver/commands/rendering.h"

namespace kiln::vk {
namespace {

sim::Surface surface(const Attachment& attachment, VkImageAspectFlags aspect, uint32_t view) {
  if (!attachment.view) return {};
  const Texels texels = attachment.view->texels(aspect);
  return {texels.place.address + uint64_t{view} * texels.z_pitch,
          texels.format.data,
          texels.format.swizzle,
          texels.row_pitch,
          texels.z_pitch,
          texels.sample_map};
}

sim::BlendEquation equation(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  return {static_cast<sim::BlendFactor>(source), static_cast<sim::BlendFactor>(destination),
          static_cast<sim::BlendOp>(op)};
}

sim::Framebuffer framebuffer(const Rendering& rendering, const GraphicsState& state, uint32_t view) {
  sim::Framebuffer result = {.width = rendering.area.offset.x + rendering.area.extent.width,
                             .height = rendering.area.offset.y + rendering.area.extent.height,
                             .layers = rendering.view_mask != 0 ? 1 : rendering.layers,
                             .depth = surface(rendering.depth, VK_IMAGE_ASPECT_DEPTH_BIT, view),
                             .stencil = surface(rendering.stencil, VK_IMAGE_ASPECT_STENCIL_BIT, view)};
  for (size_t i = 0; i < std::min(rendering.colors.size(), state.blends.size()); ++i) {
    const VkPipelineColorBlendAttachmentState& blend = state.blends[i];
    result.colors[i] = {surface(rendering.colors[i], VK_IMAGE_ASPECT_COLOR_BIT, view),
                        static_cast<uint8_t>(blend.colorWriteMask)};
    if (state.logic_op_enable) result.colors[i].logic_op = static_cast<sim::LogicOp>(state.logic_op);
    if (blend.blendEnable)
      result.colors[i].blend = {equation(blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp),
                                equation(blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp)};
  }
  return result;
}

sim::Rectangle intersection(const VkRect2D& a, const VkRect2D& b) {
  const int32_t x = std::max(a.offset.x, b.offset.x), y = std::max(a.offset.y, b.offset.y);
  const auto length = [](int64_t start, int64_t a_end, int64_t b_end) {
    return static_cast<uint32_t>(std::max(std::min(a_end, b_end), start) - start);
  };
  return {x, y, length(x, int64_t{a.offset.x} + a.extent.width, int64_t{b.offset.x} + b.extent.width),
          length(y, int64_t{a.offset.y} + a.extent.height, int64_t{b.offset.y} + b.extent.height)};
}

sim::FixedFunctionState fixed_function(const Rendering& rendering, const GraphicsState& state, uint32_t view) {
  sim::FixedFunctionState result = {.raster = state.raster,
                                    .multisample = state.multisample,
                                    .depth_stencil = state.depth_stencil,
                                    .blend_constants = state.blend_constants,
                                    .framebuffer = framebuffer(rendering, state, view)};
  if (state.depth_bias_enable) result.raster.depth_bias = state.depth_bias;
  for (uint32_t i = 0; i < state.viewport_count; ++i) {
    const VkViewport& from = state.viewports[i];
    result.viewports.push_back({from.x, from.y, from.width, from.height, from.minDepth, from.maxDepth,
                                intersection(state.scissors[i], rendering.area)});
  }
  return result;
}

/// The file's winding is for a domain whose origin is at the upper left.
void mirror_domain(sim::RegisterFile& registers) {
  using namespace reg::tf_param;
  const uint32_t parameters = registers.get(reg::kVgtTfParam);
  if (static_cast<Topology>(kTopology.get(parameters)) >= Topology::TriangleCw)
    registers.set(reg::kVgtTfParam, parameters ^ kTopology(1));
}

/// This holds for every draw on such a chip, so it is the device's to set, whatever the pipeline's file says.
void disable_dual_quads(sim::RegisterFile& registers) {
  registers.set(reg::kDbShaderControl, registers.get(reg::kDbShaderControl) | sim::kDualQuadDisable(1));
}

/// Shader objects have no state of their own: all comes from commands and from the attachments.
GraphicsState state_for_shaders(const Execution& execution) {
  GraphicsState state = execution.dynamic_state;
  const auto format_of = [](const Attachment& of) { return of.view ? of.view->format : VK_FORMAT_UNDEFINED; };
  const Rendering& rendering = execution.rendering;
  for (const Attachment& color : rendering.colors) state.color_formats.push_back(format_of(color));
  state.depth_stencil_format = format_of(rendering.depth.view ? rendering.depth : rendering.stencil);
  state.multiview = rendering.view_mask != 0;
  state.blends.resize(state.color_formats.size());
  state.apply_logic_op();
  if (state.topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST) state.patch_control_points = 0;
  return state;
}

/// Where shader objects are bound, it also binds the pipeline that they make.
GraphicsState prepare_draw(Execution& execution) {
  BindPoint& bound = execution.bind_points[VK_PIPELINE_BIND_POINT_GRAPHICS];
  Shader* const vertex_shader = execution.shaders.front();
  if (!vertex_shader) return merge_dynamic_state(bound.bound_pipeline().graphics, execution.dynamic_state);
  GraphicsState state = state_for_shaders(execution);
  bound.pipeline = &vertex_shader->link(execution.shaders, state);
  return state;
}

void run_draw(Execution& execution, sim::VertexStream stream, LaunchValues values) {
  GraphicsState state = prepare_draw(execution);
  const Pipeline& pipeline = execution.bind_points[VK_PIPELINE_BIND_POINT_GRAPHICS].bound_pipeline();
  state.raster.unrestricted_depth = pipeline.unrestricted_depth;
  state.multisample.sample_shading |= pipeline.object.per_sample;
  stream.topology = static_cast<sim::Topology>(state.topology);
  stream.primitive_restart = state.primitive_restart;
  values.vertex_strides = state.strides;
  for (const uint32_t view : views_of(execution.rendering.view_mask)) {
    values.view = view;
    const Launch launch(execution, VK_PIPELINE_BIND_POINT_GRAPHICS, values);
    if (state.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT) mirror_domain(execution.simulator.registers);
    if (execution.gpu.hardware().has(sim::Trait::BrokenDualQuad)) disable_dual_quads(execution.simulator.registers);
    execution.samples_passed +=
        sim::draw(execution.simulator, stream, fixed_function(execution.rendering, state, view));
  }
}

void draw_one(Execution& execution, const VkDrawIndirectCommand& draw, uint32_t id) {
  run_draw(execution, {.count = draw.vertexCount, .instances = draw.instanceCount},
           {.base_vertex = draw.firstVertex, .base_instance = draw.firstInstance, .draw_id = id});
}

void draw_one(Execution& execution, const VkDrawIndexedIndirectCommand& draw, uint32_t id) {
  if (execution.index_bytes == 0) throw sim::Fault("an indexed draw has no index buffer bound");
  const uint64_t skipped = std::min(uint64_t{draw.firstIndex} * execution.index_bytes, execution.index_buffer.bytes);
  run_draw(
      execution,
      {.count = draw.indexCount,
       .instances = draw.instanceCount,
       .index_bytes = execution.index_bytes,
       .index_address = execution.index_buffer.address + skipped,
       .index_limit = static_cast<uint32_t>((execution.index_buffer.bytes - skipped) / execution.index_bytes)},
      {.base_vertex = static_cast<uint32_t>(draw.vertexOffset), .base_instance = draw.firstInstance, .draw_id = id});
}

template <class Draw>
constexpr auto kDraw = [](Execution& execution, auto... members) { draw_one(execution, Draw{members...}, 0); };

template <class Draw>
void draw_indirect(Execution& execution, VkBuffer draws, VkDeviceSize offset, uint32_t count, uint32_t stride) {
  for (uint32_t i = 0; i < count; ++i) draw_one(execution, draws->read<Draw>(offset + uint64_t{i} * stride), i);
}

template <class Draw>
void draw_indirect_count(Execution& execution, VkBuffer draws, VkDeviceSize offset, VkBuffer counts,
                         VkDeviceSize count_offset, uint32_t most, uint32_t stride) {
  draw_indirect<Draw>(execution, draws, offset, std::min(counts->read<uint32_t>(count_offset), most), stride);
}

void dispatch_base(Execution& execution, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, uint32_t y,
                   uint32_t z) {
  const Launch launch(execution, VK_PIPELINE_BIND_POINT_COMPUTE, {.group_counts = {x, y, z}});
  execution.simulator.registers.set(reg::kComputeStartX, base_x);
  execution.simulator.registers.set(reg::kComputeStartY, base_y);
  execution.simulator.registers.set(reg::kComputeStartZ, base_z);
  sim::dispatch(execution.simulator, {x, y, z});
}

void dispatch(Execution& execution, uint32_t x, uint32_t y, uint32_t z) { dispatch_base(execution, 0, 0, 0, x, y, z); }

void dispatch_indirect(Execution& execution, VkBuffer counts, VkDeviceSize offset) {
  const auto [x, y, z] = counts->read<VkDispatchIndirectCommand>(offset);
  dispatch(execution, x, y, z);
}

}  // namespace

CommandTable work_commands() {
  return {
      KILN_COMMAND(vkCmdDraw, kRecord<kDraw<VkDrawIndirectCommand>>),
      KILN_COMMAND(vkCmdDrawIndexed, kRecord<kDraw<VkDrawIndexedIndirectCommand>>),
      KILN_COMMAND(vkCmdDrawIndirect, kRecord<draw_indirect<VkDrawIndirectCommand>>),
      KILN_COMMAND(vkCmdDrawIndexedIndirect, kRecord<draw_indirect<VkDrawIndexedIndirectCommand>>),
      KILN_COMMAND(vkCmdDrawIndirectCount, kRecord<draw_indirect_count<VkDrawIndirectCommand>>),
      KILN_COMMAND(vkCmdDrawIndexedIndirectCount, kRecord<draw_indirect_count<VkDrawIndexedIndirectCommand>>),
      KILN_COMMAND(vkCmdDispatch, kRecord<dispatch>),
      KILN_COMMAND(vkCmdDispatchBase, kRecord<dispatch_base>),
      KILN_COMMAND(vkCmdDispatchIndirect, kRecord<dispatch_indirect>),
  };
}

}  // namespace kiln::vk

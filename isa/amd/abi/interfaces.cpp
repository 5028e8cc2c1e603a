#include "isa/amd/abi/interfaces.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

using ir::Builtin;
namespace slot = ir::slot;

constexpr uint32_t kMaxColorTargets = 8;
constexpr uint32_t kMaxAttributeOffset = 2047;

Numeric numeric_of(ir::NumberKind kind) {
  return kind == ir::NumberKind::Float    ? Numeric::Float
         : kind == ir::NumberKind::Signed ? Numeric::Sint
                                          : Numeric::Uint;
}

FormatInfo known_format(Format format, const std::string& user) {
  const std::optional<FormatInfo> info = describe(format);
  if (!info) unsupported("format " + std::to_string(static_cast<uint32_t>(format)) + " of " + user);
  return *info;
}

/// The binding's place in the table, to which it is added if it is new.
uint32_t buffer_of(VertexAbi& vertex, uint32_t binding) {
  std::vector<uint32_t>& buffers = vertex.buffers;
  const auto position = static_cast<uint32_t>(std::find(buffers.begin(), buffers.end(), binding) - buffers.begin());
  if (position == buffers.size()) buffers.push_back(binding);
  return position;
}

/// RADV fills the table in the order of the bindings.
void sort_vertex_buffers(VertexAbi& vertex) {
  const std::vector<uint32_t> by_first_use = vertex.buffers;
  if (std::ranges::is_sorted(by_first_use)) return;
  std::ranges::sort(vertex.buffers);
  for (VertexFetch& fetch : vertex.fetches) fetch.buffer = buffer_of(vertex, by_first_use[fetch.buffer]);
}

VertexFetch given_fetch(VertexAbi& vertex, const std::vector<VertexAttribute>& attributes, uint32_t location) {
  const std::string name = "the vertex attribute at location " + std::to_string(location);
  auto attribute = std::ranges::find(attributes, location, &VertexAttribute::location);
  if (attribute == attributes.end())
    attribute = std::ranges::find(attributes, location - 1, &VertexAttribute::location);
  const std::string missing = name + " is not in the pipeline state";
  if (attribute == attributes.end()) bad_input(missing);
  // A format of 64 bits is fetched as words, and those after the fourth belong to the next location.
  const uint32_t skipped_words = 4 * (location - attribute->location);
  FormatInfo format = known_format(attribute->format, name);
  const uint32_t words = format.bits == 64 ? 2 * format.channels : 0;
  if (skipped_words != 0 && words <= skipped_words) bad_input(missing);
  if (words != 0)
    format = {static_cast<uint8_t>(std::min(words - skipped_words, 4U)), 32, Numeric::Uint, false, false, format.fetch};
  if (format.fetch == reg::DataFormat::Invalid) unsupported("the format of " + name);
  if (attribute->offset > kMaxAttributeOffset) bad_input(name + " has an offset above 2047");
  return {format, buffer_of(vertex, attribute->binding), attribute->offset + 4 * skipped_words,
          attribute->per_instance};
}

void plan_color(const PipelineState& state, const ir::Shader& shader, const Usage& usage, uint32_t location,
                PixelAbi& pixel) {
  // The blender waits for both of its sources, so neither can be left out.
  const bool is_blend_source = state.dual_source_blend && location < 2;
  if (usage.outputs[location] == 0 && !is_blend_source) return;
  const ir::NumberKind kind = shader.outputs[location].kind;
  FormatInfo attachment =
      kind == ir::NumberKind::Float ? FormatInfo{4, 8, Numeric::Unorm} : FormatInfo{4, 32, numeric_of(kind)};
  const bool for_coverage = location == 0 && state.alpha_to_coverage;
  bool needs_alpha = for_coverage;
  if (state.color_targets) {
    const uint32_t at = state.dual_source_blend && location == 1 ? 0 : location;
    const ColorTarget target = at < state.color_targets->size() ? (*state.color_targets)[at] : ColorTarget{};
    if (target.format != Format::Undefined && target.write_mask != 0) {
      attachment = known_format(target.format, "colour target " + std::to_string(at));
      if (attachment.bits == 64) bad_input("colour target " + std::to_string(at) + " has a format of 64 bits");
      needs_alpha |= target.blend;
    } else if (!for_coverage) {
      return;
    }
  }
  const reg::ExportFormat format = export_format(attachment, needs_alpha);
  const uint8_t channels = format == reg::ExportFormat::R32 ? 1 : format == reg::ExportFormat::GR32 ? 3 : 15;
  pixel.colors.push_back({location, attachment, format, channels});
}

}  // namespace

void plan_fetches(const PipelineState& state, UsedShader first, VertexAbi& vertex) {
  uint32_t packed_offset = 0;
  for (uint32_t location = 0; location < slot::kLocationCount; ++location) {
    const ir::InterfaceSlot& input = first.shader.inputs[location];
    const auto channels = static_cast<uint8_t>(std::bit_width(input.components));
    if (first.usage.inputs[location] != 0) {
      vertex.fetches[location] =
          state.vertex_attributes
              ? given_fetch(vertex, *state.vertex_attributes, location)
              : VertexFetch{{channels, 32, numeric_of(input.kind)}, buffer_of(vertex, 0), packed_offset};
      vertex.needs_instance_id |= vertex.fetches[location].per_instance;
    }
    packed_offset += 4 * channels;
  }
  sort_vertex_buffers(vertex);
}

void plan_pixel_inputs(const PipelineState& state, const ir::Shader& shader, const Usage& usage, PixelAbi& pixel) {
  pixel.per_sample = shader.runs_per_sample || state.sample_shading;
  const auto bit = [](PixelInput input) { return 1U << static_cast<uint32_t>(input); };
  const bool mask = usage[Builtin::SampleMaskIn] != 0;
  uint32_t inputs = usage.barycentrics;
  inputs |= (usage[Builtin::FragCoord] | usage[Builtin::SamplePosition]) * bit(PixelInput::Position);
  if (usage[Builtin::FrontFacing] != 0) inputs |= bit(PixelInput::Facing);
  if (usage[Builtin::SampleId] != 0 || (mask && pixel.per_sample)) inputs |= bit(PixelInput::Ancillary);
  if (mask) inputs |= bit(PixelInput::Coverage);
  // The hardware wants some weights in any case, and perspective ones for the position's w.
  const uint32_t required = reg::ps_input::kPosWFloatEna.get(inputs) != 0 ? 0x0f : 0x7f;
  if ((inputs & required) == 0) inputs |= reg::ps_input::kPerspCenterEna(1);
  pixel.inputs = inputs;
}

void plan_pixel_exports(const PipelineAbi& pipeline, const ir::Shader& shader, const Usage& usage, PixelAbi& pixel) {
  const PipelineState& state = pipeline.state;
  for (uint32_t location = 0; location < kMaxColorTargets; ++location)
    plan_color(state, shader, usage, location, pixel);
  using enum reg::ExportFormat;
  const bool depth = usage.outputs[slot::kFragDepth] != 0;
  const bool stencil = usage.outputs[slot::kStencilReference] != 0;
  pixel.depth_format = usage.outputs[slot::kSampleMask] != 0 ? ABGR32 : stencil ? GR32 : depth ? R32 : Zero;
  pixel.depth_has_alpha =
      pixel.depth_format != Zero && state.alpha_to_coverage && pipeline.chip.has(enc::Feature::AlphaInDepthExport);
  if (pixel.depth_has_alpha) pixel.depth_format = ABGR32;
}

uint32_t PixelAbi::input_vgpr(uint32_t bit) const {
  constexpr uint32_t kPairs = 0x77;
  const uint32_t before = inputs & ((1U << bit) - 1);
  return std::popcount(before) + std::popcount(before & kPairs);
}

}  // namespace kiln::amd

#include "cli/fossilize/graphics.h"

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cmath>

#include "cli/fossilize/refusals.h"
#include "ir/diagnostic.h"

namespace kiln::cli::fossilize {
namespace {

constexpr uint32_t kInputPart = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr uint32_t kGeometryPart = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr uint32_t kFragmentPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr uint32_t kOutputPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
constexpr uint32_t kAllParts = kInputPart | kGeometryPart | kFragmentPart | kOutputPart;

/// Four parts need far fewer, however they nest. It ends a chain of libraries that link each other.
constexpr size_t kMaxLibraries = 32;

constexpr const char* kStateKeys[] = {"vertexInputState",  "inputAssemblyState", "tessellationState",
                                      "viewportState",     "rasterizationState", "multisampleState",
                                      "depthStencilState", "colorBlendState"};

void read_vertex_input(const Node& info, PipelineState& state) {
  const std::vector<Node> bindings = info.list("bindings");
  for (const Node& attribute : info.list("attributes")) {
    const uint32_t number = attribute["binding"].number();
    const auto binding = std::ranges::find(bindings, number, [](const Node& each) { return each["binding"].number(); });
    if (binding == bindings.end()) info.fail("a vertex attribute has no binding");
    const bool per_instance = (*binding)["inputRate"].number() == VK_VERTEX_INPUT_RATE_INSTANCE;
    state.vertex_attributes->push_back({attribute["location"].number(), number, Format{attribute["format"].number()},
                                        attribute["offset"].number(), per_instance});
  }
}

Topology primitive_kind(uint32_t topology) {
  constexpr uint32_t kLines[] = {VK_PRIMITIVE_TOPOLOGY_LINE_LIST, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                                 VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY,
                                 VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY};
  if (topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST) return Topology::Points;
  return std::ranges::count(kLines, topology) != 0 ? Topology::Lines : Topology::Triangles;
}

void read_tessellation(const Node& info, PipelineState& state) {
  state.patch_control_points = info["patchControlPoints"].number();
  if (const auto origin = info.extension(VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO))
    state.lower_left_domain_origin = (*origin)["domainOrigin"].number() == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
}

void read_multisampling(const Node& info, PipelineState& state) {
  if (info["alphaToOneEnable"].flag()) unsupported("alpha to one");
  state.samples = info["rasterizationSamples"].number();
  state.alpha_to_coverage = info["alphaToCoverageEnable"].flag();
  if (!info["sampleShadingEnable"].flag()) return;
  // The hardware shades a power of two of the samples. Kiln's code runs once for each pixel, or for each sample.
  const auto samples = static_cast<float>(state.samples);
  const float shaded = std::ceil(info["minSampleShading"].real() * samples);
  state.sample_shading = 2 * shaded > samples;
  if (!state.sample_shading && shaded > 1) unsupported("sample shading of only some samples");
}

struct Subpass {
  std::vector<Format> color_formats;
  bool has_views = false;
};

Subpass subpass_in(const Node& pass, uint32_t index) {
  const std::vector<Node> subpasses = pass.list("subpasses");
  if (index >= subpasses.size()) pass.fail("it lacks a pipeline's subpass");
  const Node& info = subpasses[index];
  check_extensions(pass);
  check_extensions(info);

  Subpass subpass;
  const std::vector<Node> attachments = pass.list("attachments");
  for (const Node& reference : info.list("colorAttachments")) {
    const uint32_t number = reference["attachment"].number();
    const bool is_used = number != VK_ATTACHMENT_UNUSED;
    if (is_used && number >= attachments.size()) pass.fail("it lacks a subpass's attachment");
    subpass.color_formats.push_back(is_used ? Format{attachments[number]["format"].number()} : Format::Undefined);
  }
  // The second version of render passes has the mask in each subpass, and the first in an extension.
  if (const std::optional<Node> mask = info.find("viewMask")) subpass.has_views = mask->flag();
  if (const std::optional<Node> views = pass.extension(VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO))
    subpass.has_views = std::ranges::any_of(views->list("viewMasks"), &Node::flag);
  return subpass;
}

Subpass subpass_of(const Node& pipeline, SharedObjects& objects) {
  if (const Hash pass = pipeline["renderPass"].hash(); pass != 0)
    return subpass_in(objects.at(Tag::RenderPass, pass), pipeline["subpass"].number());
  Subpass subpass;
  if (const std::optional<Node> rendering = pipeline.extension(VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO)) {
    for (const Node& format : rendering->list("colorAttachmentFormats"))
      subpass.color_formats.push_back(Format{format.number()});
    subpass.has_views = (*rendering)["viewMask"].flag();
  }
  return subpass;
}

/// A minimum or a maximum has no factors.
bool reads_second_source(const Node& blend, const char* operation, const char* source, const char* destination) {
  const uint32_t op = blend[operation].number();
  const uint32_t highest_factor = std::max(blend[source].number(), blend[destination].number());
  return op != VK_BLEND_OP_MIN && op != VK_BLEND_OP_MAX && highest_factor >= VK_BLEND_FACTOR_SRC1_COLOR;
}

void read_color_targets(const Node& pipeline, const std::vector<Format>& formats, PipelineState& state) {
  if (std::ranges::all_of(formats, [](Format format) { return format == Format::Undefined; })) return;
  const Node info = pipeline["colorBlendState"];
  const std::vector<Node> blends = info.list("attachments");
  if (blends.size() < formats.size()) info.fail("an attachment has no blend state");
  const std::optional<Node> writes = info.extension(VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT);
  const std::vector<Node> enables = writes ? writes->list("colorWriteEnables") : std::vector<Node>();
  const bool has_logic_op = info["logicOpEnable"].flag();  // It turns blending off.

  std::vector<ColorTarget>& targets = *state.color_targets;
  for (size_t n = 0; n < formats.size(); ++n) {
    ColorTarget& target = targets.emplace_back(ColorTarget{formats[n]});
    if (target.format == Format::Undefined) continue;
    const bool is_written = n >= enables.size() || enables[n].flag();
    target.write_mask = is_written ? blends[n]["colorWriteMask"].number() & 0xf : 0;
    target.blend = blends[n]["blendEnable"].flag() && !has_logic_op;
    if (target.blend && blends[n]["colorBlendOp"].number() > VK_BLEND_OP_MAX) unsupported("an advanced blend");
  }
  state.dual_source_blend =
      targets[0].blend && targets[0].write_mask != 0 &&
      (reads_second_source(blends[0], "colorBlendOp", "srcColorBlendFactor", "dstColorBlendFactor") ||
       reads_second_source(blends[0], "alphaBlendOp", "srcAlphaBlendFactor", "dstAlphaBlendFactor"));
}

}  // namespace

bool is_library(const Node& pipeline) { return (create_flags(pipeline) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0; }

GraphicsPipeline::GraphicsPipeline(const Archive& archive, const Node& info, std::vector<Hash>& linked) : infos_{info} {
  for (size_t i = 0; i < infos_.size(); ++i) {
    const Node each = infos_[i];
    const std::optional<Node> list = each.extension(VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const std::vector<Node> libraries = list ? list->list("libraries") : std::vector<Node>();
    if (infos_.size() + libraries.size() > kMaxLibraries) info.fail("its libraries link each other without end");
    for (const Node& library : libraries) {
      linked.push_back(library.hash());
      infos_.push_back(read_object(archive, Tag::GraphicsPipeline, library.hash()));
    }
    const std::optional<Node> own = each.extension(VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const bool is_whole = libraries.empty() && !is_library(each);
    parts_.push_back(is_whole ? kAllParts : own ? (*own)["flags"].number() : 0);
  }
}

const Node& GraphicsPipeline::part(uint32_t bit) const {
  const auto found = std::ranges::find_if(parts_, [&](uint32_t parts) { return (parts & bit) != 0; });
  if (found == parts_.end()) infos_.front().fail("its libraries lack a part of the state");
  return infos_[static_cast<size_t>(found - parts_.begin())];
}

bool GraphicsPipeline::discards_primitives() const {
  const Node& geometry = part(kGeometryPart);
  const std::optional<Node> rasterization = geometry.find("rasterizationState");
  return rasterization && (*rasterization)["rasterizerDiscardEnable"].flag() &&
         !is_dynamic(geometry, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
}

std::vector<Node> GraphicsPipeline::stages() const {
  const auto is_fragment = [](const Node& stage) { return stage["stage"].number() == VK_SHADER_STAGE_FRAGMENT_BIT; };
  std::vector<Node> stages = part(kGeometryPart).list("stages");
  std::erase_if(stages, is_fragment);
  if (!discards_primitives())
    std::ranges::copy_if(part(kFragmentPart).list("stages"), std::back_inserter(stages), is_fragment);
  return stages;
}

bool GraphicsPipeline::has_stage(uint32_t bit) const {
  return std::ranges::count(stages(), bit, [](const Node& stage) { return stage["stage"].number(); }) != 0;
}

void GraphicsPipeline::read_fixed_function(SharedObjects& objects, PipelineState& state) const {
  const bool has_tessellation = has_stage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT);
  const uint32_t parts_in_use = discards_primitives() ? kInputPart | kGeometryPart : kAllParts;
  for (size_t i = 0; i < infos_.size(); ++i) {
    const uint32_t parts = parts_[i] & parts_in_use;
    if (parts == 0) continue;
    check_dynamic_state(infos_[i], parts, has_tessellation);
    for (const char* key : kStateKeys) {
      if (const std::optional<Node> info = infos_[i].find(key)) check_extensions(*info);
    }
  }

  state.vertex_attributes.emplace();
  state.color_targets.emplace();
  read_vertex_input(part(kInputPart)["vertexInputState"], state);
  state.topology = primitive_kind(part(kInputPart)["inputAssemblyState"]["topology"].number());
  if (has_tessellation) read_tessellation(part(kGeometryPart)["tessellationState"], state);
  state.multiview = subpass_of(part(kGeometryPart), objects).has_views;
  if (discards_primitives()) return;

  const Node& output = part(kOutputPart);
  read_multisampling(output["multisampleState"], state);
  if (has_stage(VK_SHADER_STAGE_FRAGMENT_BIT))
    read_color_targets(output, subpass_of(output, objects).color_formats, state);
}

}  // namespace kiln::cli::fossilize

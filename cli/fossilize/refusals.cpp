#include "cli/fossilize/refusals.h"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <span>

#include "ir/diagnostic.h"

namespace kiln::cli::fossilize {
namespace {

// These are newer than the oldest Vulkan header that Kiln builds with.
constexpr uint32_t kCreateFlags2Type = 1000470005;
constexpr uint32_t kAttachmentLocationsType = 1000232001;
constexpr uint32_t kInputAttachmentIndicesType = 1000232002;
constexpr uint32_t kDepthBiasRepresentationType = 1000283002;
constexpr uint32_t kDepthClampControlType = 1000582001;
constexpr uint32_t kDynamicDiscardRectangleEnable = 1000099001;
constexpr uint32_t kDynamicDiscardRectangleMode = 1000099002;
constexpr uint32_t kDynamicFeedbackLoopEnable = 1000524000;
constexpr uint32_t kDynamicDepthClampRange = 1000582000;
constexpr uint64_t kDescriptorHeapFlag = uint64_t{1} << 36;
constexpr uint64_t kCaptureDataFlag = uint64_t{1} << 31;

struct Enumerant {
  uint64_t value;
  std::string_view name;
};

constexpr Enumerant kStructureNames[] = {
#include "cli/structure_type_names.inc"
};
constexpr Enumerant kDynamicStateNames[] = {
#include "cli/dynamic_state_names.inc"
};

std::string name_in(std::span<const Enumerant> names, uint64_t value) {
  const auto found = std::ranges::find(names, value, &Enumerant::value);
  return found != names.end() ? std::string(found->name) : std::to_string(value);
}

constexpr uint64_t kHarmlessFlags =
    kCaptureDataFlag | VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT | VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT |
    VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_DISPATCH_BASE_BIT |
    VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR |
    VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
    VK_PIPELINE_CREATE_LIBRARY_BIT_KHR | VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT |
    VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT | VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT |
    VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
    VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT | VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT;

constexpr Enumerant kRefusedFlags[] = {
    {VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT, "a view index that is the device's index"},
    {VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR, "a shading rate attachment"},
    {VK_PIPELINE_CREATE_RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_BIT_EXT, "a fragment density map"},
    {kDescriptorHeapFlag, "a descriptor heap"}};

/// Those that are read elsewhere, or that change only registers which the driver sets.
constexpr uint32_t kHarmlessStructures[] = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                            VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                            VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
                                            VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO,
                                            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT,
                                            VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                            VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO,
                                            VK_STRUCTURE_TYPE_RENDER_PASS_CREATION_CONTROL_EXT,
                                            VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE,
                                            kCreateFlags2Type,
                                            kInputAttachmentIndicesType,
                                            kDepthBiasRepresentationType,
                                            kDepthClampControlType};

/// A structure that does no harm while it leaves its feature off.
struct Feature {
  uint32_t type;
  const char* name;
  bool (*is_on)(const Node& info);
};

bool has_divisor(const Node& info) {
  return std::ranges::any_of(info.list("vertexBindingDivisors"),
                             [](const Node& each) { return each["divisor"].number() != 1; });
}

bool has_shading_rate(const Node& info) {
  const std::optional<Node> size = info.find("fragmentSize");
  const bool is_coarse = size && ((*size)["width"].number() != 1 || (*size)["height"].number() != 1);
  return is_coarse || std::ranges::any_of(info.list("combinerOps"), &Node::flag);
}

bool moves_attachments(const Node& info) {
  uint32_t attachment = 0;
  return std::ranges::any_of(info.list("colorAttachmentLocations"),
                             [&](const Node& location) { return location.number() != attachment++; });
}

constexpr Feature kFeatures[] = {
    {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, "a vertex attribute divisor", has_divisor},
    {VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, "a fragment shading rate",
     has_shading_rate},
    {kAttachmentLocationsType, "a remapping of attachments' locations", moves_attachments},
    {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, "a rasterised stream other than 0",
     [](const Node& info) { return info["rasterizationStream"].flag(); }},
    {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT,
     "the last vertex as the provoking one", [](const Node& info) { return info["provokingVertexMode"].flag(); }},
    {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, "conservative rasterisation",
     [](const Node& info) { return info["conservativeRasterizationMode"].flag(); }},
    {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT, "line smoothing",
     [](const Node& info) {
       return info["lineRasterizationMode"].number() == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
     }},
    {VK_STRUCTURE_TYPE_PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, "a choice of sample locations",
     [](const Node& info) { return info["sampleLocationsEnable"].flag(); }},
    {VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, "a shading rate attachment",
     [](const Node& /*info*/) { return true; }}};

/// Those that change only registers which the driver sets. A topology stays within its class.
constexpr uint32_t kHarmlessDynamicStates[] = {VK_DYNAMIC_STATE_VIEWPORT,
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
                                               VK_DYNAMIC_STATE_DISCARD_RECTANGLE_EXT,
                                               VK_DYNAMIC_STATE_LINE_STIPPLE_EXT,
                                               VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT,
                                               VK_DYNAMIC_STATE_LOGIC_OP_EXT,
                                               VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT,
                                               VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT,
                                               VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT,
                                               VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
                                               VK_DYNAMIC_STATE_SAMPLE_MASK_EXT,
                                               kDynamicDiscardRectangleEnable,
                                               kDynamicDiscardRectangleMode,
                                               kDynamicFeedbackLoopEnable,
                                               kDynamicDepthClampRange};

constexpr uint32_t kDynamicTessellationStates[] = {VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT,
                                                   VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT};

constexpr uint32_t kDynamicOutputStates[] = {
    VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT,      VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
    VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT,    VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT,
    VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT,         VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT,
    VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT};

/// A library's list may hold the states of other parts, which Vulkan then ignores.
bool changes_code(uint32_t state, uint32_t parts, bool has_tessellation) {
  if (std::ranges::count(kHarmlessDynamicStates, state) != 0) return false;
  if (std::ranges::count(kDynamicTessellationStates, state) != 0)
    return has_tessellation && (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT) != 0;
  if (std::ranges::count(kDynamicOutputStates, state) != 0)
    return (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT) != 0;
  if (state == VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)
    return (parts & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT) != 0;
  return true;
}

std::vector<Node> dynamic_states(const Node& pipeline) {
  const std::optional<Node> info = pipeline.find("dynamicState");
  return info ? info->list("dynamicState") : std::vector<Node>();
}

}  // namespace

uint64_t create_flags(const Node& pipeline) {
  return pipeline.extension(kCreateFlags2Type).value_or(pipeline)["flags"].wide_number();
}

void check_create_flags(const Node& pipeline) {
  const uint64_t flags = create_flags(pipeline) & ~kHarmlessFlags;
  for (const Enumerant& flag : kRefusedFlags) {
    if ((flags & flag.value) != 0) unsupported(std::string(flag.name));
  }
  if (flags != 0) unsupported(fmt::format("the create flag {:#x}", flags & -flags));
}

void check_extensions(const Node& structure) {
  for (const Node& link : structure.list("pNext")) {
    const uint32_t type = link["sType"].number();
    if (std::ranges::count(kHarmlessStructures, type) != 0) continue;
    const Feature* feature = std::ranges::find(kFeatures, type, &Feature::type);
    if (feature == std::end(kFeatures)) unsupported("the structure " + name_in(kStructureNames, type));
    if (feature->is_on(link)) unsupported(feature->name);
  }
}

void check_dynamic_state(const Node& pipeline, uint32_t parts, bool has_tessellation) {
  for (const Node& state : dynamic_states(pipeline)) {
    if (changes_code(state.number(), parts, has_tessellation))
      unsupported("the dynamic state " + name_in(kDynamicStateNames, state.number()));
  }
}

bool is_dynamic(const Node& pipeline, uint32_t state) {
  return std::ranges::count(dynamic_states(pipeline), state, &Node::number) != 0;
}

}  // namespace kiln::cli::fossilize

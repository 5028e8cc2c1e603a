#include "cli/input/state_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "api/check_state.h"
#include "api/spelling.h"
#include "cli/input/json.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"
#include "ir/spelling.h"

namespace kiln::cli {
namespace {

constexpr uint32_t kVersion = 1;

struct NamedFormat {
  std::string_view name;
  uint32_t number;
};

constexpr NamedFormat kFormats[] = {
#include "cli/format_names.inc"
};

// In the order of their enumerations.
constexpr std::array<std::string_view, 3> kTopologies = {"points", "lines", "triangles"};
constexpr std::array<std::string_view, 3> kGroupCounts = {"used", "all", "pointer"};

void read_optional(const JsonValue& object, std::string_view key, uint32_t& number) {
  if (const JsonValue* value = object.find(key)) number = value->number();
}

void read_optional(const JsonValue& object, std::string_view key, bool& flag) {
  if (const JsonValue* value = object.find(key)) flag = value->boolean();
}

template <class Element>
std::vector<Element> read_list(const JsonValue& list, Element read(const JsonValue&)) {
  std::vector<Element> elements;
  for (const JsonValue& value : list.elements()) elements.push_back(read(value));
  return elements;
}

Format read_format(const JsonValue& value) {
  constexpr std::string_view kPrefix = "VK_FORMAT_";
  std::string_view name = value.string();
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  const auto* format = std::ranges::find(kFormats, name, &NamedFormat::name);
  if (format == std::end(kFormats)) value.fail(api::unknown_name("format", name, api::names_of(kFormats)));
  return Format{format->number};
}

DescriptorPlacement read_placement(const JsonValue& value) {
  value.allow_keys({"offset", "stride", "sampler_offset"});
  DescriptorPlacement placement{value.at("offset").number(), value.at("stride").number()};
  read_optional(value, "sampler_offset", placement.sampler_offset);
  return placement;
}

SamplerDescriptor read_sampler(const JsonValue& list) {
  SamplerDescriptor words{};
  if (list.elements().size() != words.size()) list.fail("a sampler's descriptor is a list of 4 numbers");
  std::ranges::transform(list.elements(), words.begin(), [](const JsonValue& word) { return word.number(); });
  return words;
}

DescriptorBinding read_binding(const JsonValue& value) {
  value.allow_keys({"set", "binding", "type", "count", "placement", "immutable_sampler"});
  DescriptorBinding binding;
  read_optional(value, "set", binding.set);
  binding.binding = value.at("binding").number();
  binding.type =
      static_cast<DescriptorType>(value.at("type").choice("descriptor type", ir::spelling::kDescriptorTypes));
  read_optional(value, "count", binding.count);
  if (const JsonValue* placement = value.find("placement")) {
    binding.placement = read_placement(*placement);
    if (binding.type == DescriptorType::CombinedImageSampler && placement->find("sampler_offset") == nullptr) {
      placement->fail("a combined image sampler needs a 'sampler_offset'");
    }
  }
  if (const JsonValue* sampler = value.find("immutable_sampler")) binding.immutable_sampler = read_sampler(*sampler);
  return binding;
}

PipelineLayout read_layout(const JsonValue& value) {
  value.allow_keys({"bindings", "push_constant_bytes"});
  PipelineLayout layout;
  if (const JsonValue* bindings = value.find("bindings")) layout.bindings = read_list(*bindings, read_binding);
  read_optional(value, "push_constant_bytes", layout.push_constant_bytes);
  return layout;
}

VertexAttribute read_attribute(const JsonValue& value) {
  value.allow_keys({"location", "binding", "format", "offset", "per_instance"});
  VertexAttribute attribute;
  attribute.location = value.at("location").number();
  read_optional(value, "binding", attribute.binding);
  attribute.format = read_format(value.at("format"));
  read_optional(value, "offset", attribute.offset);
  read_optional(value, "per_instance", attribute.per_instance);
  return attribute;
}

uint8_t read_write_mask(const JsonValue& value) {
  uint8_t mask = 0;
  for (const char letter : value.string()) {
    const size_t channel = std::string_view("rgbaRGBA").find(letter);
    if (channel == std::string_view::npos) value.fail("a write mask is made of the letters r, g, b and a");
    mask |= 1U << channel % 4;
  }
  return mask;
}

ColorTarget read_color_target(const JsonValue& value) {
  ColorTarget target;
  if (value.is_null()) return target;
  value.allow_keys({"format", "write_mask", "blend"});
  target.format = read_format(value.at("format"));
  if (const JsonValue* mask = value.find("write_mask")) target.write_mask = read_write_mask(*mask);
  read_optional(value, "blend", target.blend);
  return target;
}

/// Reads one key into the state and checks the result, so that a broken rule is laid at that key's door.
void read_part(const JsonValue& root, std::string_view key, PipelineState& state, auto read) {
  const JsonValue* value = root.find(key);
  if (value == nullptr) return;
  read(*value);
  value->blame([&] { api::check_state(state); });
}

}  // namespace

PipelineState read_state(const JsonValue& root) {
  // A newer file's version explains more than its unknown keys do.
  root.check_version(kVersion, false);
  root.allow_keys({"$schema",
                   "version",
                   "layout",
                   "vertex_attributes",
                   "color_targets",
                   "topology",
                   "patch_control_points",
                   "lower_left_domain_origin",
                   "samples",
                   "sample_shading",
                   "alpha_to_coverage",
                   "dual_source_blend",
                   "multiview",
                   "robust_buffer_access",
                   "robust_buffer_access2",
                   "robust_image_access",
                   "null_descriptors",
                   "pointer_high",
                   "fmask_descriptors",
                   "truncating_samplers",
                   "compressed_storage_images",
                   "group_counts",
                   "dynamic_buffer_table",
                   "sealed"});

  using Value = const JsonValue&;
  PipelineState state;
  read_part(root, "layout", state, [&](Value value) { state.layout = read_layout(value); });
  read_part(root, "vertex_attributes", state,
            [&](Value value) { state.vertex_attributes = read_list(value, read_attribute); });
  read_part(root, "color_targets", state,
            [&](Value value) { state.color_targets = read_list(value, read_color_target); });
  read_part(root, "samples", state, [&](Value value) { state.samples = value.number(); });
  read_part(root, "topology", state,
            [&](Value value) { state.topology = static_cast<Topology>(value.choice("topology", kTopologies)); });
  read_part(root, "patch_control_points", state, [&](Value value) { state.patch_control_points = value.number(); });
  read_optional(root, "lower_left_domain_origin", state.lower_left_domain_origin);
  read_optional(root, "sample_shading", state.sample_shading);
  read_optional(root, "alpha_to_coverage", state.alpha_to_coverage);
  read_optional(root, "dual_source_blend", state.dual_source_blend);
  read_optional(root, "multiview", state.multiview);
  read_optional(root, "robust_buffer_access", state.robust_buffer_access);
  read_optional(root, "robust_buffer_access2", state.robust_buffer_access2);
  read_optional(root, "robust_image_access", state.robust_image_access);
  read_optional(root, "null_descriptors", state.null_descriptors);
  read_optional(root, "pointer_high", state.pointer_high);
  read_optional(root, "fmask_descriptors", state.fmask_descriptors);
  read_optional(root, "truncating_samplers", state.truncating_samplers);
  read_optional(root, "compressed_storage_images", state.compressed_storage_images);
  if (const JsonValue* value = root.find("group_counts"))
    state.group_counts = static_cast<GroupCounts>(value->choice("way to pass group counts", kGroupCounts));
  read_optional(root, "dynamic_buffer_table", state.dynamic_buffer_table);
  read_optional(root, "sealed", state.sealed);
  return state;
}

PipelineState parse_state(std::string_view bytes, const std::string& name) {
  const JsonFile file{name, frontend::decode_text(bytes, name)};
  const JsonValue root = JsonValue::parse(file);
  PipelineState state = read_state(root);
  root.check_version(kVersion, true);
  return state;
}

}  // namespace kiln::cli

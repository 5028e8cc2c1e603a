#include "api/check_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>

#include "ir/diagnostic.h"

namespace kiln::api {
namespace {

constexpr uint32_t kMaxSets = 32;
constexpr uint32_t kMaxDescriptors = 1 << 23;  // In all bindings; keeps every offset within 31 bits.
constexpr uint32_t kMaxPushConstantBytes = 256;
constexpr uint32_t kMaxVertexInputs = 32;
constexpr uint32_t kMaxAttributeOffset = 0x7fff'ffff;
constexpr uint32_t kMaxColorTargets = 8;
constexpr uint32_t kMaxSamples = 8;
constexpr uint32_t kMaxControlPoints = 32;

void check_at_most(std::string_view what, uint64_t value, uint64_t limit) {
  if (value > limit) bad_input(fmt::format("{} is {}, but can be at most {}", what, value, limit));
}

void check_placement(const DescriptorBinding& binding, const DescriptorPlacement& placement) {
  const bool is_inline = binding.type == DescriptorType::InlineUniformBlock;
  const uint64_t stride = is_inline ? 1 : placement.stride;
  const uint64_t end = placement.offset + stride * binding.count + placement.sampler_offset;
  if ((placement.offset | (is_inline ? 0 : stride) | placement.sampler_offset) % 4 != 0 || end > INT32_MAX) {
    bad_input(fmt::format("set {} binding {}: offsets and strides must be multiples of 4, and stay below 2 GiB",
                          binding.set, binding.binding));
  }
}

void check_layout(const PipelineLayout& layout) {
  check_at_most("the size of the push constants", layout.push_constant_bytes, kMaxPushConstantBytes);
  std::vector<DescriptorBinding> bindings = layout.bindings;
  std::ranges::sort(bindings, {}, [](const DescriptorBinding& each) { return std::pair(each.set, each.binding); });
  uint64_t descriptors = 0;
  const DescriptorBinding* previous = nullptr;
  for (const DescriptorBinding& binding : bindings) {
    check_at_most("a descriptor set's number", binding.set, kMaxSets - 1);
    descriptors += binding.count;
    if (binding.placement) check_placement(binding, *binding.placement);
    if (binding.type == DescriptorType::InlineUniformBlock && binding.count % 4 != 0) {
      bad_input(fmt::format("set {} binding {}: the count of an inline uniform block is its bytes, a multiple of 4",
                            binding.set, binding.binding));
    }
    if (binding.immutable_sampler && binding.type != DescriptorType::Sampler &&
        binding.type != DescriptorType::CombinedImageSampler) {
      bad_input(fmt::format("set {} binding {} has an immutable sampler, but its type has no sampler", binding.set,
                            binding.binding));
    }
    if (previous != nullptr && previous->set == binding.set) {
      if (previous->binding == binding.binding) {
        bad_input(fmt::format("the layout has set {} binding {} twice", binding.set, binding.binding));
      }
      if (previous->placement.has_value() != binding.placement.has_value()) {
        bad_input(fmt::format("set {} must give a placement for all of its bindings or for none", binding.set));
      }
    }
    previous = &binding;
  }
  check_at_most("the number of descriptors", descriptors, kMaxDescriptors);
}

void check_attributes(const std::vector<VertexAttribute>& attributes) {
  std::bitset<kMaxVertexInputs> seen;
  for (const VertexAttribute& attribute : attributes) {
    check_at_most("a vertex attribute's location", attribute.location, kMaxVertexInputs - 1);
    check_at_most("a vertex attribute's binding", attribute.binding, kMaxVertexInputs - 1);
    check_at_most("a vertex attribute's offset", attribute.offset, kMaxAttributeOffset);
    if (seen[attribute.location]) bad_input(fmt::format("two vertex attributes have location {}", attribute.location));
    if (attribute.format == Format::Undefined) {
      bad_input(fmt::format("the vertex attribute at location {} has no format", attribute.location));
    }
    seen.set(attribute.location);
  }
}

}  // namespace

void check_state(const PipelineState& state) {
  if (state.layout) check_layout(*state.layout);
  if (state.vertex_attributes) check_attributes(*state.vertex_attributes);
  if (state.color_targets) check_at_most("the number of colour targets", state.color_targets->size(), kMaxColorTargets);
  check_at_most("the number of patch control points", state.patch_control_points, kMaxControlPoints);
  if (!std::has_single_bit(state.samples) || state.samples > kMaxSamples) {
    bad_input(fmt::format("the number of samples is {}, but must be 1, 2, 4 or 8", state.samples));
  }
}

}  // namespace kiln::api

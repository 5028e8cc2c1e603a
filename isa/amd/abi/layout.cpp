#include "isa/amd/abi/layout.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

using object::DescriptorSlot;
using enum DescriptorType;

constexpr uint32_t kRuntimeArrayElements = 1024;
constexpr uint32_t kCombinedSamplerOffset = 80;
/// By DescriptorType.
constexpr std::array<uint32_t, 12> kDescriptorBytes{16, 96, 64, 32, 16, 16, 16, 16, 16, 16, 64, 1};
constexpr uint64_t kMaxSetBytes = 1U << 30;

std::string place(uint32_t set, uint32_t binding) {
  return "set " + std::to_string(set) + ", binding " + std::to_string(binding);
}

constexpr auto key = [](const auto& item) { return std::pair(item.set, item.binding); };
constexpr auto by_key = [](const auto& a, const auto& b) { return key(a) < key(b); };

/// Whether a binding of the layout's type can be used as a shader declares it.
bool serves(DescriptorType layout, DescriptorType declared) {
  if (layout == CombinedImageSampler && (declared == Sampler || declared == SampledImage)) return true;
  if (layout == UniformBufferDynamic || layout == InlineUniformBlock) return declared == UniformBuffer;
  if (layout == StorageBufferDynamic) return declared == StorageBuffer;
  return layout == declared;
}

PipelineLayout infer(std::span<const ir::Shader> shaders) {
  PipelineLayout declared;
  for (const ir::Shader& shader : shaders) {
    declared.push_constant_bytes = std::max(declared.push_constant_bytes, shader.push_constant_bytes);
    for (const ir::Resource& resource : shader.resources) {
      const uint32_t count = resource.count == 0 ? kRuntimeArrayElements : resource.count;
      declared.bindings.push_back({resource.set, resource.binding, resource.type, count});
    }
  }
  std::stable_sort(declared.bindings.begin(), declared.bindings.end(), by_key);
  PipelineLayout merged{{}, declared.push_constant_bytes};
  for (const DescriptorBinding& binding : declared.bindings) {
    if (merged.bindings.empty() || key(merged.bindings.back()) != key(binding)) merged.bindings.push_back(binding);
    DescriptorBinding& same = merged.bindings.back();
    same.count = std::max(same.count, binding.count);
    if (same.type == binding.type) continue;
    if (!serves(CombinedImageSampler, same.type) || !serves(CombinedImageSampler, binding.type)) {
      bad_input(place(binding.set, binding.binding) +
                " is declared with two different descriptor types; give each resource of the pipeline its own binding");
    }
    same.type = CombinedImageSampler;
  }
  return merged;
}

/// Images and the rest each make a group, and the group of the last binding comes second.
void place_in_set(std::span<DescriptorSlot> set) {
  const auto is_image = [](const DescriptorSlot& slot) { return slot.stride > 16; };
  uint64_t end = 0;
  for (const bool images : {!is_image(set.back()), is_image(set.back())}) {
    for (DescriptorSlot& slot : set) {
      if (is_image(slot) != images || is_dynamic(slot.kind)) continue;
      const uint32_t alignment = images ? 32 : 16;
      end = (end + alignment - 1) / alignment * alignment;
      slot.offset = static_cast<uint32_t>(end);
      end += uint64_t{slot.stride} * slot.count;
      if (end > kMaxSetBytes) bad_input(place(slot.set, slot.binding) + " makes its set larger than 1 GiB");
    }
  }
}

void check_declarations(const Layout& layout, const ir::Shader& shader) {
  for (const ir::Resource& resource : shader.resources) {
    const auto slot = std::lower_bound(layout.slots.begin(), layout.slots.end(), resource, by_key);
    if (slot == layout.slots.end() || key(*slot) != key(resource)) continue;
    if (!serves(static_cast<DescriptorType>(slot->kind), resource.type)) {
      bad_input(place(resource.set, resource.binding) + " has another descriptor type in the pipeline layout");
    }
  }
}

}  // namespace

const DescriptorSlot& Layout::find(uint32_t set, uint32_t binding) const {
  const DescriptorSlot wanted{set, binding};
  const auto slot = std::lower_bound(slots.begin(), slots.end(), wanted, by_key);
  if (slot == slots.end() || key(*slot) != key(wanted))
    bad_input(place(set, binding) + " is not in the pipeline layout");
  return *slot;
}

Layout make_layout(std::span<const ir::Shader> shaders, const PipelineState& state) {
  PipelineLayout given = state.layout ? *state.layout : infer(shaders);
  std::sort(given.bindings.begin(), given.bindings.end(), by_key);
  Layout layout{{}, given.push_constant_bytes, state.dynamic_buffer_table};
  uint32_t dynamic_offset = state.dynamic_buffer_table ? 0 : (given.push_constant_bytes + 15) / 16 * 16;
  size_t set_start = 0;
  for (const DescriptorBinding& binding : given.bindings) {
    if (binding.set >= kMaxSets) bad_input(place(binding.set, binding.binding) + " is beyond the limit of 32 sets");
    const object::DescriptorKind kind = descriptor_kind(binding.type);
    DescriptorPlacement placement = binding.placement.value_or(
        DescriptorPlacement{dynamic_offset, kDescriptorBytes.at(static_cast<size_t>(binding.type)),
                            binding.type == CombinedImageSampler ? kCombinedSamplerOffset : 0});
    if (binding.type == InlineUniformBlock) placement.stride = 1;
    if (is_dynamic(kind)) dynamic_offset += placement.stride * binding.count;
    layout.slots.push_back({binding.set, binding.binding, kind, binding.count, placement.offset, placement.stride,
                            placement.sampler_offset});
    if (binding.immutable_sampler) layout.immutable_samplers[key(binding)] = *binding.immutable_sampler;
    const size_t done = layout.slots.size();
    if (done < given.bindings.size() && given.bindings[done].set == binding.set) continue;
    if (!binding.placement) place_in_set(std::span(layout.slots).subspan(set_start));
    set_start = done;
  }
  for (const ir::Shader& shader : shaders) check_declarations(layout, shader);
  return layout;
}

}  // namespace kiln::amd

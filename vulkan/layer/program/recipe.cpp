#include "vulkan/layer/program/recipe.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

namespace kiln::layer {

uint64_t Recipe::hash() const {
  std::vector<uint64_t> numbers;
  const auto add = [&](auto... values) { (numbers.push_back(static_cast<uint64_t>(values)), ...); };
  const auto of_text = [](std::string_view text) { return XXH3_64bits(text.data(), text.size()); };
  add(of_text(target), wave_size, shaders.size(), bindings.size(), attributes.size(), targets.size());
  // These share one number, so that the names of baked files with only the first kind stay valid.
  const uint64_t robustness = 2 * state.robustness + (state.robust_buffer_access ? 1 : 0);
  add(state.push_constant_bytes, state.topology, state.samples, state.sample_shading, state.alpha_to_coverage,
      state.dual_source_blend, robustness, state.conventions, state.patch_control_points,
      state.lower_left_domain_origin);
  for (const Shader& shader : shaders) add(shader.stage, shader.module->hash, of_text(shader.entry_point));
  for (const KilnDescriptorBinding& each : bindings) {
    add(each.set, each.binding, each.type, each.count, each.offset, each.stride, each.sampler_offset,
        each.has_immutable_sampler);
    for (uint32_t word : each.immutable_sampler) add(word);
  }
  for (const KilnVertexAttribute& each : attributes)
    add(each.location, each.binding, each.format, each.offset, each.per_instance);
  for (const KilnColorTarget& each : targets) add(each.format, each.write_mask, each.blend);
  return XXH3_64bits(numbers.data(), sizeof(uint64_t) * numbers.size());
}

CompilerInput::CompilerInput(const Recipe& recipe)
    : state_(recipe.state), options_{sizeof options_, recipe.target, recipe.wave_size} {
  for (const Shader& shader : recipe.shaders) {
    const std::vector<uint32_t>& words = shader.module->words;
    stages_.push_back({sizeof(KilnStageInfo), shader.stage, 0, words.data(), words.size(), shader.entry_point.c_str()});
  }
  state_.struct_size = sizeof state_;
  state_.has_layout = state_.has_vertex_attributes = state_.has_color_targets = state_.sealed = true;
  state_.bindings = recipe.bindings.data();
  state_.binding_count = recipe.bindings.size();
  state_.vertex_attributes = recipe.attributes.data();
  state_.vertex_attribute_count = recipe.attributes.size();
  state_.color_targets = recipe.targets.data();
  state_.color_target_count = recipe.targets.size();
  info_ = {sizeof info_, stages_.data(), stages_.size(), &state_, &options_};
}

}  // namespace kiln::layer

#include "cli/fossilize/state.h"

#include <bit>

#include "cli/store/encoding.h"

namespace kiln::cli::fossilize {

/// The members of PipelineState that it leaves out are a driver's conventions, of which a capture says nothing.
std::string CapturedState::key() const {
  Encoder key;
  key.add("capture", state.topology, state.patch_control_points, state.lower_left_domain_origin, state.samples,
          state.sample_shading, state.alpha_to_coverage, state.dual_source_blend, state.multiview,
          state.robust_buffer_access, state.robust_buffer_access2, state.robust_image_access, state.null_descriptors);
  if (state.layout) {
    key.add("layout", state.layout->push_constant_bytes, state.layout->bindings.size());
    for (const DescriptorBinding& each : state.layout->bindings) key.add(each.set, each.binding, each.type, each.count);
  }
  if (state.vertex_attributes) {
    key.add("attributes", state.vertex_attributes->size());
    for (const VertexAttribute& each : *state.vertex_attributes)
      key.add(each.location, each.binding, each.format, each.offset, each.per_instance);
  }
  if (state.color_targets) {
    key.add("targets", state.color_targets->size());
    for (const ColorTarget& each : *state.color_targets) key.add(each.format, each.write_mask, each.blend);
  }
  for (const auto& [binding, each, is_embedded] : samplers) {
    key.add("sampler", binding, is_embedded, each.linear_magnification, each.linear_minification, each.linear_mipmaps,
            each.max_anisotropy, each.compare_op, each.border_color, each.reduction, each.unnormalized,
            each.seamless_cubes);
    for (const uint32_t mode : each.address_modes) key.add(mode);
    for (const float lod : {each.lod_bias, each.min_lod, each.max_lod}) key.add(std::bit_cast<uint32_t>(lod));
  }
  return key.bytes();
}

}  // namespace kiln::cli::fossilize

#include "api/seal.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <vector>

#include "api/targets.h"
#include "ir/diagnostic.h"
#include "isa/object/elf.h"

namespace kiln::api {
namespace {

/// The inputs as a list of numbers, which no two different inputs share.
class SealedInputs {
 public:
  void add(auto... values) { (numbers_.push_back(static_cast<uint64_t>(values)), ...); }

  void add_stage(const StageInput& input) {
    add(input.stage, XXH3_64bits(input.spirv.data(), input.spirv.size_bytes()),
        XXH3_64bits(input.entry_point.data(), input.entry_point.size()), input.required_subgroup_size,
        input.specializations.size());
    for (const Specialization& each : input.specializations) add(each.id, each.kind, each.value);
  }

  void add_state(const PipelineState& state) {
    // The binding stops compiling when the state gains a member.
    const auto& [layout, attributes, targets, topology, control_points, lower_left, samples, sample_shading,
                 alpha_to_coverage, dual_source, multiview, robust, robust2, robust_images, null_descriptors,
                 pointer_high, fmask, truncating, compressed, group_counts, dynamic_table, sealed] = state;
    // They share one number, so that a stored file whose state has only the first keeps its seal.
    const uint32_t robustness =
        (robust ? 1 : 0) | (robust2 ? 2 : 0) | (robust_images ? 4 : 0) | (null_descriptors ? 8 : 0);
    add(topology, control_points, lower_left, samples, sample_shading, alpha_to_coverage, dual_source, multiview,
        robustness, pointer_high, fmask, truncating, compressed, group_counts, dynamic_table, sealed);
    add(layout.has_value(), attributes.has_value(), targets.has_value());
    if (layout) add_layout(*layout);
    if (attributes) {
      add(attributes->size());
      for (const VertexAttribute& each : *attributes)
        add(each.location, each.binding, each.format, each.offset, each.per_instance);
    }
    if (targets) {
      add(targets->size());
      for (const ColorTarget& each : *targets) {
        add(each.format);
        if (each.format != Format::Undefined) add(each.write_mask, each.blend);
      }
    }
  }

  [[nodiscard]] uint64_t digest() const { return XXH3_64bits(numbers_.data(), sizeof(uint64_t) * numbers_.size()); }

 private:
  void add_layout(const PipelineLayout& layout) {
    add(layout.push_constant_bytes, layout.bindings.size());
    for (const DescriptorBinding& each : layout.bindings) {
      add(each.set, each.binding, each.type, each.count, each.placement.has_value(),
          each.immutable_sampler.has_value());
      for (uint32_t word : each.immutable_sampler.value_or(SamplerDescriptor{})) add(word);
      if (each.placement) add(each.placement->offset, each.placement->stride, each.placement->sampler_offset);
    }
  }

  std::vector<uint64_t> numbers_;
};

}  // namespace

uint64_t make_seal(const object::Pipeline& pipeline, std::span<const StageInput> stages, const PipelineState& state,
                   const Options& options) {
  SealedInputs inputs;
  inputs.add(options.wave_size, stages.size());
  for (const StageInput& stage : stages) inputs.add_stage(stage);
  inputs.add_state(state);
  return object::content_digest(pipeline, inputs.digest()) | 1;
}

void check_seal(const object::Pipeline& pipeline, std::span<const StageInput> stages, const PipelineState& state,
                const Options& options) {
  if (pipeline.target != chip_name(options.target)) bad_input("the pipeline is for another chip");
  if (pipeline.seal == 0) bad_input("the pipeline is not sealed");
  if (pipeline.seal != make_seal(pipeline, stages, state, options))
    bad_input("the pipeline is damaged, or was compiled from other shaders or state");
}

}  // namespace kiln::api

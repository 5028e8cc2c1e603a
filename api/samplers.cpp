#include "api/samplers.h"

#include "api/targets.h"
#include "ir/diagnostic.h"
#include "isa/target.h"

namespace kiln::api {

PipelineState with_samplers(PipelineState state, std::span<const ImmutableSampler> samplers, std::string_view target) {
  for (const auto& [binding, sampler, is_embedded] : samplers) {
    const std::optional<SamplerDescriptor> descriptor = find_target(target).sampler_descriptor(sampler);
    if (!descriptor && is_embedded) unsupported("an embedded sampler on " + std::string(target));
    state.layout->bindings.at(binding).immutable_sampler = descriptor;
  }
  return state;
}

}  // namespace kiln::api

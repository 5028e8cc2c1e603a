#include "api/samplers.h"

#include "api/targets.h"
#include "isa/target.h"

namespace kiln::api {

PipelineState with_samplers(PipelineState state, std::span<const ImmutableSampler> samplers, std::string_view target) {
  for (const auto& [binding, sampler] : samplers)
    state.layout->bindings.at(binding).immutable_sampler = find_target(target).sampler_descriptor(sampler);
  return state;
}

}  // namespace kiln::api

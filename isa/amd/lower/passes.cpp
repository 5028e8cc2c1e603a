#include "isa/amd/lower/passes.h"

#include "isa/amd/lower/capabilities.h"
#include "isa/amd/lower/pack_halves.h"
#include "opt/lower/lower.h"

namespace kiln::amd {
namespace {

void run_float_atomics(LoweringState& state) {
  const opt::Capabilities target = capabilities(state.pipeline.chip, state.wave_size);
  for (ir::Shader& shader : state.shaders) opt::emulate_float_atomics(shader, target, state.workspace);
}

void run_lower_types(LoweringState& state) {
  const opt::Capabilities target = capabilities(state.pipeline.chip, state.wave_size);
  for (ir::Shader& shader : state.shaders) opt::lower_types(shader, target, state.workspace, state.simplifier);
}

void run_lower(LoweringState& state) {
  state.lowered = lower(state.shaders, state.pipeline, state.wave_size, state.workspace, state.simplifier);
}

void run_pack_halves(LoweringState& state) { pack_halves(state.shaders.back().body, state.workspace); }

constexpr auto kLoweringPasses = std::to_array<LoweringPass>({
    {"float-atomics", false, ir::Level::High, run_float_atomics, true},
    {"lower-types", false, ir::Level::High, run_lower_types, true},
    {"lower", false, ir::Level::High, run_lower},
    {"pack-halves", true, ir::Level::Low, run_pack_halves},
});

}  // namespace

std::span<const LoweringPass> lowering_passes() { return kLoweringPasses; }

}  // namespace kiln::amd

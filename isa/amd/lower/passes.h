// The steps from High IR to the Low IR that selection takes, as a table.
#pragma once

#include <span>
#include <string_view>

#include "isa/amd/lower/lower.h"

namespace kiln::amd {

/// One program on its way through the steps.
struct LoweringState {
  std::span<ir::Shader> shaders;  // The one or two stages that it runs. From `lower` on, all its code is in the last.
  const PipelineAbi& pipeline;
  uint32_t wave_size;
  ir::Workspace& workspace;
  ir::Simplifier simplifier;
  Lowered lowered;  // Filled in by `lower`.
};

struct LoweringPass {
  std::string_view name;
  bool optional;
  ir::Level takes;
  void (*run)(LoweringState&);
  bool takes_each_shader = false;  // It may as well be given the shaders of a program one at a time.
};

/// In the order in which they run.
std::span<const LoweringPass> lowering_passes();

}  // namespace kiln::amd

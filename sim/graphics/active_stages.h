// Which hardware stages run before the rasteriser.
#pragma once

#include "sim/gpu.h"

namespace kiln::sim {

struct ActiveStages {
  /// From VGT_SHADER_STAGES_EN. Throws a Fault if its fields contradict one another.
  explicit ActiveStages(const RegisterFile& registers);

  bool tessellation, geometry, ngg, passthrough;
};

}  // namespace kiln::sim

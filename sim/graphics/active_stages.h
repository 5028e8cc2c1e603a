// Which hardware stages run before the rasteriser.
#pragma once

#include "sim/gpu.h"

namespace kiln::sim {

/// VGT_SHADER_STAGES_EN, with the fields that the chip lacks set to what it does without them.
uint32_t read_enabled_stages(const Gpu& gpu);

struct ActiveStages {
  /// From VGT_SHADER_STAGES_EN. Throws a Fault if its fields contradict one another.
  explicit ActiveStages(const Gpu& gpu);
  /// A legacy vertex shader alone, which is what a copy shader is to its launch.
  ActiveStages() = default;

  /// Whether the last stage runs as the hardware GS.
  bool is_merged() const { return ngg || geometry; }

  bool tessellation = false, geometry = false, ngg = false, passthrough = false;
  /// Whether a legacy vertex or domain shader is told its primitive's ID.
  bool gives_primitive_ids = false;
  /// Whether work is cut where an instance ends, without which IDs are wrong after tessellation.
  bool breaks_at_instances = false;
};

}  // namespace kiln::sim

// Which lanes of a fragment shader have a pixel, and which only help their quad to its derivatives.
//
// The live pixels are the lanes that were launched and have not been discarded. While helpers run, EXEC outside all
// constructs covers at least every quad that has a live pixel, and a helper is an active lane that is not live. After
// they have stopped, it is the live pixels, unless only exports follow, which the hardware ignores in helpers. When the
// last pixel goes, the wave ends at once, so EXEC is never empty outside the divergent constructs.
#pragma once

#include "isa/amd/select/mask_stack.h"

namespace kiln::amd {

class PixelMasks {
 public:
  PixelMasks(MachineBuilder& code, Exec& exec, MaskStack& stack) : code_(code), exec_(exec), stack_(stack) {}

  /// Notes the lanes that a fragment shader is launched with.
  void launch();
  void start_helpers();
  /// Must be called outside all constructs.
  void end_helpers(bool only_exports_follow);
  /// Demotes or terminates the active lanes of the mask.
  void discard(Operand mask, bool terminates);

  [[nodiscard]] Operand launch_lanes() const { return launch_lanes_; }
  /// Computes the mask of the active lanes that have no pixel.
  Operand helpers();
  /// Whether each quad is sure to be active as a whole or not at all.
  [[nodiscard]] bool quads_are_whole() const { return whole_quads_ && !stack_.is_in_divergent_construct(); }

 private:
  MachineBuilder& code_;
  Exec& exec_;
  MaskStack& stack_;
  Operand launch_lanes_;
  bool helpers_running_ = false;
  bool whole_quads_ = false;  // Outside all divergent constructs.
};

}  // namespace kiln::amd

#include "isa/amd/select/pixel_masks.h"

namespace kiln::amd {

void PixelMasks::launch() { stack_.live_pixels() = launch_lanes_ = exec_.save(); }

void PixelMasks::start_helpers() {
  helpers_running_ = whole_quads_ = true;
  exec_.write(masks::kWholeQuads, {exec_.lanes()});
}

void PixelMasks::end_helpers(bool only_exports_follow) {
  helpers_running_ = false;
  whole_quads_ &= only_exports_follow;
  if (!whole_quads_) exec_.write(masks::kMove, {stack_.live_pixels()});
}

Operand PixelMasks::helpers() {
  const Operand mask = code_.compute_mask(masks::kAndNot, {exec_.lanes(), stack_.live_pixels()});
  exec_.note_contained(mask);
  return mask;
}

/// While helpers run, a discarded lane joins them, so that its quad keeps its derivatives. `whole-quads` and the
/// lowering have seen to it that a terminated one then meets nothing that it could mislead. A demoted one must go on
/// computing, but only while its quad has a pixel: compilers emit demotion for a `discard` that guards an index.
void PixelMasks::discard(Operand mask, bool terminates) {
  Operand& live = stack_.live_pixels();
  if (!helpers_running_ && !stack_.is_in_divergent_construct()) {
    // Here EXEC is the live pixels.
    exec_.write(masks::kAndNot, {exec_.lanes(), mask}).marks |= mark::kSccUsed;
    code_.emit(Pseudo::ExitIfNoPixels, {}, {});
    live = exec_.save();
    return;
  }
  const Operand discarded = exec_.only_active(mask);
  live = code_.compute_mask(masks::kAndNot, {live, discarded});
  code_.last_in_block()->marks |= mark::kSccUsed;
  code_.emit(Pseudo::ExitIfNoPixels, {}, {});
  if (!helpers_running_) return stack_.drop(discarded);
  if (terminates) return;
  const Operand live_quads = code_.compute_mask(masks::kWholeQuads, {live});
  stack_.drop(code_.compute_mask(masks::kNot, {live_quads}));
}

}  // namespace kiln::amd

// What a graphics shader shows to its neighbours, as far as it takes to tell whether two were made to be a pair.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cli/store/encoding.h"
#include "ir/stage.h"

namespace kiln::cli {

struct StageInterface {
  /// Compute stands for all that cannot be paired: other stages, several entry points, and what is no SPIR-V.
  Stage stage = Stage::Compute;
  /// A number for each location and component, with its type. Inputs are those of one vertex.
  std::vector<uint64_t> inputs;
  std::vector<uint64_t> outputs;
  std::vector<uint64_t> descriptors;  // A number for each set and binding, with the type of its descriptor.
};

auto fields(Is<StageInterface> auto& of) { return std::tie(of.stage, of.inputs, of.outputs, of.descriptors); }

/// Takes any words. The lists are sorted.
StageInterface read_interface(std::span<const uint32_t> words);

/// Whether the earlier stage outputs each input of the later with the very same type, and no binding means two things.
/// A shader without inputs fits nothing, since it gives no hint of its partner.
bool fit_together(const StageInterface& earlier, const StageInterface& later);

/// Whether the later stage has an input at a location where the earlier outputs nothing, so that the two cannot link.
bool leaves_input_unfed(const StageInterface& earlier, const StageInterface& later);

}  // namespace kiln::cli

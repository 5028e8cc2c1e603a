// What a vertex or a fragment shader shows to the other, as far as it takes to tell whether two were made to be a pair.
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
  /// A vertex shader's outputs or a fragment shader's inputs: a number for each location and component with its type.
  std::vector<uint64_t> varyings;
  std::vector<uint64_t> buffers;  // Each a set and a binding.
  std::vector<uint64_t> images;   // And samplers.
};

auto fields(Is<StageInterface> auto& of) { return std::tie(of.stage, of.varyings, of.buffers, of.images); }

/// Takes any words. The lists are sorted.
StageInterface read_interface(std::span<const uint32_t> words);

/// Whether the vertex shader outputs each input with the very same type, and no binding means two things. A fragment
/// shader without inputs fits nothing, since it gives no hint of its partner.
bool fit_together(const StageInterface& vertex, const StageInterface& fragment);

}  // namespace kiln::cli

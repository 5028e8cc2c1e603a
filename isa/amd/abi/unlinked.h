// Where values cross the rasteriser when its two sides are compiled apart. Neither side knows what the other uses, so
// each slot has a fixed parameter. docs/abi.md has the table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/amd/abi/usage.h"

namespace kiln::amd::unlinked {

/// These share one parameter, a component each. A fragment shader may read them though no shader writes them, so that
/// parameter is always exported.
inline constexpr std::array kIdSlots{ir::slot::kPrimitiveId, ir::slot::kLayer, ir::slot::kViewportIndex};

/// Nothing for a slot that is no parameter, such as the point coordinate.
std::optional<uint32_t> parameter_of(uint32_t slot);
/// Where in its parameter the slot begins.
uint32_t first_component(uint32_t slot);

/// The value of StageAbi::parameters for a stage with these outputs. The primitive id stands for all of kIdSlots.
std::vector<uint32_t> exported_slots(const SlotMasks& outputs);
/// Throws if a fragment shader reads a built-in and the location that takes its place.
void check_inputs(const SlotMasks& inputs);

}  // namespace kiln::amd::unlinked

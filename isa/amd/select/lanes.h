// Values that depend on the lane's index alone, such as the partner in a shuffle or the mask of the lanes below.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/function.h"

namespace kiln::amd {

/// What a few steps of integer arithmetic on constants and on the lane's index give in one lane.
std::optional<uint64_t> value_in_lane(const ir::Function& function, ir::Value value, uint32_t lane);

/// The constant, if the value is the lane's index xor a constant.
std::optional<uint32_t> xor_distance(const ir::Function& function, ir::Value lane);

}  // namespace kiln::amd

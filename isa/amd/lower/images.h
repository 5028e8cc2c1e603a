// Lowers sampling, storage images, texel buffers and the queries about them. A High operation names its operands; the
// Low one is an instruction of the chip, with its addresses in the order that the texture unit reads them.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// For image_sample, image_gather and image_lod. `as_halves` says that the precision of halves will do.
ir::Value lower_sample(Walk& walk, ir::Value value, bool as_halves);
/// For image_load, image_store and image_atomic.
ir::Value lower_storage_access(Walk& walk, ir::Value value, bool as_halves);
/// For image_size, image_levels and image_samples.
/// The descriptor has the answers, and reading it spares a trip to the texture unit.
ir::Value lower_image_query(Walk& walk, ir::Value value);

}  // namespace kiln::amd::lowering

// The work that RADV's descriptors leave to the shader. docs/abi.md says when each applies.
#pragma once

#include <span>

#include "ir/builder.h"
#include "isa/object/descriptors.h"
#include "isa/object/pipeline.h"

namespace kiln::isa {

/// A copy of the descriptor in which the field is 0.
ir::Value without_field(ir::Builder& b, ir::Value descriptor, reg::DescriptorField field);

/// Whether an element of the binding has a place for an FMASK descriptor. A storage image has none, and neither has
/// a binding to which the driver has given less room than RADV does.
bool has_room_for_fmask(const object::DescriptorSlot& slot);

/// The number under which a multisampled image keeps a sample of a texel. `image` must be the load of the image's
/// descriptor, and `texel` is x, y and perhaps the layer. `flags` are those of the fetch of the sample itself.
ir::Value fragment_of_sample(ir::Builder& b, ir::Value image, std::span<const ir::Value> texel, ir::Value sample,
                             uint8_t flags);

}  // namespace kiln::isa

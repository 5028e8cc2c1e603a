// The work that RADV's descriptors leave to the shader. docs/abi.md says when each applies.
#pragma once

#include <span>

#include "ir/builder.h"
#include "isa/amd/lower/descriptor_edits.h"
#include "isa/amd/registers/chip_layout.h"
#include "isa/amd/registers/descriptors.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

/// A copy of the descriptor with the changes that the `edit::` bits name.
ir::Value edited(ir::Builder& b, const reg::ChipLayout& layout, ir::Value descriptor, uint8_t edits);

/// A word of a descriptor. Where lanes have different ones, each reads its own from the set, and sees no edits.
ir::Value descriptor_word(ir::Builder& b, ir::Value descriptor, uint32_t word);

/// Whether an element of the binding has a place for an FMASK descriptor. A storage image has none, and neither has
/// a binding to which the driver has given less room than RADV does.
bool has_room_for_fmask(const object::DescriptorSlot& slot);

/// The number under which a multisampled image keeps a sample of a texel. `image` must be the load of the image's
/// descriptor, and `texel` is x, y and perhaps the layer. `flags` are those of the fetch of the sample itself.
ir::Value fragment_of_sample(ir::Builder& b, ir::Value image, std::span<const ir::Value> texel, ir::Value sample,
                             uint8_t flags);

ir::Value read_field(ir::Builder& b, ir::Value descriptor, reg::DescriptorField field);

/// Of a multisampled image.
ir::Value samples_of(ir::Builder& b, const reg::ImageFields& fields, ir::Value image);

/// One less than the width, the height and the depth of level 0.
std::array<ir::Value, 3> last_texel_of(ir::Builder& b, const reg::ImageFields& fields, ir::Value image);

/// The answer to a query, or zeros if the descriptor is a null one.
ir::Value zero_if_null(ir::Builder& b, ir::Value image, ir::Value answer);

}  // namespace kiln::amd

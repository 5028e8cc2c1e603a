// The allocator's last resort: a new place for every live value of a bank, with no gaps between them.
//
// The longest tuples come first, so alignment wastes nothing. The sources that an instruction's results can overwrite
// lie together, at the start of an area that is large enough for those results. Only that area can have an odd size
// before a pair, which is the one register that `fillable_registers` allows for.
#pragma once

#include <vector>

#include "isa/amd/allocate/footprint.h"
#include "isa/amd/allocate/register_file.h"

namespace kiln::amd {

struct NewPlace {
  uint32_t temp;
  Register at;
};

/// The groups among the sources lie side by side in the result. Throws if the values do not fit.
std::vector<NewPlace> repack(const RegisterFile& file, std::span<const Operand> sources, Footprint footprint);

}  // namespace kiln::amd

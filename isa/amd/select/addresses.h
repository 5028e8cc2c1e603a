// How the address of a memory access divides between its registers and the offset field of its instruction.
#pragma once

#include <optional>

#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// Which operand of the operation is a byte offset, or UINT32_MAX if none is.
uint32_t offset_position(ir::Op op);

/// Where a load, store or atomic goes, with what can be folded into its constant offset.
Address address_of(const Plan& plan, ir::Value access);

/// The same for an access by the index of a record, into which nothing can be folded.
inline Address record_address(const ir::Function& function, ir::Value access) {
  return {function.arg(access, 1), function[access].get(ir::field::kOffset)};
}

struct SplitPointer {
  ir::Value base_low;
  ir::Value base_high;
  ir::Value offset;
};
/// Finds a pointer that is a uniform base plus a 32-bit offset for each lane, which the memory unit can add by itself
/// if the constant offset of the access fits the instruction. By now such a sum is spelled in words:
///
///   low = base_low + offset;  pack64(low, base_high + (low < offset ? 1 : 0))
std::optional<SplitPointer> split_pointer(const Plan& plan, ir::Value access);

}  // namespace kiln::amd

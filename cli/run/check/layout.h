// The layout of a trial's report, which is an array of 64-bit slots. Both C++ and runtime.glsl include this file.
//
// A slot that holds a finding keeps the least of all that are offered to it, so it does not matter in which order
// invocations run. It holds the complement, so that the buffer can start as zeros.
#pragma once

#ifdef __cplusplus
#include <cstdint>
namespace kiln::cli::run::check {
using uint = uint32_t;
#endif

// A shadow goes with each scalar of the shader. It is 0 while all is well. Otherwise its low half is an origin: the
// scalar that was not set, or the operation that made a NaN. Its high half is a place, or 0 until there is one: where
// the unset scalar was first read, or where the NaN became a number.
const uint kOriginBits = 16;
const uint kLastOrigin = 0xffff;

// An invocation has a number of 32 bits. That of a pixel counts along rows of this length.
const uint kPixelsInRow = 1 << 16;

const uint kNanSuspectedSlot = 0;
const uint kPrintCountSlot = 1;
const uint kPrintedSlotsSlot = 2;  // How many slots the prints have asked for, which may be more than there are.
const uint kFirstOriginSlot = 3;   // For each origin: the invocation in 32 bits, the place in 16 and the sink in 16.
const uint kFirstFreeSlot = kFirstOriginSlot + kLastOrigin + 1;

// A print is a slot for each scalar, after one with the stage's position, the invocation in 32 bits, the number of the
// print in that invocation, and the statement.
const uint kPrintSlots = 1 << 18;
const uint kPrintNumberBits = 16;
const uint kPrintStatementBits = 13;
const uint kMostPrints = 1000;

// Each scalar of a watched workgroup's shared memory has these slots: its shadow, and records of its accesses.
const uint kCellShadow = 0;
const uint kCellWrite = 1;
const uint kCellAtomic = 2;
const uint kCellHighestReader = 3;
const uint kCellLowestReader = 4;
const uint kCellSlots = 5;

// A race is the workgroup, the invocation, the other access, the other invocation and the scalar, in one slot.
const uint kWorkgroupBits = 12;
const uint kInvocationBits = 10;
const uint kAccessBits = 14;
const uint kScalarBits = 16;

#ifdef __cplusplus
}  // namespace kiln::cli::run::check
#endif

// The execution modes and decorations that say how floats round, whether denormals last, and what may be assumed.
#pragma once

#include "spirv_in/number.h"

namespace kiln::spirv_in {

/// Whether the mode sets the rounding or the denormals of one size. It holds for specialization constants too, so it
/// must be read before them.
bool sets_float_mode(spv::ExecutionMode mode);
void read_float_mode(Context& context, Instruction inst);

/// Takes SignedZeroInfNanPreserve and FPFastMathDefault.
void read_fast_math_mode(Context& context, Instruction inst);
/// Whether the flags of FPFastMathMode permit all that is done to an operation that is not exact.
bool allows_all_rewrites(uint32_t flags);

/// Flushes the denormals among the scalars from `first` on, if the instruction is one that must.
void flush_results(Context& context, Instruction inst, uint32_t first);

// Conversions between floats that round as they say, whatever the shader's mode.
Number convert_toward_zero(const Scalars& in);
Number convert_to_nearest(const Scalars& in);

}  // namespace kiln::spirv_in

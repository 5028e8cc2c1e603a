// Moves arrays to the constant data that branches fill with different constants, such as the taps of a filter at
// several levels of quality. What is left of such an array is which of its variants was written last.
//
//   if c { store_var 0, 1; store_var 1, 2; ... }          if c { variant = 0 }
//   else { store_var 0, 5; store_var 1, 7; ... }    =>    else { variant = 16 }
//   x = load_var i                                        x = load_constant (variant + i) * 4
//
// A variant is the constants that a stretch of code stores, with no load of the array and no control flow in between,
// so it is seen whole or not at all. Variants may cover different elements. The array is therefore cut into segments
// that each variant covers wholly or not at all, and each segment remembers its own. One segment is enough if no path
// stores two variants, since what a variant leaves out is then undefined. The few elements that are ever given another
// value than a constant stay in the variable, at constant indices.
#pragma once

#include "opt/passes.h"

namespace kiln::opt {

/// A part of `small-arrays`. Returns whether there was such an array.
bool variant_tables(ir::Shader& shader, Context& context);

}  // namespace kiln::opt

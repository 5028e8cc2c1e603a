// Finds the fetches whose every channel is only converted to a half. The texture unit can convert them itself, and then
// returns two in a register.
//
//   t = image_sample ...; x:16 = f2f (extract t, 1)    =>    t = image_read ... halves; x:16 = u2u (ushr t, 16)
//
// It truncates 32-bit floats, so this is done only where the shader leaves the rounding open. It goes by the image's
// format, and would narrow an integer whose bits the shader takes for a float.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

class HalfTexels {
 public:
  /// Takes any High image operation. The first call in a shader with halves looks at the whole function.
  bool suffice_for(const Walk& walk, ir::Value fetch);

 private:
  void find_wide_readers(const Walk& walk);

  ir::PerValue<uint8_t> is_read_wide_;
  bool has_looked_ = false;
};

}  // namespace kiln::amd::lowering

// Mesa's drirc files have RADV compile the shaders of some programs differently, to hide those programs' faults. Kiln
// knows none of these workarounds, so such a program keeps RADV's code.
#pragma once

#include <string>

namespace kiln::layer {

/// As the program gave them to vkCreateInstance.
struct ProgramNames {
  std::string application;
  std::string engine;
};

/// The name of such an option that may be on for this program, or "".
std::string find_shader_workaround(const ProgramNames& program);

}  // namespace kiln::layer

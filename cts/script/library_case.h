// One case of a shader-library file, as written.
#pragma once

#include "cts/script/script.h"

namespace kiln::cts {

struct LibraryValue {
  std::string type_name;
  std::string name;
  DataType type;
  std::vector<std::vector<Number>> choices;  // One for each sub-case, or one for all.
};

struct LibraryCase {
  uint32_t line = 0;
  std::string version = "310 es";
  std::vector<LibraryValue> inputs;
  std::vector<LibraryValue> uniforms;
  std::vector<LibraryValue> outputs;
  // The stage without a source is generated.
  std::string vertex_source;
  std::string fragment_source;
  /// The type of colour that the fragment shader writes its outputs as. Empty if it compares them itself.
  std::string output_color;
  /// What the case uses that is not supported, if anything.
  std::string unsupported_part;
};

Script build_library_script(const LibraryCase& source);

}  // namespace kiln::cts

// The source line of each instruction, from OpLine or from DebugLine of NonSemantic.Shader.DebugInfo.100.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/source.h"

namespace kiln::spirv_in {

struct SourceText {
  std::string name;
  std::string text;  // Empty if the module does not hold it.
  bool operator==(const SourceText&) const = default;
};

/// Gives a line for each word offset at which an instruction starts, and adds the module's files to `files` unless
/// they are there. The module must consist of whole instructions; debug information that makes no sense is ignored.
std::vector<ir::SourceLine> find_source_lines(std::span<const uint32_t> words, std::vector<SourceText>& files);

}  // namespace kiln::spirv_in

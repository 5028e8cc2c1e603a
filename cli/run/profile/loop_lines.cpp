#include "cli/run/profile/loop_lines.h"

#include "cli/run/shader/instructions.h"

namespace kiln::cli::run {
namespace {

/// Front ends put a loop's blocks between its header and its merge block.
void add_loop_lines(const Shader& shader, std::map<SourceLine, SourceLine>& headers) {
  struct OpenLoop {
    uint32_t merge_block;
    SourceLine header;
  };
  std::vector<OpenLoop> open;
  std::map<uint32_t, std::string> files;
  SourceLine line;
  for (const Instruction& instruction : list_instructions(shader.words)) {
    if (instruction.op == spv::OpString) {
      files[instruction[0]] = instruction.text(1);
    } else if (instruction.op == spv::OpLine) {
      line = {files[instruction[0]], instruction[1]};
      if (!open.empty()) headers.try_emplace(line, open.back().header);
    } else if (instruction.op == spv::OpLoopMerge) {
      open.push_back({instruction[0], line});
      headers[line] = line;
    } else if (instruction.op == spv::OpLabel && !open.empty() && instruction[0] == open.back().merge_block) {
      open.pop_back();
    }
  }
}

}  // namespace

std::map<SourceLine, SourceLine> find_loop_lines(std::span<const Shader> shaders) {
  std::map<SourceLine, SourceLine> headers;
  for (const Shader& shader : shaders) add_loop_lines(shader, headers);
  return headers;
}

}  // namespace kiln::cli::run

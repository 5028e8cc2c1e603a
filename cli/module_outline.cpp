#include "cli/module_outline.h"

#include <spirv/unified1/spirv.hpp11>

namespace kiln::cli {
namespace {

constexpr size_t kHeaderWords = 5;

static_assert(static_cast<int>(spv::ExecutionModel::GLCompute) == static_cast<int>(Stage::Compute));

EntryPoint read_entry_point(std::span<const uint32_t> instruction) {
  EntryPoint entry;
  if (instruction[1] <= static_cast<uint32_t>(Stage::Compute)) entry.stage = static_cast<Stage>(instruction[1]);
  for (size_t byte = 12; byte < instruction.size_bytes(); ++byte) {
    const auto letter = static_cast<char>(instruction[byte / 4] >> (byte % 4 * 8));
    if (letter == '\0') break;
    entry.name += letter;
  }
  return entry;
}

}  // namespace

ModuleOutline outline(std::span<const uint32_t> words) {
  ModuleOutline result;
  for (size_t next = kHeaderWords; next < words.size();) {
    const size_t size = words[next] >> spv::WordCountShift;
    const auto opcode = static_cast<spv::Op>(words[next] & spv::OpCodeMask);
    if (size == 0 || size > words.size() - next || opcode == spv::Op::OpFunction) break;
    const std::span instruction = words.subspan(next, size);
    next += size;
    if (size < 4) continue;
    if (opcode == spv::Op::OpEntryPoint) result.entry_points.push_back(read_entry_point(instruction));
    if (opcode == spv::Op::OpDecorate && instruction[2] == static_cast<uint32_t>(spv::Decoration::SpecId)) {
      result.specialization_ids.push_back(instruction[3]);
    }
  }
  return result;
}

}  // namespace kiln::cli

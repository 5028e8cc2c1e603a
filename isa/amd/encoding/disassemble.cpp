// A function as text, with labels where its branches go.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/dual.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/print.h"

namespace kiln::enc {
namespace {

struct Line {
  size_t position;  // In dwords.
  std::span<const uint32_t> words;
  std::optional<Instruction> instruction, partner;
  bool reassembles = false;

  std::optional<size_t> branch_target() const {
    if (!reassembles || !info(instruction->opcode).has(kBranch)) return std::nullopt;
    return position + words.size() + instruction->immediate;
  }
};

std::vector<Line> split_into_lines(const Chip& chip, unsigned wave_size, std::span<const uint32_t> words) {
  std::vector<Line> lines;
  for (size_t position = 0; position < words.size(); position += lines.back().words.size()) {
    const Decoded decoded = decode(chip, words.subspan(position));
    Line& line = lines.emplace_back(Line{position, words.subspan(position, decoded.error ? 1 : decoded.size)});
    if (decoded.error) continue;
    line.instruction = decoded.instruction;
    line.partner = decoded.partner;
    const Encoded encoded = decoded.partner ? encode_dual(chip, wave_size, decoded.instruction, *decoded.partner)
                                            : encode(chip, wave_size, decoded.instruction);
    const bool has_no_text = decoded.partner ? assembler_lacks_pair(chip, decoded.instruction, *decoded.partner)
                                             : assembler_lacks(chip, decoded.instruction);
    line.reassembles = !has_no_text && std::ranges::equal(encoded.span(), line.words);
  }
  return lines;
}

// A branch into the middle of an instruction or out of the function gets no label, and keeps its offset.
std::map<size_t, std::string> make_labels(const std::vector<Line>& lines, size_t end, std::string_view prefix) {
  std::map<size_t, std::string> labels;
  for (const Line& line : lines) {
    const std::optional<size_t> target = line.branch_target();
    if (target && (target == end || std::ranges::binary_search(lines, *target, {}, &Line::position))) labels[*target];
  }
  unsigned number = 0;
  for (auto& [position, label] : labels) label = fmt::format("{}{}", prefix, number++);
  return labels;
}

}  // namespace

Disassembly disassemble(const Chip& chip, unsigned wave_size, std::span<const uint32_t> words,
                        const DisassemblyOptions& options) {
  const std::vector<Line> lines = split_into_lines(chip, wave_size, words);
  const auto labels = make_labels(lines, words.size(), options.label_prefix);
  auto label_at = [&](std::optional<size_t> position) -> std::string_view {
    const auto found = position ? labels.find(*position) : labels.end();
    return found == labels.end() ? std::string_view() : found->second;
  };

  Disassembly result;
  auto place_label = [&](size_t position) {
    if (!label_at(position).empty()) result.text += fmt::format("{}:\n", label_at(position));
  };
  for (const Line& line : lines) {
    place_label(line.position);
    if (options.heading) result.text += options.heading(line.position);
    ++(line.instruction ? result.instructions : result.undecodable_words);
    std::string text = line.partner       ? print_dual(chip, *line.instruction, *line.partner)
                       : line.instruction ? print(chip, wave_size, *line.instruction, label_at(line.branch_target()))
                                          : "undecodable";
    if (!line.reassembles) text = fmt::format(".long {:#010x} ; {}", fmt::join(line.words, ", "), text);
    if (options.show_words)
      text = fmt::format("{:<70} ; {:06x}: {:08x}", text, line.position * 4, fmt::join(line.words, " "));
    result.text += fmt::format("\t{}\n", text);
  }
  place_label(words.size());
  return result;
}

}  // namespace kiln::enc

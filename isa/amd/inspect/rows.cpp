// Decodes finished code, finds its basic blocks from its branches, and gives each instruction its step of the trace.
#include <algorithm>
#include <array>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/print.h"
#include "isa/amd/inspect/inspect.h"

namespace kiln::amd {
namespace {

std::string_view unit_name(enc::Opcode opcode) {
  constexpr std::array kNames{"salu", "control", "smem", "valu", "lds", "vmem", "export"};  // Indexed by enc::Unit.
  return kNames.at(static_cast<size_t>(enc::info(opcode).unit));
}

struct Located {
  enc::Instruction instruction;
  uint32_t word = 0;
  uint32_t end = 0;

  [[nodiscard]] bool branches() const { return enc::info(instruction.opcode).has(enc::kBranch); }
  [[nodiscard]] uint32_t target() const { return end + instruction.immediate; }
  [[nodiscard]] bool goes_on() const {
    return instruction.opcode != enc::Opcode::s_branch && instruction.opcode != enc::Opcode::s_endpgm;
  }
};

std::vector<Located> decode_all(const enc::Chip& chip, std::span<const uint32_t> words) {
  std::vector<Located> code;
  for (uint32_t word = 0; word < words.size(); word = code.back().end) {
    const enc::Decoded decoded = enc::decode(chip, words.subspan(word));
    if (decoded.error != nullptr) internal_error(std::string("the code cannot be decoded: ") + decoded.error);
    code.push_back({decoded.instruction, word, word + decoded.size});
  }
  return code;
}

/// The words at which blocks start, in order.
std::vector<uint32_t> find_block_starts(std::span<const Located> code) {
  std::vector<uint32_t> starts{0};
  for (const Located& located : code) {
    if (located.branches()) starts.push_back(located.target());
    if (located.branches() || !located.goes_on()) starts.push_back(located.end);
  }
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

object::Step step_of(const Located& located, std::span<const object::Step> steps) {
  const auto next = std::ranges::upper_bound(steps, located.word, {}, &object::Step::word);
  if (next == steps.begin()) internal_error("the code has no trace");
  object::Step step = next[-1];
  step.word = located.word;
  if (next != steps.end() && next->word != located.end) {
    step.issue_cycles = step.stall_cycles = 0;
    step.role = object::StepRole::Plain;
  }
  return step;
}

}  // namespace

isa::Listing make_listing(const enc::Chip& chip, const object::Executable& executable) {
  const std::vector<Located> code = decode_all(chip, executable.code);
  const std::vector<uint32_t> starts = find_block_starts(code);
  isa::Listing listing;
  for (const Located& located : code) {
    if (std::ranges::binary_search(starts, located.word))
      listing.blocks.push_back({static_cast<uint32_t>(listing.rows.size())});
    isa::BasicBlock& block = listing.blocks.back();
    block.falls_through = located.goes_on() && &located != &code.back();
    std::string label;
    if (located.branches()) {
      block.target = std::ranges::lower_bound(starts, located.target()) - starts.begin();
      label.append("B").append(std::to_string(*block.target));
    }
    listing.rows.push_back({enc::print(chip, executable.wave_size, located.instruction, label),
                            unit_name(located.instruction.opcode), step_of(located, executable.trace.steps)});
  }
  return listing;
}

}  // namespace kiln::amd

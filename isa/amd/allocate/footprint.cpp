#include "isa/amd/allocate/footprint.h"

#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd {

void refuse_limit(Bank bank) {
  bad_input(std::string("the limit on ") + (bank == Bank::Vector ? "VGPRs" : "SGPRs") +
            " is too low for this shader, even with spilling");
}

bool is_reusable(std::span<const Operand> sources, const Operand& source) {
  const auto dies = [&](const Operand& value) {
    return std::ranges::any_of(sources, [&](const Operand& other) { return other.dies && other.same_value(value); });
  };
  const auto is_source = [&](const Operand& member) { return member.same_value(source); };
  for (size_t first = 0, length = 0; first < sources.size(); first += length) {
    length = group_length(sources, first);
    const std::span group = sources.subspan(first, length);
    if (std::ranges::any_of(group, is_source) && !std::ranges::all_of(group, dies)) return false;
  }
  return true;
}

Footprint footprint_of(const Program& program, const Instr& instr, Bank bank) {
  Footprint footprint;
  for (const Operand& result : program.results(instr)) footprint.results += result.is_temp(bank) ? result.size : 0;
  if (footprint.results == 0 || tied_source(program, instr) >= 0) return {};
  if (writes_early(program, instr, bank)) return footprint;
  const std::span<const Operand> sources = program.sources(instr);
  for (const Operand& source : sources) {
    if (source.is_temp(bank) && source.dies && (footprint.results == 1 || is_reusable(sources, source)))
      footprint.reusable += source.size;
  }
  return footprint;
}

}  // namespace kiln::amd

#include "isa/amd/emit/forward_words.h"

#include <algorithm>

namespace kiln::amd {
namespace {

/// Bounds the search for the last use.
constexpr size_t kLongestLife = 96;

/// Other instructions take tuples, or may read their sources late.
bool can_read_any_sgpr(const Program& program, const Instr& instr) {
  const enc::Unit unit = instr.info().unit;
  const auto is_in_group = [](const Operand& source) { return source.continues; };
  return instr.is(Pseudo::None) && (unit == enc::Unit::Salu || unit == enc::Unit::Valu) &&
         tied_source(program, instr) < 0 && std::ranges::none_of(program.sources(instr), is_in_group);
}

}  // namespace

bool forward_word(Program& program, const Instr& word, std::span<const Instr> rest) {
  const Operand copy = program.results(word)[0];
  const auto origin = static_cast<Location>(program.sources(word)[0].location + word.immediate);
  const auto is_copy = [&](const Operand& source) { return source.same_value(copy); };
  const auto is_last_use = [&](const Operand& source) { return source.dies && is_copy(source); };
  const auto covers_origin = [&](const Operand& operand) {
    return operand.bank == Bank::Scalar && origin >= operand.location && origin < operand.location + operand.size;
  };
  for (size_t n = 0; n < std::min(rest.size(), kLongestLife); ++n) {
    const Instr& instr = rest[n];
    const std::span<const Operand> sources = program.sources(instr);
    // A move may be of the copy, and a descriptor loop writes some of its sources.
    if (instr.is(Pseudo::Move) || instr.has(mark::kEachDescriptor)) return false;
    if (std::ranges::any_of(sources, is_copy) && !can_read_any_sgpr(program, instr)) return false;
    const bool is_last = std::ranges::any_of(sources, is_last_use);
    const bool reads_first = is_last && instr.info().unit == enc::Unit::Salu;
    if (!reads_first && std::ranges::any_of(program.results(instr), covers_origin)) return false;
    if (!is_last) continue;
    for (const Instr& reader : rest.first(n + 1)) {
      for (Operand& source : program.sources(reader)) {
        if (is_copy(source)) source.location = origin;
        // Later passes drop the write of a register that they take to be read no more, so the tuple must live on.
        if (covers_origin(source)) source.dies = false;
      }
    }
    return true;
  }
  return false;
}

}  // namespace kiln::amd

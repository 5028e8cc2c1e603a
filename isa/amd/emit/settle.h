// Runs a rule that looks a few instructions back, along every path through flat code, and inserts what it asks for.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "isa/amd/emit/emit.h"

namespace kiln::amd {

/// A State is what the instructions so far have left unfinished. It has:
///   bool merge(const State&)         Takes in another path's, and returns whether that added anything.
///   void run(issue, out)             Appends to `out` what must precede the instruction or pair, and takes it in.
/// A label's state only grows, so the walk is repeated just until no back edge brings anything new.
template <typename State>
void settle_hazards(FlatCode& flat, const State& at_launch) {
  std::vector<std::optional<State>> at_label(flat.label_count);
  const auto arrive = [&](int32_t label, const State& state) {
    if (at_label[label]) return at_label[label]->merge(state);
    at_label[label] = state;
    return true;
  };
  Buffer<Instr>& out = flat.spare;
  for (bool again = true; std::exchange(again, false);) {
    std::vector<bool> is_behind(flat.label_count);
    State state = at_launch;
    out.clear();
    for (size_t at = 0, length = 1; at < flat.code.size(); at += length) {
      const Instr& instr = flat.code[at];
      length = instr.has(mark::kLeadsPair) ? 2 : 1;
      const std::span issue = std::span(flat.code).subspan(at, length);
      if (instr.is(Pseudo::Label)) {
        arrive(instr.immediate, state);
        state = *at_label[instr.immediate];
        is_behind[instr.immediate] = true;
      } else {
        state.run(issue, out);
      }
      out.append(issue);
      if (is_branch(instr)) again |= arrive(instr.immediate, state) && is_behind[instr.immediate];
      if (instr.is(Opcode::s_branch) || instr.is(Opcode::s_endpgm)) state = at_launch;
    }
  }
  flat.code.swap(out);
}

/// Adds the items that are missing, and returns whether there were any.
template <typename Item>
bool add_missing(std::vector<Item>& items, const std::vector<Item>& others) {
  const size_t before = items.size();
  for (const Item& other : others) {
    if (std::ranges::find(items, other) == items.end()) items.push_back(other);
  }
  return items.size() != before;
}

}  // namespace kiln::amd

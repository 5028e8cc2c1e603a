// One walk upwards is enough without loops. A nest of loops is walked twice: the first time finds what is live at its
// headers, which in SSA form is then live throughout each loop.
#include "isa/amd/machine/liveness.h"

#include <algorithm>
#include <utility>

#include "isa/amd/machine/effects.h"

namespace kiln::amd {
namespace {

void raise(Pressure& peak, const Pressure& now) {
  for (Bank bank : kBanks) peak[bank] = std::max(peak[bank], now[bank]);
}

}  // namespace

/// Neighbouring blocks mostly have the same sets, so this is mostly nothing.
void Liveness::carry(const PerBank<Set>& sets) {
  for (Bank bank : kBanks) {
    const Version from = carried_[bank].members;
    table.for_each_lost(from, sets[bank].members, [&](uint32_t temp) { states_[temp] = State::Dead; });
    table.for_each_lost(sets[bank].members, from, [&](uint32_t temp) { states_[temp] = State::LiveOut; });
  }
  carried_ = sets;
}

/// Makes the carried sets those that the last walk has left.
void Liveness::apply_edits(const Program& program, Pressure words) {
  for (uint32_t temp : added_) {
    if (states_[temp] != State::Added) continue;
    states_[temp] = State::LiveOut;
    table.set(carried_[program.temps[temp].bank].members, temp, 1);
  }
  for (uint32_t temp : removed_) table.set(carried_[program.temps[temp].bank].members, temp, 0);
  table.seal();
  for (Bank bank : kBanks) carried_[bank].words = words[bank];
}

Liveness::Set Liveness::unite(const Program& program, Set a, Set b) {
  if (a.words < b.words) std::swap(a, b);
  table.for_each_lost(b.members, a.members, [&](uint32_t temp) {
    table.set(a.members, temp, 1);
    a.words += program.temps[temp].size;
  });
  table.seal();
  return a;
}

Liveness::Set Liveness::find_live_out(const Program& program, uint32_t block, Bank bank, bool final) {
  Set out;
  for (const Edge& edge : program.blocks[block].links[bank].successors) {
    if (edge.target == kNoBlock) continue;
    if (edge.target > block || final) out = unite(program, out, blocks[edge.target].in[bank]);
    for (const Instr& phi : program.phis(program.blocks[edge.target])) {
      if (!program.is_phi(phi, bank)) continue;
      const Operand& source = program.sources(phi)[edge.position];
      if (!source.is_temp() || table.get(out.members, source.id) != 0) continue;
      table.set(out.members, source.id, 1);
      out.words += source.size;
    }
    table.seal();
  }
  return out;
}

void Liveness::walk(Program& program, uint32_t block, bool final) {
  const Interval code = program.blocks[block].code;
  const uint32_t after_phis = code.first + program.blocks[block].phi_count;
  carry(blocks[block].out);
  removed_.clear();
  added_.clear();
  State* const states = states_.data();
  Pressure pressure{{carried_[Bank::Scalar].words, carried_[Bank::Vector].words}};
  Pressure peak = pressure;
  const auto define = [&](uint32_t at) {
    Instr& instr = program.code[at];
    Pressure here = pressure;
    bool is_read = false;
    for (Operand& result : program.results(instr)) {
      is_read |= result.is_in_slot();
      if (!result.is_temp()) continue;
      const State state = std::exchange(states[result.id], State::Dead);
      result.dies = state == State::Dead;
      is_read |= !result.dies;
      if (state == State::LiveOut) removed_.push_back(result.id);
      result.dies ? here[result.bank] += result.size : pressure[result.bank] -= result.size;
    }
    if (!is_read && final && instr.result_count != 0 && is_removable(program, instr)) {
      instr = Instr{.pseudo = Pseudo::Nop};
      here = pressure;
    }
    raise(peak, here);
  };
  for (uint32_t at = code.last; at-- > after_phis;) {
    define(at);
    for (Operand& source : program.sources(program.code[at])) {
      if (!source.is_temp()) continue;
      source.dies = states[source.id] == State::Dead;
      if (!source.dies) continue;
      states[source.id] = State::Added;
      added_.push_back(source.id);
      pressure[source.bank] += source.size;
    }
  }
  blocks[block].at_entry = pressure;
  raise(peak, pressure);
  for (uint32_t at = after_phis; at-- > code.first;) define(at);
  blocks[block].peak = peak;
  apply_edits(program, pressure);
}

void Liveness::visit(Program& program, uint32_t block, bool final) {
  for (Bank bank : kBanks) blocks[block].out[bank] = find_live_out(program, block, bank, final);
  walk(program, block, final);
  blocks[block].in = carried_;
}

/// Leaves at each header what is live throughout its loop, for the back edge to find.
void Liveness::prepare_nest(Program& program, uint32_t nest) {
  const Interval range = program.loops[nest].blocks;
  for (uint32_t block = range.last; block-- > range.first;) visit(program, block, false);
  for (const Loop& loop : std::span(program.loops).subspan(nest + 1)) {
    if (loop.parent == 0) break;
    for (Bank bank : kBanks) {
      Set& in = blocks[loop.blocks.first].in[bank];
      in = unite(program, in, blocks[program.loops[loop.parent].blocks.first].in[bank]);
    }
  }
}

void Liveness::compute(Program& program) {
  blocks.assign(program.blocks.size(), {});
  table.reset(program.temps.size());
  states_.assign(program.temps.size(), State::Dead);
  carried_ = {};
  uint32_t prepared = kNoBlock;
  for (auto block = static_cast<uint32_t>(program.blocks.size()); block-- > 0;) {
    if (uint32_t nest = program.blocks[block].loop; nest != 0 && block < prepared) {
      while (program.loops[nest].parent != 0) nest = program.loops[nest].parent;
      prepare_nest(program, nest);
      prepared = program.loops[nest].blocks.first;
    }
    visit(program, block, true);
  }
}

void Liveness::refresh(Program& program, uint32_t block) { walk(program, block, false); }

Pressure Liveness::peak(Interval range) const {
  Pressure highest;
  for (const Sets& sets : slice(blocks, range)) raise(highest, sets.peak);
  return highest;
}

}  // namespace kiln::amd

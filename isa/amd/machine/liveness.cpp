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

inline bool Liveness::add(const Operand& source) {
  if (stamps_[source.id] == stamp_ || table.get(out_[source.bank].members, source.id) != 0) return false;
  stamps_[source.id] = stamp_;
  added_[source.bank].push_back(source.id);
  pressure_[source.bank] += source.size;
  return true;
}

inline bool Liveness::remove(const Operand& result) {
  if (std::exchange(stamps_[result.id], 0) != stamp_) {
    if (table.get(out_[result.bank].members, result.id) == 0) return false;
    removed_[result.bank].push_back(result.id);
  }
  pressure_[result.bank] -= result.size;
  return true;
}

/// What the last walk has left.
Liveness::Set Liveness::live_at_top(Bank bank) {
  Set set{out_[bank].members, pressure_[bank]};
  for (uint32_t temp : added_[bank]) {
    if (stamps_[temp] == stamp_) table.set(set.members, temp, 1);
  }
  for (uint32_t temp : removed_[bank]) table.set(set.members, temp, 0);
  table.seal();
  return set;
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
  ++stamp_;
  out_ = blocks[block].out;
  for (Bank bank : kBanks) {
    added_[bank].clear();
    removed_[bank].clear();
    pressure_[bank] = out_[bank].words;
  }
  Pressure peak = pressure_;
  blocks[block].at_entry = pressure_;
  for (uint32_t at = code.last; at-- > code.first;) {
    Instr& instr = program.code[at];
    Pressure here = pressure_;
    bool is_read = false;
    for (Operand& result : program.results(instr)) {
      if (!result.is_temp()) continue;
      result.dies = !remove(result);
      is_read |= !result.dies;
      if (result.dies) here[result.bank] += result.size;
    }
    if (!is_read && final && is_removable(program, instr)) {
      instr = Instr{.pseudo = Pseudo::Nop};
      here = pressure_;
    }
    after[at] = here;
    raise(peak, here);
    if (at < after_phis) continue;
    for (Operand& source : program.sources(instr)) {
      if (source.is_temp()) source.dies = add(source);
    }
    blocks[block].at_entry = pressure_;
  }
  raise(peak, blocks[block].at_entry);
  blocks[block].peak = peak;
}

void Liveness::visit(Program& program, uint32_t block, bool final) {
  for (Bank bank : kBanks) blocks[block].out[bank] = find_live_out(program, block, bank, final);
  walk(program, block, final);
  for (Bank bank : kBanks) blocks[block].in[bank] = live_at_top(bank);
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
  after.resize(program.code.size());
  stamps_.assign(program.temps.size(), 0);
  stamp_ = 0;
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

// One walk upwards is enough without loops. A nest of loops is walked twice: the first time finds what is live at its
// headers, which in SSA form is then live throughout each loop.
#include "isa/machine/liveness.h"

#include <algorithm>
#include <utility>

#include "isa/machine/effects.h"

namespace kiln::isa {
namespace {

void raise(Pressure& peak, const Pressure& now) {
  for (Bank bank : kBanks) peak[bank] = std::max(peak[bank], now[bank]);
}

}  // namespace

inline bool Liveness::add(const Operand& source) {
  if (stamps_[source.id] == stamp_) return false;
  stamps_[source.id] = stamp_;
  added_[source.bank].push_back(source.id);
  pressure_[source.bank] += source.size;
  return true;
}

// The next two functions run for each value in each block that it lives through, so their loops have no branches.

void Liveness::add_all(const Program& program, std::span<const uint32_t> live, Bank bank) {
  std::vector<uint32_t>& added = added_[bank];
  const uint32_t stamp = stamp_;
  size_t count = added.size();
  int32_t words = 0;
  added.insert(added.end(), live.begin(), live.end());
  for (uint32_t temp : live) {
    const bool is_new = std::exchange(stamps_[temp], stamp) != stamp;
    added[count] = temp;
    count += is_new;
    words += is_new * program.temps[temp].size;
  }
  added.resize(count);
  pressure_[bank] += words;
}

void Liveness::forget_removed(Bank bank) {
  std::vector<uint32_t>& added = added_[bank];
  const uint32_t stamp = stamp_;
  size_t count = 0;
  for (uint32_t temp : added) {
    added[count] = temp;
    count += stamps_[temp] == stamp;
  }
  added.resize(count);
}

bool Liveness::remove(const Operand& result) {
  if (stamps_[result.id] != stamp_) return false;
  stamps_[result.id] = 0;
  pressure_[result.bank] -= result.size;
  return true;
}

Interval Liveness::store(Bank bank) {
  const auto first = static_cast<uint32_t>(temps.size());
  temps.insert(temps.end(), added_[bank].begin(), added_[bank].end());
  return {first, static_cast<uint32_t>(temps.size())};
}

void Liveness::empty_set() {
  ++stamp_;
  for (Bank bank : kBanks) added_[bank].clear();
  pressure_ = {};
}

void Liveness::add_successors(const Program& program, uint32_t block, Bank bank, bool final) {
  for (const Edge& edge : program.blocks[block].links[bank].successors) {
    if (edge.target == kNoBlock) continue;
    if (edge.target > block) {
      add_all(program, live_in(edge.target, bank), bank);
    } else if (final) {
      for (uint32_t loop = program.blocks[edge.target].loop; loop != 0; loop = program.loops[loop].parent) {
        add_all(program, live_in(program.loops[loop].blocks.first, bank), bank);
      }
    }
    for (const Instr& phi : program.phis(program.blocks[edge.target])) {
      if (!program.is_phi(phi, bank)) continue;
      const Operand& source = program.sources(phi)[edge.position];
      if (source.is_temp()) add(source);
    }
  }
}

void Liveness::walk(Program& program, uint32_t block, bool final) {
  const Interval code = program.blocks[block].code;
  const uint32_t after_phis = code.first + program.blocks[block].phi_count;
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
  empty_set();
  for (Bank bank : kBanks) add_successors(program, block, bank, final);
  if (final) {
    for (Bank bank : kBanks) blocks[block].out[bank] = store(bank);
  }
  walk(program, block, final);
  for (Bank bank : kBanks) {
    forget_removed(bank);
    blocks[block].in[bank] = store(bank);
  }
}

void Liveness::compute(Program& program) {
  blocks.assign(program.blocks.size(), {});
  temps.clear();
  after.resize(program.code.size());
  stamps_.assign(program.temps.size(), 0);
  stamp_ = 0;
  for (auto block = static_cast<uint32_t>(program.blocks.size()); block-- > 0;) {
    uint32_t nest = program.blocks[block].loop;
    while (program.loops[nest].parent != 0) nest = program.loops[nest].parent;
    const Interval range = program.loops[nest].blocks;
    if (nest != 0 && block + 1 == range.last) {
      for (uint32_t inner = range.last; inner-- > range.first;) visit(program, inner, false);
    }
    visit(program, block, true);
  }
}

void Liveness::refresh(Program& program, uint32_t block) {
  empty_set();
  for (Bank bank : kBanks) add_all(program, live_out(block, bank), bank);
  walk(program, block, false);
}

Pressure Liveness::peak(Interval range) const {
  Pressure highest;
  for (const Sets& sets : slice(blocks, range)) raise(highest, sets.peak);
  return highest;
}

}  // namespace kiln::isa

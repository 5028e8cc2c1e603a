// One walk upwards is enough without loops. A nest of loops is walked twice: the first time finds what is live at its
// headers, which in SSA form is then live wherever a back edge can still be reached. The result is exact. The spiller
// relies on that, since it frees the register of a value on a path that never comes back to the header.
#include "isa/amd/machine/liveness.h"

#include <algorithm>
#include <utility>

#include "isa/amd/machine/effects.h"

namespace kiln::amd {
namespace {

void raise(Pressure& peak, const Pressure& now) {
  peak[Bank::Scalar] = std::max(peak[Bank::Scalar], now[Bank::Scalar]);
  peak[Bank::Vector] = std::max(peak[Bank::Vector], now[Bank::Vector]);
}

/// Both banks in one word, which the walk can keep in a register and change without a branch.
class PackedPressure {
 public:
  explicit PackedPressure(Pressure words) : bits_(words[Bank::Scalar] | uint64_t(words[Bank::Vector]) << 32) {}

  void add(const Operand& temp, bool counts) { bits_ += words_of(temp) * uint64_t{counts}; }
  void remove(const Operand& temp, bool counts) { bits_ -= words_of(temp) * uint64_t{counts}; }
  [[nodiscard]] Pressure unpacked() const { return {{static_cast<int32_t>(bits_), static_cast<int32_t>(bits_ >> 32)}}; }

 private:
  static uint64_t words_of(const Operand& temp) { return uint64_t{temp.size} << (temp.bank == Bank::Vector ? 32 : 0); }

  uint64_t bits_;
};

/// For the header of each loop in a nest, the innermost header around it to which a path returns, or 0 if none does.
/// The result is indexed from the nest's first block. Block 0 is no header, and inner headers have higher numbers.
std::vector<uint32_t> find_returns(const Program& program, Interval nest, Bank bank) {
  std::vector<uint32_t> returns(nest.size());
  const auto returns_of = [&](uint32_t block) -> uint32_t& { return returns[block - nest.first]; };
  for (uint32_t block = nest.last; block-- > nest.first;) {
    for (const Edge& edge : program.blocks[block].links[bank].successors) {
      if (edge.target >= nest.last) continue;
      const uint32_t header = edge.target <= block ? edge.target : returns_of(edge.target);
      if (header == 0) continue;
      if (!program.is_loop_header(block)) returns_of(block) = std::max(returns_of(block), header);
      const Loop* left = &program.loops[program.blocks[block].loop];
      for (; left->blocks.first > header; left = &program.loops[left->parent])
        returns_of(left->blocks.first) = std::max(returns_of(left->blocks.first), header);
    }
  }
  return returns;
}

}  // namespace

/// Neighbouring blocks mostly have the same sets, so this is mostly nothing.
void Liveness::carry(Bank bank, Version to) {
  table.for_each_changed_leaf(carried_[bank], to, [&](VersionedSets::Members lost, VersionedSets::Members gained) {
    lost.for_each([&](uint32_t temp) { states_[temp] = State::Dead; });
    gained.for_each([&](uint32_t temp) { states_[temp] = State::LiveOut; });
  });
  carried_[bank] = to;
}

/// Makes the carried sets those that the last walk has left. Neighbours in a list mostly share a leaf.
void Liveness::apply_edits(const Program& program, std::span<const uint32_t> added, std::span<const uint32_t> removed) {
  PerBank<VersionedSets::Members> batches;
  const auto toggle = [&](uint32_t temp) {
    const Bank bank = program.temps[temp].bank;
    const auto member = VersionedSets::Members::of(temp);
    if (member.leaf != batches[bank].leaf)
      carried_[bank] = table.toggled(carried_[bank], std::exchange(batches[bank], {member.leaf}));
    batches[bank].bits |= member.bits;
  };
  for (uint32_t temp : added) {
    if (states_[temp] != State::Added) continue;
    states_[temp] = State::LiveOut;
    toggle(temp);
  }
  for (uint32_t temp : removed) toggle(temp);
  for (Bank bank : kBanks) carried_[bank] = table.toggled(carried_[bank], batches[bank]);
  table.seal();
}

Liveness::Set Liveness::unite(const Program& program, Set a, Set b) {
  if (a.words < b.words) std::swap(a, b);
  Version members = a.members;
  int32_t words = a.words;
  table.for_each_changed_leaf(b.members, a.members, [&](VersionedSets::Members added, VersionedSets::Members) {
    members = table.toggled(members, added);
    added.for_each([&](uint32_t temp) { words += program.temps[temp].size; });
  });
  table.seal();
  return {members, words};
}

Liveness::Set Liveness::find_live_out(const Program& program, uint32_t block, Bank bank, bool final) {
  Set out;
  for (const Edge& edge : program.blocks[block].links[bank].successors) {
    if (edge.target == kNoBlock) continue;
    const Set in = edge.target > block || final ? blocks[edge.target].in[bank] : Set{};
    if (in.words != 0 && in.members != out.members) out = out.words == 0 ? in : unite(program, out, in);
    for (const Instr& phi : program.phis(program.blocks[edge.target])) {
      if (!program.is_phi(phi, bank)) continue;
      const Operand& source = program.sources(phi)[edge.position];
      if (!source.is_temp() || table.has(out.members, source.id)) continue;
      out.members = table.toggled(out.members, VersionedSets::Members::of(source.id));
      out.words += source.size;
    }
    table.seal();
  }
  return out;
}

/// Whether a value dies cannot be predicted, so nothing here branches on it: the lists always take the next number, and
/// grow only if it counts.
template <Liveness::Walk kWalk>
void Liveness::walk(Program& program, uint32_t block) {
  Sets& sets = blocks[block];
  // The VGPRs are carried past a block that is not in their graph.
  const std::span banks = std::span(kBanks).first(program.blocks[block].is_logical ? 2 : 1);
  for (Bank bank : banks) carry(bank, sets.out[bank].members);
  State* const states = states_.data();
  Operand* const operands = program.operands.data();
  uint32_t* added = added_.data();
  uint32_t* removed = removed_.data();
  PackedPressure live(Pressure{{sets.out[Bank::Scalar].words, sets.out[Bank::Vector].words}});
  PackedPressure at_entry = live;
  Pressure peak = live.unpacked();
  const std::span code = slice(program.code, program.blocks[block].code);
  for (size_t at = code.size(); at-- > 0;) {
    Instr& instr = code[at];
    const std::span results(operands + instr.first_operand, instr.result_count);
    PackedPressure after = live;
    bool is_read = results.empty();
    for (Operand& result : results) {
      is_read |= result.is_in_slot();
      if (!result.is_temp()) continue;
      const State state = std::exchange(states[result.id], State::Dead);
      const bool dies = state == State::Dead;
      after.add(result, dies);
      live.remove(result, !dies);
      is_read |= !dies;
      if constexpr (kWalk != Walk::Refresh) *std::exchange(removed, removed + (state == State::LiveOut)) = result.id;
      result.dies = dies;
    }
    if (kWalk == Walk::Final && !is_read && is_removable(program, instr)) {
      instr = Instr{.pseudo = Pseudo::Nop};
      continue;
    }
    if constexpr (kWalk != Walk::FirstLook) raise(peak, after.unpacked());
    if (instr.is(Pseudo::Phi) || instr.is(Pseudo::Nop)) continue;
    for (Operand& source : std::span(results.data() + results.size(), instr.source_count)) {
      if (!source.is_temp()) continue;
      const State state = states[source.id];
      const bool dies = state == State::Dead;
      live.add(source, dies);
      if constexpr (kWalk != Walk::Refresh) *std::exchange(added, added + dies) = source.id;
      states[source.id] = kWalk == Walk::Refresh ? State::LiveOut : dies ? State::Added : state;
      source.dies = dies;
    }
    at_entry = live;
  }
  sets.at_entry = at_entry.unpacked();
  raise(peak, sets.at_entry);
  sets.peak = peak;
  if constexpr (kWalk == Walk::Refresh) {
    for (Bank bank : banks) carried_[bank] = sets.in[bank].members;
  } else {
    apply_edits(program, {added_.data(), added}, {removed_.data(), removed});
    for (Bank bank : banks) sets.in[bank] = {carried_[bank], live.unpacked()[bank]};
  }
}

template <Liveness::Walk kWalk>
void Liveness::visit(Program& program, uint32_t block) {
  Sets& sets = blocks[block];
  for (Bank bank : kBanks) sets.out[bank] = find_live_out(program, block, bank, kWalk == Walk::Final);
  if (!program.blocks[block].code.empty()) return walk<kWalk>(program, block);
  sets.in = sets.out;
  sets.peak = sets.at_entry = {{sets.out[Bank::Scalar].words, sets.out[Bank::Vector].words}};
}

/// Leaves at each header what is live throughout its loop, for the back edge to find.
void Liveness::prepare_nest(Program& program, uint32_t nest) {
  const Interval range = program.loops[nest].blocks;
  for (uint32_t block = range.last; block-- > range.first;) visit<Walk::FirstLook>(program, block);
  const std::span later_loops = std::span(program.loops).subspan(nest + 1);
  const std::span inner_loops(later_loops.begin(), std::ranges::find(later_loops, 0U, &Loop::parent));
  if (inner_loops.empty()) return;
  for (Bank bank : kBanks) {
    const std::vector<uint32_t> returns = find_returns(program, range, bank);
    for (const Loop& loop : inner_loops) {
      Set& in = blocks[loop.blocks.first].in[bank];
      const uint32_t outer = returns[loop.blocks.first - range.first];
      if (outer != 0) in = unite(program, in, blocks[outer].in[bank]);
    }
  }
}

void Liveness::compute(Program& program) {
  blocks.assign(program.blocks.size(), {});
  table.reset(program.temps.size());
  states_.assign(program.temps.size(), State::Dead);
  added_.resize(program.temps.size() + 1);
  removed_.resize(program.temps.size() + 1);
  carried_ = {};
  uint32_t prepared = kNoBlock;
  for (auto block = static_cast<uint32_t>(program.blocks.size()); block-- > 0;) {
    if (uint32_t nest = program.blocks[block].loop; nest != 0 && block < prepared) {
      while (program.loops[nest].parent != 0) nest = program.loops[nest].parent;
      prepare_nest(program, nest);
      prepared = program.loops[nest].blocks.first;
    }
    visit<Walk::Final>(program, block);
  }
}

void Liveness::refresh(Program& program, uint32_t block) { walk<Walk::Refresh>(program, block); }

Pressure Liveness::peak(Interval range) const {
  Pressure highest;
  for (const Sets& sets : slice(blocks, range)) raise(highest, sets.peak);
  return highest;
}

}  // namespace kiln::amd

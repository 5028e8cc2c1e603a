#include "isa/allocate/next_use.h"

#include <algorithm>
#include <numeric>

namespace kiln::isa {
namespace {

/// In order of position. A phi's source is used at the end of its predecessor.
void for_each_use(const Program& program, Bank bank, const auto& visit) {
  for (const Block& block : program.blocks) {
    for (uint32_t at = block.code.first + block.phi_count; at < block.code.last; ++at) {
      for (const Operand& source : program.sources(program.code[at])) {
        if (source.is_temp(bank)) visit(source.id, at);
      }
    }
    for (const Edge& edge : block.links[bank].successors) {
      if (edge.target == kNoBlock) continue;
      for (const Instr& phi : program.phis(program.blocks[edge.target])) {
        if (!program.is_phi(phi, bank)) continue;
        const Operand& source = program.sources(phi)[edge.position];
        if (source.is_temp()) visit(source.id, block.code.last);
      }
    }
  }
}

}  // namespace

NextUse::NextUse(const Program& program, Bank bank)
    : program_(program),
      known_(program.temps.size()),
      defined_at_(program.temps.size()),
      first_use_(program.temps.size() + 2) {
  for (uint32_t at = 0; at < program.code.size(); ++at) {
    for (const Operand& result : program.results(program.code[at])) {
      if (result.is_temp()) defined_at_[result.id] = at;
    }
  }
  // A counting sort: the second walk moves each temporary's start to its end, which is the next one's start.
  for_each_use(program, bank, [&](uint32_t temp, uint32_t) { ++first_use_[temp + 2]; });
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  for_each_use(program, bank, [&](uint32_t temp, uint32_t at) { uses_[first_use_[temp + 1]++] = at; });
}

NextUse::Answer NextUse::find(uint32_t temp, uint32_t block, uint32_t position) const {
  const std::span uses = slice(uses_, {first_use_[temp], first_use_[temp + 1]});
  const auto ahead = std::lower_bound(uses.begin(), uses.end(), position);
  const uint32_t valid_before =
      std::min(program_.blocks[block].code.last, ahead == uses.end() ? UINT32_MAX : *ahead + 1);
  uint64_t exits = 0;
  for (uint32_t loop = program_.blocks[block].loop;; loop = program_.loops[loop].parent, exits += kLoopExit) {
    const Interval blocks = program_.loops[loop].blocks;
    const Interval code{program_.blocks[blocks.first].code.first, program_.blocks[blocks.last - 1].code.last};
    if (ahead != uses.end() && *ahead <= code.last) return {exits + *ahead, valid_before};
    if (loop == 0) return {exits + kLoopExit + position};
    const auto next_trip = std::lower_bound(uses.begin(), ahead, code.first);
    if (next_trip != ahead && defined_at_[temp] < code.first)
      return {exits + code.last + (*next_trip - code.first), valid_before};
  }
}

}  // namespace kiln::isa

#include "isa/amd/spill/next_use.h"

#include <algorithm>
#include <numeric>

namespace kiln::amd {
namespace {

/// Calls `visit(temp, position, loop)` in order of position. A phi's source is used at the end of its predecessor.
void for_each_use(const Program& program, Bank bank, const auto& visit) {
  for (const Block& block : program.blocks) {
    for (uint32_t at = block.code.first + block.phi_count; at < block.code.last; ++at) {
      for (const Operand& source : program.sources(program.code[at])) {
        if (source.is_temp(bank)) visit(source.id, at, block.loop);
      }
    }
    for (const Edge& edge : block.links[bank].successors) {
      if (edge.target == kNoBlock) continue;
      for (const Instr& phi : program.phis(program.blocks[edge.target])) {
        if (!program.is_phi(phi, bank)) continue;
        const Operand& source = program.sources(phi)[edge.position];
        if (source.is_temp()) visit(source.id, block.code.last, block.loop);
      }
    }
  }
}

}  // namespace

NextUse::NextUse(const Program& program, Bank bank)
    : program_(program),
      known_(program.temps.size()),
      same_loop_until_(program.blocks.size()),
      defined_at_(program.temps.size()),
      first_use_(program.temps.size() + 2),
      loop_inputs_(program.loops.size()) {
  // Loops are numbered in the order of their headers, so those up to a number have begun by some point.
  std::vector<uint32_t> loops_begun(program.temps.size());
  uint32_t begun = 0;
  for (const Block& block : program.blocks) {
    begun = std::max(begun, block.loop);
    for (uint32_t at = block.code.first; at < block.code.last; ++at) {
      for (const Operand& result : program.results(program.code[at])) {
        if (!result.is_temp()) continue;
        defined_at_[result.id] = at;
        loops_begun[result.id] = begun;
      }
    }
  }
  for (size_t n = program.blocks.size(); n-- > 0;) {
    const bool goes_on = n + 1 < program.blocks.size() && program.blocks[n + 1].loop == program.blocks[n].loop;
    same_loop_until_[n] = goes_on ? same_loop_until_[n + 1] : program.blocks[n].code.last;
  }
  enter_loop(0);
  // A counting sort: the second walk moves each temporary's start to its end, which is the next one's start.
  for_each_use(program, bank, [&](uint32_t temp, uint32_t, uint32_t) { ++first_use_[temp + 2]; });
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  for_each_use(program, bank, [&](uint32_t temp, uint32_t at, uint32_t loop) {
    uses_[first_use_[temp + 1]++] = at;
    for (uint32_t around = loop; around > loops_begun[temp]; around = program.loops[around].parent)
      loop_inputs_[around].push_back(temp);
    loops_begun[temp] = std::max(loops_begun[temp], loop);
  });
}

bool NextUse::is_used_in(uint32_t temp, Interval positions) const {
  const std::span uses = slice(uses_, {first_use_[temp], first_use_[temp + 1]});
  const auto ahead = std::lower_bound(uses.begin(), uses.end(), positions.first);
  return ahead != uses.end() && *ahead < positions.last;
}

void NextUse::enter_loop(uint32_t loop) {
  loop_ = loop;
  open_loops_.clear();
  for (;; loop = program_.loops[loop].parent) {
    const Interval blocks = program_.loops[loop].blocks;
    open_loops_.push_back({program_.blocks[blocks.first].code.first, program_.blocks[blocks.last - 1].code.last});
    if (loop == 0) return;
  }
}

/// The use ahead, unless an earlier one comes again first, in the next trip of a loop that ends before it.
NextUse::Answer NextUse::find(uint32_t temp, uint32_t block, uint32_t position) {
  if (program_.blocks[block].loop != loop_) enter_loop(program_.blocks[block].loop);
  const std::span uses = slice(uses_, {first_use_[temp], first_use_[temp + 1]});
  const auto ahead = std::lower_bound(uses.begin(), uses.end(), position);
  const uint32_t next = ahead == uses.end() ? UINT32_MAX : *ahead;
  const auto exits_to = [&](auto loop) { return static_cast<uint64_t>(loop - open_loops_.begin()) * kLoopExit; };
  const auto with_next = std::ranges::partition_point(open_loops_, [&](Interval code) { return code.last < next; });
  const uint32_t valid_before = std::min(same_loop_until_[block] - 1, next) + 1;
  if (ahead != uses.begin()) {
    const auto with_last =
        std::partition_point(open_loops_.begin(), with_next, [&](Interval code) { return code.first > ahead[-1]; });
    if (with_last != with_next && defined_at_[temp] < with_last->first) {
      const uint32_t again = *std::lower_bound(uses.begin(), ahead, with_last->first);
      return {exits_to(with_last) + with_last->last + (again - with_last->first), valid_before};
    }
  }
  return ahead == uses.end() ? Answer{exits_to(with_next) + position}
                             : Answer{exits_to(with_next) + next, valid_before};
}

}  // namespace kiln::amd

// Makes blocks, their edges in both graphs, and the phis where edges meet.
#include <algorithm>

#include "isa/amd/select/selector.h"

namespace kiln::amd {

/// Leaves along the linear graph, with the variables that the target knows.
void Selector::leave(Arrivals& target, uint32_t successor, size_t variables) {
  if (block_ == kNoBlock) return;
  target.edges.push_back({block_, successor, static_cast<uint32_t>(target.values.size())});
  target.values.insert(target.values.end(), variables_.begin() + target.first_variable,
                       variables_.begin() + static_cast<ptrdiff_t>(variables));
}

/// Leaves for the next point at which the construct gives waiting lanes their turn.
void Selector::leave_for_resumption(Frame& frame, uint32_t successor) {
  leave(frame.in_then_arm && frame.divergent ? frame.at_else : frame.at_end[Bank::Scalar], successor,
        frame.variable_end);
}

void Selector::branch(Opcode opcode, bool optional) {
  program_.blocks[block_].branch = opcode;
  program_.blocks[block_].branch_is_optional = optional;
}

void Selector::link(Bank graph, std::span<const Arrival> arrivals) {
  Interval& predecessors = program_.blocks[block_].links[graph].predecessors;
  predecessors.first = predecessors.last = static_cast<uint32_t>(program_.predecessors.size());
  for (const Arrival& arrival : arrivals) {
    program_.blocks[arrival.block].links[graph].successors.at(arrival.successor) = {block_, predecessors.size()};
    program_.predecessors.push_back(arrival.block);
    ++predecessors.last;
  }
  // Room for a loop's back edge.
  program_.predecessors.push_back(kNoBlock);
}

void Selector::end_block() {
  if (block_ != kNoBlock) program_.blocks[block_].code.last = static_cast<uint32_t>(program_.code.size());
  block_ = kNoBlock;
  copies_.clear();
  wide_constants_.clear();
}

/// Makes no block if the wave cannot get here.
void Selector::begin_block(std::span<const Arrival> linear, std::span<const Arrival> logical) {
  end_block();
  const bool is_entry = program_.blocks.empty();
  if (linear.empty() && !is_entry) return;
  block_ = static_cast<uint32_t>(program_.blocks.size());
  Block& block = program_.blocks.emplace_back();
  block.code.first = static_cast<uint32_t>(program_.code.size());
  block.is_logical = is_entry || !logical.empty();
  block.loop = loop_;
  link(Bank::Scalar, linear);
  link(Bank::Vector, logical);
}

/// The value at a position of what the edges carry: a phi, unless they agree.
Operand Selector::merge(const Arrivals& arrivals, uint32_t position, Bank bank) {
  gathered_.clear();
  uint8_t size = 1;
  for (const Arrival& edge : arrivals.edges)
    size = std::max(size, gathered_.emplace_back(arrivals.values[edge.first_value + position]).size);
  const auto agrees = [&](const Operand& source) { return source.same_value(gathered_[0]); };
  if (std::all_of(gathered_.begin(), gathered_.end(), agrees)) return gathered_[0];
  const Operand result = program_.new_temp(bank, size);
  emit(Pseudo::Phi, {&result, 1}, gathered_);
  ++program_.blocks[block_].phi_count;
  return result;
}

void Selector::begin_join(const Arrivals& linear, std::span<const Arrival> logical) {
  begin_block(linear.edges, logical);
  if (block_ == kNoBlock) return;
  variables_.resize(linear.first_variable);
  const size_t carried = linear.values.size() / linear.edges.size();
  for (uint32_t n = 0; n < carried; ++n) variables_.push_back(merge(linear, n, Bank::Scalar));
}

/// The wave goes straight on, and lanes come along these edges.
void Selector::continue_in_new_block(std::span<const Arrival> logical) {
  const Arrival straight_on{block_, 0, 0};
  begin_block({&straight_on, block_ == kNoBlock ? 0U : 1U}, logical);
}

/// The header's phis were made with room for these sources.
void Selector::add_back_edge(uint32_t header, const PerBank<std::vector<Operand>>& sources) {
  uint32_t phi = program_.blocks[header].code.first;
  for (Bank graph : kBanks) {
    if (!reachable(graph)) continue;
    program_.predecessors[program_.blocks[header].links[graph].predecessors.last++] = block_;
    program_.blocks[block_].links[graph].successors[0] = {header, 1};
    for (const Operand& source : sources[graph]) {
      program_.code[phi].source_count = 2;
      program_.sources(program_.code[phi++])[1] = source;
    }
  }
}

}  // namespace kiln::amd

#include "isa/amd/select/blocks.h"

#include <algorithm>

namespace kiln::amd {

Blocks::Blocks(MachineBuilder& code) : code_(code), program_(code.program()) { begin({}, {}); }

void Blocks::link(Bank graph, std::span<const Arrival> arrivals) {
  Interval& predecessors = program_.blocks[current_].links[graph].predecessors;
  predecessors.first = predecessors.last = static_cast<uint32_t>(program_.predecessors.size());
  for (const Arrival& arrival : arrivals) {
    program_.blocks[arrival.block].links[graph].successors.at(arrival.successor) = {current_, predecessors.size()};
    program_.predecessors.push_back(arrival.block);
    ++predecessors.last;
  }
  // This leaves room for a loop's back edge.
  program_.predecessors.push_back(kNoBlock);
}

void Blocks::begin(std::span<const Arrival> linear, std::span<const Arrival> logical) {
  end();
  const bool is_entry = program_.blocks.empty();
  if (linear.empty() && !is_entry) return;
  current_ = static_cast<uint32_t>(program_.blocks.size());
  Block& block = program_.blocks.emplace_back();
  block.code.first = static_cast<uint32_t>(program_.code.size());
  block.is_logical = is_entry || !logical.empty();
  block.loop = loop_;
  link(Bank::Scalar, linear);
  link(Bank::Vector, logical);
}

void Blocks::go_on(std::span<const Arrival> logical) {
  const Arrival straight_on{current_};
  begin({&straight_on, current_ == kNoBlock ? 0U : 1U}, logical);
}

void Blocks::branch(Opcode opcode, bool optional) {
  program_.blocks[current_].branch = opcode;
  program_.blocks[current_].branch_is_optional = optional;
}

void Blocks::end() {
  if (current_ != kNoBlock) program_.blocks[current_].code.last = static_cast<uint32_t>(program_.code.size());
  current_ = kNoBlock;
  code_.note_end_of_block();
}

Operand Blocks::merge(const Arrivals& arrivals, uint32_t position, Bank graph) {
  phi_sources_.clear();
  uint8_t size = 1;
  for (const Arrival& edge : arrivals.edges)
    size = std::max(size, phi_sources_.emplace_back(arrivals.values[edge.first_value + position]).size);
  const auto agrees = [&](const Operand& source) { return source.same_value(phi_sources_[0]); };
  if (std::ranges::all_of(phi_sources_, agrees)) return phi_sources_[0];
  const Operand result = program_.new_temp(graph, size);
  code_.emit(Pseudo::Phi, {&result, 1}, phi_sources_);
  ++program_.blocks[current_].phi_count;
  return result;
}

void Blocks::begin_loop(uint32_t trips) {
  const auto header = static_cast<uint32_t>(program_.blocks.size());
  program_.loops.push_back({{header, header}, loop_, trips});
  loop_ = static_cast<uint32_t>(program_.loops.size() - 1);
  go_on();
}

/// The phi has room for a second source, which counts only once there is a back edge.
Operand Blocks::add_loop_phi(Bank graph, Operand first_value) {
  const Operand result = program_.new_temp(graph, first_value.size);
  code_.emit(Pseudo::Phi, {result}, {first_value, Operand{}}).source_count = 1;
  ++program_.blocks[current_].phi_count;
  return result;
}

void Blocks::add_back_edge(const PerBank<std::vector<Operand>>& sources) {
  const uint32_t header = program_.loops[loop_].blocks.first;
  uint32_t phi = program_.blocks[header].code.first;
  for (Bank graph : kBanks) {
    if (!reachable(graph)) continue;
    program_.predecessors[program_.blocks[header].links[graph].predecessors.last++] = current_;
    program_.blocks[current_].links[graph].successors[0] = {header, 1};
    for (const Operand& source : sources[graph]) {
      program_.code[phi].source_count = 2;
      program_.sources(program_.code[phi++])[1] = source;
    }
  }
}

void Blocks::end_loop() {
  end();
  program_.loops[loop_].blocks.last = static_cast<uint32_t>(program_.blocks.size());
  loop_ = program_.loops[loop_].parent;
}

}  // namespace kiln::amd

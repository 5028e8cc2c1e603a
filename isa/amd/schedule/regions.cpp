#include "isa/amd/schedule/regions.h"

#include <algorithm>
#include <numeric>

namespace kiln::amd::schedule {

void Regions::begin(Program& program, Liveness& liveness) {
  program_ = &program;
  liveness_ = &liveness;
  temps_.assign(program.temps.size(), {});
  first_value_ = 1;
  for (const Loop& loop : std::span(program.loops).subspan(1)) {
    if (loop.blocks.empty()) continue;
    for (const Instr& phi : program.phis(program.blocks[loop.blocks.first])) {
      if (phi.source_count == 2 && program.sources(phi)[1].is_temp())
        temps_[program.sources(phi)[1].id].replaces = program.results(phi)[0].id;
    }
  }
  places_.resize(program.code.size());
  std::iota(places_.begin(), places_.end(), 0);
}

/// Passes what keeps its place, and a last instruction that would be alone. Returns whether any code is left, and if so
/// has changed the region's pressure by what it has passed.
bool Regions::skip_fixed_code(Region& rest) const {
  for (; rest.code.size() > 1; ++rest.code.first) {
    const Instr& instr = program_->code[rest.code.first];
    if (!effects_of(*program_, instr).keeps_its_place()) return true;
    for (const Operand& result : program_->results(instr))
      rest.at_entry[result.bank] += result.is_temp() && !result.dies ? result.size : 0;
    for (const Operand& source : program_->sources(instr))
      rest.at_entry[source.bank] -= source.is_temp() && source.dies ? source.size : 0;
  }
  return false;
}

/// A loop's next value can take the register of its phi only after the last read of that. A comparison can write EXEC
/// itself if it comes right before the write.
[[gnu::always_inline]] inline void Regions::keep_turns(const Instr& instr, Node& node) {
  if (instr.result_count == 0) return;
  const Operand& result = program_->results(instr)[0];
  if (result.is_temp()) {
    const uint32_t phi = temps_[result.id].replaces;
    node.keeps_turn |= phi != kNoTemp && node.kind == Kind::Other && temps_[phi].value >= first_value_;
  } else if (graph_.size() > 1 && (instr.is(masks::kAnd.in(*program_)) || instr.is(masks::kAndNot.in(*program_)))) {
    Node& before = graph_.nodes[graph_.size() - 2];
    const Instr& comparison = program_->code[before.position];
    const Operand& mask = program_->sources(instr)[1];
    const bool is_vector = comparison.info().unit == enc::Unit::Valu && comparison.result_count == 1;
    before.keeps_turn |= is_vector && mask.dies && program_->results(comparison)[0].same_value(mask);
  }
}

inline void Regions::add_sources(const Instr& instr, Node& node) {
  const NodeId reader = graph_.size() - 1;
  for (const Operand source : program_->sources(instr)) {
    if (!source.is_temp()) continue;
    Temp& temp = temps_[source.id];
    if (temp.value < first_value_) temp.value = first_value_ + graph_.add_value(source.bank, kNoNode);
    const uint32_t number = temp.value - first_value_;
    Value& value = graph_.values[number];
    value.freed |= source.size * uint8_t{source.dies};
    if (value.last_reader == reader) continue;
    value.last_reader = reader;
    ++value.readers;
    graph_.reads.push_back(number);
    if (value.writer != kNoNode) {
      graph_.add_edge(value.writer, graph_.nodes[value.writer].timing.latency);
    } else {
      node.available = std::max(node.available, temp.arrival);
    }
  }
}

inline void Regions::add_results(const Instr& instr, Node& node) {
  for (const Operand result : program_->results(instr)) {
    if (!result.is_temp()) continue;
    node.written[result.bank] += result.size;
    if (result.dies) {
      node.unread[result.bank] += result.size;
    } else {
      temps_[result.id].value = first_value_ + graph_.add_value(result.bank, graph_.size() - 1);
    }
  }
}

uint32_t Regions::make_graph(const Region& region) {
  graph_.clear(region.at_entry);
  const uint32_t end = std::min<uint32_t>(region.code.last, region.code.first + kMostNodes);
  uint32_t at = region.code.first;
  for (; at < end; ++at) {
    const Instr& instr = program_->code[at];
    if (instr.is(Pseudo::Nop)) continue;
    const Effects effects = effects_of(*program_, instr);
    if (effects.keeps_its_place()) break;
    Node& node = graph_.add_node(*program_, instr, at, effects);
    keep_turns(instr, node);
    add_sources(instr, node);
    add_results(instr, node);
  }
  graph_.finish();
  first_value_ += static_cast<uint32_t>(graph_.values.size());
  return at;
}

/// Of the latest graph.
void Regions::add_live_at_exit(Pressure& live) const {
  for (Bank bank : kBanks) live[bank] += graph_.at_entry[bank];
  for (const Node& node : graph_.nodes) {
    for (Bank bank : kBanks) live[bank] += node.written[bank] - node.unread[bank];
  }
  for (const Value& value : graph_.values) live[value.bank] -= value.freed;
}

void Regions::note_arrival(NodeId node, uint32_t cycle) {
  for (const Operand& result : program_->results(program_->code[graph_.nodes[node].position])) {
    if (result.is_temp()) temps_[result.id].arrival = cycle;
  }
}

/// Nops keep their places.
void Regions::choose(const Order& order) {
  for (NodeId n = 0; n < graph_.size(); ++n) places_[graph_.nodes[n].position] = graph_.nodes[order[n]].position;
}

void Regions::apply() {
  for (uint32_t block = 0; block < program_->blocks.size(); ++block) {
    const Interval range = program_->blocks[block].code;
    const std::span places = slice(places_, range);
    if (std::ranges::is_sorted(places)) continue;
    const std::span code = slice(program_->code, range);
    old_code_.assign(code);
    for (uint32_t n = 0; n < range.size(); ++n) code[n] = old_code_[places[n] - range.first];
    liveness_->refresh(*program_, block);
  }
}

}  // namespace kiln::amd::schedule

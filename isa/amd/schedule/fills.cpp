#include "isa/amd/schedule/fills.h"

#include <algorithm>
#include <array>

#include "isa/amd/schedule/issue_order.h"

namespace kiln::amd {
namespace {

using namespace schedule;

bool is_vector_fill(const Instr& instr) { return instr.has(mark::kFill) && instr.info().unit == enc::Unit::Vmem; }

class FillScheduler {
 public:
  FillScheduler(const Program& program, Buffer<Instr>& code) : program_(program), code_(code) {}

  void run() {
    for (uint32_t first = 0, end = 0; first < code_.size(); first = std::max(end, first + 1)) {
      effects_.clear();
      bool has_fills = false;
      for (end = first; end < code_.size() && end - first < kMostNodes; ++end) {
        if (effects_.emplace_back(effects_of_flat(program_, code_[end])).keeps_its_place()) break;
        has_fills |= is_vector_fill(code_[end]);
      }
      if (has_fills) reorder({first, end});
    }
  }

 private:
  struct Register {
    NodeId writer = kNoNode;
    uint32_t last_read = 0;  // In `reads_`, where 0 ends the chain.
  };
  struct Read {
    NodeId node;
    uint32_t previous;
  };

  void follow_writer(const Register& place, bool awaits_it) {
    if (place.writer == kNoNode || place.writer == graph_.size() - 1) return;
    graph_.add_edge(place.writer, awaits_it ? graph_.nodes[place.writer].timing.latency : 0);
  }

  void read(Register& place, bool awaits_writer) {
    follow_writer(place, awaits_writer);
    reads_.push_back({static_cast<NodeId>(graph_.size() - 1), place.last_read});
    place.last_read = static_cast<uint32_t>(reads_.size() - 1);
  }

  void write(Register& place, bool awaits_writer) {
    const NodeId writer = graph_.size() - 1;
    follow_writer(place, awaits_writer);
    for (uint32_t n = place.last_read; n != 0; n = reads_[n].previous) {
      if (reads_[n].node != writer) graph_.add_edge(reads_[n].node, 0);
    }
    place = {writer};
  }

  void for_each_register(std::span<const Operand> operands, const auto& visit) {
    for (const Operand& operand : operands) {
      if (operand.location == kNowhere || operand.location == enc::code::kNull) continue;
      for (uint32_t word = 0; word < operand.size; ++word) visit(registers_[operand.location + word]);
    }
  }

  /// Spills and fills touch no private array, so only their slots order them, as if those were registers. The base is
  /// left out of the address, and slots that then share an entry are only kept in order needlessly.
  void access_slots(const Instr& instr) {
    const bool fills = instr.has(mark::kFill);
    uint32_t word = static_cast<uint32_t>(instr.immediate) / 4;
    for (const Operand& data : fills ? program_.results(instr) : program_.sources(instr).subspan(2)) {
      for (uint32_t n = 0; n < data.size; ++n) {
        Register& slot = slots_[word++ % slots_.size()];
        fills ? read(slot, false) : write(slot, false);
      }
    }
  }

  void make_graph(Interval range) {
    graph_.clear();
    registers_.fill({});
    slots_.fill({});
    reads_.assign(1, {});
    for (uint32_t at = range.first; at < range.last; ++at) {
      const Instr& instr = code_[at];
      const bool uses_slot = instr.has(mark::kSpill | mark::kFill) && instr.info().unit == enc::Unit::Vmem;
      graph_.add_node(program_, instr, at, uses_slot ? Effects{resource::kExec} : effects_[at - range.first]);
      for_each_register(program_.sources(instr), [&](Register& place) { read(place, true); });
      for_each_register(program_.results(instr), [&](Register& place) { write(place, true); });
      if (uses_slot) access_slots(instr);
    }
    graph_.finish();
  }

  void reorder(Interval range) {
    make_graph(range);
    graph_.source_order(base_);
    issue_.run(graph_, base_, {}, 0, order_);
    const std::span code = slice(code_, range);
    old_code_.assign(code);
    for (NodeId n = 0; n < graph_.size(); ++n) code[n] = old_code_[order_[n]];
  }

  const Program& program_;
  Buffer<Instr>& code_;
  std::vector<Effects> effects_;
  std::array<Register, enc::code::kNone> registers_;
  std::array<Register, 512> slots_;  // Their bytes divide the distance between any two bases.
  std::vector<Read> reads_;
  Graph graph_;
  IssueOrder issue_;
  Order base_;
  Order order_;
  Buffer<Instr> old_code_;
};

}  // namespace

void schedule_fills(const Program& program, FlatCode& flat) {
  if (program.use[Bank::Vector].slots != 0) FillScheduler(program, flat.code).run();
}

}  // namespace kiln::amd

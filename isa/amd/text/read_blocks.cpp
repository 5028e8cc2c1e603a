#include "isa/amd/text/read_blocks.h"

#include <algorithm>
#include <string>

#include "isa/amd/machine/syntax.h"
#include "isa/amd/text/well_formed.h"

namespace kiln::amd::text {
namespace {

/// Until all blocks are read, this is the position of an edge whose text gives none.
constexpr uint32_t kNextPosition = UINT32_MAX;

bool is_label(std::string_view word) { return word.starts_with('b') && word.ends_with(':'); }

uint32_t read_label(Line& line, const InstructionReader& reader) {
  const std::string_view word = line.word();
  return reader.block_number(line, word.substr(0, word.size() - 1));
}

Instr read_checked(Line& line, InstructionReader& reader, const Program& program, Form form) {
  const Line start = line;
  const Instr instr = reader.read(line);
  if (const char* fault = find_fault(program, instr, form)) start.fail(fault);
  return instr;
}

class BlockReader {
 public:
  BlockReader(InstructionReader& reader, Program& program) : reader_(reader), program_(program) {}

  void run(std::span<Line> lines) {
    if (lines.empty() || !is_label(lines[0].peek())) begin_block();
    for (Line& line : lines) {
      read_line(line);
      if (!line.at_end()) line.fail_on(line.word(), "expected here");
    }
    end_block(kNoBlock);
    const auto count = static_cast<uint32_t>(program_.blocks.size());
    program_.loops[0].blocks = {0, count};
    for (const Loop& loop : program_.loops) {
      if (loop.blocks.last > count) refuse(loop.blocks.first, "its loop ends after the last block");
    }
    for (Bank graph : kBanks) link(graph);
  }

 private:
  [[noreturn]] static void refuse(uint32_t block, const std::string& cause) {
    bad_input("b" + std::to_string(block) + ": " + cause);
  }

  Block& block() { return program_.blocks.back(); }
  [[nodiscard]] Form form() const { return program_.allocated ? Form::Allocated : Form::Ssa; }

  void read_line(Line& line) {
    if (is_label(line.peek())) return read_heading(line);
    if (line.eat(syntax::kGraphs[Bank::Vector])) {
      if (!block().is_logical || !line.eat("->")) line.fail("a logical block, and an arrow, are needed here");
      return read_successors(line, Bank::Vector);
    }
    if (line.eat("->")) return read_successors(line, Bank::Scalar);
    for (size_t n = 0; n < syntax::kEdges.size(); ++n) {
      if (line.eat(syntax::kEdges[n])) return read_edge_move(line, n);
    }
    const Instr instr = read_checked(line, reader_, program_, form());
    if (instr.is(Pseudo::Phi) && block().phi_count == block().code.size()) ++block().phi_count;
    program_.code.push_back(instr);
    ++block().code.last;
  }

  void begin_block() {
    const auto number = static_cast<uint32_t>(program_.blocks.size());
    if (number != 0) end_block(number);
    while (loop_ != 0 && program_.loops[loop_].blocks.last <= number) loop_ = program_.loops[loop_].parent;
    const auto start = static_cast<uint32_t>(program_.code.size());
    program_.blocks.push_back({.code = {start, start}, .loop = loop_});
    has_arrow_ = {};
  }

  /// Supplies the edges that go without saying.
  void end_block(uint32_t following) {
    auto& linear = block().links[Bank::Scalar].successors;
    auto& logical = block().links[Bank::Vector].successors;
    if (!has_arrow_[Bank::Scalar]) linear[0] = {following, kNextPosition, linear[0].moves};
    for (size_t n = 0; n < 2 && block().is_logical && !has_arrow_[Bank::Vector]; ++n)
      logical[n] = {linear[n].target, linear[n].position, logical[n].moves};
  }

  void read_heading(Line& line) {
    const uint32_t number = read_label(line, reader_);
    if (number != program_.blocks.size()) line.fail("blocks are numbered in their order, from b0 on");
    begin_block();
    block().is_logical = !line.eat(syntax::kGraphs[Bank::Scalar]);
    const bool is_header = line.eat("loop");
    if ((number == 0 || is_header) && !block().is_logical)
      line.fail("the first block of a program or a loop is logical");
    if (!is_header) return;
    const uint32_t end = reader_.block_number(line, line.value()) + 1;
    if (number == 0) line.fail("a block must come before a loop");
    if (end <= number || (loop_ != 0 && end > program_.loops[loop_].blocks.last)) line.fail("loops must nest");
    program_.loops.push_back({{number, end}, loop_, line.eat("trips") ? line.number(line.value()) : 1});
    block().loop = loop_ = static_cast<uint32_t>(program_.loops.size() - 1);
  }

  void read_target(Line& line, Edge& edge) {
    std::string_view word = line.word();
    const std::optional<std::string_view> position = split_off(word, '.');
    edge.target = reader_.block_number(line, word);
    edge.position = position ? line.number(*position, kNextPosition - 1) : kNextPosition;
  }

  void read_successors(Line& line, Bank graph) {
    if (has_arrow_[graph]) line.fail("the block has such an arrow already");
    has_arrow_[graph] = true;
    auto& [next, taken] = block().links[graph].successors;
    if (!line.eat("end")) read_target(line, next);
    if (!line.eat(',')) return;
    if (graph == Bank::Vector) return read_target(line, taken);
    const std::string_view name = line.word();
    block().branch = enc::find_opcode(name).value_or(Opcode::s_nop);
    const bool is_conditional = enc::info(block().branch).has(enc::kBranch) && block().branch != Opcode::s_branch;
    if (!is_conditional) line.fail_on(name, "a conditional branch");
    read_target(line, taken);
    block().branch_is_optional = line.eat("optional");
    block().moves_before_branch = line.eat("moves_first");
  }

  /// The bank of a move says in which graph its edge is.
  void read_edge_move(Line& line, size_t successor) {
    const Instr move = read_checked(line, reader_, program_, form());
    if (!move.is(Pseudo::Move) && !move.is(Opcode::v_swap_b32)) line.fail("an edge holds only moves and swaps");
    Interval& moves = block().links[program_.results(move)[0].bank].successors[successor].moves;
    const auto at = static_cast<uint32_t>(program_.edge_code.size());
    if (moves.empty()) moves = {at, at};
    if (moves.last++ != at) line.fail("the moves of one edge and bank must stand together");
    program_.edge_code.push_back(move);
  }

  /// Makes each block's list of predecessors from the edges.
  void link(Bank graph) {
    std::vector<Block>& blocks = program_.blocks;
    std::vector<std::vector<std::pair<uint32_t, uint32_t>>> arrivals(blocks.size());  // Position and origin.
    for (uint32_t from = 0; from < blocks.size(); ++from) {
      for (Edge& edge : blocks[from].links[graph].successors) {
        if (edge.target == kNoBlock && !edge.moves.empty()) refuse(from, "it has moves for an edge that it lacks");
        if (edge.target == kNoBlock) continue;
        if (edge.target >= blocks.size()) refuse(from, "an edge leads to a block that does not exist");
        if (edge.position == kNextPosition) edge.position = static_cast<uint32_t>(arrivals[edge.target].size());
        arrivals[edge.target].emplace_back(edge.position, from);
      }
    }
    for (uint32_t to = 0; to < blocks.size(); ++to) {
      std::ranges::sort(arrivals[to]);
      Interval& list = blocks[to].links[graph].predecessors;
      list.first = list.last = static_cast<uint32_t>(program_.predecessors.size());
      for (const auto& [position, from] : arrivals[to]) {
        if (position != list.size()) refuse(to, "the positions of the edges to it must count from 0, without a gap");
        program_.predecessors.push_back(from);
        ++list.last;
      }
    }
  }

  InstructionReader& reader_;
  Program& program_;
  uint32_t loop_ = 0;        // The innermost one that is open.
  PerBank<bool> has_arrow_;  // In the block that is being read.
};

}  // namespace

void read_blocks(std::span<Line> lines, InstructionReader& reader, Program& program) {
  BlockReader(reader, program).run(lines);
}

void read_flat_code(std::span<Line> lines, InstructionReader& reader, const Program& program, FlatCode& flat) {
  for (Line& line : lines) {
    if (is_label(line.peek())) {
      flat.code.push_back({.pseudo = Pseudo::Label, .immediate = static_cast<int32_t>(read_label(line, reader))});
      if (!line.at_end()) line.fail_on(line.word(), "expected here");
    } else {
      flat.code.push_back(read_checked(line, reader, program, Form::Flat));
    }
    const Instr& instr = flat.code.back();
    if (instr.is(Pseudo::Label) || is_branch(instr))
      flat.label_count = std::max<uint32_t>(flat.label_count, instr.immediate + 1);
    flat.spills += instr.has(mark::kSpill) ? 1 : 0;
    flat.fills += instr.has(mark::kFill) ? 1 : 0;
  }
}

}  // namespace kiln::amd::text

#include "isa/amd/machine/print.h"

#include <fmt/format.h>

namespace kiln::amd {
namespace {

constexpr auto kPseudoNames =
    std::to_array<std::string_view>({"", "nop", "launch", "phi", "copy", "combine", "word", "constant_address",
                                     "barrier", "masked_export", "exit_if_no_pixels", "move", "label"});
constexpr PerBank<std::string_view> kGraphNames{{"linear", "logical"}};

std::string name_of(Location location) {
  using namespace enc::code;
  if (is_slot(location)) return fmt::format("slot{}", location - kFirstSlot);
  if (location >= kFirstVgpr) return fmt::format("v{}", location - kFirstVgpr);
  switch (location) {
    case kVccLo: return "vcc";
    case kExecLo: return "exec";
    case kM0: return "m0";
    case kNull: return "null";
    default: return fmt::format("s{}", location);
  }
}

std::string name_of(const Operand& operand) {
  if (operand.is_none()) return "-";
  if (operand.is_constant()) return fmt::format("{:#x}", operand.id);
  if (!operand.is_temp()) return name_of(operand.location);
  std::string name = fmt::format("%{}{}", operand.bank == Bank::Vector ? 'v' : 's', operand.id);
  if (operand.size > 1) name += fmt::format("x{}", operand.size);
  return operand.location == kNowhere ? name : name + ":" + name_of(operand.location);
}

std::string list(std::span<const Operand> operands) {
  std::string text;
  for (const Operand& operand : operands)
    text += (text.empty() ? "" : operand.continues ? "+" : ", ") + name_of(operand);
  return text;
}

void print_edges(const Program& program, const Block& block, Bank graph, std::string& text) {
  for (const Edge& edge : block.links[graph].successors) {
    if (edge.target == kNoBlock) continue;
    const bool conditional = graph == Bank::Scalar && &edge != block.links[graph].successors.data();
    text += fmt::format("  {} -> block {}\n", conditional ? enc::name(block.branch) : kGraphNames[graph], edge.target);
    for (const Instr& move : slice(program.edge_code, edge.moves)) text += "    " + print(program, move) + "\n";
  }
}

}  // namespace

std::string print(const Program& program, const Instr& instr) {
  std::string text = instr.result_count == 0 ? "" : list(program.results(instr)) + " = ";
  text += instr.is(Pseudo::None) ? instr.info().name : kPseudoNames.at(static_cast<size_t>(instr.pseudo));
  if (instr.source_count != 0) text += " " + list(program.sources(instr));
  const auto add = [&](std::string_view name, int64_t value) {
    if (value != 0) text += fmt::format(" {}:{:#x}", name, value);
  };
  add("immediate", instr.immediate);
  add("neg", instr.negated);
  add("abs", instr.absolute);
  add("omod", instr.output_modifier);
  add("marks", instr.marks);
  return text;
}

std::string print(const Program& program) {
  std::string text;
  for (size_t number = 0; number < program.blocks.size(); ++number) {
    const Block& block = program.blocks[number];
    text += fmt::format("block {}:", number);
    for (Bank graph : kBanks) {
      if (block.is_in(graph))
        text += fmt::format(" {} from [{}]", kGraphNames[graph], fmt::join(program.predecessors_of(block, graph), " "));
    }
    text += '\n';
    for (const Instr& instr : slice(program.code, block.code)) {
      if (!instr.is(Pseudo::Nop)) text += "  " + print(program, instr) + "\n";
    }
    for (Bank graph : {Bank::Vector, Bank::Scalar}) print_edges(program, block, graph, text);
  }
  return text;
}

}  // namespace kiln::amd

#include "isa/amd/machine/print.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "isa/amd/machine/syntax.h"

namespace kiln::amd {
namespace {

std::string register_text(const Program& program, Bank bank, Location location, uint32_t size) {
  const char letter = syntax::kBankLetters[bank];
  if (is_slot(location)) return fmt::format("{}slot{}", letter, location - kFirstSlot);
  for (const syntax::Name& name : syntax::kMaskRegisters) {
    if (name.value == location && size == program.mask_size()) return std::string(name.word);
  }
  for (const syntax::Name& name : syntax::kWordRegisters) {
    if (name.value == location && size == 1) return std::string(name.word);
  }
  const int number = location - first_register(bank);
  return size == 1 ? fmt::format("{}{}", letter, number) : fmt::format("{}[{}:{}]", letter, number, number + size - 1);
}

std::string operand_text(const Program& program, const Instr& instr, const Operand& operand) {
  if (operand.is_none()) return "_";
  if (operand.is_constant()) {
    const auto value = static_cast<int32_t>(operand.id);
    const std::string digits = value >= -16 && value <= 64 ? std::to_string(value) : fmt::format("{:#x}", operand.id);
    return operand.size == 2 ? digits + "L" : digits;
  }
  if (!operand.is_temp() && !operand.is_in_slot()) {
    const bool is_unnumbered = instr.has(mark::kWholeWaveVgprs) && operand.location >= kWholeWaveVgprs;
    if (is_unnumbered) return fmt::format("wave{}", operand.location - kWholeWaveVgprs);
    return register_text(program, operand.bank, operand.location, operand.size);
  }
  std::string name = fmt::format("%{}{}", syntax::kBankLetters[operand.bank], operand.id);
  if (operand.size > 1) name += fmt::format("x{}", operand.size);
  if (operand.location != kNowhere) name += ":" + register_text(program, operand.bank, operand.location, operand.size);
  return name;
}

/// Before allocation, liveness works out where a value dies. Later passes still ask that of lane masks.
std::string list_text(const Program& program, const Instr& instr, std::span<const Operand> operands, bool are_sources) {
  std::string text;
  for (const Operand& operand : operands) {
    if (!text.empty()) text += operand.continues ? "+" : ", ";
    text += operand_text(program, instr, operand);
    if (are_sources && program.allocated && operand.dies && operand.bank == Bank::Scalar) text += '!';
  }
  return text;
}

std::string words_for_bits(std::span<const syntax::Name> names, uint32_t bits) {
  std::string text;
  for (const syntax::Name& name : names) {
    if ((bits & name.value) != 0) text += fmt::format(" {}", name.word);
  }
  return text;
}

std::string immediate_text(const Program& program, const Instr& instr) {
  if (instr.info().has(enc::kBranch)) return fmt::format(" b{}", instr.immediate);
  if (instr.is(Pseudo::Barrier)) return words_for_bits(syntax::kBarrierDuties, instr.immediate);
  if (instr.is(Opcode::s_waitcnt_depctr)) return words_for_bits(syntax::kDependencies, ~instr.immediate);
  if (instr.is(Opcode::s_waitcnt)) {
    const enc::WaitCounts counts = enc::unpack_waitcnt(*program.chip, instr.immediate);
    std::string text;
    for (const auto& [word, member] : syntax::kWaitCounts) {
      if (counts.*member != enc::WaitCounts::kNoWait) text += fmt::format(" {}={}", word, counts.*member);
    }
    return text;
  }
  if (instr.immediate == 0 && !instr.has(mark::kDpp)) return "";
  const std::string_view word = syntax::immediate_word(instr);
  const bool is_pattern = word == "dpp" || (word == "imm" && instr.immediate > 15);
  return is_pattern ? fmt::format(" {}={:#x}", word, instr.immediate) : fmt::format(" {}={}", word, instr.immediate);
}

std::string fields_text(const Program& program, const Instr& instr) {
  std::string text = immediate_text(program, instr);
  for (const syntax::Field& field : syntax::kFields) {
    if (const uint32_t value = field.get(instr); value != 0) text += fmt::format(" {}={}", field.word, value);
  }
  for (size_t n = 0; n < instr.parts.size(); ++n) {
    const Part part = instr.parts[n];
    if (part.bytes != 0)
      text += fmt::format(" part{}={}{}@{}", n, part.is_signed ? 'i' : 'u', 8 * part.bytes, int{part.first_byte});
  }
  for (const auto& [word, scope] : syntax::kScopes) {
    if (instr.scope == static_cast<Scope>(scope)) text += fmt::format(" scope={}", word);
  }
  text += words_for_bits(syntax::kMarks, instr.marks);
  const bool has_temp = instr.result_count != 0 && program.results(instr)[0].is_temp();
  if (has_temp && !program.allocated && program.temps[program.results(instr)[0].id].prefers_vcc) text += " prefers_vcc";
  if (instr.line.number() != 0) text += fmt::format(" line={}:{}", instr.line.file(), instr.line.number());
  return text;
}

/// An edge's position among its target's predecessors goes without saying if those are in the order of the blocks.
std::string target_text(const Program& program, const Edge& edge, Bank graph) {
  const std::span<const uint32_t> others = program.predecessors_of(program.blocks[edge.target], graph);
  const bool in_order = std::ranges::adjacent_find(others, std::greater_equal()) == others.end();
  return in_order ? fmt::format("b{}", edge.target) : fmt::format("b{}.{}", edge.target, edge.position);
}

std::string successors_text(const Program& program, const Block& block, Bank graph) {
  const auto& [next, taken] = block.links[graph].successors;
  std::string text = next.target == kNoBlock ? "-> end" : "-> " + target_text(program, next, graph);
  if (taken.target == kNoBlock) return text;
  if (graph == Bank::Vector) return text + ", " + target_text(program, taken, graph);
  text += fmt::format(", {} {}", enc::name(block.branch), target_text(program, taken, graph));
  if (block.branch_is_optional) text += " optional";
  return block.moves_before_branch ? text + " moves_first" : text;
}

/// An arrow serves both graphs unless a logical one follows. With no arrow, a block leads to the one after it.
std::string edges_text(const Program& program, uint32_t number) {
  const Block& block = program.blocks[number];
  const std::string linear = successors_text(program, block, Bank::Scalar);
  const auto in_graph = [&](Bank graph) { return block.links[graph].successors; };
  const std::string logical = successors_text(program, block, Bank::Vector);
  const auto is_plain = [](const std::string& arrow) { return arrow.find('.') == std::string::npos; };
  const auto same_target = [](const Edge& a, const Edge& b) { return a.target == b.target; };
  const bool both_plain = is_plain(linear) && is_plain(logical);
  const bool alike = both_plain && std::ranges::equal(in_graph(Bank::Scalar), in_graph(Bank::Vector), same_target);
  const std::string implied = number + 1 == program.blocks.size() ? "-> end" : fmt::format("-> b{}", number + 1);

  std::string text = linear == implied ? "" : "  " + linear + "\n";
  if (block.is_logical && !alike) text += "  logical " + logical + "\n";
  for (Bank graph : {Bank::Vector, Bank::Scalar}) {
    for (size_t n = 0; n < syntax::kEdges.size(); ++n) {
      for (const Instr& move : slice(program.edge_code, block.links[graph].successors[n].moves))
        text += fmt::format("  {} {}\n", syntax::kEdges[n], print(program, move));
    }
  }
  return text;
}

}  // namespace

std::string print(const Program& program, const Instr& instr) {
  if (instr.is(Pseudo::Label)) return fmt::format("b{}:", instr.immediate);
  std::string text = instr.result_count == 0 ? "" : list_text(program, instr, program.results(instr), false) + " = ";
  text += instr.is(Pseudo::None) ? instr.info().name : syntax::kPseudos.at(static_cast<size_t>(instr.pseudo));
  if (instr.source_count != 0) text += " " + list_text(program, instr, program.sources(instr), true);
  return text + fields_text(program, instr);
}

std::string print(const Program& program, std::span<const Instr> code) {
  std::string text;
  for (const Instr& instr : code) {
    if (!instr.is(Pseudo::Nop)) text += (instr.is(Pseudo::Label) ? "" : "  ") + print(program, instr) + "\n";
  }
  return text;
}

std::string print(const Program& program) {
  std::string text;
  for (uint32_t number = 0; number < program.blocks.size(); ++number) {
    const Block& block = program.blocks[number];
    text += fmt::format("b{}:{}", number, block.is_logical ? "" : " linear");
    if (program.is_loop_header(number)) {
      const Loop& loop = program.loops[block.loop];
      text += fmt::format(" loop=b{}", loop.blocks.last - 1);
      if (loop.trips != 1) text += fmt::format(" trips={}", loop.trips);
    }
    text += "\n" + print(program, slice(program.code, block.code)) + edges_text(program, number);
  }
  return text;
}

}  // namespace kiln::amd

#include "cli/run/check/module.h"

#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "ir/diagnostic.h"

namespace kiln::cli::run::check {
namespace {

constexpr uint32_t kHeaderWords = 5;
/// Older headers lack it.
constexpr spv::Op kOpExtInstWithForwardRefs{4433};

bool is_id(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
         type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

spv_result_t keep_instruction(void* list, const spv_parsed_instruction_t* parsed) {
  const uint32_t skipped = 1 + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
  Instruction inst{.op = static_cast<spv::Op>(parsed->opcode),
                   .type = parsed->type_id,
                   .result = parsed->result_id,
                   .operands = {parsed->words + skipped, parsed->words + parsed->num_words}};
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    if (is_id(operand.type)) inst.id_places.push_back(operand.offset - skipped);
  }
  static_cast<std::vector<Instruction>*>(list)->push_back(std::move(inst));
  return SPV_SUCCESS;
}

/// Leaves out OpSource, whose language may be newer than SPIRV-Tools, and OpLine.
std::vector<Instruction> parse_instructions(std::span<const uint32_t> words) {
  Words kept(words.begin(), words.begin() + kHeaderWords);
  std::vector<uint32_t> offsets;
  for (uint32_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    if (op == spv::Op::OpSource || op == spv::Op::OpLine || op == spv::Op::OpNoLine) continue;
    offsets.push_back(at);
    kept.insert(kept.end(), &words[at], &words[at] + (words[at] >> spv::WordCountShift));
  }
  std::vector<Instruction> parsed;
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  if (spvBinaryParse(context.CContext(), &parsed, kept.data(), kept.size(), nullptr, keep_instruction, nullptr) !=
      SPV_SUCCESS) {
    bad_input("SPIRV-Tools cannot read the module");
  }
  for (size_t n = 0; n < parsed.size(); ++n) parsed[n].offset = offsets[n];
  return parsed;
}

}  // namespace

std::vector<Id> Instruction::ids() const {
  std::vector<Id> found;
  for (uint16_t place : id_places) found.push_back(operands[place]);
  return found;
}

std::string Instruction::text(size_t first) const {
  std::string characters;
  for (uint32_t four : from(first)) {
    for (uint32_t shift = 0; shift < 32; shift += 8) characters += static_cast<char>(four >> shift);
  }
  return characters.substr(0, characters.find('\0'));
}

Module::Module(std::span<const uint32_t> words, std::vector<spirv_in::SourceText>& files)
    : version_(words[1]), instructions_(1), definitions_(words[3]) {
  const std::vector<ir::SourceLine> lines = spirv_in::find_source_lines(words, files);
  for (Instruction& inst : parse_instructions(words)) {
    inst.line = lines[inst.offset];
    if (inst.op == spv::Op::OpFunction) open_function_ = inst.result;
    const bool is_debug = inst.op != spv::Op::OpExtInstImport && is_non_semantic(inst) && !is_print(inst);
    if (!is_debug) add(std::move(inst));
  }
}

void Module::add(Instruction inst) {
  using enum spv::Op;
  const auto operand_or_zero = [&](size_t n) { return n < inst.operands.size() ? inst[n] : 0; };
  if (inst.op == OpName) names_[{inst[0], kWhole}] = inst.text(1);
  if (inst.op == OpMemberName) names_[{inst[0], inst[1]}] = inst.text(2);
  if (inst.op == OpDecorate) decorations_[{inst[0], kWhole, inst[1]}] = operand_or_zero(2);
  if (inst.op == OpMemberDecorate) decorations_[{inst[0], inst[1], inst[2]}] = operand_or_zero(3);
  if (inst.result != 0) definitions_.at(inst.result) = static_cast<uint32_t>(instructions_.size());
  if (open_function_ == 0) ++declaration_count_;
  inst.function = open_function_;
  instructions_.push_back(std::move(inst));
}

std::span<const Instruction> Module::declarations() const {
  return std::span(instructions_).subspan(1, declaration_count_);
}

std::span<const Instruction> Module::function(Id id) const {
  const auto first = instructions_.begin() + definitions_.at(id);
  return {first, std::ranges::find(first, instructions_.end(), spv::Op::OpFunctionEnd, &Instruction::op) + 1};
}

std::string Module::name(Id id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? "" : found->second.substr(0, found->second.find('('));
}

std::optional<uint32_t> Module::decoration(Id id, spv::Decoration kind, uint32_t member) const {
  const auto found = decorations_.find({id, member, word(kind)});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string Module::set_of(const Instruction& inst) const {
  if (inst.op == spv::Op::OpExtInstImport) return inst.text(0);
  return inst.op == spv::Op::OpExtInst || inst.op == kOpExtInstWithForwardRefs ? set_of((*this)[inst[0]]) : "";
}

uint32_t Module::glsl_number(const Instruction& inst) const {
  return inst.op == spv::Op::OpExtInst && set_of(inst) == "GLSL.std.450" ? inst[1] : 0;
}

bool Module::is_print(const Instruction& inst) const {
  return inst.op == spv::Op::OpExtInst && set_of(inst) == "NonSemantic.DebugPrintf" && inst.operands.size() > 2 &&
         (*this)[inst[2]].op == spv::Op::OpString;
}

bool Module::is_non_semantic(const Instruction& inst) const { return set_of(inst).starts_with("NonSemantic."); }

}  // namespace kiln::cli::run::check

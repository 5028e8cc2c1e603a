#include "isa/amd/machine/validate.h"

#include <algorithm>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/machine/descriptor_loop.h"
#include "isa/amd/machine/print.h"

namespace kiln::amd {
namespace {

bool fits(const Operand& operand, enc::OperandKind kind) {
  const bool scalar_register = !operand.is_constant() && operand.bank == Bank::Scalar;
  switch (kind) {
    case enc::OperandKind::None: return false;
    case enc::OperandKind::Vgpr: return operand.bank == Bank::Vector;
    case enc::OperandKind::Sgpr:
    case enc::OperandKind::LaneMask: return scalar_register;
    case enc::OperandKind::Scalar: return operand.bank == Bank::Scalar;
    case enc::OperandKind::Literal: return operand.is_constant();
    case enc::OperandKind::Any: break;
  }
  return true;
}

class Validator {
 public:
  explicit Validator(const Program& program) : program_(program), definitions_(program.temps.size()) {}

  void run() {
    for (Bank graph : kBanks) dominators_[graph].assign(program_.blocks.size(), 0);
    for (block_ = 0; block_ < program_.blocks.size(); ++block_) {
      for (Bank graph : kBanks) check_links(graph);
      record_definitions();
    }
    for (block_ = 0; block_ < program_.blocks.size(); ++block_) check_code();
  }

 private:
  struct Definition {
    uint32_t block = kNoBlock;
    uint32_t position = 0;
  };

  void require(bool holds, const char* rule) const {
    if (holds) return;
    const std::string place = instr_ == nullptr ? "" : ", `" + print(program_, *instr_) + "`";
    internal_error("invalid machine code in block " + std::to_string(block_) + place + ": " + rule);
  }

  [[nodiscard]] uint32_t common_dominator(Bank graph, uint32_t a, uint32_t b) const {
    while (a != b) a > b ? a = dominators_[graph][a] : b = dominators_[graph][b];
    return a;
  }

  void check_links(Bank graph) {
    instr_ = nullptr;
    const Block& block = program_.blocks[block_];
    const std::span<const uint32_t> predecessors = program_.predecessors_of(block, graph);
    require(predecessors.empty() == (block_ == 0 || !block.is_in(graph)),
            "a block of a graph needs a predecessor in it");
    for (uint32_t position = 0; position < predecessors.size(); ++position) {
      const uint32_t from = predecessors[position];
      const auto& edges = program_.blocks.at(from).links[graph].successors;
      const auto leads_here = [&](const Edge& edge) { return edge.target == block_ && edge.position == position; };
      require(std::any_of(edges.begin(), edges.end(), leads_here), "a predecessor has no edge to this block");
      require(graph == Bank::Scalar || edges[1].target == kNoBlock || (predecessors.size() == 1),
              "the logical graph has a critical edge");
      require(from < block_ || (position > 0 && program_.is_loop_header(block_)),
              "a backward edge leads to no loop header");
      uint32_t& dominator = dominators_[graph][block_];
      if (from < block_) dominator = position == 0 ? from : common_dominator(graph, dominator, from);
    }
  }

  void record_definitions() {
    const Interval code = program_.blocks[block_].code;
    for (uint32_t at = code.first; at < code.last; ++at) {
      instr_ = &program_.code[at];
      for (const Operand& result : program_.results(*instr_)) {
        if (!result.is_temp()) continue;
        require(definitions_.at(result.id).block == kNoBlock, "a temporary is defined twice");
        require(program_.blocks[block_].is_in(result.bank), "a VGPR is written outside the logical graph");
        definitions_[result.id] = {block_, at};
      }
    }
  }

  void check_use(const Operand& source, uint32_t block, uint32_t position) const {
    if (!source.is_temp()) return;
    require(source.id < program_.temps.size(), "a source names no temporary");
    const TempInfo& temp = program_.temps[source.id];
    require(temp.bank == source.bank && temp.size == source.size, "a source has another class than its temporary");
    const Definition& definition = definitions_[source.id];
    require(definition.block != kNoBlock && definition.position < position &&
                common_dominator(source.bank, definition.block, block) == definition.block,
            "a source is not defined on every path of its graph");
  }

  void check_phi() const {
    const Operand& result = program_.results(*instr_)[0];
    const std::span<const uint32_t> predecessors = program_.predecessors_of(program_.blocks[block_], result.bank);
    require(instr_->source_count == predecessors.size(), "a phi needs a source for each predecessor");
    for (size_t n = 0; n < predecessors.size(); ++n) {
      const Operand& source = program_.sources(*instr_)[n];
      const bool is_value = source.is_temp() || source.is_in_slot();
      require(source.is_none() || source.is_constant() ||
                  (is_value && source.bank == result.bank && source.size == result.size),
              "a phi's source is of another class");
      check_use(source, predecessors[n], program_.blocks[predecessors[n]].code.last);
    }
  }

  void check_shapes(std::span<const Operand> operands, std::span<const enc::OperandShape> shapes) const {
    size_t slot = 0;
    for (size_t first = 0, length = 0; first < operands.size(); first += length, ++slot) {
      length = group_length(operands, first);
      if (operands[first].is_none()) continue;
      require(slot < shapes.size(), "too many operands");
      uint32_t words = 0;
      for (const Operand& member : operands.subspan(first, length)) {
        require(fits(member, shapes[slot].kind) && member.kind == operands[first].kind,
                "an operand is of the wrong kind");
        words += member.size;
      }
      const uint32_t wanted =
          shapes[slot].kind == enc::OperandKind::LaneMask ? program_.mask_size() : shapes[slot].dwords;
      require(wanted == 0 || wanted == words || instr_->info().has(enc::kAtomic), "an operand has the wrong size");
    }
  }

  void check_code() {
    const Block& block = program_.blocks[block_];
    bool scc_is_set = false;
    for (uint32_t at = block.code.first; at < block.code.last; ++at) {
      instr_ = &program_.code[at];
      if (instr_->is(Pseudo::Nop)) continue;
      require(instr_->is(Pseudo::Phi) == (at < block.code.first + block.phi_count),
              "phis, and only they, start a block");
      if (instr_->is(Pseudo::Phi)) {
        check_phi();
        continue;
      }
      for (const Operand& source : program_.sources(*instr_)) {
        require(!source.is_temp() || block.is_in(source.bank), "a VGPR is read outside the logical graph");
        check_use(source, block_, at);
      }
      const enc::OpcodeInfo& info = instr_->info();
      require(scc_is_set || !(info.has(enc::kReadsScc) || instr_->is(Pseudo::ExitIfNoPixels)),
              "SCC holds nothing here");
      if (info.has(enc::kWritesScc) || instr_->is(Pseudo::ConstantAddress) || instr_->has(mark::kEachDescriptor))
        scc_is_set = instr_->has(mark::kSccUsed);
      if (!instr_->is(Pseudo::None)) continue;
      require(block.is_logical || info.unit == enc::Unit::Salu, "only scalar code may stand outside the logical graph");
      check_shapes(program_.results(*instr_), std::span(info.destinations).first(info.destination_count));
      if (program_.chip->format(instr_->opcode) != enc::Format::Mimg) {
        // The half that v_fma_mixhi_f16 keeps is a source to us, though not to the encoder.
        const size_t count =
            without_loop(program_, *instr_).source_count - (instr_->is(Opcode::v_fma_mixhi_f16) ? 1 : 0);
        check_shapes(program_.sources(*instr_).first(count), std::span(info.sources).first(info.source_count));
      }
    }
    instr_ = nullptr;
    require(scc_is_set || !enc::info(block.branch).has(enc::kReadsScc), "the branch reads an SCC that holds nothing");
  }

  const Program& program_;
  std::vector<Definition> definitions_;
  PerBank<std::vector<uint32_t>> dominators_;
  uint32_t block_ = 0;
  const Instr* instr_ = nullptr;
};

}  // namespace

void validate(const Program& program) { Validator(program).run(); }

}  // namespace kiln::amd

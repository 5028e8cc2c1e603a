#include "isa/amd/text/well_formed.h"

#include <algorithm>
#include <bitset>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "isa/amd/machine/descriptor_loop.h"
#include "isa/amd/machine/print.h"

namespace kiln::amd::text {
namespace {

using Operands = std::span<const Operand>;

constexpr size_t kLongestGroup = 16;

bool begins_group(const Operand& operand) { return !operand.continues; }
size_t count_groups(Operands operands) { return std::ranges::count_if(operands, begins_group); }

bool is_register(const Operand& operand) { return operand.is_temp() || operand.kind == Operand::Kind::Fixed; }

const char* fault_in_operand(const Instr& instr, const Operand& operand, bool is_result, Form form) {
  if (operand.is_in_slot()) {
    const bool may_name_it = instr.is(Pseudo::Phi) || instr.is(is_result ? Pseudo::Spill : Pseudo::Fill);
    return may_name_it ? nullptr : "only a spill, a fill or a phi may have a temporary in a slot";
  }
  if (!is_register(operand)) return is_result ? "a result must be a temporary or a register" : nullptr;
  const bool is_placed = operand.location != kNowhere;
  if (form == Form::Ssa && operand.is_temp() && is_placed != instr.is(Pseudo::Launch))
    return "before allocation, the results of `launch` have registers and no other temporary has";
  if (!is_placed) return form == Form::Ssa || instr.is(Pseudo::Phi) ? nullptr : "a temporary needs its register here";
  if (is_slot(operand.location)) return instr.is(Pseudo::Move) ? nullptr : "only a move may name a slot by itself";
  const uint32_t end = operand.bank == Bank::Vector ? enc::code::kNone : enc::code::kZero;
  return operand.location + operand.size > end ? "an operand ends beyond the last register" : nullptr;
}

/// A whole group may be read twice. Otherwise its members would have to be in two registers at once.
const char* fault_in_groups(Operands operands) {
  std::vector<Operands> groups;
  std::vector<uint32_t> members;
  const auto same_value = [](const Operand& one, const Operand& other) { return one.same_value(other); };
  for (size_t first = 0; first < operands.size(); first += group_length(operands, first)) {
    const Operands group = operands.subspan(first, group_length(operands, first));
    if (group.size() > kLongestGroup) return "a group has at most 16 members";
    const auto is_repeated = [&](Operands earlier) { return std::ranges::equal(earlier, group, same_value); };
    if (group.size() == 1 || std::ranges::any_of(groups, is_repeated)) continue;
    groups.push_back(group);
    for (const Operand& member : group) {
      if (member.kind != group[0].kind || member.bank != group[0].bank || member.size != 1)
        return "the members of a group are single words of one kind";
      if (!member.is_temp()) continue;
      if (std::ranges::count(members, member.id) != 0) return "a temporary cannot have two places in groups";
      members.push_back(member.id);
    }
  }
  return nullptr;
}

bool has_operands_of_pseudo(const Instr& instr, Operands results, Operands sources) {
  const auto has = [&](size_t written, size_t read) { return results.size() == written && sources.size() == read; };
  const auto is_scalar_word = [](const Operand& word) { return word.bank == Bank::Scalar && word.size == 1; };
  const bool is_scalar = results.size() == 1 && results[0].bank == Bank::Scalar;
  switch (instr.pseudo) {
    case Pseudo::Launch:
      return sources.empty() && std::ranges::all_of(results, [&](const Operand& word) {
               return word.is_temp(results[0].bank) && word.size == 1;
             });
    case Pseudo::Phi:
      return results.size() == 1 && (results[0].is_temp() || results[0].is_in_slot()) && !sources.empty();
    case Pseudo::Spill:
      return has(1, 1) && results[0].is_in_slot() && sources[0].is_temp() && results[0].id == sources[0].id;
    case Pseudo::Fill:
      return has(1, 1) && sources[0].is_in_slot() && results[0].is_temp(sources[0].bank) &&
             results[0].size == sources[0].size;
    case Pseudo::Copy:
      return has(1, 1) && !sources[0].is_none() && (!is_scalar || sources[0].bank == Bank::Scalar) &&
             (sources[0].is_constant() || sources[0].size == results[0].size);
    case Pseudo::Combine:
      return is_scalar && sources.size() == results[0].size && std::ranges::all_of(sources, is_scalar_word);
    case Pseudo::Word:
      return has(1, 1) && is_scalar_word(results[0]) && sources[0].is_temp(Bank::Scalar) &&
             static_cast<uint32_t>(instr.immediate) < sources[0].size;
    case Pseudo::ConstantAddress: return has(1, 0) && is_scalar && results[0].size == 2;
    case Pseudo::Reserve: return has(1, 0) && is_scalar;
    case Pseudo::MaskedExport: return has(0, 9);
    case Pseudo::Move:
      if (!has(1, 1) || results[0].is_temp() || results[0].size != 1 || sources[0].size != 1) return false;
      if (sources[0].is_constant()) return !is_slot(results[0].location);
      return sources[0].kind == Operand::Kind::Fixed && sources[0].bank == results[0].bank &&
             !(is_slot(results[0].location) && is_slot(sources[0].location));
    default: return has(0, 0);
  }
}

const char* fault_in_signature(const Program& program, const Instr& instr, Operands results, Operands sources) {
  const enc::OpcodeInfo& info = instr.info();
  const bool drops_result = info.has(enc::kAtomic) && info.unit == enc::Unit::Vmem && results.empty();
  if (count_groups(results) != info.destination_count && !drops_result)
    return "the opcode has another number of results";
  if (program.chip->format(instr.opcode) == enc::Format::Mimg) {
    const bool has_head = count_groups(sources) >= 4 && !sources[1].continues && !sources[2].continues;
    const size_t addresses = has_head ? sources.size() - 2 - group_length(sources, 2) : 0;
    const bool fits = addresses != 0 && addresses <= enc::kMaxImageAddresses;
    return fits ? nullptr : "an image instruction takes a descriptor, a sampler, data, and 1 to 13 addresses";
  }
  const size_t kept_half = instr.is(Opcode::v_fma_mixhi_f16) ? 1 : 0;
  if (count_groups(sources) != info.source_count + kept_half) return "the opcode has another number of sources";
  if (instr.is(Opcode::v_swap_b32) && results.size() + sources.size() != 4) return "a swap takes single registers";
  if (info.unit != enc::Unit::Vmem || !info.has(enc::kStore | enc::kAtomic)) return nullptr;
  const size_t data = std::find_if(sources.rbegin(), sources.rend(), begins_group) - sources.rbegin();
  return data + 1 < info.sources[info.source_count - 1].dwords ? "the data has too few registers" : nullptr;
}

bool has_operands_of_loop(const Program& program, const Instr& instr) {
  constexpr size_t kLeastOwn = 3;
  if (instr.info().unit != enc::Unit::Vmem || instr.source_count < DescriptorLoop::kSourceCount) return false;
  const DescriptorLoop loop = DescriptorLoop::of(program, instr);
  const auto is_sgprs = [](const Operand& operand, uint32_t size) {
    return is_register(operand) && operand.bank == Bank::Scalar && operand.size == size;
  };
  if (!loop.own_count.is_constant() || loop.own_count.id < kLeastOwn ||
      loop.own_count.id > instr.source_count - DescriptorLoop::kSourceCount)
    return false;
  size_t varying = 0;
  for (size_t n = 0; n < loop.descriptors.size(); ++n) {
    const auto& [address, offset, edits] = loop.descriptors[n];
    if (address.is_none()) continue;
    const Operand& descriptor = program.sources(instr)[n];
    if (address.bank != Bank::Vector || !offset.is_constant() || !edits.is_constant()) return false;
    if (!is_sgprs(descriptor, 4) && !is_sgprs(descriptor, 8)) return false;
    ++varying;
  }
  return varying != 0 && is_sgprs(loop.window, 2) && is_sgprs(loop.masks, 4) && is_sgprs(loop.chosen, 1);
}

const char* fault_in_form(const Instr& instr, Operands results, Form form) {
  if (form == Form::Flat)
    return instr.is(Pseudo::None) || instr.is(Pseudo::Barrier) || instr.is(Pseudo::Reserve)
               ? nullptr
               : "flat code has no such instruction";
  if (is_branch(instr)) return "in a block, a branch is written after an arrow";
  if (instr.has(mark::kLeadsPair)) return "only flat code has pairs";
  if (form == Form::Allocated) return nullptr;
  if (instr.is(Pseudo::Move) || instr.is(Opcode::v_swap_b32)) return "only the allocator makes moves and swaps";
  const bool is_carry = results.size() == 2 && results[0].bank != results[1].bank;
  const bool fits = count_groups(results) <= 1 || is_carry || instr.is(Pseudo::Launch);
  return fits ? nullptr : "the allocator takes one group of results, or one word and a carry";
}

[[noreturn]] void refuse(const Program& program, const Instr& instr, const char* rule) {
  bad_input("`" + print(program, instr) + "`: " + rule);
}

/// The allocator gives the result the registers of such a source, so nothing else may need them.
void check_tied_sources(const Program& program) {
  std::vector<uint32_t> uses(program.temps.size());
  for (const Instr& instr : program.code) {
    for (const Operand& source : program.sources(instr)) {
      if (source.is_temp()) ++uses[source.id];
    }
  }
  std::vector<const Block*> defined_in(program.temps.size());
  for (const Block& block : program.blocks) {
    for (const Instr& instr : slice(program.code, block.code)) {
      const Operands results = program.results(instr);
      for (const Operand& result : results) {
        if (result.is_temp()) defined_in[result.id] = &block;
      }
      const int tied = results.empty() || !results[0].is_temp() ? -1 : tied_source(program, instr);
      if (tied < 0) continue;
      const Operands sources = program.sources(instr);
      const Operands group = sources.subspan(tied, group_length(sources, tied));
      const auto is_own = [&](const Operand& source) {
        return source.is_temp(results[0].bank) && source.size == results[0].size && uses[source.id] == 1 &&
               defined_in[source.id]->loop == block.loop;
      };
      const bool lines_up = !group[0].continues && group.size() >= group_length(results, 0);
      if (!lines_up || !std::ranges::all_of(group, is_own))
        refuse(program, instr, "a tied source must be a temporary from the same loop that nothing else reads");
    }
  }
}

/// Launch registers are not chosen, so they must be free.
void check_launch(const Program& program) {
  PerBank<bool> has_begun;
  for (uint32_t at = 0; at < program.code.size(); ++at) {
    const Instr& instr = program.code[at];
    std::bitset<enc::code::kNone> taken;
    for (const Operand& result : instr.is(Pseudo::Launch) ? program.results(instr) : Operands()) {
      if (has_begun[result.bank] || at >= program.blocks[0].code.last)
        refuse(program, instr, "`launch` must define the first temporaries of its bank, in b0");
      if (result.bank == Bank::Scalar && result.location >= enc::code::kVccLo)
        refuse(program, instr, "no value is launched in a special register");
      if (taken[result.location]) refuse(program, instr, "two values are launched in one register");
      taken[result.location] = true;
    }
    for (const Operand& result : program.results(instr)) has_begun[result.bank] |= result.is_temp();
  }
}

void check_loops(const Program& program, Bank graph) {
  for (uint32_t from = 0; from < program.blocks.size(); ++from) {
    const auto& successors = program.blocks[from].links[graph].successors;
    for (const Edge& edge : successors) {
      if (edge.target == kNoBlock) continue;
      const auto holds_origin = [&](const Loop& loop) { return from >= loop.blocks.first && from < loop.blocks.last; };
      const Loop& loop = program.loops[program.blocks[edge.target].loop];
      const bool enters = program.is_loop_header(edge.target) && edge.position == 0;
      if (!holds_origin(enters ? program.loops[loop.parent] : loop))
        bad_input("b" + std::to_string(from) + ": a loop is entered by the first edge to its header, and by no other");
      if (edge.target <= from && &edge != successors.data())
        bad_input("b" + std::to_string(from) + ": a back edge must be the first edge of its block");
    }
  }
}

}  // namespace

const char* find_fault(const Program& program, const Instr& instr, Form form) {
  const Operands results = program.results(instr);
  const Operands sources = program.sources(instr);
  for (const Operands operands : {results, sources}) {
    for (const Operand& operand : operands) {
      const bool is_result = &operand < results.data() + results.size();
      if (const char* fault = fault_in_operand(instr, operand, is_result, form)) return fault;
    }
  }
  if (const char* fault = fault_in_form(instr, results, form)) return fault;
  if (instr.has(mark::kEachDescriptor)) {
    if (!has_operands_of_loop(program, instr)) return "these operands do not fit a descriptor loop";
    return find_fault(program, without_loop(program, instr), form);
  }
  if (!instr.is(Pseudo::None)) {
    const bool has_groups = count_groups(results) + count_groups(sources) != results.size() + sources.size();
    return !has_groups && has_operands_of_pseudo(instr, results, sources) ? nullptr
                                                                          : "these operands do not fit the instruction";
  }
  if (const char* fault = fault_in_signature(program, instr, results, sources)) return fault;
  const char* fault = fault_in_groups(results);
  return fault != nullptr ? fault : fault_in_groups(sources);
}

void check_well_formed(const Program& program) {
  for (Bank graph : kBanks) check_loops(program, graph);
  check_tied_sources(program);
  check_launch(program);
}

}  // namespace kiln::amd::text

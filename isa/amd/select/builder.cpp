#include "isa/amd/select/builder.h"

#include <algorithm>
#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// A copy is shared until it has lain unused for this many instructions, which bounds the registers that copies hold.
/// It spans a row of a product of two uniform matrices.
constexpr size_t kCopyLifetime = 40;
constexpr size_t kSharedWideConstants = 12;

}  // namespace

void MachineBuilder::refuse(Opcode opcode) const {
  unsupported("on " + std::string(chip().name) + ", an operation that needs " + std::string(enc::info(opcode).name));
}

Instr& MachineBuilder::emit(Pseudo pseudo, Words results, Words sources) {
  return program_.append(Opcode::s_nop, pseudo, results, sources);
}

Operand MachineBuilder::compute(Opcode opcode, Operands sources) {
  const enc::OperandShape shape = enc::info(opcode).destinations[0];
  const Operand result =
      shape.kind == enc::OperandKind::LaneMask
          ? new_mask()
          : program_.new_temp(shape.kind == enc::OperandKind::Vgpr ? Bank::Vector : Bank::Scalar, shape.dwords);
  OperandList list(sources);
  legalize(*this, opcode, list);
  emit(opcode, {&result, 1}, list.all());
  return result;
}

Operand MachineBuilder::compute_across(Opcode opcode, uint32_t control, Operands sources) {
  const Operand result = compute(opcode, sources);
  program_.code.back().marks = mark::kDpp;
  program_.code.back().immediate = static_cast<int32_t>(control);
  return result;
}

Operand MachineBuilder::copy(Operand source, Bank bank) {
  if (source.is_temp(Bank::Vector) && bank == Bank::Scalar) return compute(Opcode::v_readfirstlane_b32, {source});
  const Operand result = program_.new_temp(bank, source.size);
  source.continues = false;
  emit(Pseudo::Copy, {result}, {source});
  return result;
}

bool MachineBuilder::has_copy(Operand operand, Bank bank) const {
  return std::ranges::any_of(copies_, [&](const SharedCopy& shared) {
    return shared.source.same_value(operand) && shared.copy.bank == bank &&
           shared.last_use + kCopyLifetime >= program_.code.size();
  });
}

Operand MachineBuilder::shared_copy(Operand operand, Bank bank, uint32_t control) {
  const size_t now = program_.code.size();
  std::erase_if(copies_, [&](const SharedCopy& shared) { return shared.last_use + kCopyLifetime < now; });
  for (SharedCopy& shared : copies_) {
    if (!shared.source.same_value(operand) || shared.copy.bank != bank || shared.copy.size != operand.size) continue;
    if (shared.control != control) continue;
    shared.last_use = now;
    return shared.copy;
  }
  const Operand result =
      control == kOwnLane ? copy(operand, bank) : compute_across(Opcode::v_mov_b32, control, {operand});
  copies_.push_back({operand, result, control, now});
  return result;
}

std::array<Operand, 2> MachineBuilder::wide_constant(uint64_t bits) {
  auto found = std::ranges::find(wide_constants_, bits, &WideConstant::bits);
  if (found == wide_constants_.end()) {
    if (wide_constants_.size() == kSharedWideConstants) wide_constants_.erase(wide_constants_.begin());
    std::array words{copy(Operand::constant(static_cast<uint32_t>(bits)), Bank::Scalar),
                     copy(Operand::constant(static_cast<uint32_t>(bits >> 32)), Bank::Scalar)};
    words[1].continues = true;
    found = wide_constants_.insert(wide_constants_.end(), {bits, words});
  }
  std::rotate(found, found + 1, wide_constants_.end());
  return wide_constants_.back().words;
}

void MachineBuilder::note_end_of_block() {
  note_new_lanes();
  wide_constants_.clear();
}

/// A row of stores that clear memory can all read one tuple.
void MachineBuilder::add_constant_group(OperandList& list, Words constants) {
  const size_t now = program_.code.size();
  const auto holds = [&](const SharedCopy& shared, const Operand& constant) {
    return shared.source.same_value(constant) && shared.last_use + kCopyLifetime >= now;
  };
  if (!std::ranges::equal(constant_group_, constants, holds)) {
    constant_group_.clear();
    for (const Operand& constant : constants) constant_group_.push_back({constant, copy(constant, Bank::Vector)});
  }
  for (SharedCopy& shared : constant_group_) {
    shared.last_use = now;
    shared.copy.continues = &shared != constant_group_.data();
    list.add(shared.copy);
  }
}

/// A temporary can lie in only one place, so one that is in a group of this instruction already is copied.
void MachineBuilder::add_group(OperandList& list, Words members, Bank bank) {
  if (members.size() == 1) return list.add(in_bank(members[0], bank));
  if (bank == Bank::Vector && std::ranges::all_of(members, &Operand::is_constant))
    return add_constant_group(list, members);
  for (size_t n = 0; n < members.size(); ++n) {
    const Words before = list.all();
    const auto same = [&](const Operand& other) { return other.same_value(members[n]); };
    Operand member = members[n].is_temp(bank) && std::none_of(before.begin(), before.end(), same)
                         ? members[n]
                         : copy(members[n], bank);
    member.continues = n > 0;
    list.add(member);
  }
}

}  // namespace kiln::amd

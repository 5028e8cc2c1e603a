// Finds the operands that stand for IR values, and brings them into the form that an instruction can take.
#include <algorithm>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// A copy is shared until it has lain unused for this many instructions, which bounds the registers that copies hold.
constexpr size_t kCopyLifetime = 24;
constexpr size_t kSharedWideConstants = 12;

/// The constant that a group of one or two constant words stands for, as the hardware would encode it.
std::optional<enc::Operand> encoded_constant(std::span<const Operand> group, enc::OperandType type) {
  if (group.size() == 1) return enc::constant(group[0].id, type);
  return enc::constant64(group[0].id | uint64_t{group[1].id} << 32, type);
}

[[noreturn]] void refuse_opcode(const enc::Chip& chip, Opcode opcode) {
  unsupported("on " + std::string(chip.name) + ", an operation that needs " + std::string(enc::info(opcode).name));
}

}  // namespace

Instr& Selector::emit(Opcode opcode, Words results, Words sources) {
  if (!program_.chip->has(opcode)) refuse_opcode(*program_.chip, opcode);
  return program_.code.emplace_back(program_.make(opcode, Pseudo::None, results, sources));
}

Instr& Selector::emit(Pseudo pseudo, Words results, Words sources) {
  return program_.code.emplace_back(program_.make(Opcode::s_nop, pseudo, results, sources));
}

/// Emits an ALU instruction that has one result, of one temporary.
Operand Selector::compute(Opcode opcode, Operands sources) {
  const enc::OperandShape shape = enc::info(opcode).destinations[0];
  const Operand result =
      shape.kind == enc::OperandKind::LaneMask
          ? new_mask()
          : program_.new_temp(shape.kind == enc::OperandKind::Vgpr ? Bank::Vector : Bank::Scalar, shape.dwords);
  OperandList list(sources);
  legalize(opcode, list);
  emit(opcode, {&result, 1}, list.all());
  return result;
}

Instr& Selector::write_exec(MaskOpcode opcode, Operands sources) {
  ++exec_epoch_;
  copies_.clear();
  return emit(opcode.in(program_), {program_.exec()}, sources);
}

Operand Selector::copy(Operand source, Bank bank) {
  if (source.is_temp(Bank::Vector) && bank == Bank::Scalar) return compute(Opcode::v_readfirstlane_b32, {source});
  const Operand result = program_.new_temp(bank, source.size);
  source.continues = false;
  emit(Pseudo::Copy, {result}, {source});
  return result;
}

/// Only a uniform value may be asked for in the scalar bank.
Operand Selector::in_bank(Operand operand, Bank bank) {
  if (operand.is_temp(bank)) return operand;
  const size_t now = program_.code.size();
  std::erase_if(copies_, [&](const SharedCopy& shared) { return shared.last_use + kCopyLifetime < now; });
  for (SharedCopy& shared : copies_) {
    if (!shared.source.same_value(operand) || shared.copy.bank != bank || shared.copy.size != operand.size) continue;
    shared.last_use = now;
    return shared.copy;
  }
  const Operand result = copy(operand, bank);
  copies_.push_back({operand, result, now});
  return result;
}

std::array<Operand, 2> Selector::wide_constant(uint64_t bits) {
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

uint32_t Selector::word_count(Value value) const {
  const Type type = function_.type(value);
  return type.components * (type.bits == 64 ? 2 : 1);
}

void Selector::bind(Value value, Words words) {
  bindings_[value].first = static_cast<uint32_t>(words_.size());
  for (const Operand& word : words) words_.emplace_back(word).continues = false;
}

/// An undefined value reads as 0.
Operand Selector::word(Value value, uint32_t n) {
  const Binding& binding = bindings_[value];
  if (binding.first != 0) return words_[binding.first + n];
  const Inst& inst = function_[value];
  if (has(inst.op, trait::kFloating)) {
    if (inst.type == kBool) return Operand::constant(inst.imm != 0 ? UINT32_MAX : 0, program_.mask_size());
    return Operand::constant(static_cast<uint32_t>(inst.imm >> (32 * (n % 2))));
  }
  if (!binding.whole.is_temp()) internal_error("%" + std::to_string(index(value)) + " is used before it is selected");
  const Operand part = program_.new_temp(Bank::Scalar);
  emit(Pseudo::Word, {part}, {binding.whole}).immediate = static_cast<int32_t>(n);
  return part;
}

Operand Selector::tuple(Value value) {
  if (bindings_[value].whole.is_temp()) return bindings_[value].whole;
  OperandList parts = words_of(value);
  for (size_t n = 0; n < parts.size(); ++n) {
    if (!parts[n].is_constant()) parts[n] = in_bank(parts[n], Bank::Scalar);
  }
  const Operand whole = program_.new_temp(Bank::Scalar, static_cast<uint32_t>(parts.size()));
  emit(Pseudo::Combine, {&whole, 1}, parts.all());
  return whole;
}

OperandList Selector::words_of(Value value, uint32_t first, uint32_t count) {
  OperandList list;
  for (uint32_t n = first; n < word_count(value) && n - first < count; ++n) list.add(word(value, n));
  return list;
}

OperandList Selector::new_group(Bank bank, uint32_t count) {
  OperandList group;
  for (uint32_t n = 0; n < count; ++n) {
    group.add(program_.new_temp(bank));
    group[n].continues = n > 0;
  }
  return group;
}

/// A temporary can lie in only one place, so one that is in a group of this instruction already is copied.
void Selector::add_group(OperandList& list, Words members, Bank bank) {
  if (members.size() == 1) return list.add(in_bank(members[0], bank));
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

/// Without Feature::Vop3Literal, only if the instruction will have a 32-bit encoding whatever its registers are.
bool Selector::takes_literal(Opcode opcode, Words sources, size_t at, const Instr& modifiers) const {
  const enc::Chip& chip = *program_.chip;
  const enc::OpcodeInfo& info = enc::info(opcode);
  if (info.has(enc::kMixed)) return false;
  if (info.unit != enc::Unit::Valu || chip.has(enc::Feature::Vop3Literal)) return true;
  const bool subtracts = opcode == Opcode::v_add_f32 || opcode == Opcode::v_add_f16;
  if ((modifiers.negated != 0 && !subtracts) || modifiers.absolute != 0 || modifiers.marks != 0 ||
      modifiers.output_modifier != 0)
    return false;
  if (chip.format(opcode) == enc::Format::Vop1) return true;
  const auto vectors = static_cast<size_t>(std::ranges::count(sources, Bank::Vector, &Operand::bank));
  if (vectors + 1 != sources.size()) return false;
  if (opcode == Opcode::v_mad_f32) return true;
  const std::optional<Opcode> twin = enc::with_swapped_sources(opcode);
  return chip.format(opcode) == enc::Format::Vop2 && sources.size() == 2 && (at == 0 || (twin && chip.has(*twin)));
}

/// Moves into registers what an ALU instruction cannot read as it is: it has room for one literal, and a vector one
/// for so many scalar values.
void Selector::legalize(Opcode opcode, OperandList& sources, const Instr& modifiers) {
  const enc::OpcodeInfo& info = enc::info(opcode);
  const bool vector_unit = info.unit == enc::Unit::Valu;
  // A lane mask cannot move to a VGPR, so it takes its place on the bus first.
  const bool reads_mask = info.sources[2].kind == enc::OperandKind::LaneMask;
  size_t room = vector_unit ? enc::constant_bus_limit(*program_.chip, opcode) - (reads_mask ? 1 : 0) : SIZE_MAX;
  std::array<Operand, enc::kMaxSources> on_bus{};
  size_t bus_size = 0;
  std::optional<uint32_t> literal;
  size_t slot = 0;
  for (size_t first = 0, length = 0; first < sources.size(); first += length, ++slot) {
    length = group_length(sources.all(), first);
    const Operand lead = sources[first];
    const enc::OperandShape shape = info.sources[slot];
    if (lead.bank == Bank::Vector || lead.kind == Operand::Kind::Fixed) continue;
    if (shape.kind == enc::OperandKind::LaneMask) {
      sources[first] = in_bank(lead, Bank::Scalar);
      continue;
    }
    bool fits = shape.kind != enc::OperandKind::Vgpr;
    Operand value = lead;
    if (fits && lead.is_constant()) {
      const std::optional<enc::Operand> encoded =
          encoded_constant(sources.all().subspan(first, length), lead.size == 2 ? enc::OperandType::B32 : shape.type);
      if (encoded && !encoded->is_literal()) continue;
      fits = encoded && literal.value_or(encoded->literal) == encoded->literal &&
             takes_literal(opcode, sources.all(), first, modifiers);
      if (fits) value = Operand::constant(encoded->literal);
      // A scalar move costs less than a vector one.
      if (!fits && length == 1 && room > 0 && !program_.chip->has(enc::Feature::Vop3Literal) && vector_unit) {
        sources[first] = value = in_bank(lead, Bank::Scalar);
        fits = true;
      } else if (!fits && length == 2 && room > 0 && vector_unit) {
        std::ranges::copy(wide_constant(lead.id | uint64_t{sources[first + 1].id} << 32), &sources[first]);
        value = sources[first];
        fits = true;
      }
    }
    const auto same = [&](const Operand& other) { return other.same_value(value); };
    if (fits && (length == 1 || value.is_constant()) && std::any_of(on_bus.begin(), on_bus.begin() + bus_size, same))
      continue;
    if (fits && room > 0) {
      --room;
      on_bus.at(bus_size++) = value;
      if (value.is_constant()) literal = value.id;
      continue;
    }
    const Bank bank = vector_unit ? Bank::Vector : Bank::Scalar;
    for (size_t n = first; n < first + length; ++n) {
      sources[n] = length == 1 ? in_bank(sources[n], bank) : copy(sources[n], bank);
      sources[n].continues = n > first;
    }
  }
}

}  // namespace kiln::amd

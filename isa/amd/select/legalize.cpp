// Brings the sources of an ALU instruction into a form that it can be encoded with. Inline constants and VGPRs are
// free. Every other source takes a place on the constant bus, of which equal sources share one, and what finds no
// place is copied into a register of the instruction's own unit.
#include <algorithm>
#include <optional>
#include <utility>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/builder.h"

namespace kiln::amd {
namespace {

/// The constant that a group of one or two constant words stands for, as the hardware would encode it.
std::optional<enc::Operand> encoded_constant(std::span<const Operand> group, enc::OperandType type) {
  if (group.size() == 1) return enc::constant(group[0].id, type);
  return enc::constant64(group[0].id | uint64_t{group[1].id} << 32, type);
}

/// Without Feature::Vop3Literal, only if the instruction will have a 32-bit encoding whatever its registers are.
bool takes_literal(const enc::Chip& chip, Opcode opcode, Words sources, size_t at, const Instr& modifiers) {
  const enc::OpcodeInfo& info = enc::info(opcode);
  if (info.has(enc::kMixed)) return false;
  // SDWA has no room for a literal, and a source may turn out to be one only after its instruction has been chosen.
  const bool selects = modifiers.parts[0].bytes != 0 || modifiers.parts[1].bytes != 0 || modifiers.high_halves != 0;
  if (selects && enc::has_form(chip, opcode, enc::Form::Sdwa)) return false;
  if (info.unit != enc::Unit::Valu || chip.has(enc::Feature::Vop3Literal)) return true;
  const bool subtracts = opcode == Opcode::v_add_f32 || opcode == Opcode::v_add_f16;
  if ((modifiers.negated != 0 && !subtracts) || modifiers.absolute != 0 || modifiers.marks != 0 ||
      modifiers.output_modifier != 0)
    return false;
  if (chip.format(opcode) == enc::Format::Vop1) return true;
  if (info.destination_count > 1) return false;
  const auto is_vector = [](const Operand& source) { return source.bank == Bank::Vector; };
  const auto vectors = static_cast<size_t>(std::ranges::count_if(sources, is_vector));
  if (vectors + 1 != sources.size()) return false;
  if (opcode == Opcode::v_mad_f32) return true;
  const std::optional<Opcode> twin = enc::with_swapped_sources(opcode);
  return chip.format(opcode) == enc::Format::Vop2 && sources.size() == 2 && (at == 0 || (twin && chip.has(*twin)));
}

/// Most instructions read no more SGPRs and constants than the bus has room for, and at most one constant.
bool is_plainly_legal(const enc::Chip& chip, Opcode opcode, Words sources, const Instr& modifiers) {
  const enc::OpcodeInfo& info = enc::info(opcode);
  size_t scalars = 0;
  bool has_constant = false;
  for (size_t n = 0; n < sources.size(); ++n) {
    const Operand& source = sources[n];
    if (source.continues) return false;
    if (source.bank == Bank::Vector) continue;
    if (info.sources[n].kind == enc::OperandKind::Vgpr) return false;
    ++scalars;
    if (source.is_temp()) continue;
    if (info.sources[n].kind == enc::OperandKind::LaneMask || std::exchange(has_constant, true)) return false;
    if (!takes_literal(chip, opcode, sources, n, modifiers)) return false;
  }
  return scalars <= 1 || info.unit != enc::Unit::Valu || scalars <= enc::constant_bus_limit(chip, opcode);
}

/// Where the bus has too little room, the SGPRs that are already in VGPRs give way to the others.
void use_existing_copies(MachineBuilder& code, const enc::OpcodeInfo& info, OperandList& sources, size_t room) {
  if (std::ranges::any_of(sources.all(), [](const Operand& source) { return source.continues; })) return;
  const auto is_word_on_bus = [](const Operand& source) { return source.is_temp(Bank::Scalar) && source.size == 1; };
  auto wanted = static_cast<size_t>(std::ranges::count_if(sources.all(), is_word_on_bus));
  for (size_t n = 0; n < sources.size() && wanted > room; ++n) {
    if (!is_word_on_bus(sources[n]) || !info.sources[n].is_float() || !code.has_copy(sources[n], Bank::Vector))
      continue;
    sources[n] = code.in_bank(sources[n], Bank::Vector);
    --wanted;
  }
}

[[gnu::noinline]] void copy_what_does_not_fit(MachineBuilder& code, Opcode opcode, OperandList& sources,
                                              const Instr& modifiers) {
  const enc::OpcodeInfo& info = enc::info(opcode);
  const enc::Chip& chip = code.chip();
  const bool vector_unit = info.unit == enc::Unit::Valu;
  // A lane mask cannot move to a VGPR, so it takes its place on the bus first.
  const bool reads_mask = info.sources[2].kind == enc::OperandKind::LaneMask;
  size_t room = vector_unit ? enc::constant_bus_limit(chip, opcode) - (reads_mask ? 1 : 0) : SIZE_MAX;
  use_existing_copies(code, info, sources, room);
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
      sources[first] = code.in_bank(lead, Bank::Scalar);
      continue;
    }
    bool fits = shape.kind != enc::OperandKind::Vgpr;
    Operand value = lead;
    if (fits && lead.is_constant()) {
      const std::optional<enc::Operand> encoded =
          encoded_constant(sources.all().subspan(first, length), lead.size == 2 ? enc::OperandType::B32 : shape.type);
      if (encoded && !encoded->is_literal()) continue;
      fits = encoded && literal.value_or(encoded->literal) == encoded->literal &&
             takes_literal(chip, opcode, sources.all(), first, modifiers);
      if (fits) value = Operand::constant(encoded->literal);
      // A scalar move costs less than a vector one.
      if (!fits && length == 1 && room > 0 && vector_unit) {
        sources[first] = value = code.in_bank(lead, Bank::Scalar);
        fits = true;
      } else if (!fits && length == 2 && room > 0 && vector_unit) {
        std::ranges::copy(code.wide_constant(lead.id | uint64_t{sources[first + 1].id} << 32), &sources[first]);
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
      sources[n] = length == 1 ? code.in_bank(sources[n], bank) : code.copy(sources[n], bank);
      sources[n].continues = n > first;
    }
  }
}

}  // namespace

void legalize(MachineBuilder& code, Opcode opcode, OperandList& sources, const Instr& modifiers) {
  if (!is_plainly_legal(code.chip(), opcode, sources.all(), modifiers))
    copy_what_does_not_fit(code, opcode, sources, modifiers);
}

}  // namespace kiln::amd

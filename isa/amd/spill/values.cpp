#include "isa/amd/spill/values.h"

#include <algorithm>

namespace kiln::amd {
namespace {

/// Only descriptors are loaded as whole tuples, and no shader writes them. The load has run before on every path, so
/// its address is valid. A nearby offset stays in range when that of a part of the result is added.
bool is_descriptor_load(const Instr& instr, const Operand& result) {
  constexpr int32_t kNearby = 1 << 16;
  const bool loads_tuple =
      instr.is(Opcode::s_load_dwordx4) || instr.is(Opcode::s_load_dwordx8) || instr.is(Opcode::s_load_dwordx16);
  return loads_tuple && instr.has(mark::kReadOnly) && (result.size == 4 || result.size == 8) &&
         instr.immediate < kNearby;
}

bool is_constant_copy(const Program& program, const Instr& instr) {
  return instr.is(Pseudo::Copy) && program.sources(instr)[0].is_constant() &&
         program.sources(instr)[0].size == program.results(instr)[0].size;
}

bool is_constant_tuple(const Program& program, const Instr& instr) {
  return instr.is(Pseudo::Combine) && std::ranges::all_of(program.sources(instr), &Operand::is_constant);
}

}  // namespace

SpilledValues::SpilledValues(Program& program, Bank bank, bool may_repeat)
    : program_(program),
      bank_(bank),
      dominators_(program, bank),
      values_(program.temps.size()),
      last_safe_(program.blocks.size(), Point::kEnd) {
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    for (uint32_t at = program.blocks[block].code.first; at < program.blocks[block].code.last; ++at) {
      const Instr& instr = program.code[at];
      for (const Operand& operand : program.operands_of(instr)) {
        if (operand.is_temp(bank) && !instr.is(Pseudo::Phi)) last_safe_[block] = at;
      }
      for (const Operand& result : program.results(instr)) {
        if (!result.is_temp(bank)) continue;
        SpilledValue& value = values_[result.id];
        value.definition = {block, at};
        if (is_constant_copy(program, instr) || instr.is(Pseudo::Reserve)) value.recipe = Recipe::Constant;
        if (may_repeat && (is_descriptor_load(instr, result) || is_constant_tuple(program, instr)))
          value.recipe = Recipe::Repeat;
      }
    }
  }
}

Operand SpilledValues::temp(uint32_t name) const {
  return {name, kNowhere, program_.temps[name].size, Operand::Kind::Temp, bank_};
}

Operand SpilledValues::slot(uint32_t value) const {
  return {value, kNowhere, program_.temps[value].size, Operand::Kind::Slot, bank_};
}

uint32_t SpilledValues::new_name(uint32_t value) {
  const auto name = static_cast<uint32_t>(program_.temps.size());
  program_.temps.push_back(program_.temps[value]);
  names_.push_back({value, name});
  return name;
}

uint32_t SpilledValues::resolve(uint32_t name) const {
  while (name >= count() && names_[name - count()].replacement != name) name = names_[name - count()].replacement;
  return name;
}

void SpilledValues::note_eviction(uint32_t value, Point point) {
  Point& store = values_[value].store;
  if (store.block == kNoBlock) store = point;
  if (dominators_.dominates(point.block, store.block) && point.block != store.block) store = point;
  while (!dominators_.dominates(store.block, point.block)) store = {dominators_.parent(store.block), Point::kEnd};
  if (store.block == point.block) store = std::min(store, point);
}

Operand SpilledValues::read(uint32_t value, Point point) {
  SpilledValue& state = values_[value];
  if (state.recipe == Recipe::Constant)
    return definition(value).is(Pseudo::Reserve) ? Operand{} : program_.sources(definition(value))[0];
  state.has_slot = true;
  if (point.position <= state.last_read) return slot(value);
  state.last_read = point.position;
  // The next trip of a loop reads it again, unless the value is defined in that loop.
  for (uint32_t loop = program_.blocks[point.block].loop; loop != 0; loop = program_.loops[loop].parent) {
    const Interval blocks = program_.loops[loop].blocks;
    if (blocks.first <= state.definition.block) break;
    state.last_read = program_.blocks[blocks.last - 1].code.last;
  }
  return slot(value);
}

/// Climbs out of the loops that the definition is not in, and out of the blocks that have no safe place.
Point SpilledValues::place_store(const SpilledValue& value) const {
  Point store = value.store;
  while (store.block != value.definition.block) {
    const uint32_t header = program_.loops[program_.blocks[store.block].loop].blocks.first;
    const bool leaves_loop = header > value.definition.block;
    if (!leaves_loop && store.position != Point::kEnd) return store;
    if (!leaves_loop && last_safe_[store.block] != Point::kEnd) return {store.block, last_safe_[store.block]};
    store = {dominators_.parent(leaves_loop ? header : store.block), Point::kEnd};
  }
  const Block& block = program_.blocks[store.block];
  const uint32_t earliest = std::max(value.definition.position + 1, block.code.first + block.phi_count);
  const uint32_t latest = store.position != Point::kEnd ? store.position : last_safe_[store.block];
  return {store.block, latest == Point::kEnd ? earliest : std::max(earliest, latest)};
}

void SpilledValues::place_stores() {
  for (SpilledValue& value : values_) {
    if (value.has_slot && !value.is_phi_in_slot) value.store = place_store(value);
  }
}

}  // namespace kiln::amd

#include "isa/amd/spill/rewrite.h"

#include <algorithm>
#include <array>
#include <utility>

namespace kiln::amd {
namespace {

/// Those at one point are in the order of their slots, in which neighbours can become one access.
std::vector<NewCode> make_stores(Program& program, const SpilledValues& values, std::span<const Location> slots) {
  std::vector<uint32_t> stored;
  for (uint32_t value = 0; value < values.count(); ++value) {
    if (values[value].has_slot && !values[value].is_phi_in_slot) stored.push_back(value);
  }
  std::ranges::stable_sort(stored, {}, [&](uint32_t value) { return std::pair(values[value].store, slots[value]); });
  std::vector<NewCode> stores;
  for (uint32_t value : stored) {
    const std::array ends{values.slot(value), values.temp(value)};
    stores.push_back({values[value].store, program.make(Opcode::s_nop, Pseudo::Spill, {&ends[0], 1}, {&ends[1], 1})});
  }
  return stores;
}

}  // namespace

void rewrite_spilled(Program& program, const SpilledValues& values, const SpillCode& code,
                     std::span<const Location> slots) {
  const std::vector<NewCode> all_stores = make_stores(program, values, slots);
  for (Operand& operand : program.operands) {
    if (operand.is_temp(values.bank())) operand.id = values.resolve(operand.id);
    if (operand.is_in_slot() && operand.bank == values.bank()) operand.location = slots[operand.id];
  }

  std::span<const NewCode> phis = code.phis;
  std::span<const NewCode> stores = all_stores;
  std::span<const NewCode> reloads = code.reloads;
  Buffer<Instr> result;
  result.reserve(program.code.size() + phis.size() + stores.size() + reloads.size());
  const auto take = [&](std::span<const NewCode>& list, Point point) {
    for (; !list.empty() && list[0].point == point; list = list.subspan(1)) {
      if (!list[0].instr.is(Pseudo::Nop)) result.push_back(list[0].instr);
    }
  };
  for (uint32_t number = 0; number < program.blocks.size(); ++number) {
    Block& block = program.blocks[number];
    const Interval old = std::exchange(block.code, {static_cast<uint32_t>(result.size())});
    take(phis, {number});
    block.phi_count += static_cast<uint32_t>(result.size()) - block.code.first;
    const auto next_in = [&](std::span<const NewCode> list) {
      return !list.empty() && list[0].point.block == number ? list[0].point.position : old.last;
    };
    uint32_t at = old.first;
    do {
      const uint32_t next = std::min(next_in(stores), next_in(reloads));
      result.append(slice(program.code, {std::exchange(at, next), next}));
      // The stores come first, since they free the registers that the reloads take.
      take(stores, {number, at});
      take(reloads, {number, at});
    } while (at != old.last);
    block.code.last = static_cast<uint32_t>(result.size());
  }
  program.code.swap(result);
}

}  // namespace kiln::amd

#include "isa/amd/allocate/slots.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

/// Keeps scratch within what a lane can address, and slots within a Location.
constexpr uint32_t kMaxScratchBytes = 127 * 1024;

struct Lifetime {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
  uint32_t temp = 0;

  void cover(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

/// From the first position at which a temporary is live to the last. A phi is written at the end of each predecessor.
std::vector<Lifetime> find_lifetimes(const Program& program, const Liveness& liveness, Bank bank) {
  std::vector<Lifetime> lifetimes(program.temps.size());
  Version covered{};
  for (auto number = static_cast<uint32_t>(program.blocks.size()); number-- > 0;) {
    const Block& block = program.blocks[number];
    // Only a back edge takes a temporary beyond its last mention.
    if (block.links[bank].successors[0].target <= number) {
      const Version live = liveness.live_out(number, bank);
      liveness.table.for_each_lost(live, std::exchange(covered, live),
                                   [&](uint32_t temp) { lifetimes[temp].cover(block.code.last); });
    }
    for (uint32_t at = block.code.first; at < block.code.last; ++at) {
      const Instr& instr = program.code[at];
      for (const Operand& operand : std::span(program.results(instr).data(), instr.result_count + instr.source_count)) {
        if (operand.is_temp(bank)) lifetimes[operand.id].cover(at);
      }
      if (!program.is_phi(instr, bank)) continue;
      for (uint32_t from : program.predecessors_of(block, bank))
        lifetimes[program.results(instr)[0].id].cover(program.blocks[from].code.last);
    }
  }
  return lifetimes;
}

}  // namespace

/// A linear scan. Slots are reused only by values of their own size.
SpillSlots::SpillSlots(Program& program, const Liveness& liveness, const RegisterFile& file) {
  if (!file.has_spills()) return;
  slots_.resize(program.temps.size());
  std::vector<Lifetime> lifetimes = find_lifetimes(program, liveness, file.bank());
  for (uint32_t temp = 0; temp < lifetimes.size(); ++temp) lifetimes[temp].temp = temp;
  std::erase_if(lifetimes, [&](const Lifetime& lifetime) { return !file.is_spilled(lifetime.temp); });
  std::stable_sort(lifetimes.begin(), lifetimes.end(),
                   [](const Lifetime& a, const Lifetime& b) { return a.first < b.first; });

  using Tenancy = std::pair<uint32_t, uint32_t>;  // Until when, and which slot.
  std::array<std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>>, 17> by_size;
  RegisterUse& use = program.use[file.bank()];
  for (const Lifetime& lifetime : lifetimes) {
    const int32_t size = file.size_of(lifetime.temp);
    auto& tenancies = by_size.at(size);
    const bool reuses = !tenancies.empty() && tenancies.top().first < lifetime.first;
    slots_[lifetime.temp] = reuses ? tenancies.top().second : std::exchange(use.slots, use.slots + size);
    if (reuses) tenancies.pop();
    tenancies.emplace(lifetime.last, slots_[lifetime.temp]);
    use.spilled += size;
  }
  if (program.private_bytes + 4 * use.slots > kMaxScratchBytes)
    bad_input("the shader spills more than the scratch of a lane can hold");
}

}  // namespace kiln::amd

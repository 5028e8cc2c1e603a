#include "isa/amd/spill/slots.h"

#include <algorithm>
#include <array>
#include <queue>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

/// Keeps scratch within what a lane can address, and slots within a Location.
constexpr uint32_t kMaxScratchBytes = 127 * 1024;
/// Bounds the time that it takes to see whether two tenants can share a slot.
constexpr size_t kMostSharers = 64;

/// Values that have one slot, from the first position at which it is written to the last at which it is needed.
struct Tenant {
  std::vector<uint32_t> values;
  uint32_t first = 0;
  uint32_t last = 0;
};

template <typename T>
using LowestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// A phi in a slot is written at the end of each predecessor.
Tenant tenant_for(const Program& program, const SpilledValues& values, uint32_t value) {
  const SpilledValue& state = values[value];
  const uint32_t written = (state.is_phi_in_slot ? state.definition : state.store).position;
  Tenant tenant{{value}, written, std::max(written, state.last_read)};
  if (!state.is_phi_in_slot) return tenant;
  for (uint32_t from : program.predecessors_of(program.blocks[state.definition.block], values.bank())) {
    tenant.first = std::min(tenant.first, program.blocks[from].code.last);
    tenant.last = std::max(tenant.last, program.blocks[from].code.last);
  }
  return tenant;
}

/// In SSA form, two values are live together exactly if the earlier one is live where the later one is defined.
bool are_live_together(const Program& program, const Liveness& liveness, const NextUse& next_use,
                       const SpilledValues& values, uint32_t one, uint32_t other) {
  if (values[one].definition > values[other].definition) std::swap(one, other);
  const auto [number, position] = values[other].definition;
  const Block& block = program.blocks[number];
  if (values[one].definition.block != number && !liveness.is_live_in(number, values.bank(), one)) return false;
  return position < block.code.first + block.phi_count || position == values[one].definition.position ||
         liveness.table.has(liveness.live_out(number, values.bank()), one) ||
         next_use.is_used_in(one, {position + 1, block.code.last});
}

std::vector<Tenant> find_tenants(const Program& program, const Liveness& liveness, const NextUse& next_use,
                                 const SpilledValues& values, const SpillCode& code) {
  std::vector<Tenant> tenants;
  std::vector<uint32_t> tenant_of(values.count());
  for (uint32_t value = 0; value < values.count(); ++value) {
    tenant_of[value] = static_cast<uint32_t>(tenants.size());
    if (values[value].has_slot) tenants.push_back(tenant_for(program, values, value));
  }
  const auto can_share = [&](const Tenant& tenant, const Tenant& other) {
    return std::ranges::all_of(tenant.values, [&](uint32_t a) {
      return std::ranges::none_of(other.values, [&](uint32_t b) {
        return values[a].outlives_uses || values[b].outlives_uses ||
               are_live_together(program, liveness, next_use, values, a, b);
      });
    });
  };
  for (const auto& [phi, source] : code.slot_copies) {
    Tenant& into = tenants[tenant_of[source]];
    Tenant& from = tenants[tenant_of[phi]];
    if (&into == &from || into.values.size() + from.values.size() > kMostSharers || !can_share(into, from)) continue;
    for (uint32_t value : std::exchange(from.values, {}))
      tenant_of[into.values.emplace_back(value)] = tenant_of[source];
    into.first = std::min(into.first, from.first);
    into.last = std::max(into.last, from.last);
  }
  std::erase_if(tenants, [](const Tenant& tenant) { return tenant.values.empty(); });
  return tenants;
}

}  // namespace

/// A linear scan. Slots are reused only by values of their own size, and the lowest first, so that values which are
/// stored together mostly lie together.
std::vector<Location> assign_slots(Program& program, const Liveness& liveness, const NextUse& next_use,
                                   const SpilledValues& values, const SpillCode& code) {
  std::vector<Tenant> tenants = find_tenants(program, liveness, next_use, values, code);
  std::ranges::stable_sort(tenants, {}, &Tenant::first);
  struct Pool {
    LowestFirst<std::pair<uint32_t, uint32_t>> taken;  // Until when, and which slot.
    LowestFirst<uint32_t> free;
  };
  std::array<Pool, 17> by_size;
  RegisterUse& use = program.use[values.bank()];
  std::vector<Location> slots(values.count(), kNowhere);
  bool has_phis = false;
  for (const Tenant& tenant : tenants) {
    const int32_t size = values.size_of(tenant.values[0]);
    auto& [taken, free] = by_size.at(size);
    for (; !taken.empty() && taken.top().first < tenant.first; taken.pop()) free.push(taken.top().second);
    if (free.empty()) free.push(std::exchange(use.slots, use.slots + size));
    for (uint32_t value : tenant.values) {
      slots[value] = static_cast<Location>(kFirstSlot + free.top());
      use.spilled += size;
      has_phis |= values[value].is_phi_in_slot;
    }
    taken.emplace(tenant.last, free.top());
    free.pop();
  }
  // Moves among slots may form a cycle. The lane that breaks it must be counted before the VGPRs are.
  if (has_phis && values.bank() == Bank::Scalar) use.spare_slot = static_cast<Location>(kFirstSlot + use.slots++);
  if (program.private_bytes + 4 * use.slots > kMaxScratchBytes)
    bad_input("the shader spills more than the scratch of a lane can hold");
  return slots;
}

}  // namespace kiln::amd

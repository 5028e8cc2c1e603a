#include "isa/amd/allocate/room.h"

#include <algorithm>
#include <utility>

namespace kiln::amd {
namespace {

/// Any eviction costs more than any number of moves, and less the later the value is needed.
constexpr uint64_t kMoveCost = 1;
/// To move the result of a load, the wave must wait for it.
constexpr uint64_t kCostOfWaiting = 16;

constexpr uint64_t move_cost(bool is_loading) { return is_loading ? kCostOfWaiting : kMoveCost; }
constexpr uint64_t eviction_cost(uint64_t gain) { return (uint64_t{1} << 48) / (gain + 1); }

}  // namespace

void RoomMaker::relocate(uint32_t temp, Register to) {
  const Register from = file_.at(temp);
  for (int32_t n = 0; n < file_.size_of(temp) && !at_block_entry_; ++n) {
    const std::array ends{
        Operand::fixed(file_.location(to + n), 1, file_.bank()),
        Operand::fixed(from == kNoRegister ? static_cast<Location>(n) : file_.location(from + n), 1, file_.bank())};
    insertions_.push_back({position_, program_.make(Opcode::s_nop, Pseudo::Move, {&ends[0], 1}, {&ends[1], 1}),
                           from == kNoRegister ? temp : kNobody});
  }
  if (from != kNoRegister) file_.release(temp);
  file_.occupy(temp, to);
}

/// Swaps two VGPRs, which needs no free one.
void RoomMaker::exchange(uint32_t one, uint32_t other) {
  const std::array at{file_.at(one), file_.at(other)};
  const std::array ends{Operand::fixed(file_.location(at[0]), 1, file_.bank()),
                        Operand::fixed(file_.location(at[1]), 1, file_.bank())};
  insertions_.push_back(
      {position_, program_.make(Opcode::v_swap_b32, Pseudo::None, ends, std::array{ends[1], ends[0]})});
  file_.release(one);
  file_.release(other);
  file_.occupy(one, at[1]);
  file_.occupy(other, at[0]);
}

/// A value that has its slot already costs no store, and counts double. Nothing is gained by one that this instruction
/// reads, since that must push out another.
inline uint64_t RoomMaker::gain_of_evicting(uint32_t temp) {
  return is_claimed(temp) ? 0 : distance(temp) << (file_.is_spilled(temp) ? 1 : 0);
}

/// At least `bound` if the window costs that much or cannot be had. Without `evicts`, the cost counts moves.
inline uint64_t RoomMaker::cost_of_window(const Request& request, Register start, bool evicts, uint64_t bound) {
  uint64_t cost = 0;
  for (int32_t n = 0; n < request.size && cost < bound; ++n) {
    const uint32_t owner = file_.owner(start + n);
    if (loads_.unread().has(start + n)) cost += kCostOfWaiting;
    if (!request.members.empty() && owner == request.members[n].id) continue;
    if (!request.members.empty()) cost += kMoveCost;
    if (owner == kNobody || request.ignored.has(start + n)) continue;
    if (is_pinned(owner)) return bound;
    cost += move_cost(loads_.is_loading(owner));
    if (!evicts) continue;
    cost += eviction_cost(gain_of_evicting(owner));
  }
  return cost;
}

/// The cheapest window of one register, while all are taken. This search is most of the time that spilling takes.
Register RoomMaker::cheapest_register() {
  struct {
    Register at = kNoRegister;
    uint64_t cost = UINT64_MAX;
    uint64_t gain = 0;
    uint64_t moving = UINT64_MAX;
  } best;
  for (Register at = 0; at < file_.open(); ++at) {
    const uint32_t owner = file_.owner(at);
    if (is_pinned(owner)) continue;
    const uint64_t gain = gain_of_evicting(owner);
    const uint64_t moving = move_cost(loads_.is_loading(owner));
    if (gain <= best.gain && moving >= best.moving) continue;  // Saves the division.
    if (const uint64_t cost = moving + eviction_cost(gain); cost < best.cost) best = {at, cost, gain, moving};
  }
  return best.at;
}

Register RoomMaker::cheapest_window(const Request& request, bool evicts) {
  if (evicts && request.size == 1) return cheapest_register();
  std::pair<uint64_t, Register> best{UINT64_MAX, kNoRegister};
  for (Register start = 0; start + request.size <= file_.open(); start += file_.alignment_of(request.size)) {
    if (const uint64_t cost = cost_of_window(request, start, evicts, best.first); cost < best.first)
      best = {cost, start};
  }
  return best.second;
}

bool RoomMaker::move_away(uint32_t temp, const RegisterSet& forbidden) {
  const Register to = file_.find_free(file_.free() - forbidden, file_.size_of(temp));
  if (to != kNoRegister) relocate(temp, to);
  return to != kNoRegister;
}

/// With no register free, a value can still leave the window by changing places with one that may lie there: the
/// member that belongs there, or for results a dying source that is in no group. kNobody if there is none.
uint32_t RoomMaker::partner_for_exchange(const Request& request, const RegisterSet& window, int32_t n) const {
  if (file_.bank() != Bank::Vector) return kNobody;
  if (!request.members.empty()) return file_.at(request.members[n].id) != kNoRegister ? request.members[n].id : kNobody;
  if (request.ignored.count_below(file_.open()) == 0) return kNobody;
  const std::span<const Operand> sources = program_.sources(program_.code[position_]);
  RegisterSet fixed = window;
  for (const Operand& source : sources) {
    if (source.continues && source.is_temp(file_.bank())) fixed.add(file_.at(source.id) - 1, 2);
  }
  const auto found = std::ranges::find_if(sources, [&](const Operand& source) {
    return source.is_temp(file_.bank()) && source.dies && !fixed.has(file_.at(source.id));
  });
  return found == sources.end() ? kNobody : found->id;
}

/// A source of this instruction must stay in a register, so others are evicted until it can move.
void RoomMaker::clear_window(const Request& request, Register start) {
  RegisterSet window;
  window.add(start, request.size);
  for (int32_t n = 0; n < request.size; ++n) {
    const uint32_t owner = file_.owner(start + n);
    if (owner == kNobody || request.ignored.has(start + n) ||
        (!request.members.empty() && owner == request.members[n].id))
      continue;
    while (!move_away(owner, window)) {
      if (const uint32_t partner = partner_for_exchange(request, window, n); partner != kNobody) {
        exchange(owner, partner);
        break;
      }
      if (file_.widen()) continue;
      const uint32_t victim = is_claimed(owner) ? furthest_used(window) : owner;
      file_.evict(victim);
      if (victim == owner) break;
    }
  }
}

uint32_t RoomMaker::furthest_used(const RegisterSet& forbidden) {
  std::pair<uint64_t, uint32_t> furthest{0, kNobody};
  for (Register at = 0; at < file_.open(); ++at) {
    const uint32_t owner = file_.owner(at);
    if (owner == kNobody || forbidden.has(at) || is_claimed(owner)) continue;
    furthest = std::max(furthest, {distance(owner) + 1, owner});
  }
  if (furthest.second == kNobody) file_.give_up();
  return furthest.second;
}

Register RoomMaker::make_room(const Request& request) {
  const auto shortage = [&] {
    int32_t missing = request.size - (file_.free() | request.ignored).count_below(file_.open());
    for (const Operand& member : request.members) missing -= file_.at(member.id) != kNoRegister ? 1 : 0;
    return missing;
  };
  while (shortage() > 0 && file_.widen()) {
  }
  do {
    const Register start = cheapest_window(request, shortage() > 0);
    if (start == kNoRegister) continue;
    clear_window(request, start);
    return start;
  } while (file_.widen());
  file_.give_up();
}

}  // namespace kiln::amd

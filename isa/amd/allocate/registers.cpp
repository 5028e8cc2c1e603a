// The register file: finding room, and making it by moves and evictions.
#include <algorithm>
#include <string>
#include <utility>

#include "ir/diagnostic.h"
#include "isa/amd/allocate/allocator.h"

namespace kiln::amd {
namespace {

/// Any eviction costs more than any number of moves, and less the later the value is needed.
constexpr uint64_t kMoveCost = 1;
/// To move the result of a load, the wave must wait for it.
constexpr uint64_t kCostOfWaiting = 16;

constexpr uint64_t move_cost(bool is_loading) { return is_loading ? kCostOfWaiting : kMoveCost; }
constexpr uint64_t eviction_cost(uint64_t gain) { return (uint64_t{1} << 48) / (gain + 1); }

}  // namespace

Version Allocator::record_places() {
  for (uint32_t temp : moved_) {
    TempState& state = temps_[temp];
    if (std::exchange(state.recorded, state.at) != state.at) places_.set(recorded_, temp, state.at - kNoRegister);
  }
  moved_.clear();
  places_.seal();
  return recorded_;
}

/// The places must have been recorded since the last move.
void Allocator::restore_places(Version places) {
  places_.for_each_lost(recorded_, places, [&](uint32_t temp) { release(temp); });
  places_.for_each_lost(places, recorded_, [&](uint32_t temp) { occupy(temp, place_in(places, temp)); });
  for (uint32_t temp : moved_) temps_[temp].recorded = temps_[temp].at;
  moved_.clear();
  recorded_ = places;
}

inline void Allocator::set_place(uint32_t temp, Register at) {
  if (std::exchange(temps_[temp].at, at) == temps_[temp].recorded) moved_.push_back(temp);
}

void Allocator::occupy(uint32_t temp, Register at) {
  const int32_t size = size_of(temp);
  set_place(temp, at);
  for (Register word = at; word < at + size; ++word) {
    owners_[word] = temp;
    free_.remove(word);
    awaited_.remove(word);
  }
  if (at < most_) top_ = std::max(top_, at + size);
}

void Allocator::release(uint32_t temp) {
  const Register at = temps_[temp].at;
  const int32_t size = size_of(temp);
  set_place(temp, kNoRegister);
  for (Register word = at; word < at + size; ++word) {
    owners_[word] = kNobody;
    free_.add(word);
  }
  if (affinity_.is_awaited(temp)) awaited_.add(at, size);
}

void Allocator::evict(uint32_t temp) {
  release(temp);
  temps_[temp].spilled = true;
}

void Allocator::evict_all() {
  for (uint32_t owner : owners_) {
    if (owner != kNobody) evict(owner);
  }
}

/// Moves a value, or fills it if it is in no register.
void Allocator::relocate(uint32_t temp, Register to) {
  const Register from = temps_[temp].at;
  for (int32_t n = 0; n < size_of(temp) && !at_block_entry_; ++n) {
    const std::array ends{
        Operand::fixed(location(to + n), 1, bank_),
        Operand::fixed(from == kNoRegister ? static_cast<Location>(n) : location(from + n), 1, bank_)};
    insertions_.push_back({position_, program_.make(Opcode::s_nop, Pseudo::Move, {&ends[0], 1}, {&ends[1], 1}),
                           from == kNoRegister ? temp : kNobody});
  }
  if (from != kNoRegister) release(temp);
  occupy(temp, to);
}

/// Of two VGPRs.
void Allocator::exchange(uint32_t one, uint32_t other) {
  const std::array at{temps_[one].at, temps_[other].at};
  const std::array ends{Operand::fixed(location(at[0]), 1, bank_), Operand::fixed(location(at[1]), 1, bank_)};
  insertions_.push_back(
      {position_, program_.make(Opcode::v_swap_b32, Pseudo::None, ends, std::array{ends[1], ends[0]})});
  release(one);
  release(other);
  occupy(one, at[1]);
  occupy(other, at[0]);
}

/// VCC is given only to those who ask for it.
Register Allocator::find_free(const RegisterSet& available, int32_t size) const {
  // Where registers are tight, tuples come from the top and single words from the bottom, which keeps the gaps whole.
  if (tuples_from_top_ && size > 1) {
    const Register at = (available - awaited_).find_last_run(size, open_);
    return at != kNoRegister ? at : available.find_last_run(size, open_);
  }
  const auto below_limit = [&](Register at) { return at != kNoRegister && at + size <= open_; };
  Register at = (available - awaited_).find_run(size, alignment_of(size));
  if (!below_limit(at)) at = available.find_run(size, alignment_of(size));
  return below_limit(at) ? at : kNoRegister;
}

Register Allocator::follow_wishes(std::span<const Operand> temps, const RegisterSet& available, int32_t size,
                                  Register preferred) {
  Affinity::Wish first;
  for (size_t n = temps.size(); n-- > 0;) {
    first = affinity_.wish(temps[n].id);
    const Register start = first.at - static_cast<Register>(n);
    if (first.at != kNoRegister && fits(available, start, size)) return start;
  }
  if (first.group_size > size) {
    // A group is a tuple in the making, so it comes from where tuples do.
    const RegisterSet unclaimed = available - awaited_;
    const Register group = tuples_from_top_ ? unclaimed.find_last_run(first.group_size, open_)
                                            : unclaimed.find_run(first.group_size, alignment_of(first.group_size));
    if (group != kNoRegister && group + first.group_size <= open_ && fits(available, group + first.offset, size)) {
      awaited_.add(group, first.group_size);
      return group + first.offset;
    }
  }
  return fits(available, preferred, size) ? preferred : find_free(available, size);
}

bool Allocator::widen() {
  if (open_ == most_) return false;
  usable_.add(open_);
  free_.add(open_++);
  return true;
}

void Allocator::give_up() const {
  bad_input(std::string("the limit on ") + (bank_ == Bank::Vector ? "VGPRs" : "SGPRs") +
            " is too low for this shader, even with spilling");
}

/// One that has its slot already costs no store. One that this instruction reads must push out another.
inline uint64_t Allocator::gain_of_evicting(uint32_t temp) {
  const TempState& state = temps_[temp];
  return state.operand_of == position_ ? 0 : distance(temp) << (state.spilled ? 1 : 0);
}

/// At least `bound` if the window costs that much or cannot be had. Without `evicts`, the cost counts moves.
inline uint64_t Allocator::cost_of_window(const Request& request, Register start, bool evicts, uint64_t bound) {
  uint64_t cost = 0;
  for (int32_t n = 0; n < request.size && cost < bound; ++n) {
    const uint32_t owner = owners_[start + n];
    if (unread_.has(start + n)) cost += kCostOfWaiting;
    if (!request.members.empty() && owner == request.members[n].id) continue;
    if (!request.members.empty()) cost += kMoveCost;
    if (owner == kNobody || request.ignored.has(start + n)) continue;
    if (temps_[owner].pinned_by == position_) return bound;
    cost += move_cost(is_loading(temps_[owner]));
    if (!evicts) continue;
    cost += eviction_cost(gain_of_evicting(owner));
  }
  return cost;
}

/// The cheapest window of one register, while all are taken. This search is most of the time that spilling takes.
Register Allocator::cheapest_register() {
  struct {
    Register at = kNoRegister;
    uint64_t cost = UINT64_MAX;
    uint64_t gain = 0;
    uint64_t moving = UINT64_MAX;
  } best;
  for (Register at = 0; at < open_; ++at) {
    const TempState& owner = temps_[owners_[at]];
    if (owner.pinned_by == position_) continue;
    const uint64_t gain = gain_of_evicting(owners_[at]);
    const uint64_t moving = move_cost(is_loading(owner));
    if (gain <= best.gain && moving >= best.moving) continue;  // Saves the division.
    if (const uint64_t cost = moving + eviction_cost(gain); cost < best.cost) best = {at, cost, gain, moving};
  }
  return best.at;
}

Register Allocator::cheapest_window(const Request& request, bool evicts) {
  if (evicts && request.size == 1) return cheapest_register();
  std::pair<uint64_t, Register> best{UINT64_MAX, kNoRegister};
  for (Register start = 0; start + request.size <= open_; start += alignment_of(request.size)) {
    if (const uint64_t cost = cost_of_window(request, start, evicts, best.first); cost < best.first)
      best = {cost, start};
  }
  return best.second;
}

bool Allocator::move_away(uint32_t temp, const RegisterSet& forbidden) {
  const Register to = find_free(free_ - forbidden, size_of(temp));
  if (to != kNoRegister) relocate(temp, to);
  return to != kNoRegister;
}

/// With no register free, a value can still leave the window by changing places with one that may lie there: the
/// member that belongs there, or for results a dying source that is in no group. kNobody if there is none.
uint32_t Allocator::partner_for_exchange(const Request& request, const RegisterSet& window, int32_t n) const {
  if (bank_ != Bank::Vector) return kNobody;
  if (!request.members.empty())
    return temps_[request.members[n].id].at != kNoRegister ? request.members[n].id : kNobody;
  if (request.ignored.count_below(open_) == 0) return kNobody;
  const std::span<const Operand> sources = program_.sources(program_.code[position_]);
  RegisterSet fixed = window;
  for (const Operand& source : sources) {
    if (source.continues && source.is_temp(bank_)) fixed.add(temps_[source.id].at - 1, 2);
  }
  const auto found = std::ranges::find_if(sources, [&](const Operand& source) {
    return source.is_temp(bank_) && source.dies && !fixed.has(temps_[source.id].at);
  });
  return found == sources.end() ? kNobody : found->id;
}

/// A source of this instruction must stay in a register, so others are evicted until it can move.
void Allocator::clear_window(const Request& request, Register start) {
  RegisterSet window;
  window.add(start, request.size);
  for (int32_t n = 0; n < request.size; ++n) {
    const uint32_t owner = owners_[start + n];
    if (owner == kNobody || request.ignored.has(start + n) ||
        (!request.members.empty() && owner == request.members[n].id))
      continue;
    while (!move_away(owner, window)) {
      if (const uint32_t partner = partner_for_exchange(request, window, n); partner != kNobody) {
        exchange(owner, partner);
        break;
      }
      if (widen()) continue;
      const uint32_t victim = temps_[owner].operand_of == position_ ? furthest_used(window) : owner;
      evict(victim);
      if (victim == owner) break;
    }
  }
}

uint32_t Allocator::furthest_used(const RegisterSet& forbidden) {
  std::pair<uint64_t, uint32_t> furthest{0, kNobody};
  for (Register at = 0; at < open_; ++at) {
    const uint32_t owner = owners_[at];
    if (owner == kNobody || forbidden.has(at) || temps_[owner].operand_of == position_) continue;
    furthest = std::max(furthest, {distance(owner) + 1, owner});
  }
  if (furthest.second == kNobody) give_up();
  return furthest.second;
}

/// Returns a window that holds nothing but ignored registers, and members in their places.
Register Allocator::make_room(const Request& request) {
  const auto shortage = [&] {
    int32_t missing = request.size - (free_ | request.ignored).count_below(open_);
    for (const Operand& member : request.members) missing -= temps_[member.id].at != kNoRegister ? 1 : 0;
    return missing;
  };
  while (shortage() > 0 && widen()) {
  }
  do {
    const Register start = cheapest_window(request, shortage() > 0);
    if (start == kNoRegister) continue;
    clear_window(request, start);
    return start;
  } while (widen());
  give_up();
}

}  // namespace kiln::amd

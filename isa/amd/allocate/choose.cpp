#include "isa/amd/allocate/choose.h"

#include <bit>
#include <utility>

namespace kiln::amd {
namespace {

/// For a value that is needed until one position, in a register that is promised from another. A broken promise costs
/// more than all else. In a tight file the closest fit is best, since it leaves the long gaps to long lives.
uint64_t cost_of_gap(uint32_t until, uint32_t promised_from, bool is_tight) {
  constexpr uint64_t kBrokenPromise = uint64_t{1} << 40;
  if (promised_from < until) return kBrokenPromise + (until - promised_from);
  return is_tight ? promised_from - until : 0;
}

/// The run for which `cost_at(start)` is least, and the lowest of those.
Register cheapest_run(const RegisterFile& file, const RegisterSet& available, int32_t size, const auto& cost_at) {
  std::pair<uint64_t, Register> best{UINT64_MAX, kNoRegister};
  available.find_run(size, alignment_of(file.bank(), size), file.open(), [&](Register start) {
    if (const uint64_t cost = cost_at(start); cost < best.first) best = {cost, start};
    return best.first == 0;
  });
  return best.second;
}

/// Runs that are promised to nobody all cost the same, so only the lowest of them need be looked at.
RegisterSet worth_comparing(const RegisterFile& file, const RegisterSet& available, int32_t size) {
  const RegisterSet& promised = file.reservations.promised();
  RegisterSet candidates = available & promised.widened(size - 1);
  const Register lowest = (available - promised).find_run(size, alignment_of(file.bank(), size), file.open());
  if (lowest != kNoRegister) candidates.add(lowest, size);
  return candidates;
}

}  // namespace

Register Chooser::wish(uint32_t temp) {
  if (affinity_.values[temp].web == kNoWeb) return kNoRegister;
  const Web& web = affinity_.webs[affinity_.web_of(temp)];
  const Register base = clusters_[web.cluster].base;
  return web.at != kNoRegister || base == kNoRegister ? web.at : base + web.offset;
}

uint32_t Chooser::count_conflicts(RegisterFile& file, const Cluster& cluster, Register base) {
  uint32_t conflicts = 0;
  clusters_.for_each_web(cluster, [&](const Web& web) {
    for (Register at = base + web.offset; at < base + web.offset + web.size; ++at) {
      const uint32_t owner = file.owner(at);
      const bool is_taken = owner != kNobody && at != web.at && affinity_.needed_until(owner) > web.life.first;
      conflicts += is_taken || file.reservations.next(at, position_) < web.life.last ? 1 : 0;
    }
  });
  return conflicts;
}

/// The start of a run for a tuple that begins with the web, such that the rest of the cluster has room around it.
Register Chooser::find_room_for_cluster(RegisterFile& file, const RegisterSet& available, const Web& web,
                                        int32_t size) {
  const Cluster& cluster = clusters_[web.cluster];
  return cheapest_run(file, available, size, [&](Register start) {
    const Register base = start - web.offset;
    return cluster.may_lie_at(base, file.open()) ? count_conflicts(file, cluster, base) : UINT64_MAX;
  });
}

Register Chooser::follow_wishes(RegisterFile& file, const RegisterSet& available, std::span<const Operand> temps) {
  const int32_t each = temps[0].size;
  const auto size = static_cast<int32_t>(each * temps.size());
  for (int32_t n = 0; n < std::ssize(temps); ++n) {
    const Register at = wish(temps[n].id);
    if (at != kNoRegister && file.fits(available, at - n * each, size)) return at - n * each;
  }
  if (affinity_.values[temps[0].id].web == kNoWeb) return kNoRegister;
  const Web& web = affinity_.webs[affinity_.web_of(temps[0].id)];
  if (web.cluster == kNoCluster || clusters_[web.cluster].is_placed) return kNoRegister;
  return find_room_for_cluster(file, available, web, size);
}

Register Chooser::find_free_word(RegisterFile& file, const RegisterSet& available, uint32_t temp) {
  const uint32_t until = affinity_.needed_until(temp);
  std::pair<uint64_t, Register> best{UINT64_MAX, kNoRegister};
  uint64_t others = UINT64_MAX;  // Of the registers without a promise, only the lowest need be looked at.
  for (Register first = 0; first < file.open(); first += 64) {
    const uint64_t promised = file.reservations.promised().bits_from(first);
    for (uint64_t rest = available.bits_from(first); (rest &= promised | others) != 0; rest &= rest - 1) {
      const Register at = first + std::countr_zero(rest);
      if (at >= file.open()) break;
      const uint32_t promised_from = file.reservations.next(at, position_);
      const uint64_t cost = cost_of_gap(until, promised_from, file.is_tight());
      if (cost == 0) return at;
      if (cost < best.first) best = {cost, at};
      if (promised_from == kNever) others = 0;
    }
  }
  return best.second;
}

Register Chooser::find_free(RegisterFile& file, const RegisterSet& available, std::span<const Operand> temps) {
  const bool is_tight = file.is_tight();
  const int32_t each = temps[0].size;
  const auto size = static_cast<int32_t>(each * temps.size());
  if (size == 1) return find_free_word(file, available, temps[0].id);
  // In a file that is not tight, the search ends at the first run that breaks no promise.
  const RegisterSet candidates = is_tight ? worth_comparing(file, available, size) : available;
  return cheapest_run(file, candidates, size, [&](Register at) {
    uint64_t cost = 0;
    for (const Operand& temp : temps) {
      const uint32_t until = affinity_.needed_until(temp.id);
      for (const Register end = at + each; at < end; ++at)
        cost += cost_of_gap(until, file.reservations.next(at, position_), is_tight);
    }
    return cost;
  });
}

void Chooser::reserve(RegisterFile& file, Cluster& cluster, Register base) {
  cluster.base = base;
  clusters_.for_each_web(cluster, [&](const Web& web) {
    for (int32_t n = 0; n < web.size && web.life.first > position_; ++n)
      file.reservations.add(base + web.offset + n, web.life.first);
  });
}

void Chooser::record(RegisterFile& file, uint32_t temp, bool is_phi) {
  const Allocated& value = affinity_.values[temp];
  Web& web = affinity_.webs[affinity_.web_of(temp)];
  if (web.at == kNoRegister || is_phi) web.at = value.at;
  if (value.next_in_web != kNever && value.next_in_web != value.life.last) {
    for (int32_t n = 0; n < web.size; ++n) file.reservations.add(web.at + n, value.next_in_web);
  }
  Cluster& cluster = clusters_[web.cluster];
  const Register base = value.at - web.offset;
  if (web.cluster == kNoCluster || cluster.is_placed || !cluster.may_lie_at(base, file.open())) return;
  cluster.is_placed = true;
  if (base != cluster.base) reserve(file, cluster, base);
}

void Chooser::record_launch(RegisterFile& file, uint32_t temp) {
  const Allocated& value = affinity_.values[temp];
  Web& web = affinity_.webs[affinity_.web_of(temp)];
  web.at = value.at;
  if (value.next_in_web != kNever) file.reservations.add(web.at, value.next_in_web);
  Cluster& cluster = clusters_[web.cluster];
  const Register base = value.at - web.offset;
  if (web.cluster == kNoCluster || cluster.base != kNoRegister || !cluster.may_lie_at(base, file.open())) return;
  if (count_conflicts(file, cluster, base) == 0) reserve(file, cluster, base);
}

}  // namespace kiln::amd

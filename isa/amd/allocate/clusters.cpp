#include "isa/amd/allocate/clusters.h"

#include <algorithm>
#include <utility>

namespace kiln::amd {
namespace {

/// A wider cluster is hard to place as a whole. Tuples of VGPRs but for image addresses have at most four registers.
constexpr PerBank<int32_t> kWidestCluster{{16, 13}};
/// Bounds the time that joining two clusters takes.
constexpr int32_t kMostWebs = 48;

}  // namespace

uint32_t Clusters::cluster_of(uint32_t web, Bank bank) {
  Web& member = affinity_.webs[web];
  if (member.cluster != kNoCluster) return member.cluster;
  clusters_.push_back({.first_web = web,
                       .born = member.life.first,
                       .width = member.size,
                       .alignment = static_cast<int16_t>(alignment_of(bank, member.size)),
                       .bank = bank});
  return member.cluster = static_cast<uint32_t>(clusters_.size() - 1);
}

/// Whether two webs would need one register at once, if `high` began so many registers after `low`.
bool Clusters::collide(const Cluster& low, const Cluster& high, int32_t shift) {
  if (shift >= low.width) return false;
  bool found = false;
  for_each_web(high, [&](const Web& web) {
    const int32_t offset = web.offset + shift;
    for_each_web(low, [&](const Web& other) {
      found |= offset < other.offset + other.size && other.offset < offset + web.size && web.life.overlaps(other.life);
    });
  });
  return found;
}

/// Tries to have `other` lie so many registers after `web`.
bool Clusters::link(uint32_t web, uint32_t other, int32_t distance, Bank bank) {
  uint32_t into = cluster_of(web, bank);
  uint32_t from = cluster_of(other, bank);
  int32_t shift = affinity_.webs[web].offset + distance - affinity_.webs[other].offset;
  if (into == from) return shift == 0;
  if (shift < 0) {
    std::swap(into, from);
    shift = -shift;
  }
  Cluster& low = clusters_[into];
  Cluster& high = clusters_[from];
  const int32_t width = std::max<int32_t>(low.width, shift + high.width);
  const bool stays_aligned = ((low.phase + shift - high.phase) & (std::min(low.alignment, high.alignment) - 1)) == 0;
  if (width > kWidestCluster[bank] || low.web_count + high.web_count > kMostWebs || !stays_aligned) return false;
  if (collide(low, high, shift)) return false;

  Web* last = nullptr;
  for_each_web(high, [&](Web& member) {
    member.cluster = into;
    member.offset = static_cast<int16_t>(member.offset + shift);
    last = &member;
  });
  last->next_in_cluster = std::exchange(low.first_web, std::exchange(high.first_web, kNoWeb));
  low.born = std::min(low.born, high.born);
  low.width = static_cast<int16_t>(width);
  low.web_count = static_cast<int16_t>(low.web_count + high.web_count);
  if (high.alignment > low.alignment) {
    low.alignment = high.alignment;
    low.phase = static_cast<int16_t>((high.phase - shift) & (high.alignment - 1));
  }
  return true;
}

/// The members that cannot be born in the group will be moved next to the youngest, where a web of no value waits.
void Clusters::leave_room(std::span<const Operand> members, uint32_t position) {
  const auto birth = [&](const Operand& member) { return affinity_.webs[affinity_.web_of(member.id)].life.first; };
  const auto youngest = static_cast<int32_t>(std::ranges::max_element(members, {}, birth) - members.begin());
  const uint32_t host = affinity_.web_of(members[youngest].id);
  for (int32_t n = 0; n < std::ssize(members); ++n) {
    if (link(host, affinity_.web_of(members[n].id), n - youngest, members[0].bank)) continue;
    affinity_.webs.push_back({.life = {position - 1, position}});
    const auto guest = static_cast<uint32_t>(affinity_.webs.size() - 1);
    if (!link(host, guest, n - youngest, members[0].bank)) clusters_[affinity_.webs[guest].cluster].first_web = kNoWeb;
  }
}

void Clusters::add(const Program& program, const Group& group) {
  const std::span members = slice(program.operands, group.operands);
  const Bank bank = members[0].bank;
  const uint32_t first = affinity_.web_of(members[0].id);
  bool is_whole = true;
  for (uint32_t n = 1, before = first; n < members.size(); ++n) {
    const uint32_t web = affinity_.web_of(members[n].id);
    is_whole &= link(std::exchange(before, web), web, members[0].size, bank);
  }
  if (!is_whole && group.must_be_gathered) leave_room(members, group.position);
  Cluster& cluster = clusters_[cluster_of(first, bank)];
  const int32_t alignment = alignment_of(bank, members[0].size * static_cast<int32_t>(members.size()));
  if (alignment <= cluster.alignment) return;
  cluster.alignment = static_cast<int16_t>(alignment);
  cluster.phase = static_cast<int16_t>(-affinity_.webs[first].offset & (alignment - 1));
}

void Clusters::build(const Program& program) {
  clusters_.assign(1, {});
  for (size_t n = affinity_.groups.size(); n-- > 0;) add(program, affinity_.groups[n]);
  for (const auto& [low, high] : affinity_.neighbours)
    link(affinity_.web_of(low), affinity_.web_of(high), 1, Bank::Vector);
}

Register Clusters::first_fit(const Cluster& cluster, int32_t step, Register end) {
  for (Register base = cluster.phase; base + cluster.width <= end; base += step) {
    uint32_t number = cluster.first_web;
    for (; number != kNoWeb; number = affinity_.webs[number].next_in_cluster) {
      const Web& web = affinity_.webs[number];
      const auto is_busy = [&](uint32_t until) { return until > web.life.first; };
      if (std::ranges::any_of(std::span(busy_until_).subspan(base + web.offset, web.size), is_busy)) break;
    }
    if (number == kNoWeb) return base;
  }
  return kNoRegister;
}

/// A linear scan. A cluster that finds no room is left to the walk.
void Clusters::plan(RegisterFile& file) {
  for (Register at = 0; at < file.open(); ++at)
    busy_until_[at] = file.owner(at) == kNobody ? 0 : affinity_.needed_until(file.owner(at));
  by_birth_.clear();
  for (uint32_t number = 1; number < clusters_.size(); ++number) {
    const Cluster& cluster = clusters_[number];
    if (cluster.first_web != kNoWeb && cluster.bank == file.bank()) by_birth_.emplace_back(cluster.born, number);
  }
  std::ranges::sort(by_birth_);
  promises_.clear();
  for (const auto& [born, number] : by_birth_) {
    Cluster& cluster = clusters_[number];
    // Pairs and fours of VGPRs may lie anywhere, but aligned ones leave gaps that others of their kind can fill.
    const bool likes_alignment = cluster.bank == Bank::Vector && (cluster.width == 2 || cluster.width == 4);
    if (cluster.base == kNoRegister && likes_alignment) cluster.base = first_fit(cluster, cluster.width, file.open());
    if (cluster.base == kNoRegister) cluster.base = first_fit(cluster, cluster.alignment, file.open());
    if (cluster.base == kNoRegister) continue;
    for_each_web(cluster, [&](const Web& web) {
      for (Register at = cluster.base + web.offset; at < cluster.base + web.offset + web.size; ++at) {
        busy_until_[at] = std::max(busy_until_[at], web.life.last);
        promises_.emplace_back(web.life.first, at);
      }
    });
  }
  for (size_t n = promises_.size(); n-- > 0;) file.reservations.add(promises_[n].second, promises_[n].first);
}

}  // namespace kiln::amd

// A program may race, and then any value is right. So a read is judged only if something orders it after the write:
// within a workgroup a barrier, and between workgroups an atomic that the reader's group has executed since.
#include "sim/coherence.h"

#include <string>

#include "sim/workgroup.h"

namespace kiln::sim {
namespace {

// The marks of this many pages, which take 16 MiB, are kept for the next draw or dispatch.
constexpr size_t kMostSparePages = 1024;

}  // namespace

void Coherence::reset() {
  for (auto& [number, page] : pages_) {
    if (page.is_by_dword() && spare_marks_.size() < kMostSparePages) spare_marks_.push_back(std::move(page.marks));
  }
  pages_.clear();
  signals_.clear();
  stores_.resize(1);
  kept_stores_ = 0;
  recent_ = {};
}

[[gnu::noinline]] Coherence::Page& Coherence::find_page(uint64_t number) {
  const auto [entry, is_new] = pages_.try_emplace(number);
  if (is_new) entry->second.cached.fill(assumes_cached_);
  return entry->second;
}

void Coherence::add_loads_of(const Coherence& helper) {
  for (const auto& [number, theirs] : helper.pages_) {
    Page& ours = find_page(number);
    for (size_t line = 0; line < ours.cached.size(); ++line) ours.cached[line] |= theirs.cached[line];
  }
}

bool Coherence::has_stores_outside_rings() const {
  return std::ranges::any_of(pages_, [](const auto& entry) {
    return !entry.second.marks.empty() && !Rings::contain(entry.first * kPageBytes);
  });
}

Coherence::Mark Coherence::begin_store(const Wave& wave, uint32_t sequence) {
  // The list is thinned out so rarely that walking over all marks costs a few steps for each store.
  if (stores_.size() > 2 * kept_stores_ + kPageBytes / 4 * (pages_.size() + 1)) forget_overwritten_stores();
  stores_.push_back({tick(), {sequence, wave.number()}});
  return static_cast<Mark>(2 * (stores_.size() - 1));
}

void Coherence::forget_overwritten_stores() {
  std::vector<Store> kept = {{}};
  std::vector<Mark> renamed(stores_.size());
  for (auto& [number, page] : pages_) {
    for (Mark& mark : page.marks) {
      if (mark != 0 && renamed[mark / 2] == 0) {
        renamed[mark / 2] = static_cast<Mark>(2 * kept.size());
        kept.push_back(stores_[mark / 2]);
      }
      mark = renamed[mark / 2] | (mark & 1);
    }
  }
  stores_ = std::move(kept);
  kept_stores_ = stores_.size();
}

[[gnu::noinline]] void Coherence::make_room(Page& page, unsigned bytes) {
  if (page.marks.empty()) {
    if (!spare_marks_.empty()) {
      page.marks = std::move(spare_marks_.back());
      spare_marks_.pop_back();
    }
    page.marks.assign(kPageBytes / 4, 0);
  }
  // Two waves may own different bytes of one dword.
  if (bytes < 4 && page.is_by_dword()) {
    page.marks.resize(kPageBytes);
    for (uint64_t byte = kPageBytes; byte-- > 0;) page.marks[byte] = page.marks[byte / 4];
  }
}

void Coherence::vector_store(uint64_t address, unsigned bytes, Mark store, bool changes_value) {
  Page& written = page(address);
  if (bytes < 4 || written.marks.empty()) make_room(written, bytes);
  for (Mark& mark : written.marks_at(address, bytes)) mark = written.overwritten(mark, store, address, changes_value);
}

void Coherence::signal(const Wave& wave) {
  const UnfinishedStores stores = wave.waits.unfinished_stores();
  if (stores.empty())
    signals_.erase(wave.number());
  else
    signals_[wave.number()] = {tick(), stores};
}

// Each rule of check_visible is about a store from before the group's last barrier or acquiring atomic.
bool Coherence::may_fault(const Wave& wave, Bypass bypass) const {
  const Workgroup& group = wave.group;
  const uint64_t ordered_until = std::max(group.last_acquire, group.shader.config.wgp_mode ? group.last_barrier : 0);
  return group.has_unfinished_stores || (group.last_acquire != 0 && !signals_.empty()) ||
         (!bypass.l0 && wave.sharing.l0_invalidated < ordered_until) ||
         (!bypass.l1 && wave.sharing.l1_invalidated < group.last_acquire);
}

[[gnu::noinline]] void Coherence::check_visible(const Wave& wave, Mark mark, Bypass bypass) const {
  if (mark == 0) return;
  const uint64_t time = stores_[mark / 2].time;
  const Writer write = stores_[mark / 2].writer;
  const bool outdates_cache = mark & 1;
  const bool stale_in_l0 = outdates_cache && !bypass.l0 && wave.sharing.l0_invalidated < time;
  const bool stale_in_l1 = outdates_cache && !bypass.l1 && wave.sharing.l1_invalidated < time;

  Workgroup& group = wave.group;
  const uint32_t writer = write.wave - group.first_wave;
  if (writer >= group.wave_count()) {
    if (time > group.last_acquire) return;
    const auto signal = signals_.find(write.wave);
    if (signal != signals_.end() && signal->second.time < group.last_acquire &&
        signal->second.stores.contains(write.sequence)) {
      throw Fault(std::string("reads a store for which another workgroup did not wait before its atomic: needs ") +
                  wave.waits.wait_for_stores());
    }
    if (!stale_in_l0 && !stale_in_l1) return;
    if (wave.sharing.volatile_lines_invalidated > time)
      throw Fault(
          "reads a line that may be stale, as buffer_wbinvl1_vol drops only volatile ones: needs buffer_wbinvl1");
    throw Fault(std::string("reads what another workgroup wrote through a cache that may be stale: needs ") +
                coherent_load_flags(wave.gpu.hardware) + ", or the caches invalidated");
  }
  if (writer == wave.index || time > group.last_barrier) return;
  // In CU mode, the group has one cache.
  const bool has_two_caches = group.shader.config.wgp_mode;
  if (!has_two_caches && wave.gpu.hardware.has(Trait::OrderedComputeUnit)) return;
  if (group.wave(writer).sharing.memory.contains(write.sequence)) {
    throw Fault("reads a store for which another wave did not wait before s_barrier: needs " +
                wave.waits.wait_for_stores());
  }
  if (!stale_in_l0 || !has_two_caches) return;
  const std::string cure =
      wave.gpu.hardware.has(Trait::CacheScopes) ? "scope:SCOPE_SE or global_inv" : "glc or buffer_gl0_inv";
  throw Fault("reads what another wave wrote through a cache that may be stale: needs " + cure + " in WGP mode");
}

void Coherence::scalar_load(uint64_t address, unsigned dwords) {
  if (stores_.size() == 1) return;
  address &= kAddressMask;
  for (const uint64_t end = address + uint64_t{4} * dwords; address < end;) {
    const uint64_t end_in_page = std::min(end, address - address % kPageBytes + kPageBytes);
    Page& read = page(address);
    for (; !read.marks.empty() && address < end_in_page; address += 4) {
      for (const Mark mark : read.marks_at(address, 4)) {
        if (mark != 0) throw Fault("the scalar cache never sees vector stores, and one has written this address");
      }
    }
    address = end_in_page;
  }
}

}  // namespace kiln::sim

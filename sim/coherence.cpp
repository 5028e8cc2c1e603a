// A program may race, and then any value is right. So a read is judged only if something orders it after the write:
// within a workgroup a barrier, and between workgroups an atomic that the reader's group has executed since.
#include "sim/coherence.h"

#include <string>

#include "sim/workgroup.h"

namespace kiln::sim {
namespace {

// The records of this many pages, which take 16 MiB, are kept for the next draw or dispatch.
constexpr size_t kMostSparePages = 4096;

}  // namespace

Coherence::Stores::Stores(Coherence& coherence, const Wave& wave, uint32_t sequence)
    : coherence_(coherence),
      first_stamp_(coherence.first_stamp_),
      write_{2 * coherence.tick(), wave.group.first_wave + wave.index, sequence} {}

void Coherence::reset() {
  for (auto& [number, page] : pages_) {
    if (page.is_by_dword() && spare_writes_.size() < kMostSparePages) spare_writes_.push_back(std::move(page.writes));
  }
  pages_.clear();
  signals_.clear();
  recent_ = {};
  first_stamp_ = 2 * tick();
}

[[gnu::noinline]] Coherence::Page& Coherence::find_page(uint64_t number) { return pages_[number]; }

[[gnu::noinline]] void Coherence::make_room(Page& page, unsigned bytes) {
  if (page.writes.empty() && !spare_writes_.empty()) {
    page.writes = std::move(spare_writes_.back());
    spare_writes_.pop_back();
  }
  if (page.writes.empty()) page.writes.resize(kPageBytes / 4);
  // Two waves may own different bytes of one dword.
  if (bytes < 4 && page.is_by_dword()) {
    page.writes.resize(kPageBytes);
    for (uint64_t byte = kPageBytes; byte-- > 0;) page.writes[byte] = page.writes[byte / 4];
  }
}

void Coherence::signal(const Wave& wave) {
  const uint32_t number = wave.group.first_wave + wave.index;
  const UnfinishedStores stores = wave.waits.unfinished_stores();
  if (stores.empty())
    signals_.erase(number);
  else
    signals_[number] = {tick(), stores};
}

[[gnu::noinline]] void Coherence::check_visible(const Wave& wave, const Write& write, Bypass bypass) const {
  const uint64_t time = write.time();
  const bool stale_in_l0 = write.outdates_cache() && !bypass.l0 && wave.sharing.l0_invalidated < time;
  const bool stale_in_l1 = write.outdates_cache() && !bypass.l1 && wave.sharing.l1_invalidated < time;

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
    throw Fault("reads a store for which another wave did not wait before s_barrier: needs vscnt(0)");
  }
  if (stale_in_l0 && has_two_caches)
    throw Fault(
        "reads what another wave wrote through a cache that may be stale: needs glc or buffer_gl0_inv in WGP mode");
}

void Coherence::scalar_load(uint64_t address, unsigned dwords) {
  for (; dwords > 0; --dwords, address += 4) {
    for (const Write& write : page(address).writes_at(address, 4)) {
      if (write.stamp >= first_stamp_)
        throw Fault("the scalar cache never sees vector stores, and one has written this address");
    }
  }
}

}  // namespace kiln::sim

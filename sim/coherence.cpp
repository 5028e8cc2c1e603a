// A program may race, and then any value is right. So a read is judged only if something orders it after the write:
// within a workgroup a barrier, and between workgroups an atomic that the reader's group has executed since.
#include "sim/coherence.h"

#include <string>

#include "sim/workgroup.h"

namespace kiln::sim {

void Coherence::reset() {
  pages_.clear();
  signals_.clear();
  recent_ = nullptr;
}

void Coherence::vector_store(const Wave& wave, uint64_t address, unsigned bytes, uint32_t sequence,
                             bool changes_value) {
  Page& written = page(address);
  if (written.writes.empty()) written.writes.resize(kPageBytes / 4);
  // Two waves may own different bytes of one dword.
  if (bytes < 4 && written.writes.size() < kPageBytes) {
    written.writes.resize(kPageBytes);
    for (uint64_t byte = kPageBytes; byte-- > 0;) written.writes[byte] = written.writes[byte / 4];
  }
  const bool outdates_cache = changes_value && written.cached[address % kPageBytes / kLineBytes];
  for (Write& write : written.writes_at(address, bytes))
    write = {tick(),
             wave.group.launched_at,
             {sequence, static_cast<uint8_t>(wave.index)},
             write.outdates_cache || outdates_cache};
}

void Coherence::signal(const Wave& wave) {
  signals_[{wave.group.launched_at, wave.index}] = {tick(), wave.waits.unfinished_stores()};
}

void Coherence::check_visible(const Wave& wave, const Write& write, Bypass bypass) const {
  const bool stale_in_l0 = write.outdates_cache && !bypass.l0 && wave.sharing.l0_invalidated < write.time;
  const bool stale_in_l1 = write.outdates_cache && !bypass.l1 && wave.sharing.l1_invalidated < write.time;

  Workgroup& group = wave.group;
  if (write.group != group.launched_at) {
    if (write.time > group.last_acquire) return;
    const auto signal = signals_.find({write.group, write.writer.wave});
    if (signal != signals_.end() && signal->second.time < group.last_acquire &&
        signal->second.stores.contains(write.writer.sequence)) {
      throw Fault(std::string("reads a store for which another workgroup did not wait before its atomic: needs ") +
                  wave.waits.wait_for_stores());
    }
    if (!stale_in_l0 && !stale_in_l1) return;
    if (wave.sharing.volatile_lines_invalidated > write.time)
      throw Fault(
          "reads a line that may be stale, as buffer_wbinvl1_vol drops only volatile ones: needs buffer_wbinvl1");
    throw Fault(std::string("reads what another workgroup wrote through a cache that may be stale: needs ") +
                coherent_load_flags(wave.gpu.hardware) + ", or the caches invalidated");
  }
  if (write.writer.wave == wave.index || write.time > group.last_barrier) return;
  // In CU mode, the group has one cache.
  const bool has_two_caches = group.shader.config.wgp_mode;
  if (!has_two_caches && wave.gpu.hardware.has(Trait::OrderedComputeUnit)) return;
  if (group.wave(write.writer.wave).sharing.memory.contains(write.writer.sequence)) {
    throw Fault("reads a store for which another wave did not wait before s_barrier: needs vscnt(0)");
  }
  if (stale_in_l0 && has_two_caches)
    throw Fault(
        "reads what another wave wrote through a cache that may be stale: needs glc or buffer_gl0_inv in WGP mode");
}

void Coherence::scalar_load(uint64_t address) {
  for (const Write& write : page(address).writes_at(address, 4)) {
    if (write.time != 0) throw Fault("the scalar cache never sees vector stores, and one has written this address");
  }
}

}  // namespace kiln::sim

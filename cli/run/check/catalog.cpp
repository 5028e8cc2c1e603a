#include "cli/run/check/catalog.h"

#include <utility>

namespace kiln::cli::run::check {
namespace {

/// Returns the number of the item that has the key, and adds it first if there is none. 16 bits must hold it.
template <typename Key, typename Item>
uint32_t number_by_key(std::map<Key, uint32_t>& numbers, const Key& key, std::vector<Item>& items, const Item& item) {
  if (const auto found = numbers.find(key); found != numbers.end()) return found->second;
  if (items.size() > UINT16_MAX) return 0;
  items.push_back(item);
  return numbers[key] = static_cast<uint32_t>(items.size() - 1);
}

}  // namespace

Pipeline::Pipeline(const Job& job) : job(job) {
  for (const StageCode& code : job.stages) sources.emplace_back(code, files);
}

uint32_t Catalog::number_of(Place place) {
  const ir::SourceLine line = place.inst->line;
  const uint32_t offset = line.number() == 0 ? place.inst->offset : 0;
  return number_by_key(place_numbers_, {place.source, line.file(), line.number(), offset}, places, place);
}

Origin Catalog::add(Origin origin) {
  if (next_origin_ + origin.count() > kLastOrigin) return origin;
  origin.first = std::exchange(next_origin_, next_origin_ + origin.count());
  return origins.emplace_back(origin);
}

uint32_t Catalog::add(Sink sink) {
  return number_by_key(sink_numbers_, {number_of(sink.place), sink.what}, sinks, sink);
}

uint32_t Catalog::allocate(uint32_t count) { return std::exchange(slot_count_, slot_count_ + count); }

}  // namespace kiln::cli::run::check

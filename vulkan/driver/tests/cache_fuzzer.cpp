// A pipeline cache takes any data, keeps nothing that was damaged, and saves what it can load again.
#include "ir/tests/fuzzing.h"
#include "vulkan/driver/pipelines/cache.h"

std::string kiln::vk::compiler_name() { return "fuzzer"; }

namespace {

using Bytes = std::vector<uint8_t>;
using kiln::fuzzing::expect;
using kiln::vk::PipelineCache;

Bytes saved(const PipelineCache& cache, size_t capacity = SIZE_MAX) {
  size_t size = 0;
  cache.save(&size, nullptr);
  Bytes data(std::min(size, capacity));
  size = data.size();
  if (size != 0) cache.save(&size, data.data());
  data.resize(size);
  return data;
}

void load(const Bytes& data) {
  const Bytes kept = saved(PipelineCache(data));
  expect(saved(PipelineCache(kept)) == kept, "saved data loads as something else");
}

/// No fuzzer guesses a checksum, so the input also serves as entries, and as damage to the data that holds them.
void load_damaged(std::span<const uint8_t> input) {
  constexpr size_t kEntries = 3;
  const auto entry = [&](uint64_t n) { return kiln::vk::to_vector(input.data(), input.size() * n / kEntries); };
  PipelineCache sound(Bytes{});
  for (uint64_t n = 0; n < kEntries; ++n) sound.insert({n, n}, entry(n));

  Bytes data = saved(sound, input.size() % 2 == 0 ? SIZE_MAX : input.size());
  for (size_t at = 0; at + 3 <= std::min<size_t>(input.size(), 24) && !data.empty(); at += 3)
    data[(input[at] << 8 | input[at + 1]) % data.size()] ^= input[at + 2];
  load(data);
  const PipelineCache damaged(data);
  for (uint64_t n = 0; n < kEntries; ++n)
    expect(damaged.find({n, n}).value_or(entry(n)) == entry(n), "a damaged entry was kept");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  load({data, data + size});
  Bytes after_header = saved(PipelineCache(Bytes{}));
  after_header.insert(after_header.end(), data, data + size);
  load(after_header);
  load_damaged({data, size});
  return 0;
}

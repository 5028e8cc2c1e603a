// The library when memory runs out, and over a long life. This program's operator new counts, and fails on demand.
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <span>
#include <utility>

#include "client.h"

namespace {

/// Allocations are numbered from 0, and those from `first` to `last` fail.
struct Shortage {
  size_t first = SIZE_MAX;
  size_t last = SIZE_MAX;
  size_t next = 0;
};
thread_local Shortage shortage;
std::atomic<size_t> live_bytes = 0;

void* allocate(size_t size) {
  const size_t number = shortage.next++;
  void* memory = number >= shortage.first && number <= shortage.last ? nullptr : std::malloc(size);
  live_bytes += malloc_usable_size(memory);
  return memory;
}

}  // namespace

void* operator new(size_t size) {
  if (void* memory = allocate(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* memory) noexcept {
  live_bytes -= malloc_usable_size(memory);
  std::free(memory);
}
void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t) noexcept { operator delete(memory); }

namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kThinning = 50;  // Each compile takes about so many times as long.
#else
constexpr size_t kThinning = 1;
#endif

const char* const kBusyShader = R"(#version 450
  layout(binding = 0) buffer Data { uint d[]; }; layout(binding = 1) uniform sampler2D map;
  layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;
  float pick(uint n) { switch (n) { case 0: return uv.x; case 1: discard; } return 1.0 / float(n); }
  void main() {
    float table[80], few[3];
    for (int n = 0; n < 3; ++n) few[n] = uv.y * float(n);
    for (uint n = 0; n < d[0]; ++n) { if (d[n] > uv.x) continue; table[n] = pick(d[n + 1]); }
    color = texture(map, uv) * table[d[1]] + few[d[2]];
  })";

using Call = std::function<KilnResult(Client&)>;

/// Fails each allocation of `call` in turn, alone and with all that follow, each time on a new compiler. The call must
/// say so or do without, and when it is repeated `outcome` must be as if nothing had happened.
void fail_each_allocation(const Call& prepare, const Call& call, const std::function<std::string(Client&)>& outcome) {
  const std::vector<uint32_t> words = from_glsl(KILN_STAGE_FRAGMENT, kBusyShader);
  const auto run = [&](Shortage planned, std::string& result) {
    Client client{words};
    client.stage.stage = KILN_STAGE_FRAGMENT;
    client.options.check = false;
    EXPECT_EQ(prepare(client), KILN_SUCCESS);
    shortage = planned;
    const KilnResult first = call(client);
    const size_t allocations = std::exchange(shortage, {}).next;
    if (first != KILN_SUCCESS) {
      EXPECT_EQ(first, KILN_ERROR_OUT_OF_MEMORY) << kiln_compiler_message(client.compiler);
      EXPECT_STREQ(kiln_compiler_message(client.compiler), "out of memory");
      EXPECT_EQ(call(client), KILN_SUCCESS) << kiln_compiler_message(client.compiler);
    }
    result = outcome(client);
    return allocations;
  };
  std::string expected;
  const size_t allocations = run({}, expected);
  ASSERT_GT(allocations, 0U);
  std::string result = expected;
  const size_t before = live_bytes;
  for (size_t n = 0; n < allocations && !testing::Test::HasFailure(); n += 1 + kThinning / 10) {
    for (const size_t last : {n, SIZE_MAX}) {
      run({n, last}, result);
      ASSERT_TRUE(result == expected) << "after allocation " << n << " failed";
    }
  }
  result = std::string(expected);
  result.shrink_to_fit();
  EXPECT_LE(live_bytes, before + 64) << "a failure leaks";
}

TEST(OutOfMemory, InACompile) {
  fail_each_allocation([](Client&) { return KILN_SUCCESS; }, &Client::compile, &Client::elf);
}

TEST(OutOfMemory, InALoad) {
  const auto reload = [](Client& client) {
    size_t size = 0;
    const void* elf = kiln_pipeline_elf(client.pipeline, &size);
    KilnPipeline* loaded = nullptr;
    const KilnResult result = kiln_pipeline_load(client.compiler, elf, size, &loaded);
    if (loaded != nullptr) kiln_pipeline_destroy(std::exchange(client.pipeline, loaded));
    return result;
  };
  fail_each_allocation(&Client::compile, reload, &Client::elf);
}

TEST(OutOfMemory, InMakingText) {
  for (const auto make : {kiln_pipeline_disassemble, kiln_pipeline_inspect}) {
    const char* text = nullptr;
    fail_each_allocation(
        &Client::compile, [&](Client& client) { return make(client.compiler, client.pipeline, &text); },
        [&](Client&) { return text; });
  }
}

TEST(OutOfMemory, InCreatingACompiler) {
  KilnCompiler* compiler = nullptr;
  size_t failures = 0;
  for (const size_t before = live_bytes; compiler == nullptr; ++failures) {
    ASSERT_EQ(live_bytes, before);
    shortage = {failures};
    compiler = kiln_compiler_create();
    shortage = {};
  }
  EXPECT_GT(failures, 1U);
  kiln_compiler_destroy(compiler);
}

TEST(Memory, DoesNotGrowOverManyCompiles) {
  constexpr size_t kCompiles = 100'000 / kThinning;
  constexpr size_t kWarmingRounds = 20;
  const std::vector<uint32_t> store = compute_shader();
  const std::vector<uint32_t> loop = from_glsl(KILN_STAGE_FRAGMENT, R"(#version 450
    layout(location = 0) out float sum;
    void main() { for (sum = 1; sum < gl_FragCoord.x;) sum *= 2; })");
  const std::vector<uint32_t> position =
      from_glsl(KILN_STAGE_VERTEX, "#version 450\nvoid main() { gl_Position.x = 1; }");
  const std::tuple<uint32_t, std::span<const uint32_t>, KilnResult> mix[] = {
      {KILN_STAGE_COMPUTE, store, KILN_SUCCESS},
      {KILN_STAGE_FRAGMENT, loop, KILN_SUCCESS},
      {KILN_STAGE_FRAGMENT, std::span(loop).first(loop.size() - 1), KILN_ERROR_BAD_INPUT},
      {KILN_STAGE_VERTEX, position, KILN_SUCCESS}};
  Client client;
  client.options.check = false;
  size_t warm = 0;
  for (size_t round = 0; round < kCompiles / std::size(mix); ++round) {
    if (round == kWarmingRounds) warm = live_bytes;
    for (const auto& [stage, words, result] : mix) {
      client.stage.stage = stage;
      client.stage.spirv = words.data();
      client.stage.spirv_word_count = words.size();
      ASSERT_EQ(client.compile(), result) << kiln_compiler_message(client.compiler);
    }
  }
  RecordProperty("live_bytes", testing::PrintToString(std::pair(warm, live_bytes.load())));
  // malloc may serve the same request with a slightly larger block.
  EXPECT_LE(live_bytes, warm + 512);
}

}  // namespace

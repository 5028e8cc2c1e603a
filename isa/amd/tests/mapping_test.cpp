// Functions written in what GLSL and C++ have in common. Kiln compiles the text, and the host's compiler the code.
#include <algorithm>
#include <bit>

#include "isa/amd/tests/harness.h"

namespace kiln::amd::test {
namespace {

using uint = uint32_t;
using std::max;
using std::min;

#define TEST_MAPPING(suite, name, ...)                                                                             \
  TEST(suite, name) {                                                                                              \
    struct Host {                                                                                                  \
      __VA_ARGS__                                                                                                  \
    };                                                                                                             \
    expect_everywhere(mapping(#__VA_ARGS__), each_lane([](uint i, uint x, uint u) { return Host().f(i, x, u); })); \
  }

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"

// `i` and `x` are divergent, and `u` is uniform.
// clang-format off
TEST_MAPPING(Branches, NestUniformAndDivergent, uint f(uint i, uint x, uint u) {
  uint r = x;
  if (i % 3u == 0u) { if (u > 5u) r = r / (i + 1u); else r = r % (i + 7u); }
  else if (u < 9u) r = u / (x | 1u);
  else { if (x > u) r = r % (i + 2u); r += u; }
  return r;
})

TEST_MAPPING(Branches, SkipArmsThatNoLaneOfAWaveTakes, uint f(uint i, uint x, uint u) {
  uint s = u;
  if (i >= 64u) { for (uint n = 0u; n < u % 7u; ++n) s = s * 3u + n; }
  else if (i > 999u + x % 2u) { while (s != 1u) s += 2u * u + 2u; }
  return s + x;
})

TEST_MAPPING(Branches, JoinUniformValuesDivergently, uint f(uint i, uint x, uint u) {
  uint a; uint b;
  if (x % 2u == 0u) { a = u / 3u; b = u % (u >> 28); } else { a = u * u; b = 9u; }
  return a * 31u + b;
})

TEST_MAPPING(Branches, ReturnEarlyFromCalls,
  uint g(uint a, uint b) { if (a % 4u == 1u) return b; if (b % 3u == 0u) return a + 1u; return a * b; }
  uint f(uint i, uint x, uint u) { if (i == 5u) return 77u; return g(g(x, u), i) + g(u, u); })

TEST_MAPPING(Switches, FallThrough, uint f(uint i, uint x, uint u) {
  switch (i % 8u) { case 3u: x += 5u; case 1u: x *= 3u; break; case 6u: x ^= u; default: x -= i; case 0u: x <<= 1; }
  switch (u % 4u) { case 0u: x += 1u; case 1u: x *= 7u; case 2u: x += 9u; break; default: x = 0u; }
  return x;
})

TEST_MAPPING(Switches, BreakContinueAndReturnInALoop, uint f(uint i, uint x, uint u) {
  for (uint n = 0u; n < 9u + u % 2u; ++n) {
    switch ((x >> 5) % 6u) {
      case 0u: x = x * 5u + 33u; continue;
      case 1u: if (n > 3u) return x + n; x += u; break;
      case 2u: if (i % 2u == 0u) break; x ^= u;
      default: x += 1000u * n;
    }
    x = x * 3u + i;
  }
  return x;
})

TEST_MAPPING(Loops, NestWithBreakContinueAndReturn, uint f(uint i, uint x, uint u) {
  uint sum = 0u;
  for (uint a = 0u; a < i % 7u; ++a) {
    if ((x >> a) % 4u == 0u) continue;
    for (uint b = a; b < 9u; ++b) {
      if ((x + b) % 5u == 0u) continue;
      if ((x >> b) % 8u == 3u) break;
      if ((sum ^ x) % 29u == 0u) return sum + 1000000u;
      for (uint c = 0u; ; ++c) { sum += a * b + c; if (c >= (sum ^ u) % 3u) break; }
    }
    if (sum > 150u) break;
    sum += 7u;
  }
  return sum;
})

TEST_MAPPING(Loops, LeaveUniformValuesAtDifferentTimes, uint f(uint i, uint x, uint u) {
  uint s = u; uint before = 0u;
  for (uint n = 0u; ; ++n) { before = s; s = s * 5u + n; if (n == i % 11u) break; }
  return s ^ (before >> 3);
})

TEST_MAPPING(Loops, MixUniformAndDivergentJumps, uint f(uint i, uint x, uint u) {
  uint n = 0u; uint s = u;
  while (true) {
    ++n;
    if (n % 3u == u % 3u) continue;
    if ((x >> n) % 4u == 0u) { x += n; if (n < 14u) continue; }
    s = s * 3u + 1u;
    if (n > 10u + u % 2u) break;
    if (x % 13u == n) break;
  }
  return x + s + n;
})

TEST_MAPPING(Loops, EndWhenEveryLaneHasLeftFromAnInnerArm, uint f(uint i, uint x, uint u) {
  for (uint n = 0u; ; ++n) {
    if (n >= u % 4u) { if (i % 2u == 0u) { x += n; break; } else { x *= 3u; if (n > i % 5u) break; } }
    x ^= n << 8;
  }
  return x;
})

TEST_MAPPING(Loops, TestAtTheBottom, uint f(uint i, uint x, uint u) {
  uint steps = 0u; uint n = i + 1u;
  do { ++steps; if (n % 2u == 0u) { n /= 2u; continue; } n = 3u * n + 1u; } while (n != 1u);
  return steps;
})

TEST_MAPPING(Booleans, PassThroughDivergentJoins, uint f(uint i, uint x, uint u) {
  bool a = u > 3u; bool b = false;
  if (i % 3u == 0u) { a = x % (i + 1u) > 4u; if (x > u) b = true; } else if (i % 5u == 0u) { b = a; a = u / (x | 1u) == 1u; }
  return (a ? 1u : 0u) + (b ? 2u : 0u) + (a != b ? 4u : 0u);
})

TEST_MAPPING(Booleans, GoRoundDivergentLoops, uint f(uint i, uint x, uint u) {
  bool odd = false; bool seen = false; bool last = true;
  for (uint n = 0u; n < i % 9u; ++n) {
    odd = !odd;
    if ((x >> n) % 2u == 0u) continue;
    last = (u >> n) % 2u == 1u;
    if (seen && last) break;
    seen = seen || odd;
  }
  return (odd ? 1u : 0u) + (seen ? 2u : 0u) + (last ? 4u : 0u);
})

TEST_MAPPING(Booleans, LeaveNestedLoopsAsEachLaneLastSawThem, uint f(uint i, uint x, uint u) {
  bool found = false; uint a = 0u;
  do {
    uint b = 0u;
    do { found = (x >> (a + b)) % 8u == 5u; ++b; } while (b <= (i + a) % 4u);
    ++a;
  } while (a <= i % 5u);
  return found ? a : 100u;
})

TEST_MAPPING(Phis, Swap, uint f(uint i, uint x, uint u) {
  uint a = x; uint b = i; uint s = u; uint t = 3u;
  for (uint n = 0u; n < i % 6u; ++n) { uint kept = a; a = b; b = kept; }
  for (uint n = 0u; n < u % 8u; ++n) { uint kept = s; s = t; t = kept; }
  return a * 3u + b * 5u + s * 7u + t;
})

TEST_MAPPING(Phis, SwapBooleans, uint f(uint i, uint x, uint u) {
  bool a = x > u; bool b = i % 2u == 0u;
  for (uint n = 0u; n < i % 5u; ++n) { bool kept = a; a = b; b = kept; }
  return (a ? 1u : 0u) + (b ? 2u : 0u);
})

TEST_MAPPING(Phis, KeepTheValueFromBeforeTheLastUpdate, uint f(uint i, uint x, uint u) {
  uint before; uint n = 0u;
  do { before = x; x = x * 3u + u; ++n; } while (n < i % 4u);
  return before;
})

TEST_MAPPING(Arrays, AreIndexedByLane, uint f(uint i, uint x, uint u) {
  uint small[4]; uint medium[40];
  for (uint n = 0u; n < 4u; ++n) small[n] = x + n;
  for (uint n = 0u; n < 40u; ++n) medium[n] = x * n + u;
  small[i % 4u] = 7u;
  if (i % 3u == 0u) medium[x % 40u] = small[x % 4u];
  return medium[i % 40u] + medium[x % 40u] + medium[u % 40u] + small[u % 4u];
})

TEST_MAPPING(Arrays, ReachBeyondFourKibibytesOfScratch, uint f(uint i, uint x, uint u) {
  uint a[1100]; uint b[600];
  for (uint n = 0u; n < 1100u; ++n) a[n] = x + n * n;
  for (uint n = 0u; n < 600u; ++n) b[n] = a[1099u - n] ^ i;
  a[1090] = u; b[599] += 1u;
  return a[1030u + i % 70u] + a[511] + a[512] + a[1024] + b[x % 600u] + b[599] + b[u % 600u] + a[1099u - i];
})

TEST_MAPPING(Arrays, OfConstantsAreTables,
  const uint primes[20] = {2u, 3u, 5u, 7u, 11u, 13u, 17u, 19u, 23u, 29u, 31u, 37u, 41u, 43u, 47u, 53u, 59u, 61u, 67u, 71u};
  const uint grid[2][3] = {{900u, 80000u, 7u}, {60u, 5000000u, 4u}};
  uint f(uint i, uint x, uint u) { return primes[i % 20u] * primes[u % 20u] + grid[x % 2u][i % 3u] + primes[4]; })

TEST_MAPPING(Arithmetic, DividesUnsigned, uint f(uint i, uint x, uint u) {
  uint by = max((x * u) >> (i % 32u), 1u);
  return x / by + 3u * (x % by) + 5u * (u / max(x, 1u)) + 7u * (u / (u >> 20)) + 11u * (u % (u >> 9));
})

TEST_MAPPING(Arithmetic, DividesSigned, uint f(uint i, uint x, uint u) {
  int by = int(x * u) >> (i % 30u);
  if (by == 0 || by == -1) by = -7;
  return uint(int(x) / by) + 3u * uint(int(u) / by) + 5u * uint(int(u) / int(u >> 22));
})

TEST_MAPPING(Arithmetic, DividesByConstants, uint f(uint i, uint x, uint u) {
  return x / 7u + 3u * (x % 10u) + 5u * (x / 0x80000001u) + uint(int(x) / -3) + 7u * uint(int(x) / 16) + u / 641u + uint(int(u) / 7);
})

TEST_MAPPING(Arithmetic, ShiftsAndCompares, uint f(uint i, uint x, uint u) {
  uint by = i % 32u;
  uint r = (x << by) + (x >> by) * 3u + uint(int(x) >> by) * 5u + ((u >> 7) & 0x3ffu) + (~u & x) + (u << (u % 32u));
  return r + min(x, u) + uint(max(int(x), int(u))) + (int(x) < int(u) ? 9u : 0u) + (x - u) * (u - i);
})

TEST_MAPPING(Arithmetic, ComputesWithExactFloats, uint f(uint i, uint x, uint u) {
  float a = float(x % 256u); float b = float(u % 64u); float sum = 0.5f;
  for (uint n = 0u; n < i % 4u; ++n) sum = sum * 2.0f - (a > b ? a : -b);
  return uint(int(min(sum * 4.0f + a * b, 9000.0f)));
})
// clang-format on

}  // namespace
}  // namespace kiln::amd::test

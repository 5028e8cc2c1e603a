// Shaders that share memory, hold many values or are long, with their results worked out in C++.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "frontend/frontend.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/tests/harness.h"

namespace kiln::amd::test {
namespace {

/// The pattern for each number below `count`, with that number as {0} and the next, modulo `count`, as {1}.
std::string repeat(uint32_t count, const std::string& pattern) {
  std::string text;
  for (uint32_t n = 0; n < count; ++n) text += fmt::format(fmt::runtime(pattern), n, (n + 1) % count) + '\n';
  return text;
}

uint32_t digest(const Words& values) {
  return std::accumulate(values.begin(), values.end(), 0U, [](uint32_t sum, uint32_t v) { return sum * 31 + v; });
}

/// Loads `count` values v0, v1, ... from `inputs[first]` on, runs the code, and gives their digest.
Words with_values(uint32_t count, const std::string& first, const std::string& code) {
  return mapping("uint f(uint i, uint x, uint u) {" + repeat(count, "uint v{0} = inputs[" + first + " + {0}];") + code +
                 "uint sum = 0;" + repeat(count, "sum = sum * 31 + v{0};") + "return sum; }");
}

Words values_from(uint32_t first, uint32_t count) {
  return {inputs().begin() + first, inputs().begin() + first + count};
}

TEST(Pressure, Keeps300ValuesInStraightCode) {
  const Words spirv =
      with_values(300, "i", "uint all = 0;" + repeat(300, "all += v{0};") + repeat(300, "v{0} ^= all;"));
  EXPECT_GT(compile(spirv).executables[0].statistics.spilled_vgprs, 0);
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t, uint32_t) {
                      Words v = values_from(i, 300);
                      const uint32_t all = std::accumulate(v.begin(), v.end(), 0U);
                      for (uint32_t& value : v) value ^= all;
                      return digest(v);
                    }));
}

uint32_t stirred(Words v, uint32_t rounds) {
  for (uint32_t round = 0; round < rounds; ++round) {
    for (size_t n = 0; n < v.size(); ++n) v[n] += v[(n + 1) % v.size()] ^ round;
  }
  return digest(v);
}

TEST(Pressure, Carries300ValuesRoundADivergentLoop) {
  expect_everywhere(
      with_values(300, "i", "for (uint n = 0; n < x % 4; ++n) {" + repeat(300, "v{0} += v{1} ^ n;") + "}"),
      each_lane([](uint32_t i, uint32_t x, uint32_t) { return stirred(values_from(i, 300), x % 4); }));
}

TEST(Pressure, Carries150UniformValuesRoundALoop) {
  const Words spirv =
      with_values(150, "8", "for (uint n = 0; n < u % 8; ++n) {" + repeat(150, "v{0} += v{1} ^ n;") + "}");
  EXPECT_GT(compile(spirv).executables[0].statistics.spilled_sgprs, 0);
  expect_everywhere(spirv, Words(kLanes, stirred(values_from(8, 150), kUniform % 8)));
}

TEST(Pressure, KeepsUniformValuesAcrossArmsThatNeedTheirRegisters) {
  const std::string arm = "uint t = 0;" + repeat(120, "t += v{0} * (x + {0});");
  expect_everywhere(with_values(120, "8", "if (i % 3 == 1) {" + arm + "v0 = t; } else if (i > 65) v1 = x;"),
                    each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      Words v = values_from(8, 120);
                      uint32_t t = 0;
                      for (uint32_t n = 0; n < 120; ++n) t += v[n] * (x + n);
                      if (i % 3 == 1) v[0] = t;
                      if (i % 3 != 1 && i > 65) v[1] = x;
                      return digest(v);
                    }));
}

TEST(Phis, RotateThroughRegistersAndSlots) {
  const auto rotation = [](const std::string& first, const std::string& rounds) {
    return with_values(40, first,
                       "for (uint n = 0; n < " + rounds + "; ++n) {" + repeat(40, "uint w{0} = v{1};") +
                           repeat(40, "v{0} = w{0};") + "}");
  };
  const auto rotated = [](Words v, uint32_t by) {
    std::rotate(v.begin(), v.begin() + by, v.end());
    return digest(v);
  };
  expect_everywhere(rotation("i", "x % 5"),
                    each_lane([&](uint32_t i, uint32_t x, uint32_t) { return rotated(values_from(i, 40), x % 5); }));
  expect_everywhere(rotation("8", "u % 8"), Words(kLanes, rotated(values_from(8, 40), kUniform % 8)));
}

TEST(Memory, ReducesInSharedMemory) {
  const Words spirv = shader(R"(
    shared uint part[72];
    void main() {
      part[i] = inputs[i];
      for (uint step = 64; step > 0; step /= 2) {
        barrier();
        if (i < step && i + step < 72) part[i] += part[i + step];
      }
      barrier();
      d[i] = part[0] + i;
    })");
  const uint32_t sum = std::accumulate(inputs().begin(), inputs().begin() + kLanes, 0U);
  expect_everywhere(spirv, each_lane([&](uint32_t i, uint32_t, uint32_t) { return sum + i; }));
}

TEST(Memory, PassesVectorsBetweenWaves) {
  const Words spirv = shader(R"(
    shared uvec4 box[72];
    void main() {
      box[i] = uvec4(inputs[i], i, u, 7).wzyx;
      d[72 + i] = i * i;
      memoryBarrierBuffer();
      barrier();
      uvec4 other = box[71 - i];
      d[i] = other.x + 3 * other.y + 5 * other.z + 7 * other.w + d[143 - i];
    })");
  Words expected = each_lane([](uint32_t i, uint32_t, uint32_t u) {
    const uint32_t other = 71 - i;
    return 7 + 3 * u + 5 * other + 7 * inputs()[other] + other * other;
  });
  for (uint32_t i = 0; i < kLanes; ++i) expected.push_back(i * i);
  expect_everywhere(spirv, expected);
}

TEST(Memory, AppliesAtomicsOfEveryLane) {
  const Words spirv = shader(R"(
    shared uint bins[4];
    void main() {
      uint x = inputs[i + 8];
      if (i < 4) bins[i] = 0;
      barrier();
      atomicAdd(bins[x % 4], i);
      atomicAdd(d[4], u);
      if (i % 3 == 0) atomicMax(d[5], x); else atomicXor(d[6], x);
      atomicOr(d[8 + atomicAdd(d[7], 1)], 1);
      atomicAdd(d[80 + i], atomicCompSwap(d[80 + i], i % 2, x) + 1);
      barrier();
      if (i < 4) d[i] = bins[i];
    })");
  Words expected(80 + kLanes);
  for (uint32_t i = 0; i < kLanes; ++i) {
    const uint32_t x = inputs()[i + 8];
    expected[x % 4] += i;
    expected[4] += kUniform;
    if (i % 3 == 0) expected[5] = std::max(expected[5], x);
    if (i % 3 != 0) expected[6] ^= x;
    expected[8 + expected[7]++] = 1;
    expected[80 + i] = i % 2 == 0 ? x + 1 : 1;
  }
  expect_everywhere(spirv, expected);
}

/// Four trips round a loop whose exit is listed first. The blocks go from `%body` to the back edge in `%latch`, and
/// define `%next` from the counter `%n`, the lane `%i` and the running `%value`.
Words loop_out_of_order(const std::string& continue_target, const std::string& blocks) {
  const std::string text = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %lane %data
    OpExecutionMode %main LocalSize 72 1 1
    OpDecorate %lane BuiltIn LocalInvocationIndex
    OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
    OpDecorate %Data Block  OpMemberDecorate %Data 0 Offset 0  OpDecorate %words ArrayStride 4
    %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %procedure = OpTypeFunction %void
    %words = OpTypeRuntimeArray %uint  %Data = OpTypeStruct %words  %to_Data = OpTypePointer StorageBuffer %Data
    %to_word = OpTypePointer StorageBuffer %uint  %to_input = OpTypePointer Input %uint
    %lane = OpVariable %to_input Input  %data = OpVariable %to_Data StorageBuffer
    )" + repeat(10, "%c{0} = OpConstant %uint {0}") +
                           R"(
    %main = OpFunction %void None %procedure
    %entry = OpLabel  %i = OpLoad %uint %lane  OpBranch %header
    %header = OpLabel
      %n = OpPhi %uint %c0 %entry %n1 %latch  %value = OpPhi %uint %next %latch %i %entry
      %n1 = OpIAdd %uint %n %c1  %sum = OpIAdd %uint %n %i  %which = OpBitwiseAnd %uint %sum %c3
      %more = OpULessThan %bool %n %c4
      OpLoopMerge %exit )" +
                           continue_target + R"( None  OpBranchConditional %more %body %exit
    %exit = OpLabel  %place = OpAccessChain %to_word %data %c0 %i  OpStore %place %value  OpReturn
    )" + blocks + "OpFunctionEnd";
  return frontend::assemble(text, "test", {5});
}

TEST(BlockOrder, OfASelectionInTheContinueConstruct) {
  const Words spirv = loop_out_of_order("%body", R"(
    %body = OpLabel  %first = OpIEqual %bool %which %c0
      OpSelectionMerge %latch DontFlatten  OpBranchConditional %first %then %else
    %else = OpLabel  %b = OpIMul %uint %value %c3  OpBranch %latch
    %latch = OpLabel  %next = OpPhi %uint %a %then %b %else  OpBranch %header
    %then = OpLabel  %a = OpIAdd %uint %value %c7  OpBranch %latch
  )");
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t, uint32_t) {
                      uint32_t value = i;
                      for (uint32_t n = 0; n < 4; ++n) value = (n + i) % 4 == 0 ? value + 7 : value * 3;
                      return value;
                    }));
}

TEST(BlockOrder, OfShuffledSwitchCases) {
  const Words spirv = loop_out_of_order("%latch", R"(
    %body = OpLabel  OpSelectionMerge %merge None  OpSwitch %which %default 0 %zero 1 %one 2 %two 3 %three
    %two = OpLabel  %v2 = OpIMul %uint %value %c5  OpBranch %merge
    %default = OpLabel  OpUnreachable
    %zero = OpLabel  %v0 = OpIAdd %uint %value %c9  OpBranch %merge
    %three = OpLabel  %v3 = OpBitwiseXor %uint %value %c6  OpBranch %merge
    %merge = OpLabel  %next = OpPhi %uint %v3 %three %v0 %zero %v1 %one %v2 %two  OpBranch %latch
    %latch = OpLabel  OpBranch %header
    %one = OpLabel  %v1 = OpIMul %uint %value %value  OpBranch %merge
  )");
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t, uint32_t) {
                      uint32_t v = i;
                      for (uint32_t n = 0; n < 4; ++n) v = std::array{v + 9, v * v, v * 5, v ^ 6}[(n + i) % 4];
                      return v;
                    }));
}

TEST(Branches, ReachFurtherThan128KibibytesBothWays) {
  const Words spirv = mapping("uint g(uint x) {" + repeat(100, "x = (x ^ (x >> 7)) * 100{0}1;") + R"(return x; }
    uint f(uint i, uint x, uint u) {
      [[dont_unroll]] for (uint n = 0; n < u % 4 + 2; ++n) { if (n != 1 && i < 40) {)" +
                              repeat(150, "x = g(x);") + "} x += n; } return x; }");
  const Words expected = each_lane([](uint32_t i, uint32_t x, uint32_t u) {
    for (uint32_t n = 0; n < u % 4 + 2; x += n++) {
      for (uint32_t step = 0; step < 15000 && n != 1 && i < 40; ++step)
        x = (x ^ (x >> 7)) * (step % 100 * 10 + (step % 100 < 10 ? 10001 : 100001));
    }
    return x;
  });
  for (const char* options : {"--wave 32", "--wave 64 -O0"}) {
    const object::Pipeline pipeline = compile(spirv, options);
    EXPECT_GT(pipeline.executables[0].code.size() * 4, 160 * 1024);
    const Outcome outcome = run(pipeline);
    EXPECT_EQ(outcome.error, "");
    EXPECT_EQ(outcome.data, expected);
  }
}

TEST(Branches, ToOneFarLabelShareTheirIslands) {
  const Words spirv = mapping("uint g(uint x) {" + repeat(100, "x = (x ^ (x >> 7)) * 11;") +
                              "return x; } uint f(uint i, uint x, uint u) { for (;;) {" +
                              repeat(40, "if (i == {0}) break; x += inputs[i + {0}];") + repeat(150, "x = g(x);") +
                              "if (i < u) break; } return x; }");
  const object::Pipeline pipeline = compile(spirv);
  const std::vector<uint32_t>& code = pipeline.executables[0].code;
  EXPECT_GT(code.size() * 4, 128 * 1024);
  const uint32_t over_island = enc::encode(*enc::find_chip("gfx1030"), 64, {enc::Opcode::s_branch}).words[0] | 1;
  EXPECT_LT(std::ranges::count(code, over_island), 8);
  EXPECT_EQ(run(pipeline).data, each_lane([](uint32_t i, uint32_t x, uint32_t) {
              for (uint32_t n = 0; n < std::min(i, 40U); ++n) x += inputs()[i + n];
              for (uint32_t step = 0; step < 15000 && i >= 40; ++step) x = (x ^ (x >> 7)) * 11;
              return x;
            }));
}

TEST(Pressure, KeepsTheMasksOf70NestedIfsAndLeavesThemFromTheMiddle) {
  const Words spirv = mapping("uint f(uint i, uint x, uint u) {" + repeat(35, "if (i > {0}) {{ x += inputs[i + {0}];") +
                              "for (uint n = 0; n < 9; ++n) {" + repeat(35, "if (i > 35 + {0}) {{ x += inputs[n];") +
                              "if (n == u % 4) break;" + repeat(35, "d[i] = x *= 3; }}") + "}" +
                              repeat(35, "d[i] = x *= 5; }}") + "return x; }");
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t u) {
                      const uint32_t outer = std::min(i, 35U);
                      const uint32_t inner = std::min(i - outer, 35U);
                      for (uint32_t level = 0; level < outer; ++level) x += inputs()[i + level];
                      for (uint32_t n = 0; n < 9; ++n) {
                        x += inner * inputs()[n];
                        if (inner == 35 && n == u % 4) break;
                        for (uint32_t level = 0; level < inner; ++level) x *= 3;
                      }
                      for (uint32_t level = 0; level < outer; ++level) x *= 5;
                      return x;
                    }));
}

TEST(Pressure, StaysLowWhileALongArrayIsAssigned) {
  const Words spirv = mapping(R"(struct Table { uint before; uvec2 rows[2][90]; uint after; };
    uint f(uint i, uint x, uint u) {
      Table a; a.before = x; a.after = u;
      [[dont_unroll]] for (uint n = 0; n < 180; ++n) a.rows[n / 90][n % 90] = uvec2(inputs[n], n);
      Table b = a;
      a.rows[i % 2][i] = uvec2(1);
      b.rows[i % 2] = b.rows[u % 2];
      return b.before + b.after + b.rows[0][i].x + b.rows[1][89 - i].y + a.rows[0][i].y; })");
  EXPECT_EQ(compile(spirv).executables[0].statistics.spilled_vgprs, 0);
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t u) {
                      const auto first_of = [&](uint32_t row) { return 90 * (row == i % 2 ? u % 2 : row); };
                      return x + u + inputs()[first_of(0) + i] + first_of(1) + 89 - i + (i % 2 == 0 ? 1 : i);
                    }));
}

TEST(Waits, AreEachNeeded) {
  const object::Pipeline good = compile(shader("void main() { d[i] = inputs[inputs[i] % 64]; }"));
  ASSERT_EQ(run(good).error, "");
  const Words& code = good.executables[0].code;
  int waits = 0;
  for (size_t at = 0; at < code.size();) {
    const enc::Decoded decoded = enc::decode(enc::kGfx1030, std::span(code).subspan(at));
    ASSERT_EQ(decoded.error, nullptr);
    if (decoded.instruction.opcode == enc::Opcode::s_waitcnt) {
      object::Pipeline bad = good;
      bad.executables[0].code[at] = enc::encode(enc::kGfx1030, 64, {enc::Opcode::s_nop}).words[0];
      EXPECT_THAT(run(bad).error, testing::HasSubstr("needs a wait")) << "at word " << at;
      ++waits;
    }
    at += decoded.size;
  }
  EXPECT_GE(waits, 3);
}

}  // namespace
}  // namespace kiln::amd::test

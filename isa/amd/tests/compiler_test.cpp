// What the back end refuses, and what a compiler object must not remember.
#include "api/pipeline.h"
#include "frontend/frontend.h"
#include "isa/amd/tests/harness.h"
#include "isa/object/elf.h"

namespace kiln::amd::test {
namespace {

using testing::HasSubstr;

std::string refusal(const Words& spirv, const std::string& options = "") {
  try {
    compile(spirv, options);
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::BadInput) << options << ": " << error.what();
    return error.what();
  }
}

TEST(Limits, OnRegistersAreKeptOrRefusedByName) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    for (uint n = 0; n < i % 4; ++n) x = x > u ? x * u + i : x + n;
    return x;
  })");
  const Words expected = each_lane([](uint32_t i, uint32_t x, uint32_t u) {
    for (uint32_t n = 0; n < i % 4; ++n) x = x > u ? x * u + i : x + n;
    return x;
  });
  for (const bool vector : {false, true}) {
    for (uint32_t limit = 1; limit <= 24; ++limit) {
      const std::string options = (vector ? "--max-vgprs " : "--max-sgprs ") + std::to_string(limit);
      if (const std::string message = refusal(spirv, options); !message.empty() || limit == 1) {
        EXPECT_THAT(message, HasSubstr(vector ? "limit on VGPRs is too low" : "limit on SGPRs is too low"));
        EXPECT_LT(limit, 16);
        continue;
      }
      const object::Executable executable = compile(spirv, options).executables[0];
      EXPECT_LE(vector ? executable.vgprs : executable.sgprs, limit);
      expect_results(spirv, options, expected);
    }
  }
}

TEST(Limits, OnSharedMemoryAreNamed) {
  const auto with_words = [](const std::string& count) {
    return shader("shared uint s[" + count + "]; void main() { s[i * 200] = i; barrier(); d[i] = s[u % 72 * 200]; }");
  };
  expect_results(with_words("16384"), "", Words(kLanes, kUniform % 72));
  EXPECT_THAT(refusal(with_words("16400")), HasSubstr("shared memory is larger than the limit of 65536 bytes"));
}

TEST(Workgroups, StayInOneComputeUnitIfTheyUseLdsAndLoseNothingByIt) {
  const auto spans = [](const std::string& size, const std::string& words) {
    const std::string source = "#version 450\nlayout(local_size_x = " + size + ") in; shared uint s[" + words + R"(];
      layout(binding = 0) buffer D { uint d[]; };
      void main() { uint i = gl_LocalInvocationIndex; s[d[i]] = i; barrier(); d[i] = s[i]; })";
    const Words spirv = frontend::compile_glsl(source, "test.comp", Stage::Compute).words;
    return compile(spirv, "-g --wave 64").executables[0].trace.spans_compute_units;
  };
  EXPECT_FALSE(spans("256", "1024"));
  EXPECT_TRUE(spans("1024", "1024"));
  EXPECT_TRUE(spans("256", "10240"));
}

TEST(Limits, LeaveRoomForTheRegistersOfAScan) {
  const auto vgprs_with = [](const std::string& result) {
    const Words spirv = mapping(R"(#extension GL_KHR_shader_subgroup_arithmetic : require
      uint f(uint i, uint x, uint u) {
        for (uint n = 0; n < 32; ++n) x = x * x + inputs[i + 16 * n];
        return )" + result + "; }");
    return compile(spirv, "--wave 64").executables[0].vgprs;
  };
  // The loads fill a step of 32, but for the one that the scheduler leaves to the allocator for gaps. The two
  // whole-wave VGPRs must come out of the same step.
  EXPECT_EQ(vgprs_with("x"), 31);
  EXPECT_EQ(vgprs_with("subgroupInclusiveAdd(x)"), 31);
}

TEST(Compiler, GivesTheSameBytesWhateverItDidBefore) {
  for (uint32_t round = 0; round < 8; ++round) {
    const Words spirv = mapping("const uint kCount = " + std::to_string(3 + round * 29 % 70) + R"(;
      uint f(uint i, uint x, uint u) {
        uint a[kCount];
        for (uint n = 0; n < kCount; ++n) a[n] = inputs[i + n] * (u + n);
        while (a[x % kCount] > u) if ((x >>= 1) == i) return x;
        return a[i % kCount]; })");
    const api::StageInput stage{.spirv = spirv};
    const std::string options = round % 2 == 0 ? "" : "--max-vgprs 16 --max-sgprs 32";
    const object::Pipeline fresh = api::Compiler().compile({&stage, 1}, {}, api::parse_options(options));
    EXPECT_EQ(object::write_elf(compile(spirv, options)), object::write_elf(fresh)) << round;
    EXPECT_NE(refusal(spirv, "--max-vgprs 1"), "");
  }
}

}  // namespace
}  // namespace kiln::amd::test

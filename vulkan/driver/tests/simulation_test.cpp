// What simulation_ext.h offers for dispatches: threads, profiles, progress and budgets.
#include <algorithm>
#include <numeric>

#include "vulkan/driver/simulation_ext.h"
#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

constexpr uint32_t kGroups = 24, kGroupLanes = 128, kLanes = kGroups * kGroupLanes;

/// All that a dispatch leaves, but for whether threads helped.
struct Dispatched {
  Words words;
  std::string error;
  uint64_t instructions = 0, waves = 0;
  std::vector<std::array<uint64_t, 5>> profile;  // By word, as VkInstructionProfileKILN.
  std::vector<uint64_t> heat;
  uint32_t fault_word = 0, loop_word = 0;

  bool operator==(const Dispatched&) const = default;
  uint64_t sum(size_t member) const {
    return std::accumulate(profile.begin(), profile.end(), uint64_t{0},
                           [&](uint64_t sum, const auto& counts) { return sum + counts[member]; });
  }
};

class Simulation : public Driver {
 protected:
  /// On a fresh device, with a buffer `v` that counts up from 0.
  Dispatched dispatch(const std::string& body, uint32_t threads) {
    TearDown();
    SetUp();
    options.threads = threads;
    VK_LOAD(vkSetSimulationOptionsKILN)(device, &options);
    Words words(kLanes);
    std::iota(words.begin(), words.end(), 0);
    const TestBuffer data = buffer(words);
    const Layout set = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}});
    write(set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {data.handle, 0, VK_WHOLE_SIZE});
    const std::string glsl =
        "layout(local_size_x = 128) in; layout(binding = 0) coherent buffer Data { uint v[]; }; shared uint count;"
        "void main() { uint i = gl_GlobalInvocationID.x, group = gl_WorkGroupID.x; " +
        body + " }";
    VkPipeline pipeline = VK_NULL_HANDLE;
    EXPECT_EQ(try_compute(set, glsl, pipeline), VK_SUCCESS);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.handle, 0, 1, &set.set, 0, nullptr);
    vkCmdDispatch(commands, kGroups, 1, 1);
    finish();
    return collect(data, pipeline);
  }

  /// Gives the result on one thread, which those on several must equal.
  Dispatched expect_same_on_threads(const std::string& body, bool side_by_side) {
    const Dispatched alone = dispatch(body, 1);
    for (const uint32_t threads : {2, 7}) {
      EXPECT_TRUE(dispatch(body, threads) == alone) << threads << " threads: " << body;
      EXPECT_EQ(report.sideBySideInstructions, side_by_side ? alone.instructions : 0) << body;
    }
    return alone;
  }

  VkSimulationOptionsKILN options = {.quiet = true, .profile = true};
  VkSimulationReportKILN report = {};

 private:
  Dispatched collect(const TestBuffer& data, VkPipeline pipeline) {
    VK_LOAD(vkGetSimulationReportKILN)(device, &report);
    VkSimulationProfileKILN profile;
    VK_LOAD(vkGetSimulationProfileKILN)(device, pipeline, &profile);
    const VkExecutableProfileKILN& program = profile.pExecutables[0];
    Dispatched result = {data.contents(), report.pError, report.executedInstructions, program.waves};
    for (const VkInstructionProfileKILN& counts : std::span(program.pInstructions, program.wordCount))
      result.profile.push_back(std::bit_cast<std::array<uint64_t, 5>>(counts));
    result.heat.assign(profile.pHeat, profile.pHeat + profile.heatCount);
    result.fault_word = program.faultWord;
    result.loop_word = program.loopWord;
    return result;
  }
};

TEST_F(Simulation, IndependentGroupsRunSideBySide) {
  EXPECT_EQ(expect_same_on_threads("v[i] = 3 * v[i] + 1;", true).words.back(), 3 * (kLanes - 1) + 1);
  // The order of a group's waves shows in the values.
  const Words tickets = expect_same_on_threads("count = 0; barrier(); v[i] = atomicAdd(count, 1);", true).words;
  EXPECT_FALSE(std::equal(tickets.begin(), tickets.end() - kGroupLanes, tickets.begin() + kGroupLanes));
  expect_same_on_threads("if (group > 0) v[i] = v[i % 128] + atomicAdd(v[i], 2);", true);
}

TEST_F(Simulation, CommutativeAtomicsRunSideBySide) {
  const Words words = expect_same_on_threads("atomicAdd(v[i % 4], 1); atomicMax(v[4 + i % 2], i);", true).words;
  EXPECT_THAT(std::span(words).first(6), testing::ElementsAre(768, 769, 770, 771, kLanes - 2, kLanes - 1));
}

TEST_F(Simulation, GroupsThatShareMemoryRunAsOnOneThread) {
  for (const char* body : {"if (i > 0) v[i] = atomicAdd(v[0], 1);", "v[i] += v[(i + 128) % 3072];",
                           "v[i] *= 2; if (group >= 22) v[7] = i;", "atomicAdd(v[i % 4], 1); atomicXor(v[i % 4], i);",
                           "atomicAdd(v[i % 4], 1); if (group == 20) v[i] = v[i % 4];"}) {
    EXPECT_EQ(expect_same_on_threads(body, false).error, "");
  }
}

TEST_F(Simulation, TheFirstFaultIsThatOfOneThread) {
  const Dispatched result = expect_same_on_threads("v[i] = group % 9 == 8 ? count : 0;", false);
  EXPECT_THAT(result.error, testing::HasSubstr("an undefined value reaches memory"));
  EXPECT_LT(result.fault_word, result.profile.size());
  EXPECT_EQ(result.words.back(), kLanes - 1);
}

TEST_F(Simulation, UndefinedValuesDoNotShowTheThreads) {
  options.undefinedOutputIsWarning = true;
  expect_same_on_threads("v[i] = v[i] + count;", true);
}

TEST_F(Simulation, TheBudgetOfADispatchIsForAllThreadsTogether) {
  const std::string body = "v[i] = 0;";
  options.instructionBudget = dispatch(body, 1).instructions;
  EXPECT_EQ(expect_same_on_threads(body, true).error, "");
  --options.instructionBudget;
  EXPECT_THAT(expect_same_on_threads(body, false).error, testing::HasSubstr("budget is used up"));
}

TEST_F(Simulation, AnEndlessLoopIsToldFromTheLoopsInAndAroundIt) {
  options.groupInstructionBudget = 20'000;
  const auto span_of_loop = [&](const std::string& outer, const std::string& inner) {
    const Dispatched result = expect_same_on_threads("uint x = v[i]; for (uint a = 0; " + outer +
                                                         "; a += 2) { x = x * x + a; for (uint b = 0; " + inner +
                                                         "; b += 2) x = x * 3 + b; } v[i] = x;",
                                                     false);
    EXPECT_THAT(result.error, testing::HasSubstr("branch"));
    EXPECT_LT(result.loop_word, result.fault_word);
    return result.fault_word - result.loop_word;
  };
  EXPECT_GT(span_of_loop("a != 2 * i + 1", "b < i % 8"), span_of_loop("a <= i % 8", "b != 2 * i + 1"));
}

TEST_F(Simulation, ProfileCountsLanesBytesAndCycles) {
  enum Member { kExecutions, kActiveLanes, kCycles, kBytesRead, kBytesWritten };
  const Dispatched result =
      dispatch("if (i % 4 == 0) { uint x = v[i]; for (uint n = 0; n < group; ++n) x = x * x + n; v[i] = x; }", 1);
  EXPECT_EQ(result.sum(kExecutions), result.instructions);
  EXPECT_EQ(result.waves, result.profile[0][kExecutions]);
  EXPECT_EQ(result.sum(kBytesWritten), kLanes);
  const auto store = *std::ranges::find_if(result.profile, [](const auto& counts) { return counts[kBytesWritten]; });
  EXPECT_EQ(store[kActiveLanes], kLanes / 4);
  EXPECT_EQ(store[kExecutions], result.waves);
  EXPECT_THAT(result.profile,
              testing::Contains(testing::ElementsAre(result.waves, kLanes / 4, result.waves, kLanes, 0)));
  ASSERT_EQ(result.heat.size(), kGroups);
  EXPECT_EQ(std::accumulate(result.heat.begin(), result.heat.end(), uint64_t{0}), result.sum(kCycles));
  EXPECT_GT(result.heat.back(), 2 * result.heat.front());

  options.profile = false;
  EXPECT_EQ(dispatch("v[i] = 0;", 1).sum(kExecutions), 0u);
}

TEST_F(Simulation, ProgressRises) {
  std::vector<double> shares;
  options.pUserData = &shares;
  options.pfnProgress = [](void* list, double share) { static_cast<std::vector<double>*>(list)->push_back(share); };
  dispatch("v[i] = 0;", 1);
  ASSERT_EQ(shares.size(), kGroups);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

}  // namespace
}  // namespace kiln::vk

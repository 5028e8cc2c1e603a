#include "cts/generate/reduce.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <spirv/unified1/spirv.hpp11>

#include "frontend/frontend.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

bool has(const Plan& plan, spv::Op op) {
  const Words spirv = make_program(plan).spirv;
  for (size_t at = 5; at < spirv.size(); at += spirv[at] >> spv::WordCountShift) {
    if ((spirv[at] & spv::OpCodeMask) == static_cast<uint32_t>(op)) return true;
  }
  return false;
}

Plan first_plan_with(spv::Op op, uint32_t lanes) {
  Plan plan{.lanes = lanes};
  while (plan.seed < 500 && !has(plan, op)) ++plan.seed;
  return plan;
}

TEST(Programs, HoldEachKindOfConstruct) {
  for (const spv::Op op : {OpPhi, OpSwitch, OpLoopMerge, OpReturnValue, OpUnreachable, OpControlBarrier,
                           OpAtomicExchange, OpGroupNonUniformShuffle, OpGroupNonUniformFAdd, OpUndef, OpSDiv,
                           OpConvertUToPtr, OpMatrixTimesMatrix, OpTranspose})
    EXPECT_TRUE(has(first_plan_with(op, 40), op)) << static_cast<uint32_t>(op);
  for (const spv::Op op : {OpKill, OpTerminateInvocation, OpGroupNonUniformAllEqual, OpDemoteToHelperInvocation,
                           OpDPdxFine, OpImageSampleImplicitLod})
    EXPECT_TRUE(has(first_plan_with(op, 0), op)) << static_cast<uint32_t>(op);
}

TEST(Programs, HoldEachKindOfResourceAndVarying) {
  std::set<std::string> found;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Program program = make_program({.seed = seed});
    for (const Resource& resource : program.resources) {
      if (resource.same_as) found.insert("alias");
      if (resource.is_stale) found.insert("stale");
      if (resource.use == Resource::Use::Unbound && !resource.addresses.empty()) found.insert("nested");
      if (resource.descriptors > 1) found.insert(resource.use == Resource::Use::Texture ? "textures" : "buffers");
    }
    for (const auto& [location, how] : program.triangle.interpolations)
      found.insert(how == Interpolation::Flat ? "flat" : how == Interpolation::Smooth ? "smooth" : "linear");
  }
  EXPECT_THAT(found, testing::UnorderedElementsAre("alias", "stale", "nested", "textures", "buffers", "flat", "smooth",
                                                   "linear"));
}

TEST(Reduce, KeepsOnlyWhatTheFailureNeeds) {
  const Trial whole{first_plan_with(OpSwitch, 40), {"-O0", "--force-spill", "--max-vgprs 16"}};
  const Trial small = reduce(whole, [](const Trial& trial) {
    frontend::validate(make_program(trial.plan).spirv, "a candidate");
    return has(trial.plan, OpSwitch) && trial.plan.lanes > 4 && std::ranges::count(trial.options, "--force-spill") == 1;
  });
  EXPECT_THAT(small.options, testing::ElementsAre("--force-spill"));
  EXPECT_EQ(small.plan.lanes, 8);
  EXPECT_TRUE(has(small.plan, OpSwitch));
  EXPECT_FALSE(has(small.plan, OpLoopMerge));
  EXPECT_GT(make_program(whole.plan).spirv.size(), 1000);
  EXPECT_LT(make_program(small.plan).spirv.size(), 300);
}

}  // namespace
}  // namespace kiln::cts::generate

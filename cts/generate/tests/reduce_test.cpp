#include "cts/generate/reduce.h"

#include <gmock/gmock.h>

#include <algorithm>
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
                           OpAtomicExchange, OpGroupNonUniformShuffle, OpGroupNonUniformFAdd, OpUndef, OpSDiv})
    EXPECT_TRUE(has(first_plan_with(op, 40), op)) << static_cast<uint32_t>(op);
  for (const spv::Op op : {OpKill, OpDemoteToHelperInvocation, OpDPdxFine, OpImageSampleImplicitLod})
    EXPECT_TRUE(has(first_plan_with(op, 0), op)) << static_cast<uint32_t>(op);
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

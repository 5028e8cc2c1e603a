#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

using testing::HasSubstr;

/// `%odd` tells the lanes apart. `%near` points to a lane's word of binding 0, and `%far` to that of binding 1.
Words with_pointers(const std::string& body, const std::string& declarations = "") {
  // The entry point's interface lacks the second buffer, which only validation minds.
  return assemble({.body = R"(%held = OpVariable %to_pointer Function
      %bit = OpBitwiseAnd %uint %x %c1  %odd = OpIEqual %bool %bit %c1
      %near = OpAccessChain %to_word %data %c0 %x  %far = OpAccessChain %to_word %other %c0 %x
      )" + body,
                   .declarations = R"(%other = OpVariable %to_Data StorageBuffer
      %to_pointer = OpTypePointer Function %to_word  %null = OpConstantNull %to_word
      %back = OpConstant %uint 0xffffffff
      )" + declarations,
                   .annotations = "OpDecorate %other DescriptorSet 0  OpDecorate %other Binding 1\n"
                                  "OpDecorate %to_word ArrayStride 4",
                   .capabilities = "OpCapability VariablePointers",
                   .valid = false});
}

Words run_with_pointers(const std::string& body, const std::string& declarations = "") {
  return run(with_pointers(body, declarations), {10, 11, 12, 13, 14, 15, 16, 17}, {20, 21, 22, 23, 24, 25, 26, 27, 28});
}

TEST(VariablePointers, SelectBetweenBuffers) {
  EXPECT_EQ(run_with_pointers("%p = OpSelect %to_word %odd %far %near  %v = OpLoad %uint %p  OpReturnValue %v"),
            Words({10, 21, 12, 23, 14, 25, 16, 27}));
}

TEST(VariablePointers, StepBothWaysThroughAVariable) {
  EXPECT_EQ(run_with_pointers(R"(%on = OpPtrAccessChain %to_word %far %c2  OpStore %held %on  %p = OpLoad %to_word %held
      %q = OpPtrAccessChain %to_word %p %back  %v = OpLoad %uint %q  OpReturnValue %v)"),
            Words({21, 22, 23, 24, 25, 26, 27, 28}));
}

TEST(VariablePointers, WalkInALoopUntilEqual) {
  EXPECT_EQ(run_with_pointers(R"(%first = OpAccessChain %to_word %other %c0 %c0  OpBranch %head
      %head = OpLabel  %p = OpPhi %to_word %first %entry %next %trip  %sum = OpPhi %uint %c0 %entry %more %trip
      %done = OpPtrEqual %bool %p %far  OpLoopMerge %after %trip None  OpBranchConditional %done %after %trip
      %trip = OpLabel  %v = OpLoad %uint %p  %more = OpIAdd %uint %sum %v  %next = OpPtrAccessChain %to_word %p %c1
      OpBranch %head
      %after = OpLabel  OpReturnValue %sum)"),
            Words({0, 20, 41, 63, 86, 110, 135, 161}));
}

TEST(VariablePointers, NullDiffersFromEveryPlace) {
  EXPECT_EQ(run_with_pointers(R"(%p = OpSelect %to_word %odd %null %near  %set = OpPtrNotEqual %bool %p %null
      %v = OpSelect %uint %set %c1 %c0  OpReturnValue %v)"),
            Words({1, 0, 1, 0, 1, 0, 1, 0}));
}

TEST(VariablePointers, DifferenceIsSigned) {
  EXPECT_EQ(
      run_with_pointers("%p = OpAccessChain %to_word %other %c0 %c2  %v = OpPtrDiff %uint %far %p  OpReturnValue %v"),
      Words({~1U, ~0U, 0, 1, 2, 3, 4, 5}));
}

TEST(VariablePointers, SelectBetweenSharedVariables) {
  EXPECT_EQ(run_with_pointers(R"(OpStore %a %c3  OpStore %b %c7  %p = OpSelect %to_shared %odd %a %b
      %v = OpLoad %uint %p  OpReturnValue %v)",
                              R"(%to_shared = OpTypePointer Workgroup %uint
      %a = OpVariable %to_shared Workgroup  %b = OpVariable %to_shared Workgroup)"),
            Words({7, 3, 7, 3, 7, 3, 7, 3}));
}

TEST(VariablePointers, NullOfAPrivateClassLeadsNowhere) {
  EXPECT_EQ(run_with_pointers(R"(%p = OpAccessChain %to_local %nowhere %x  OpStore %p %x  %v = OpLoad %uint %p
      OpReturnValue %x)",
                              R"(%List = OpTypeArray %uint %c8  %to_list = OpTypePointer Function %List
      %nowhere = OpConstantNull %to_list)"),
            Words({0, 1, 2, 3, 4, 5, 6, 7}));
}

TEST(VariablePointers, AnUndefinedImageNeedsNoVariable) {
  EXPECT_EQ(run_with_pointers("%image = OpUndef %Image  %levels = OpImageQueryLevels %uint %image  OpReturnValue %x",
                              "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown"),
            Words({0, 1, 2, 3, 4, 5, 6, 7}));
}

TEST(VariablePointers, NoneLeadsIntoPrivateMemory) {
  EXPECT_THAT(refusal(with_pointers("%p = OpSelect %to_pointer %odd %held %held  OpReturnValue %x")),
              HasSubstr("is not a value"));
}

}  // namespace
}  // namespace kiln::spirv_in::test

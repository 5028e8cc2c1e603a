// Descriptors, push constants, buffers and scratch.
#include "ir/diagnostic.h"
#include "isa/amd/lower/tests/lowered.h"

namespace kiln::amd::lowering_test {
namespace {

/// Two arrays of buffers, and the lane's %id. The body makes %out.
std::string with_buffers(const std::string& body) {
  return R"(
    workgroup_size 64 1 1
    push_constant_bytes 16
    resource 0 0 storage_buffer 4 "first"
    resource 0 1 storage_buffer 4 "second"
    %id = load_builtin builtin=local_invocation_id
  )" + body +
         "\nstore_shared 0, %out align=2";
}

TEST(Resources, ADescriptorIsLoadedFromItsPlaceInTheSet) {
  const std::string low = lowered(with_buffers("%d:32x4 = descriptor 2 binding=1\n%out = load_buffer %d, %id align=2"));
  EXPECT_THAT(low, ContainsRegex("32x4 = load_descriptor %[0-9]+, 32 offset=64"));
  EXPECT_THAT(low, Not(HasSubstr("read_first")));
}

TEST(Resources, OnlyANonUniformIndexNeedsALoop) {
  const auto with = [](const std::string& flag) {
    return lowered(with_buffers("%d:32x4 = descriptor %id " + flag + "\n%out = load_buffer %d, 0 align=2"));
  };
  EXPECT_THAT(with("non_uniform"), ContainsRegex("loop .*read_first.*if .*load_buffer.*break"));
  EXPECT_THAT(with(""), HasSubstr("read_first"));
  EXPECT_THAT(with(""), Not(HasSubstr("loop")));
}

TEST(Resources, ALoadIsReadOnlyUnlessTheShaderWrites) {
  const std::string load = "%d:32x4 = descriptor 0\n%out = load_buffer %d, %id align=2";
  EXPECT_THAT(lowered(with_buffers(load)), HasSubstr("read_only"));
  EXPECT_THAT(lowered(with_buffers(load + " coherent")), Not(HasSubstr("read_only")));
  EXPECT_THAT(lowered(with_buffers(load + "\nstore_buffer %d, 0, 1 align=2")), Not(HasSubstr("read_only")));
}

TEST(Resources, APushConstantIsInARegisterUnlessItIsIndexed) {
  const std::string fixed = lowered(with_buffers("%out = load_push 4 align=2"));
  EXPECT_THAT(fixed, HasSubstr("scalar_argument"));
  EXPECT_THAT(fixed, Not(HasSubstr("load_")));
  EXPECT_THAT(lowered(with_buffers("%out = load_push %id align=2")), HasSubstr("load_buffer"));
}

TEST(Scratch, VariablesLieInTheOrderOfUseAndIndicesAreClamped) {
  const std::string low = lowered(with_buffers(R"(
    variable 0 32 5
    variable 1 32 10
    store_var %id, 7 variable=1
    %out = load_var %id variable=0)"));
  EXPECT_THAT(low, ContainsRegex("umin %[0-9]+, 9\n.*store_scratch %[0-9]+, 7\n"));
  EXPECT_THAT(low, ContainsRegex("umin %[0-9]+, 4\n.*load_scratch %[0-9]+ offset=40\n"));
}

TEST(Scratch, TooMuchIsRefused) {
  EXPECT_THROW(lowered(with_buffers("variable 0 32 40000\n%out = load_var %id")), Error);
}

}  // namespace
}  // namespace kiln::amd::lowering_test

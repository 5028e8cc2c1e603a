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

TEST(Resources, OnlyAnIndexThatMayDifferGivesEachLaneItsOwnDescriptor) {
  const auto with = [](const std::string& operands) {
    return lowered(with_buffers("%group = load_builtin builtin=workgroup_id\n%d:32x4 = descriptor " + operands +
                                "\n%out = load_buffer %d, 0 align=2"));
  };
  EXPECT_THAT(with("%id non_uniform"), HasSubstr("lane_descriptor"));
  EXPECT_THAT(with("%group non_uniform"), Not(HasSubstr("lane_descriptor")));
  EXPECT_THAT(with("%id"), ContainsRegex("read_first.*load_descriptor"));
}

TEST(Resources, EachLaneReadsTheSizeOfItsOwnBufferFromTheSet) {
  const std::string low =
      lowered(with_buffers("%d:32x4 = descriptor %id binding=1 non_uniform\n%out = buffer_size %d"));
  EXPECT_THAT(low, ContainsRegex("load_global %[0-9]+ offset=72"));
}

/// Sums halves that lie at these offsets from `scale` times the lane's number.
std::string sum_of_halves(int scale, std::initializer_list<int> offsets) {
  std::string text = "%d:32x4 = descriptor 0\n%at = imul %id, " + std::to_string(scale) + "\n";
  std::string sum = "0";
  for (int offset : offsets) {
    const std::string n = std::to_string(offset);
    text += "%h" + n + ":16 = load_buffer %d, %at offset=" + n + " align=1 read_only\n%w" + n + " = u2u %h" + n +
            "\n%s" + n + " = iadd %w" + n + ", " + sum + "\n";
    sum = "%s" + n;
  }
  return lowered(with_buffers(text + "%out = not " + sum));
}

TEST(NarrowAccesses, LoadsFromOneAlignedWordAreJoined) {
  EXPECT_THAT(sum_of_halves(8, {0, 2}), Not(HasSubstr(":16 = load_buffer")));
  EXPECT_THAT(sum_of_halves(8, {2, 4}), HasSubstr(":16 = load_buffer"));
}

TEST(NarrowAccesses, OnlyALongRunIsShiftedIntoPlace) {
  EXPECT_THAT(sum_of_halves(34, {2, 4, 6, 8}), Not(HasSubstr(":16 = load_buffer")));
  EXPECT_THAT(sum_of_halves(34, {2, 4, 6}), Not(HasSubstr("native")));
}

TEST(NarrowAccesses, ARunDoesNotStartAtALoadThatTheShaderMayNotGetTo) {
  const auto with = [](const std::string& between) {
    return lowered(with_buffers(R"(%d:32x4 = descriptor 0
      %is_first = ieq %id, 0
      %before = iadd %id, -1
      %out = not %id
      loop {
        %x:8 = load_buffer %d, %id read_only
        %y:8 = load_buffer %d, %id offset=1 read_only
        %z:8 = load_buffer %d, %id offset=2 read_only
        store_shared 0, %x
        store_shared 8, %y
        store_shared 16, %z
        )" + between + R"(
        %w:8 = load_buffer %d, %before read_only
        store_shared 24, %w
        if %is_first { break }
      })"));
  };
  EXPECT_THAT(with(""), HasSubstr("native"));
  EXPECT_THAT(with("%is_second = ieq %id, 1\nif %is_second { break }"), Not(HasSubstr("native")));
}

TEST(NarrowAccesses, StoresAreJoinedIfTheyFillAWordWithNothingBetweenThem) {
  const auto with = [](const std::string& first, const std::string& between) {
    return lowered(
        with_buffers("%d:32x4 = descriptor 0\n%at = shl %id, 3\n%out = not %id\n%h:16 = u2u %id\n"
                     "store_buffer %d, %at, %h align=1 offset=" +
                     first + "\n" + between + "\nstore_buffer %d, %at, %h align=1 offset=2"));
  };
  const auto two_stores = ContainsRegex("store_buffer.*store_buffer");
  EXPECT_THAT(with("0", ""), Not(two_stores));
  EXPECT_THAT(with("4", ""), two_stores);
  EXPECT_THAT(with("0", "%x = load_buffer %d, 0 align=2\nstore_shared 4, %x align=2"), two_stores);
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

TEST(Barriers, OneThatNoAccessCanFollowIsDropped) {
  const std::string start =
      "workgroup_size 128 1 1\n%id = load_builtin builtin=local_invocation_id\nstore_shared 0, %id\n";
  EXPECT_THAT(lowered(start + "barrier workgroup shared"), Not(HasSubstr("barrier")));
  EXPECT_THAT(lowered(start + "barrier workgroup shared\nstore_shared 4, %id"), HasSubstr("barrier"));
  EXPECT_THAT(lowered(start + "loop {\nstore_shared 4, %id\nbarrier workgroup shared\n}"), HasSubstr("barrier"));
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

TEST(Scratch, NeighbouringStoresBecomeOne) {
  const auto stores_of = [](const std::string& between) {
    return occurrences(lowered(with_buffers("variable 0 32 8\nstore_var 1, 7\nstore_var 2, %id\n" + between +
                                            "\nstore_var 3, 8\nstore_var 4, 9\n%out = load_var %id")),
                       "store_scratch");
  };
  EXPECT_EQ(stores_of(""), 1);
  EXPECT_EQ(stores_of("%early = load_var %id"), 2);
  EXPECT_EQ(stores_of("store_var 6, 1"), 3);
}

TEST(Scratch, TooMuchIsRefused) {
  EXPECT_THROW(lowered(with_buffers("variable 0 32 40000\n%out = load_var %id")), Error);
}

}  // namespace
}  // namespace kiln::amd::lowering_test

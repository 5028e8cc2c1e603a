// forward-loads, forward-copies, and the addresses that `algebraic` rearranges.
#include <gmock/gmock.h>

#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;
using testing::HasSubstr;

/// Each lane has 16 bytes at %at, in shared memory and in the buffers %one and %other. The result is %out.
std::string compute(const std::string& body) {
  return R"(
    shared_bytes 256
    %id = load_builtin builtin=local_invocation_id
    %at = shl %id, 4
    %one:32x4 = descriptor 0 binding=0
    %other:32x4 = descriptor 0 binding=1
    %result:32x4 = descriptor 0 binding=2
    %p = ult %id, 3
  )" + body +
         "\nstore_buffer %result, %at, %out\n";
}

int buffer_loads_around(const std::string& between) {
  const std::string body =
      "%x = load_buffer %one, %at\n" + between + "\n%y = load_buffer %one, %at\n%out = imul %x, %y";
  return count(run_pass(forward_loads, compute(body)), Op::LoadBuffer);
}

TEST(ForwardLoads, LoadsOnceIfNothingWritesBetween) {
  for (const char* between : {"", "store_shared %at, %x", "if %p {\nstore_shared %at, %x\n}"})
    EXPECT_EQ(buffer_loads_around(between), 1) << between;
}

TEST(ForwardLoads, LoadsAgainAfterWhatMayWrite) {
  for (const char* between : {"store_buffer %one, %at, %id", "store_buffer %other, %at, %id", "barrier memory",
                              "if %p {\nstore_buffer %one, %at, %id\n}", "%n = atomic_shared %at, 1, _ atomic=add"})
    EXPECT_EQ(buffer_loads_around(between), 2) << between;
}

TEST(ForwardLoads, KeepsLoadsThatDiffer) {
  for (const char* second : {"%one, %at offset=4", "%other, %at", "%one, %at coherent"}) {
    const std::string body =
        "%x = load_buffer %one, %at\n%y = load_buffer " + std::string(second) + "\n%out = imul %x, %y";
    EXPECT_EQ(count(run_pass(forward_loads, compute(body)), Op::LoadBuffer), 2) << second;
  }
}

TEST(ForwardLoads, TakesWhatWasStoredInLds) {
  const auto loads_after = [](const std::string& code) {
    return count(run_pass(forward_loads, compute(code + "\n%out = load_shared %at")), Op::LoadShared);
  };
  EXPECT_EQ(loads_after("store_shared %at, %id"), 0);
  EXPECT_EQ(loads_after("store_shared %at, %id\nbarrier workgroup shared"), 1);
  EXPECT_EQ(loads_after("store_shared %at, 7\nif %p {\nstore_shared %at, %id\n}"), 1);
}

TEST(ForwardLoads, LooksAheadInALoop) {
  const auto loads_with = [](const std::string& last) {
    const std::string body = R"(
      %first = load_buffer %one, %at
      loop {
        %n = phi 0, %next
        %sum = phi %first, %more
        %again = load_buffer %one, %at
        %more = iadd %sum, %again
        %done = uge %n, 3
        if %done {
          break
        }
        %next = iadd %n, 1
      )" + last + "\n}\n%out = phi %more";
    return count(run_pass(forward_loads, compute(body)), Op::LoadBuffer);
  };
  EXPECT_EQ(loads_with(""), 1);
  EXPECT_EQ(loads_with("store_buffer %one, %at, %more"), 2);
}

TEST(Addresses, EndInTheirConstantThoughAStepHasOtherUses) {
  const auto rewritten = [](const std::string& use) {
    return run_passes({algebraic, dead_code},
                      compute("%index = iadd %id, 3\n%bytes = shl %index, 2\n" + use + "\n%out = xor %x, %index"));
  };
  EXPECT_THAT(rewritten("%x = load_buffer %one, %bytes"), HasSubstr(", 12\n"));
  EXPECT_THAT(rewritten("%x = bit_reverse %bytes"), Not(HasSubstr(", 12\n")));
}

/// Copies 48 words of %one into a variable, from the offsets that `place` gives, and then runs `rest`.
std::string after_copy(int (*place)(int), const std::string& rest, const std::string& flag = " read_only") {
  std::string text = "variable 0 32 48\n%i = imul %id, 5\n";
  for (int n = 0; n < 48; ++n) {
    const std::string word = "%w" + std::to_string(n);
    text += word + " = load_buffer %one, 0 align=2 offset=" + std::to_string(place(n)) + flag + "\n";
    text += "store_var " + std::to_string(n) + ", " + word + "\n";
  }
  return run_pass(forward_copies, compute(text + rest));
}

int evenly(int n) { return 8 + 12 * n; }
constexpr const char* kRead = "%out = load_var %i";

TEST(ForwardCopies, ReadsTheElementFromTheBuffer) {
  EXPECT_EQ(count(after_copy(evenly, kRead), Op::LoadBuffer), 1);
  EXPECT_EQ(count(after_copy([](int n) { return n / 3 * 48 + n % 3 * 8; }, kRead), Op::LoadBuffer), 1);
}

TEST(ForwardCopies, NeedsEvenlySpacedReadOnlySources) {
  EXPECT_EQ(count(after_copy([](int n) { return n == 40 ? 0 : evenly(n); }, kRead), Op::LoadVar), 1);
  EXPECT_EQ(count(after_copy([](int n) { return evenly(47 - n); }, kRead), Op::LoadVar), 1);
  EXPECT_EQ(count(after_copy(evenly, kRead, ""), Op::LoadVar), 1);
}

TEST(ForwardCopies, KeepsACopyThatIsChangedOrWhoseSourceMayBe) {
  EXPECT_EQ(count(after_copy(evenly, std::string("if %p { store_var 5, 1 }\n") + kRead), Op::LoadVar), 1);
  EXPECT_EQ(count(after_copy(evenly, std::string("store_buffer %other, %at, 1\n") + kRead), Op::LoadVar), 1);
  const std::string loop = R"(
    loop {
      %trip = phi 0, %next
      %x = load_var %i
      store_buffer %other, %at, %x
      %next = iadd %trip, 1
      %done = uge %next, 2
      if %done { break }
    }
    %out = not %id)";
  EXPECT_EQ(count(after_copy(evenly, loop), Op::LoadVar), 1);
}

}  // namespace
}  // namespace kiln::opt::test

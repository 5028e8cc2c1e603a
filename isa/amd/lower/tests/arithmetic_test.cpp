// Arithmetic that the chip has a shorter way for.
#include "isa/amd/lower/tests/lowered.h"

namespace kiln::amd::lowering_test {
namespace {

/// The body reads the lane's %id, and makes %out.
std::string lowered_body(const std::string& body) {
  return lowered("workgroup_size 64 1 1\n%id = load_builtin builtin=local_invocation_id\n" + body +
                 "\nstore_shared %id, %out align=2");
}

TEST(Arithmetic, ASignIsAClampedProductUnlessItIsExact) {
  const std::string load = "%x = load_shared %id align=2\n";
  EXPECT_THAT(lowered_body(load + "%out = fsign %x"), ContainsRegex("native.*fmax.*fmin"));
  EXPECT_THAT(lowered_body(load + "%out = fsign %x exact"), Not(HasSubstr("native")));
}

TEST(Arithmetic, TheFieldsOfAWordAtAFixedPlaceInLdsAreScalar) {
  const auto reads_of_first_lane = [](const std::string& address, const std::string& between) {
    const std::string fields = "%low = and %x, 15\n%high = ushr %x, 20\n%out = iadd %low, %high";
    return occurrences(lowered_body("%x = load_shared " + address + " align=2\n" + between + fields), "read_first");
  };
  EXPECT_EQ(reads_of_first_lane("8", ""), 1);
  EXPECT_EQ(reads_of_first_lane("%id", ""), 0);
  EXPECT_EQ(reads_of_first_lane("8", "%c = ieq %id, 0\nif %c { store_shared 0, %id align=2 }\n"), 0);
}

}  // namespace
}  // namespace kiln::amd::lowering_test

// `overlap-fetches`. run_pass checks the meaning; the tests check the shape.
#include <gmock/gmock.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;

/// An if that adds twice a texel to %sum<number>, which gives %sum<number + 1>.
std::string adding(int number, const std::string& condition, const std::string& coordinate,
                   const std::string& more = "") {
  const std::string n = std::to_string(number);
  return "if " + condition + " {\n%t" + n + ":32x4 = image_load image=%image coord=" + coordinate + " read_only\n%x" +
         n + " = extract %t" + n + "\n" + more + "\n%y" + n + " = imul %x" + n + ", %c\n%z" + n + " = iadd %y" + n +
         ", %sum" + n + "\n}\n%sum" + std::to_string(number + 1) + " = phi %z" + n + ", %sum" + n + "\n";
}

std::string summing(const std::string& body) { return fragment("%sum0 = iadd %a, 1\n" + body + "%out = not %sum2"); }

bool fetches_before_it_multiplies(const std::string& shader) {
  const std::string after = run_pass(overlap_fetches, shader);
  return after.rfind("image_load") < after.find("imul");
}

TEST(OverlapFetches, StartsBothBeforeItUsesOne) {
  const std::string shader = summing(adding(0, "%p", "%b") + adding(1, "%k", "%c"));
  EXPECT_TRUE(fetches_before_it_multiplies(shader));
  EXPECT_EQ(count(run_pass(overlap_fetches, shader), Op::If), 4);
}

TEST(OverlapFetches, CarriesValuesOutOfNestedArms) {
  const std::string nested = R"(
    if %q {
      %w = iadd %b, 3
      %near = ult %w, 8
      if %near {
        %t:32x4 = image_load image=%image coord=%w read_only
        %x = extract %t component=1
        %f = load_buffer %ubo, 0 offset=8 align=2 read_only
        %y = imul %x, %w
        %z = iadd %y, %f
      } else {
        %other = xor %w, %sum0
      }
      %inner = phi %z, %other
    }
    %sum1 = phi %inner, %sum0
  )";
  EXPECT_TRUE(fetches_before_it_multiplies(summing(nested + adding(1, "%p", "%c"))));
}

TEST(OverlapFetches, LeavesTheLastIfWholeIfItNeedsNothingFromTheOthers) {
  const std::string last = R"(
    if %q {
      %t:32x4 = image_load image=%image coord=%c read_only
      %x = extract %t
      %y = xor %x, %b
      %z = iadd %y, %a
    }
    %own = phi %z, 0
    %sum2 = iadd %own, %sum1
  )";
  const std::string shader = summing(adding(0, "%p", "%b") + last);
  EXPECT_TRUE(fetches_before_it_multiplies(shader));
  EXPECT_EQ(count(run_pass(overlap_fetches, shader), Op::If), 3);
}

TEST(OverlapFetches, LeavesAFetchThatDependsOnTheOneBefore) {
  EXPECT_FALSE(fetches_before_it_multiplies(summing(adding(0, "%p", "%b") + adding(1, "%q", "%sum1"))));
  const std::string by_its_condition = adding(0, "%p", "%b") + "%big = ult %sum1, 9\n" + adding(1, "%big", "%c");
  EXPECT_FALSE(fetches_before_it_multiplies(summing(by_its_condition)));
}

TEST(OverlapFetches, PassesNoEffect) {
  const std::string store = "store_buffer %ssbo, 0, %a align=2\n";
  EXPECT_FALSE(fetches_before_it_multiplies(summing(adding(0, "%p", "%b") + store + adding(1, "%q", "%c"))));
  EXPECT_FALSE(fetches_before_it_multiplies(summing(adding(0, "%p", "%b") + adding(1, "%q", "%c", "demote %k"))));
}

TEST(OverlapFetches, HoldsNoMoreThanTheTargetAllows) {
  test::Setup tight;
  tight.options.costs.max_awaiting_words = 1;
  const std::string shader = summing(adding(0, "%p", "%b") + adding(1, "%k", "%c"));
  EXPECT_EQ(run_pass(overlap_fetches, shader, tight), normalized(shader));
}

}  // namespace
}  // namespace kiln::opt::test

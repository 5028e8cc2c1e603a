#include <gtest/gtest.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

/// How many products stay in a loop whose body makes %x from the counter %i.
int products_left(const std::string& body, const std::string& step = "iadd %i, 3") {
  const std::string text =
      "loop {\n%i = phi %u, %next\n%sum = phi %c, %mixed\n%done = uge %i, 20\n"
      "if %done {\nbreak\n}\n" +
      body + "\n%mixed = xor %sum, %x\n%next = " + step + "\n}\n%out = phi %sum";
  const std::string after = run_pass(reduce_strength, fragment(text), {.fills = {Fill::SmallIntegers}});
  int products = 0;
  for (size_t at = after.find("loop @"); (at = after.find("= imul ", at + 1)) != std::string::npos;) ++products;
  return products;
}

TEST(ReduceStrength, TurnsAProductIntoACounter) {
  EXPECT_EQ(products_left("%x = imul %i, %a"), 0);
  EXPECT_EQ(products_left("%at = iadd %i, %a\n%x = imul %at, 0x90000011"), 0);
  EXPECT_EQ(products_left("%pitch = load_push 4\n%at = iadd %a, %i\n%x = imul %pitch, %at"), 0);
  EXPECT_EQ(products_left("%x = imul %i, %a\n%stride = or %b, 1", "iadd %i, %stride"), 0);
}

TEST(ReduceStrength, LeavesOtherProducts) {
  EXPECT_EQ(products_left("%x = imul %i, %u"), 1);
  EXPECT_EQ(products_left("%x = imul %i, %sum"), 1);
  EXPECT_EQ(products_left("%at = iadd %i, %sum\n%x = imul %at, %a"), 1);
  EXPECT_EQ(products_left("%x = imul %i, %a\n%twice = shl %i, 1", "iadd %twice, 1"), 1);
  EXPECT_EQ(products_left("if %p {\n%y = imul %i, %a\n}\n%x = phi %y, 0"), 1);
}

TEST(ReduceStrength, TakesFewRegistersAndOnlyFromShortLoops) {
  EXPECT_EQ(products_left("%r = imul %i, %a\n%s = imul %i, %b\n%t = imul %i, %c\n%x = bit_select %r, %s, %t"), 1);
  EXPECT_EQ(products_left("%t0 = imul %i, %a\n" + repeated(40, "%t$ = umul_high %t#, %sum\n") + "%x = not %t40"), 1);
}

}  // namespace
}  // namespace kiln::opt::test

// Known bits, and the rewrites of indices that rest on them. run_pass() also checks that each shader computes what it
// did before.
#include <gmock/gmock.h>

#include "ir/parser.h"
#include "opt/algebraic/known_bits.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;

/// Each lane has an index %id below 8, and two words %x and %y. %u and %v are the same in all lanes.
std::string with_words(const std::string& body) {
  return R"(
    push_constant_bytes 8
    %id = load_builtin builtin=local_invocation_id width=3
    %at = shl %id, 4
    %buffer:32x4 = descriptor 0
    %x = load_buffer %buffer, %at align=2
    %y = load_buffer %buffer, %at offset=4 align=2
    %u = load_push 0 align=2
    %v = load_push 4 align=2
  )" + body;
}

/// Of the last instruction.
uint64_t most(const std::string& body) {
  const ir::Function function = ir::parse(with_words(body)).body;
  return known_bits(function, previous(function.all().last), Effort::Thorough).most;
}

uint32_t width(const std::string& body) {
  const ir::Function function = ir::parse(with_words(body)).body;
  return signed_width(function, previous(function.all().last));
}

TEST(KnownBits, BoundSumsAndProductsThatCannotWrap) {
  EXPECT_EQ(most("%a = imul %id, 11\n%r = iadd %a, 3"), 80);
  EXPECT_EQ(most("%a = imul %x, 11\n%r = iadd %a, 3"), UINT32_MAX);
  EXPECT_EQ(most("%r = isub 7, %id"), 7);
  EXPECT_EQ(most("%r = isub 6, %id"), UINT32_MAX);
}

TEST(KnownBits, BoundAClampOnlyIfItHasBothSides) {
  EXPECT_EQ(most("%a = imax %x, 0\n%r = imin %a, 200"), 200);
  EXPECT_EQ(most("%r = imin %x, 200"), UINT32_MAX);
  EXPECT_EQ(most("%a = fsat %x\n%b = fmul %a, 255.0\n%c = fround_even %b\n%r:32 = f2i %c"), 255);
  EXPECT_EQ(most("%a = fmin %x, 1.0\n%b = fmul %a, 255.0\n%r:32 = f2i %b"), UINT32_MAX);
}

TEST(KnownBits, BoundARemainderOnlyIfItsQuotientIsExact) {
  const auto remainder = [](const std::string& multiplier) {
    return most("%q = umul_high %id, " + multiplier + "\n%m = imul %q, 3\n%r = isub %id, %m");
  };
  EXPECT_EQ(remainder("0x55555556"), 2);
  EXPECT_EQ(remainder("0x55555555"), UINT32_MAX);
  EXPECT_EQ(remainder("0x70000000"), UINT32_MAX);
}

TEST(KnownBits, CountTheBitsOfSignedNumbers) {
  EXPECT_EQ(width("%a = and %x, 255\n%b = and %y, 255\n%r = isub %a, %b"), 10);
  EXPECT_EQ(width("%r = ishr %x, 12"), 20);
  EXPECT_EQ(width("%r = isub %x, %id"), 32);
}

TEST(Addresses, AConstantPassesAShiftOrAMaskOnlyWithoutACarry) {
  const auto copies = [](Op op, const std::string& operand, const std::string& base, const std::string& added) {
    const std::string step = std::string(info(op).name);
    const std::string body = "%a = " + step + " " + base + ", " + operand + "\n%sum = iadd " + base + ", " + added +
                             "\n%b = " + step + " %sum, " + operand + R"(
      %first = shl %a, 2
      %second = shl %b, 2
      store_buffer %buffer, %first, %x align=2
      store_buffer %buffer, %second, %y align=2)";
    return count(run_passes({algebraic, dead_code}, with_words(body)), op);
  };
  EXPECT_EQ(copies(Op::UShr, "1", "%id", "6"), 1);
  EXPECT_EQ(copies(Op::UShr, "1", "%id", "5"), 2);
  EXPECT_EQ(copies(Op::UShr, "26", "%x", "0x8000000"), 2);
  EXPECT_EQ(copies(Op::And, "0x3c", "%at", "4"), 1);
  EXPECT_EQ(copies(Op::And, "0x3c", "%at", "16"), 2);
}

TEST(Arms, AValueIsTheConstantThatItWasFoundToEqual) {
  const auto products = [](const std::string& test, const std::string& join) {
    const std::string body = "%three = " + test + " %x, 3\n%small = ult %y, 5\n%c = " + join + R"( %three, %small
      if %c {
        %square = imul %x, %x
        store_buffer %buffer, %at, %square align=2
      }
      store_buffer %buffer, %at, %x offset=4 align=2)";
    return count(run_pass(algebraic, with_words(body)), Op::IMul);
  };
  EXPECT_EQ(products("ieq", "and"), 0);
  EXPECT_EQ(products("ieq", "or"), 1);
  EXPECT_EQ(products("ine", "and"), 1);
}

TEST(Arms, ASelectThatStandsForBothTestsTellsOfBoth) {
  const auto products = [](const std::string& otherwise) {
    const std::string body =
        "%three = ieq %x, 3\n%small = ult %y, 5\n%c:bool = select %small, %three, " + otherwise + R"(
      if %c {
        %square = imul %x, %x
        store_buffer %buffer, %at, %square align=2
      })";
    return count(run_pass(algebraic, with_words(body)), Op::IMul);
  };
  EXPECT_EQ(products("false"), 0);
  EXPECT_EQ(products("true"), 1);
}

/// Three stores, each in an if of its own, of (%x + n) * factor + %y.
std::string guarded_rows(const std::string& factor, const std::string& in_arm = "") {
  std::string body;
  for (const std::string n : {"1", "2", "3"}) {
    std::string arm = "%c# = ult %id, #\nif %c# {\n" + in_arm + "\n%row# = iadd %x, #\n%start# = imul %row#, " +
                      factor + "\n%sum# = iadd %start#, %y\nstore_buffer %buffer, %at, %sum# align=2\n}\n";
    for (size_t at = arm.find('#'); at != std::string::npos; at = arm.find('#')) arm.replace(at, 1, n);
    body += arm;
  }
  return run_passes({regroup, dead_code}, with_words(body));
}

TEST(Regroup, IndicesInSeveralArmsShareOneProductBeforeThem) {
  for (const std::string& after : {guarded_rows("%u"), guarded_rows("%w#", "%w# = load_push 4 offset=4 align=2")}) {
    EXPECT_LT(after.find("imul"), after.find("if "));
    EXPECT_EQ(count(after, Op::IMul), 4);  // One for the lanes, and three by constants.
  }
}

TEST(Regroup, AFactorThatDiffersBetweenLanesIsNotDistributed) {
  const std::string after = guarded_rows("%y");
  EXPECT_GT(after.find("imul"), after.find("if "));
}

TEST(Regroup, NothingRisesAboveWhatItReads) {
  const std::string after = guarded_rows("%w#", "%w# = umin %u, %v");
  EXPECT_GT(after.find("imul"), after.find("if "));
}

TEST(Regroup, UniformFactorsMeetUnlessTheFirstProductIsShared) {
  const std::string products = "%a = imul %x, %u\n%b = imul %a, %v\nstore_buffer %buffer, %at, %b align=2\n";
  const std::string regrouped = "%a = imul %u, %v\n%b = imul %x, %a\nstore_buffer %buffer, %at, %b align=2\n";
  const auto cleaned = [](const std::string& body) { return run_passes({regroup, dead_code}, with_words(body)); };
  EXPECT_EQ(cleaned(products), cleaned(regrouped));
  const std::string shared = "store_buffer %buffer, %at, %a offset=4 align=2";
  EXPECT_EQ(cleaned(products + shared), run_pass(dead_code, with_words(products + shared)));
}

}  // namespace
}  // namespace kiln::opt::test

// variables-to-ssa, constant-tables and small-arrays.
#include <gmock/gmock.h>

#include "ir/parser.h"
#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;

int accesses(const std::string& text) {
  return count(text, Op::LoadVar) + count(text, Op::StoreVar) + count(text, Op::Escape);
}

TEST(VariablesToSsa, MakesPhisOnlyForWhatOutlivesAConstruct) {
  const std::string after = run_pass(variables_to_ssa, fragment(R"(
    variable 0 32 2
    store_var 0, 0
    loop {
      %i = load_var 0
      store_var 1, %i
      if %p {
        store_var 1, %b
        %inner = load_var 1
        store_buffer %ssbo, 0, %inner
      } else {
        %outer = load_var 1
        store_buffer %ssbo, 4, %outer
      }
      %next = iadd %i, 1
      store_var 0, %next
      %done = uge %i, %c
      if %done {
        break
      }
    }
    %out = iadd %a, 1)"));
  EXPECT_EQ(accesses(after), 0);
  EXPECT_EQ(count(after, Op::Phi), 1);
}

TEST(VariablesToSsa, CarriesEscapingValuesAndPhisOut) {
  const std::string after = run_pass(variables_to_ssa, fragment(R"(
    scope {
      loop {
        %i = phi 0, %next
        %next = iadd %i, 2
        %done = uge %i, %c
        if %done {
          break
        }
      }
    }
    %x = escape %i
    %y = escape %next
    %out = imul %x, %y)"));
  EXPECT_EQ(accesses(after), 0);
}

TEST(VariablesToSsa, KeepsOnlyVariablesThatAreReadAndDynamicallyIndexed) {
  const std::string after = run_pass(variables_to_ssa, fragment(R"(
    variable 0 32 4
    variable 1 32
    variable 2 32 4
    variable 3 32 2
    store_var %a, %b variable=0
    store_var 0, 3 variable=1
    %three = load_var 0 variable=1
    store_var %three, %b variable=2
    store_var 9, %c variable=1
    %x = load_var 3 variable=2
    %bit = and %a, 1
    store_var %bit, %x variable=3
    %out = load_var %bit variable=3)"),
                                     {.fills = {Fill::SmallIntegers}});
  EXPECT_EQ(accesses(after), 2);
  ASSERT_EQ(ir::parse(after).variables.size(), 1);
  EXPECT_EQ(ir::parse(after).variables[0].count, 2);
}

/// An array of `size` pairs, filled with `element`, and read at a dynamic index after `more`.
std::string array_of(int size, const std::string& element, const std::string& more = "") {
  return fragment("variable 0 32x2 " + std::to_string(size) + "\n%i = urem %a, " + std::to_string(size) + "\n" +
                  repeated(size, "%e# = vec " + element + "\nstore_var #, %e#\n") + more +
                  "\n%v:32x2 = load_var %i\n%x = extract %v\n%y = extract %v component=1\n%out = isub %x, %y");
}

TEST(ConstantTables, MovesATableToConstantData) {
  const std::string after = run_pass(constant_tables, array_of(8, "#, 1$", "store_var 3, %e3"));
  EXPECT_EQ(accesses(after), 0);
  EXPECT_EQ(count(after, Op::LoadConstant), 1);
  EXPECT_EQ(ir::parse(after).constant_data.size(), 16);
}

TEST(ConstantTables, SharesEqualTables) {
  const std::string tables = repeated(16, "store_var #, 7#\nstore_var #, 7# variable=1\n");
  const std::string after = run_pass(constant_tables, fragment("variable 0 32 16\nvariable 1 32 16\n" + tables + R"(
    %i = and %a, 15
    %j = and %b, 15
    %x = load_var %i
    %y = load_var %j variable=1
    %out = isub %x, %y)"));
  EXPECT_EQ(ir::parse(after).constant_data.size(), 16);
}

TEST(ConstantTables, PacksNarrowElements) {
  const std::string after =
      run_pass(constant_tables, fragment("variable 0 8 16\n" + repeated(16, "store_var #, 1#:8\n") + R"(
    %i = and %a, 15
    %x:8 = load_var %i
    %out:32 = u2u %x)"));
  EXPECT_EQ(accesses(after), 0);
  EXPECT_EQ(ir::parse(after).constant_data.size(), 4);
}

TEST(SmallArrays, SelectsFromOtherSmallArrays) {
  for (const std::string& before :
       {array_of(3, "#, 1$"), array_of(8, "#, %b"), array_of(4, "#, 1$", "if %q {\nstore_var 2, %e3\n}"),
        array_of(8, "#, 1$", "%j = and %b, 7\nif %q {\nstore_var %j, %e4\n}")}) {
    const std::string after = run_passes({constant_tables, small_arrays}, before);
    EXPECT_EQ(accesses(after) + count(after, Op::LoadConstant), 0) << after;
    EXPECT_THAT(after, testing::Not(testing::HasSubstr("x2 = phi")));
  }
}

/// An array of 20 words with a first variant, to which `more` stores, and which is then read at a dynamic index.
std::string varied_array(const std::string& more) {
  return fragment("variable 0 32 20\n" + repeated(20, "store_var #, 9#\n") + more +
                  "\n%i = urem %a, 20\n%out = load_var %i");
}

TEST(SmallArrays, MovesVariantsToConstantData) {
  const std::string shorter = "if %q {\n" + repeated(12, "store_var #, 1#\n") + "}\n";
  const std::string shortest = "%r = ult %b, 5\nif %r {\n" + repeated(5, "store_var #, 2#\n") + "}\n";
  const std::string after = run_pass(small_arrays, varied_array(shorter + shortest));
  EXPECT_EQ(accesses(after), 0);
  EXPECT_EQ(count(after, Op::LoadConstant), 1);
  EXPECT_EQ(count(after, Op::Select), 2);
  EXPECT_EQ(ir::parse(after).constant_data.size(), 20 + 12 + 5);
}

TEST(SmallArrays, NeedsNoSegmentsForVariantsThatExcludeEachOther) {
  const auto selects_in = [](const std::string& before, const std::string& after) {
    const std::string variants =
        "if %q {\n" + repeated(20, "store_var #, 9#\n") + "} else {\n" + repeated(12, "store_var #, 1#\n") + "}\n";
    const std::string result = run_pass(small_arrays, fragment("variable 0 32 20\n" + before + variants + after +
                                                               "%n = select %q, 20, 12\n%i = urem %a, %n\n"
                                                               "%out = load_var %i"));
    EXPECT_EQ(count(result, Op::LoadConstant), 1);
    return count(result, Op::Select);
  };
  EXPECT_EQ(selects_in("", ""), 1);
  // A later trip may store the other variant over this one.
  EXPECT_EQ(selects_in("loop {\n", "%ends = uge %c, 0\nif %ends { break }\n}\n"), 2);
}

TEST(SmallArrays, KeepsVariantsApartThatALoadSeparates) {
  const std::string again = repeated(20, "store_var #, 3#\n") + "store_var 4, %early";
  const std::string after = run_pass(small_arrays, varied_array("%j = urem %b, 20\n%early = load_var %j\n" + again));
  EXPECT_EQ(accesses(after), 0);
  EXPECT_EQ(count(after, Op::LoadConstant), 2);
}

TEST(SmallArrays, MakesNoTableOfWhatIsStoredAtADynamicIndex) {
  const std::string after = run_pass(small_arrays, varied_array("%j = urem %b, 20\nstore_var %j, 1"));
  EXPECT_EQ(count(after, Op::LoadConstant), 0);
}

TEST(SmallArrays, SelectsOnlyFromWhatTheIndexCanName) {
  const auto selects_for = [](const std::string& index) {
    const std::string stores = repeated(100, "%e# = iadd %b, #\nstore_var #, %e#\n");
    const std::string after =
        run_pass(small_arrays, fragment("variable 0 32 100\n" + stores + index + "\n%out = load_var %i"));
    return accesses(after) == 0 ? count(after, Op::Select) : -1;
  };
  EXPECT_EQ(selects_for("%x = and %a, 3\n%y = imul %x, 5\n%i = iadd %y, 2"), 3);
  EXPECT_EQ(selects_for("%x = and %a, 7\n%y = shl %x, 3\n%i = iadd %y, 1"), 7);
  // A product that wraps around can be anything that its factor's powers of two allow.
  EXPECT_EQ(selects_for("%x = urem %a, 100\n%y = imul %x, 0xaaaaaaab\n%i = imul %y, 3"), -1);
}

TEST(SmallArrays, LeavesALargeArray) {
  const std::string before = array_of(40, "#, %b");
  EXPECT_EQ(run_pass(small_arrays, before), normalized(before));
}

}  // namespace
}  // namespace kiln::opt::test

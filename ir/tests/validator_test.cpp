#include "ir/validator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/parser.h"

namespace kiln::ir {
namespace {

using testing::HasSubstr;

std::string verdict(const Shader& shader) { return validate(shader).value_or("valid"); }

TEST(Validator, NamesTheInstructionAndTheRule) {
  EXPECT_EQ(verdict(parse("%x = is_helper\n%y:32 = iadd 1, %x")),
            "`%1 = iadd 1, %0`: operand 1 must have the type that the signature asks for");
}

TEST(Validator, HoldsTextToEachRule) {
  const std::pair<const char*, const char*> cases[] = {
      {"%a = iadd 1", "number of operands"},
      {"%a:32 = ieq 1, 1", "result's type"},
      {"%a = ieq 1:16, 1:32", "operand 1 must have the type"},
      {"%a = ieq true, true", "must not be a boolean"},
      {"%a = xor true, true", "valid"},
      {"%a = iadd 1, _", "operand 1 must be a value"},
      {"%a:8 = fneg 0x1", "size of a float"},
      {"%a = not %b\n%b = not 1", "must be made earlier"},
      {"if true { %a = not 1 }\n%b = not %a", "must be made earlier"},
      {"if true { %a = not 1 } else { %b = not %a }", "must be made earlier"},
      {"if true { %a = not 1 }\n%b = escape %a", "valid"},
      {"if true { %a = not 1 }\n%b = phi %a, 0", "valid"},
      {"if true { %a = not 1 }\n%b = phi 0, %a", "operand 1 must be visible"},
      {"if true { }\n%a = phi 0, 1\n%b = phi %a, 0", "operand 0 must be visible"},
      {"if true { }\n%a = phi 0", "one operand for each edge"},
      {"if true { }\n%a:32 = phi 0, true", "must have the result's type"},
      {"if true { }\nbarrier\n%a = phi 0, 1", "must directly follow"},
      {"scope { %a = phi 0 }", "must directly follow"},
      {"scope { if true { break }\n%a = not 1 }\n%b = phi 0, %a", "valid"},
      {"scope { if true { break }\n%a = not 1 }\n%b = phi %a, 0", "operand 0 must be visible"},
      {"loop { %a = phi %b, 0\n%b = not %a }", "operand 0 must be visible"},
      {"loop { %a = phi 0, %b\nif true { %b = not %a } }", "operand 1 must be visible"},
      {"loop { break\nbarrier }", "nothing may follow a break"},
      {"%a:32x3 = vec 1, 2", "an operand for each component"},
      {"%a = vec 1, 2\n%b = extract %a component=2", "such a component"},
      {"store_var 0, 1", "must be declared"},
      {"variable 0 32x2\nstore_var 0, 1", "element's type"},
      {"%a = load_builtin builtin=front_facing", "such a type"},
      {"if true { store_output 1 }", "outside all constructs"},
      {"store_output 1\nstore_output 2", "only once"},
      {"shader comp low\n%a = udiv 1, 2", "Low level lacks"},
      {"shader comp low\nif true { }\n%a:32x2 = phi undef, undef", "only scalar phis"},
      {"shader comp low\n%a = is_helper divergent\n%b = not %a", "is divergent"},
      {"shader comp low\n%a = is_helper divergent\nif %a { }", "is divergent"},
      {"shader comp low\n%a = is_helper divergent\n%b = vote_any %a", "valid"},
  };
  for (const auto& [text, rule] : cases) EXPECT_THAT(verdict(parse(text)), HasSubstr(rule)) << text;
}

TEST(Validator, DistrustsLinks) {
  const Shader good = parse("loop { if true { break } }\nscope { }");
  ASSERT_EQ(verdict(good), "valid");
  for (Value value : good.body.all()) {
    if (!has(good.body.op(value), trait::kControl)) continue;
    for (uint32_t link : {0U, index(value), 1000U}) {
      Shader bad = good;
      bad.body[value].set(field::kEnd, link);
      EXPECT_NE(verdict(bad), "valid") << index(value) << " " << link;
    }
    Shader bad = good;
    bad.body[value] = Inst{};
    EXPECT_EQ(verdict(bad) == "valid", good.body.op(value) == Op::Break);
  }
}

}  // namespace
}  // namespace kiln::ir

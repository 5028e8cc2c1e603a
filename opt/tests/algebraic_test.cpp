// The `algebraic` pass on whole expressions, where rules must work together. rules_test.cpp checks them one by one.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "ir/parser.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

/// A shader that outputs an expression such as `iadd(x, shl(y, 2))` of the inputs x, y and z. A name that ends in `!`
/// makes an exact instruction, and `name = ...;` names a step.
class Expression {
 public:
  explicit Expression(std::string text) : source_(std::move(text)) {
    std::erase(source_, ' ');
    const std::string result = value();
    shader += "store_output " + result + "\n";
  }

  std::string shader = "%x = load_input\n%y = load_input slot=1\n%z = load_input slot=2\n";

 private:
  std::string value() {
    const size_t end = std::min(source_.find_first_of("(),=;", at_), source_.size());
    std::string word = source_.substr(at_, end - at_);
    at_ = end;
    if (source_[at_] == '=') {
      ++at_;
      const std::string step = value();
      names_[word] = step;
      ++at_;
      return value();
    }
    if (source_[at_] != '(') return names_.contains(word) ? names_[word] : word;
    const bool exact = std::erase(word, '!') != 0;
    while (source_[at_++] != ')') word += " " + value();
    const std::string name = "%" + std::to_string(shader.size());
    shader += name + " = " + word + (exact ? " exact\n" : "\n");
    return name;
  }

  std::string source_;
  size_t at_ = 0;
  std::map<std::string, std::string> names_{{"x", "%x"}, {"y", "%y"}, {"z", "%z"}};
};

/// The operations that are left, in order, after the interpreter has agreed with the result.
std::string simplified(const std::string& expression, const Setup& setup = {}) {
  const ir::Shader shader = ir::parse(run_passes({algebraic, dead_code}, Expression(expression).shader, setup));
  std::string names;
  for (ir::Value value : shader.body.all()) {
    const ir::Inst& inst = shader.body[value];
    if (!has(inst.op, ir::trait::kAlu)) continue;
    names.append(names.empty() ? "" : " ").append(info(inst.op).name).append(inst.is(ir::flag::kExact) ? "!" : "");
  }
  return names;
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void expect_all(Cases cases, const Setup& setup = {}) {
  for (const auto& [expression, left] : cases) EXPECT_EQ(simplified(expression, setup), left) << expression;
}

/// Swaps groups of so many bits, in turn. Each step is spelled in one of the many ways that shaders have.
std::string swap_steps(const std::string& input, std::vector<uint32_t> widths, std::mt19937& random,
                       uint32_t flaw = 0) {
  const auto either_order = [&](const std::string& op, const std::string& a, const std::string& b) {
    return random() % 2 == 0 ? op + "(" + a + "," + b + ")" : op + "(" + b + "," + a + ")";
  };
  std::string text = "v = " + input + ";";
  for (uint32_t width : widths) {
    const uint32_t mask = UINT32_MAX / ((1U << width) + 1) ^ (width == 2 ? flaw : 0);
    const auto half = [&](const std::string& shift, uint32_t before) {
      const auto shifted = [&](const std::string& value) {
        return shift + "(" + value + "," + std::to_string(width) + ")";
      };
      if (width == 16 && random() % 2 == 0) return shifted("v");
      return random() % 2 == 0 ? shifted(either_order("and", "v", std::to_string(before)))
                               : either_order("and", shifted("v"), std::to_string(~before));
    };
    const std::string up = half("shl", mask);
    const std::string down = half("ushr", ~mask);
    text += "v = " + either_order("or", up, down) + ";";
  }
  return text + "v";
}

TEST(Algebraic, FindsBitReversalInAnySpelling) {
  std::mt19937 random(1);
  const test::Setup setup{.fills = {Fill::AnyBits}};
  for (const std::vector<uint32_t>& order : {std::vector{16U, 8U, 4U, 2U, 1U}, {16, 1, 2, 4, 8}, {1, 2, 4, 8, 16}}) {
    for (int spelling = 0; spelling < 20; ++spelling) {
      const std::string text = swap_steps("x", order, random);
      EXPECT_EQ(simplified(text, setup), "bit_reverse") << text;
    }
    EXPECT_EQ(simplified(swap_steps("iadd(x, 1)", order, random), setup), "iadd bit_reverse");
    EXPECT_EQ(simplified(swap_steps("imul(x, 3)", order, random), setup), "imul bit_reverse");
    EXPECT_EQ(simplified(swap_steps("x", order, random, 0x100), setup).find("bit_reverse"), std::string::npos);
  }
}

TEST(Algebraic, FindsBitReversalWhoseFirstStepHasMergedWithItsInput) {
  std::mt19937 random(1);
  for (const char* input : {"ushr(x, 20)", "and(x, 0xffff)", "and(x, 255)", "shl(x, 3)", "or(x, y)"}) {
    for (int spelling = 0; spelling < 8; ++spelling) {
      const std::string text = swap_steps(input, {16, 8, 4, 2, 1}, random);
      const std::string left = simplified(text, {.fills = {Fill::AnyBits}});
      EXPECT_TRUE(left.find("bit_reverse") != std::string::npos && std::count(left.begin(), left.end(), ' ') <= 4)
          << text << " leaves " << left;
    }
  }
}

TEST(Algebraic, FindsIdioms) {
  expect_all({
      {"or(shl(x, 7), ushr(x, 25))", "rotr"},
      {"xor(ushr(x, 25), shl(x, 7))", "rotr"},
      {"iadd(ushr(x, 25), shl(x, 7))", "rotr"},
      {"or(shl(x, y), ushr(x, isub(32, y)))", "isub rotr"},
      {"or(ushr(x, and(y, 31)), shl(x, and(isub(0, y), 31)))", "rotr"},
      {"or(or(or(shl(x, 24), shl(and(x, 0xff00), 8)), and(ushr(x, 8), 0xff00)), ushr(x, 24))", "byte_swap"},
      {"or(or(ushr(x, 24), and(shl(x, 8), 0xff0000)), or(ushr(and(x, 0xff0000), 8), shl(and(x, 255), 24)))",
       "byte_swap"},
      {"or(or(or(shl(x, 24), shl(and(ushr(x, 8), 255), 16)), shl(and(ushr(x, 16), 255), 8)), ushr(x, 24))",
       "byte_swap"},
      {"and(ushr(x, 5), 0x3f)", "ubfe"},
      {"ushr(and(x, 0x7e0), 5)", "ubfe"},
      {"and(ushr(x, 24), 255)", "ushr"},
      {"ishr(shl(x, 16), 24)", "ibfe"},
      {"and(ushr(x, y), isub(shl(1, z), 1))", "ubfe"},
      {"or(and(x, 0xffff00ff), shl(and(y, 255), 8))", "shl bit_select"},
      {"or(and(not(z), x), and(y, z))", "bit_select"},
      {"fmin(fmax(x, 0.0), 1.0)", "fsat"},
  });
}

TEST(Algebraic, LeavesNearMissesOfIdioms) {
  expect_all({
      {"or(shl(x, 7), ushr(x, 24))", "shl ushr or"},
      {"or(shl(x, 7), ushr(y, 25))", "shl ushr or"},
      {"or(shl(x, 7), ishr(x, 25))", "shl ishr or"},
      {"xor(shl(x, y), ushr(x, isub(32, y)))", "shl isub ushr xor"},
      {"or(or(or(shl(x, 24), shl(and(x, 0xff00), 8)), and(ushr(y, 8), 0xff00)), ushr(x, 24))",
       "shl and shl or ushr and or ushr or"},
      {"and(ushr(x, 5), 0x3d)", "ushr and"},
      {"or(and(x, 0xff), and(y, 0xff00))", "and and or"},
      {"fmin(fmax(x, 0.0), 2.0)", "fmax fmin"},
  });
}

TEST(Algebraic, SimplifiesIntegersAndBooleans) {
  expect_all({
      {"imul(iadd(isub(x, 3), 5), 16)", "shl iadd"},
      {"urem(x, 8)", "and"},
      {"udiv(x, 10)", "umul_high ushr"},
      {"isub(x, imul(y, udiv(x, y)))", "urem"},
      {"isub(x, imul(z, udiv(x, y)))", "udiv imul isub"},
      {"idiv(and(x, 0xffff), 7)", "and umul_high"},
      {"ine(select(ilt(x, y), 1, 0), 0)", "ilt"},
      {"flt(0.5, i2f(select(not(ult(x, y)), 1, 0)))", "uge"},
      {"select(ilt(x, y), y, x)", "imax"},
      {"and(ige(x, 0), ilt(x, 10))", "ult"},
  });
}

TEST(Algebraic, SimplifiesFloats) {
  expect_all(
      {
          {"fmul(fmul(fneg(x), 2.0), 3.0)", "fmul"},
          {"fmax(fmul(fneg(x), y), fmul(x, fneg(y)))", "fmul fneg"},
          {"fmax(fadd(fmul(x, x), fmul(y, y)), 0.0)", "fmul fmul fadd fmax"},
          {"s = fsat(x); fmax(fadd(fmul(s, s), s), 0.0)", "fsat fmul fadd"},
          {"fadd(x, fneg(fmul(ffloor(fmul(x, frcp(1.0))), 1.0)))", "ffract"},
          {"fmul(select(flt(x, y), 1.0, 0.0), select(flt(y, z), 1.0, 0.0))", "flt flt and select"},
          {"fadd(x, fmul(fadd(y, fneg(x)), select(flt(z, 0.0), 1.0, 0.0)))", "flt select"},
          {"fexp2(fmul(flog2(fabs(x)), 1.0))", "fabs"},
          {"fmul(select(flt(x, y), 1.0, 0.0), select(flt(x, y), 1.0, 0.0))", "flt select"},
          {"i2f(f2i(fadd(fabs(x), 1.0)))", "fabs fadd ftrunc"},
      },
      {.fills = {Fill::Floats}});
}

TEST(Algebraic, MultipliesOutAHighPowerOnlyOfWhatIsNotNegative) {
  expect_all({{"fexp2(fmul(flog2(fsat(x)), 16.0))", "fsat fmul fmul fmul fmul"},
              {"fexp2(fmul(flog2(x), 16.0))", "flog2 fmul fexp2"}},
             {.fills = {Fill::SmallIntegers}});
}

TEST(Algebraic, JoinsTheTestsAgainstTheSidesOfABox) {
  expect_all({{"or(or(or(flt(x, 0.0), flt(1.0, x)), flt(y, 0.0)), flt(1.0, y))", "fmin flt fmax flt or"},
              {"or(or(flt(x, 0.0), flt(1.0, x)), flt(y, 0.5))", "flt flt or flt or"}});
}

TEST(Algebraic, RespectsExactInstructionsAndTestsForNaN) {
  expect_all({
      {"fmul(fmul!(x, 3.0), 5.0)", "fmul! fmul"},
      {"fadd!(fadd(x, 3.0), 5.0)", "fadd fadd!"},
      {"fadd!(x, 0.0)", "fadd!"},
      {"fmul!(x, 1.0)", ""},
      {"fmul!(fneg(x), 3.0)", "fmul!"},
      {"fne(x, x)", "fne"},
      {"fge(0.5, fsat(x))", "fsat fge"},
      {"not(feq(x, x))", "fne"},
      {"not(flt(x, y))", "flt not"},
      {"feq(fabs(x), inf)", "fabs feq"},
  });
}

TEST(Algebraic, KeepsASmallConstantThatGuardsAgainstZero) {
  expect_all({
      {"fadd(fadd(fneg(x), 1.0), 0.0000000001)", "fneg fadd fadd"},
      {"fadd(fmul(fadd(x, -3.0), 3.0), 0.0000000001)", "fadd fmul fadd"},
      {"flt(fadd(x, -1.0), 0.0000000001)", "fadd flt"},
  });
  expect_all({{"fadd!(fadd(fadd(x, 1.0), 0.5), 0.0)", "fadd fadd!"}}, {.fills = {Fill::Floats}});
}

TEST(Algebraic, NegatesAfterADerivativeUnlessTheNegationIsExact) {
  const auto text = [](const std::string& flag) {
    return "shader frag\n%x = load_input\n%n = fneg %x" + flag + "\n%d = ddx %n\n%r = fmul %d, %d\nstore_output %r";
  };
  EXPECT_EQ(count(run_passes({algebraic, dead_code}, text(""), {.fills = {Fill::Floats}}), ir::Op::FNeg), 0);
  EXPECT_EQ(run_pass(algebraic, text(" exact"), {.fills = {Fill::Floats}}), normalized(text(" exact")));
}

TEST(Algebraic, MovesNoWorkIntoALoop) {
  const std::string text = R"(
    %x = load_input
    %y = load_input slot=1
    %a = fmul %x, %x
    %b = fmul %y, %y
    %sum = fadd %a, %b
    loop {
      %t = phi 0.0, %next
      %next = fadd %sum, %t
      %done = flt 5.0, %t
      if %done { break }
    }
    %last = phi %next
    store_output %last)";
  EXPECT_EQ(run_pass(algebraic, text, {.fills = {Fill::Floats}}), normalized(text));
}

TEST(Algebraic, ASecondRunFindsWhatHasComeTogetherSince) {
  const std::string text =
      "%x = load_push 0\n%y = load_push 4\n%same = read_first %x\n%sum = iadd %same, %y\n%r = isub %sum, %x\n"
      "store_output %r";
  EXPECT_EQ(run_passes({algebraic, intrinsics, algebraic, dead_code}, text),
            normalized("%y = load_push 4\nstore_output %y"));
}

/// Each step takes recent steps, the inputs, or constants that rules look for.
std::string random_integer_expression(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<const char*> words) -> std::string {
    return words.begin()[random() % words.size()];
  };
  std::string text = "v0 = x; v1 = y;";
  int steps = 2;
  const auto step = [&] { return "v" + std::to_string(steps - 1 - random() % std::min(steps, 3)); };
  const auto operand = [&] {
    return random() % 2 == 0
               ? step()
               : pick({"0", "1", "-1", "3", "8", "16", "24", "31", "32", "255", "0xff00", "0x80000000", "z"});
  };
  const auto call = [&](const std::string& op) {
    const std::string first = random() % 4 == 0 ? operand() : step();
    return op + "(" + first + "," + operand();
  };
  for (; steps < 9; ++steps) {
    std::string value = call(pick({"iadd", "isub", "imul", "and", "or", "xor", "shl", "ushr", "ishr", "imin", "umin",
                                   "imax", "udiv", "irem", "ubfe", "select"}));
    if (value.starts_with("select"))
      value.insert(value.find('(') + 1, call(pick({"ieq", "ine", "ilt", "ige", "ult", "uge"})) + "),");
    if (value.starts_with("ubfe")) value += "," + operand();
    text += "v" + std::to_string(steps) + " = " + value + ");";
  }
  return text + "xor(v8, v7)";
}

TEST(Algebraic, KeepsTheValueOfRandomExpressions) {
  std::mt19937 random(1);
  for (int n = 0; n < 300 && !HasFailure(); ++n)
    simplified(random_integer_expression(random), {.fills = {Fill::AnyBits}});
}

TEST(Algebraic, RewritesAStepOnlyIfItDies) {
  expect_all({
      {"and(ieq(x, 0), ieq(y, 0))", "or ieq"},
      {"c = ieq(x, 0); select(and(c, ieq(y, 0)), z, select(c, 1, 2))", "ieq ieq and select select"},
  });
}

}  // namespace
}  // namespace kiln::opt::test

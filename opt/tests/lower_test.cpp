// The lowerings of opt/lower. run_pass() also checks that each shader computes what it did before.
#include "opt/lower/lower.h"

#include <gmock/gmock.h>

#include "opt/lower/division.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;
using testing::HasSubstr;
using testing::Not;

/// Each lane has 16 bytes at %at in %buffer, and two words %x and %y from there.
std::string with_lane_data(const std::string& body) {
  return R"(
    %id = load_builtin builtin=local_invocation_id
    %at = shl %id, 4
    %buffer:32x4 = descriptor 0
    %x = load_buffer %buffer, %at align=2
    %y = load_buffer %buffer, %at offset=4 align=2
  )" + body;
}

bool to_words(ir::Shader& shader, Context& context) {
  lower_types(shader, {.subgroup_size = 32}, context.workspace, nullptr);
  return true;
}

TEST(LowerTypes, WideIntegersBecomePairsOfWords) {
  for (const std::string op : {"iadd", "isub", "imul", "umul_high", "imul_high", "imin", "umax", "udiv", "irem"}) {
    const std::string after = run_pass(to_words, with_lane_data(R"(
      %odd = or %y, 1
      %a:64 = pack64 %x, %y
      %b:64 = pack64 %odd, %x
      %c = )" + op + " %a, %b\nstore_buffer %buffer, %at, %c align=3"));
    EXPECT_THAT(after, Not(HasSubstr(":64 = " + op)));
  }
}

TEST(LowerTypes, NarrowIntegersAreComputedInWords) {
  for (const std::string op : {"iadd", "imul_high", "imin", "umin"}) {
    const std::string after = run_pass(to_words, with_lane_data("%a:8 = u2u %x\n%b:8 = u2u %y\n%c = " + op +
                                                                " %a, %b\nstore_buffer %buffer, %at, %c"));
    EXPECT_THAT(after, Not(HasSubstr(":8 = i")));
    EXPECT_THAT(after, Not(HasSubstr(":8 = umin")));
  }
}

TEST(LowerTypes, AnAccessIsAsWideAsItsAlignmentAllows) {
  const auto stores = [](const std::string& align) {
    const std::string body = "%a:16 = u2u %x\n%b:16 = u2u %y\n%v = vec %a, %b\nstore_buffer %buffer, %at, %v align=";
    return count(run_pass(to_words, with_lane_data(body + align)), Op::StoreBuffer);
  };
  EXPECT_EQ(stores("2"), 1);
  EXPECT_EQ(stores("1"), 2);
}

TEST(LowerTypes, LeavesWordsAlone) {
  const std::string text = with_lane_data("%c = imul %x, %y\nstore_buffer %buffer, %at, %c align=2");
  EXPECT_EQ(run_pass(to_words, text), normalized(text));
}

TEST(LowerTypes, OnlyProductsAndWideValuesAreCombinedInALoop) {
  const auto loops = [](const std::string& scan) {
    const std::string body = "%wide:64 = pack64 %x, %y\n%c = inclusive_scan " + scan;
    return count(run_pass(to_words, with_lane_data(body + "\nstore_buffer %buffer, %at, %c align=3")), Op::Loop);
  };
  EXPECT_EQ(loops("%x operation=iadd"), 0);
  EXPECT_EQ(loops("%x operation=imul"), 1);
  EXPECT_EQ(loops("%wide operation=iadd"), 1);
}

TEST(LowerTypes, ATargetThatShufflesByHalvesReadsBothUnlessTheLaneIsNear) {
  const auto shuffles = [](const std::string& lane) {
    const Pass by_halves = [](ir::Shader& shader, Context& context) {
      lower_types(shader, {.subgroup_size = 64, .shuffles_by_halves = true}, context.workspace, nullptr);
      return true;
    };
    const std::string body = "%own = load_builtin builtin=subgroup_invocation_id\n%lane = " + lane +
                             "\n%c = shuffle %x, %lane\nstore_buffer %buffer, %at, %c align=2";
    return count(run_pass(by_halves, with_lane_data(body)), Op::Shuffle);
  };
  EXPECT_EQ(shuffles("and %y, 7"), 2);
  EXPECT_EQ(shuffles("xor %own, 1"), 1);
}

TEST(FloatAtomics, BecomeALoopOnlyWhereTheTargetLacksThem) {
  const Pass emulate = [](ir::Shader& shader, Context& context) {
    emulate_float_atomics(shader, {.shared_atomics = {.add_32 = true}, .memory_atomics = {.min_max_32 = true}},
                          context.workspace);
    return true;
  };
  const auto after = [&](const std::string& atomic) {
    const std::string body = "%c = atomic_buffer %buffer, %at, %y atomic=" + atomic;
    return run_pass(emulate, with_lane_data(body + "\nstore_buffer %buffer, %at, %c offset=8 align=2"),
                    {.fills = {Fill::Floats}});
  };
  EXPECT_THAT(after("fadd"), HasSubstr("atomic=compare_exchange"));
  EXPECT_EQ(count(after("fmin"), Op::Loop), 0);
  EXPECT_EQ(count(after("add"), Op::Loop), 0);
}

class DivisionExpander : public ir::Rebuilder {
 public:
  DivisionExpander(ir::Function& function, ir::Workspace& workspace, UniformOperands uniform)
      : Rebuilder(function, workspace), uniform_(uniform) {}

 private:
  ir::Value visit(ir::Value value) override {
    if (!has(old.op(value), ir::trait::kAlu) || !has(old.op(value), ir::trait::kHigh)) return copy(value);
    return build_division(b, old.op(value), map_arg(value, 0), map_arg(value, 1), uniform_);
  }

  UniformOperands uniform_;
};

template <bool Uniform>
bool expand_divisions(ir::Shader& shader, Context& context) {
  DivisionExpander(shader.body, context.workspace, {Uniform, Uniform}).run();
  return true;
}

std::string division(Op op, const std::string& dividend_mask, const std::string& divisor_mask) {
  return with_lane_data("%small = ishr %y, %x\n%part = and %small, " + divisor_mask + "\n%divisor = or %part, 1\n" +
                        "%dividend = and %x, " + dividend_mask + "\n%c = " + std::string(info(op).name) +
                        " %dividend, %divisor\nstore_buffer %buffer, %at, %c align=2");
}

TEST(Division, GivesExactResultsWithoutDividing) {
  for (Op op : {Op::UDiv, Op::URem, Op::IDiv, Op::IRem}) {
    for (const char* dividends : {"-1", "0x7fffffff", "0x7ffff"}) {
      for (const char* divisors : {"-1", "0xffff"}) {
        EXPECT_EQ(count(run_pass(expand_divisions<false>, division(op, dividends, divisors)), op), 0);
        EXPECT_EQ(count(run_pass(expand_divisions<true>, division(op, dividends, divisors)), op), 0);
      }
    }
  }
}

/// Makes each reciprocal so many units in the last place too large.
class ReciprocalSpoiler : public ir::Rebuilder {
 public:
  ReciprocalSpoiler(ir::Function& function, ir::Workspace& workspace, int units)
      : Rebuilder(function, workspace), units_(static_cast<uint32_t>(units)) {}

 private:
  ir::Value visit(ir::Value value) override {
    const ir::Value made = copy(value);
    return old.op(value) == Op::FRcp ? b.alu(Op::IAdd, made, b.word(units_)) : made;
  }

  uint32_t units_;
};

template <int Units>
bool expand_with_error(ir::Shader& shader, Context& context) {
  expand_divisions<true>(shader, context);
  ReciprocalSpoiler(shader.body, context.workspace, Units).run();
  return true;
}

TEST(Division, BearsAReciprocalThatIsOffByOneUnit) {
  // This divisor is rounded down to 2^24 as a float, and the errors add up.
  const std::string text = with_lane_data(
      "%bit = and %y, 1\n%divisor = or %bit, 0x1000000\n%c = udiv %x, %divisor\nstore_buffer %buffer, %at, %c align=2");
  EXPECT_EQ(count(run_pass(expand_with_error<1>, text), Op::FRcp), 1);
  EXPECT_EQ(count(run_pass(expand_with_error<-1>, text), Op::FRcp), 1);
}

TEST(Division, CorrectsItsQuotientOnlyAsOftenAsTheOperandsNeed) {
  const auto corrections = [](Pass pass, Op op, const std::string& dividends) {
    return count(run_pass(pass, division(op, dividends, "-1")), Op::UGe);
  };
  EXPECT_EQ(corrections(expand_divisions<false>, Op::UDiv, "-1"), 2);
  EXPECT_EQ(corrections(expand_divisions<true>, Op::UDiv, "-1"), 1);
  EXPECT_EQ(corrections(expand_divisions<false>, Op::IDiv, "-1"), 1);
  EXPECT_EQ(corrections(expand_divisions<false>, Op::UDiv, "0xfffff"), 1);
  EXPECT_EQ(corrections(expand_divisions<false>, Op::UDiv, "0x7ffff"), 0);
}

TEST(Costs, DecideWhetherALoopIsUnrolled) {
  const std::string text = with_lane_data(R"(
    loop {
      %i = phi 0, %next
      %done = uge %i, 4
      if %done { break }
      store_buffer %buffer, %at, %i align=2
      %next = iadd %i, 1
    })");
  test::Setup setup;
  EXPECT_EQ(count(run_pass(unroll, text, setup), Op::Loop), 0);
  setup.options.costs.plain_loop.trips = 3;
  EXPECT_EQ(count(run_pass(unroll, text, setup), Op::Loop), 1);
  EXPECT_FALSE(setup.options == test::Setup().options);
}

}  // namespace
}  // namespace kiln::opt::test

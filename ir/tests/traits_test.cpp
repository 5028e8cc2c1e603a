#include <gtest/gtest.h>

#include <string>

#include "ir/diagnostic.h"
#include "ir/interpreter.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/rebuilder.h"
#include "ir/signature.h"
#include "ir/validator.h"

namespace kiln::ir {
namespace {

/// Whether the operation is a function of plain operands, so that probe_for() can run it.
bool can_be_probed(Op op) {
  const Signature signature(op);
  if (has(op, trait::kHigh | trait::kLoad | trait::kEffect | trait::kControl) || signature.repeats()) return false;
  return signature.operand_count() != 0 && signature.operand(0).letter != '*';
}

/// A shader that applies the operation to each lane's input, with 0 for any further operand.
Shader probe_for(Op op) {
  const Signature signature(op);
  std::string call(info(op).name);
  call += signature.operand(0).letter == 'b' ? " %set" : " %input";
  for (uint32_t n = 1; n < signature.operand_count(); ++n) call += ", 0";
  for (const Field& field : info(op).fields) {
    if (field.name == "operation") call += " operation=iadd";
    if (field.name == "cluster") call += " cluster=4";
  }
  std::string text = "shader frag\n%input = load_input\n%set = ine %input, 0\n";
  switch (signature.result()) {
    case 'b': text += "%result = " + call + "\n%out = select %result, 1, 0"; break;
    case '*': text += "%result:32x2 = " + call + "\n%out = extract %result"; break;
    default: text += "%out = " + call;
  }
  return parse(text + "\nstore_output %out");
}

/// Whether, in the interpreter, the first lane's input changes the second lane's result.
bool sees_another_lane(Op op) {
  const Shader shader = probe_for(op);
  const auto second_result = [&](uint32_t first_input, uint32_t other_inputs) {
    Environment environment;
    environment.launch(shader, 4);
    for (Lane& lane : environment.lanes) lane.inputs[0][0] = other_inputs;
    environment.lanes[0].inputs[0][0] = first_input;
    interpret(shader, environment);
    return environment.lanes[1].outputs;
  };
  const uint32_t one = std::bit_cast<uint32_t>(1.0F);
  return second_result(0, 0) != second_result(one, 0) || second_result(0, one) != second_result(one, one);
}

TEST(Traits, ExactlyTheOperationsThatSeeOtherLanesAreCrossLane) {
  for (size_t n = 0; n < kSharedOpCount; ++n) {
    const auto op = static_cast<Op>(n);
    const bool is_derivative = op == Op::Ddx || op == Op::Ddy;
    // Apart from these, only a look at other lanes gives plain operands a result whose divergence is not theirs.
    const bool is_plain = can_be_probed(op) && !is_derivative;
    EXPECT_EQ(has(op, trait::kCrossLane), is_plain && has(op, trait::kUniform | trait::kDivergent)) << info(op).name;
    if (!is_plain) continue;
    EXPECT_EQ(has(op, trait::kCrossLane), sees_another_lane(op)) << info(op).name;
  }
}

TEST(Traits, AgreeWithNamesAndSignatures) {
  for (size_t n = 0; n < kSharedOpCount; ++n) {
    const auto op = static_cast<Op>(n);
    const std::string_view name = info(op).name;
    EXPECT_EQ(has(op, trait::kCompare), info(op).signature == "b:SS") << name;
    EXPECT_EQ(has(op, trait::kBufferAccess), name.ends_with("_buffer")) << name;
    EXPECT_EQ(has(op, trait::kSharedAccess), name.ends_with("_shared")) << name;
    EXPECT_EQ(has(op, trait::kGlobalAccess), name.ends_with("_global")) << name;
    const bool is_lasting = has(op, trait::kBufferAccess | trait::kGlobalAccess) || name.starts_with("image_");
    EXPECT_EQ(has(op, trait::kWritesMemory), is_lasting && has(op, trait::kEffect)) << name;
    EXPECT_EQ(has(op, trait::kCombinesLanes), info(op).fields[0].name == "operation") << name;
  }
}

TEST(Traits, BuiltinsAreListedByTheirNumbers) {
  for (size_t n = 0; n < kBuiltins.size(); ++n) EXPECT_EQ(static_cast<size_t>(kBuiltins[n].builtin), n);
}

// The Low operations of a made-up target.
constexpr std::array<uint32_t, 3> kTraits{trait::kPure, trait::kEffect, trait::kPure};
constexpr Field kPort{"port", 0, 4};
constexpr auto kOps = std::to_array<TargetOp>({
    {number_op(kTraits, 0), {"payload", "w:", {kPort}}},
    {number_op(kTraits, 1), {"send", "-:w", {kPort}}},
    {number_op(kTraits, 2), {"tick", "w:", {}}},
});

TEST(TargetOps, ArePrintedParsedAndValidatedByTheirTable) {
  const std::string body = "%0 = payload port=3\n%1 = tick\nsend %0 port=9\n";
  Shader shader = parse("shader comp low\n" + body, kOps);
  EXPECT_EQ(print(shader.body), body);
  EXPECT_EQ(validate(shader), std::nullopt);

  shader.body.target_ops = {};
  EXPECT_TRUE(validate(shader).value_or("").ends_with("target lacks this operation"));
  EXPECT_TRUE(validate(parse("shader comp low\nsend true", kOps)).value_or("").ends_with("the signature asks for"));
  EXPECT_TRUE(validate(parse(body, kOps)).value_or("").ends_with("the High level lacks this operation"));
  EXPECT_THROW(parse("shader comp low\n" + body), Error);
}

TEST(TargetOps, AreMergedAndDroppedByTheirTraits) {
  Shader shader = parse("shader comp low\n%a = payload\n%b = payload\n%unused = tick\nsend %a\nsend %b", kOps);
  Workspace workspace;
  Rebuilder(shader.body, workspace).run();
  EXPECT_EQ(print(shader.body), "%0 = payload\nsend %0\nsend %0\n");
}

}  // namespace
}  // namespace kiln::ir

// Sinking, loop-invariant motion and the joining of accesses, for a made-up target.
#include <gmock/gmock.h>

#include <string>

#include "ir/divergence.h"
#include "ir/parser.h"
#include "opt/lower/batches.h"
#include "opt/lower/invariants.h"

namespace kiln::opt {
namespace {

using ir::Op;
using ir::Value;

constexpr HoistingRules kRoomy{8, 8, 1, [](const Placement& placement, Value value) {
                                 return placement.function().op(value) == Op::LoadPush ? Early::IfReached
                                                                                       : Early::Never;
                               }};

/// Places a function for a target on which every pure value may sink, and each instruction reads all its operands.
class Placed {
 public:
  explicit Placed(const std::string& body, const HoistingRules& hoisting = kRoomy)
      : shader_(ir::parse("%id = load_builtin builtin=local_invocation_id\n%c = ult %id, 3\n" + body)) {
    ir::Function& function = shader_.body;
    ir::mark_divergence(function);
    ir::Liveness live;
    live.compute(function);
    placement.survey(function, live,
                     [&](Value value) { placement[value].per_lane = function[value].is(ir::flag::kDivergent); });
    hoist_invariants(placement, hoisting);
    placement.walk_upwards([&](Value value) {
      const ir::Inst& inst = function[value];
      const bool is_held = has(inst.op, ir::trait::kLoad) && placement.would_pass_write(value);
      placement.place(value, inst.is_pure() && !is_held);
      if (has(inst.op, ir::trait::kEffect)) placement.note_write(value);
      if (has(inst.op, ir::trait::kControl)) placement.demand_edge_from(value);
      for (Value arg : function.args(value)) inst.op == Op::Ddx ? placement.demand_in_quad(arg) : placement.demand(arg);
    });
  }

  [[nodiscard]] Value first(Op op) const {
    for (Value value : shader_.body.all()) {
      if (shader_.body.op(value) == op) return value;
    }
    return ir::kNone;
  }
  /// The instruction before which the first with that operation goes.
  [[nodiscard]] Op anchor_of(Op op) const { return shader_.body.op(placement[first(op)].anchor); }
  [[nodiscard]] bool hoists(Op op) const { return placement[first(op)].hoisted; }

  Placement placement;

 private:
  ir::Shader shader_;
};

TEST(Sinking, GoesIntoTheArmThatHoldsAllUses) {
  const std::string product = "%x = imul %id, %id\n";
  EXPECT_EQ(Placed(product + "if %c { store_shared 0, %x }").anchor_of(Op::IMul), Op::StoreShared);
  EXPECT_EQ(Placed(product + "if %c { store_shared 0, %x } else { store_shared 4, %x }").anchor_of(Op::IMul), Op::If);
  EXPECT_EQ(Placed(product + "if %c { store_shared 0, %x }\nstore_shared 4, %x").anchor_of(Op::IMul), Op::If);
}

TEST(Sinking, StaysOutOfLoops) {
  const Placed placed("%x = imul %id, %id\nloop {\nstore_shared 0, %x\nif %c { break }\n}");
  EXPECT_EQ(placed.anchor_of(Op::IMul), Op::Loop);
}

TEST(Sinking, PutsAPhiOperandOnItsEdge) {
  const std::string rest = "\n%r = phi %x, %y\nstore_shared 0, %r";
  const std::string values = "%x = imul %id, %id\n%y = shl %id, 1\n";
  const Placed without_else(values + "if %c { barrier }" + rest);
  EXPECT_EQ(without_else.anchor_of(Op::IMul), Op::Else);
  EXPECT_EQ(without_else.anchor_of(Op::Shl), Op::If);
  EXPECT_EQ(Placed(values + "if %c { barrier } else { barrier }" + rest).anchor_of(Op::Shl), Op::EndIf);
}

TEST(Sinking, KeepsWhatAQuadReadsOutOfADivergentArm) {
  const std::string arm = " {\n%d = ddx %x\nstore_shared 0, %d\n}";
  EXPECT_EQ(Placed("%x = u2f %id\nif %c" + arm).anchor_of(Op::UToF), Op::If);
  EXPECT_EQ(Placed("%x = u2f %id\n%u = vote_any %c\nif %u" + arm).anchor_of(Op::UToF), Op::StoreShared);
}

TEST(Sinking, KeepsALoadForTheWholeWaveInItsArm) {
  const std::string use = "\nif %c { store_shared 0, %x }";
  EXPECT_EQ(Placed("%x = load_push 0" + use).anchor_of(Op::LoadPush), Op::If);
  EXPECT_EQ(Placed("%x = load_push %id" + use).anchor_of(Op::LoadPush), Op::StoreShared);
}

TEST(Sinking, PassesNoWrite) {
  const std::string load = "%b:32x4 = descriptor 0\n%x = load_buffer %b, %id read_only\n";
  EXPECT_EQ(Placed(load + "store_shared 0, %x").anchor_of(Op::LoadBuffer), Op::StoreShared);
  EXPECT_EQ(Placed(load + "store_buffer %b, 0, 1\nstore_shared 0, %x").anchor_of(Op::LoadBuffer), Op::LoadBuffer);
}

std::string counted_loop(const std::string& body) {
  return "loop {\n%i = phi 0, %next\n" + body + "\n%next = iadd %i, 1\n%done = uge %next, 9\nif %done { break }\n}";
}

TEST(Invariants, LeaveTheLoopUnlessItChangesThem) {
  EXPECT_EQ(Placed(counted_loop("%x = imul %id, %id\nstore_shared %i, %x")).anchor_of(Op::IMul), Op::Loop);
  EXPECT_FALSE(Placed(counted_loop("%x = imul %id, %i\nstore_shared %i, %x")).hoists(Op::IMul));
}

TEST(Invariants, LeaveOnlyAnInnermostLoop) {
  const std::string body = "%x = imul %id, %id\nstore_shared %i, %x\nloop {\nbarrier\nif %c { break }\n}";
  EXPECT_FALSE(Placed(counted_loop(body)).hoists(Op::IMul));
}

TEST(Invariants, TakeOnlyTheRoomThatTheTargetGives) {
  HoistingRules one_register = kRoomy;
  one_register.lane_registers = 1;
  const Placed apart(counted_loop("%x = imul %id, %id\n%y = shl %id, 3\nstore_shared %x, %y"), one_register);
  EXPECT_TRUE(apart.hoists(Op::IMul));
  EXPECT_FALSE(apart.hoists(Op::Shl));
  // The second takes over the register of the first.
  const Placed chain(counted_loop("%x = imul %id, %id\n%y = shl %x, 3\nstore_shared %i, %y"), one_register);
  EXPECT_TRUE(chain.hoists(Op::Shl));
}

TEST(Invariants, ThatMayFaultMustBeReachedOnTheFirstTrip) {
  const std::string load = "%x = load_push 0\nstore_shared %i, %x";
  EXPECT_TRUE(Placed(counted_loop(load)).hoists(Op::LoadPush));
  EXPECT_FALSE(Placed(counted_loop("if %c {\n" + load + "\n}")).hoists(Op::LoadPush));
  EXPECT_FALSE(Placed(counted_loop("if %c { break }\n" + load)).hoists(Op::LoadPush));
  EXPECT_TRUE(Placed(counted_loop("%late = uge %i, 4\nif %late { break }\n" + load)).hoists(Op::LoadPush));
}

TEST(Invariants, ReadNothingEarlyThroughWhatMayBeStale) {
  HoistingRules rules = kRoomy;
  rules.may_run_early = [](const Placement& placement, Value value) {
    const Op op = placement.function().op(value);
    return op == Op::Descriptor ? Early::Unproven : op == Op::LoadBuffer ? Early::Always : Early::Never;
  };
  const std::string load = "%d:32x4 = descriptor 0\n%x = load_buffer %d, 0 read_only\nstore_shared %i, %x";
  EXPECT_TRUE(Placed(counted_loop(load), rules).hoists(Op::LoadBuffer));
  const Placed guarded(counted_loop("if %c { break }\n" + load), rules);
  EXPECT_TRUE(guarded.hoists(Op::Descriptor));
  EXPECT_FALSE(guarded.hoists(Op::LoadBuffer));
}

/// Joins loads or stores of LDS at these offsets, and spells each batch as `offset+words`, or `offset/stride`.
std::string joined(const BatchRules& rules, const std::vector<uint32_t>& offsets, bool stores = false) {
  std::string text;
  for (size_t n = 0; n < offsets.size(); ++n) {
    const std::string word = "%w" + std::to_string(n);
    text += stores ? "store_shared 0, %id\n" : word + " = load_shared 0\nstore_output " + word + "\n";
  }
  const Placed placed(text);
  const ir::Function& function = placed.placement.function();
  const Op op = stores ? Op::StoreShared : Op::LoadShared;
  std::vector<WordAccess> accesses;
  for (Value value : function.all()) {
    if (function.op(value) == op)
      accesses.push_back({.value = value, .op = op, .address = {ir::kNone, offsets[accesses.size()]}});
  }
  std::vector<Batch> batches;
  join_accesses(placed.placement, accesses, {&rules, 1}, batches);
  std::string spelled;
  for (const Batch& batch : batches) {
    spelled += (spelled.empty() ? "" : " ") + std::to_string(batch.address.offset);
    spelled += batch.stride != 0 ? "/" + std::to_string(batch.stride) : "+" + std::to_string(batch.words);
  }
  return spelled;
}

constexpr BatchRules kFourWords{.most_words = 4, .reach = 100};

TEST(Batches, JoinNeighboursUpToTheWidestAccess) {
  EXPECT_EQ(joined(kFourWords, {8, 0, 16, 4, 12}), "0+4 16+1");
  EXPECT_EQ(joined(kFourWords, {0, 6}), "0+1 6+1");
  EXPECT_EQ(joined({.most_words = 4, .reach = 1}, {0, 4}), "0+1 4+1");
}

TEST(Batches, SpanGapsOnlyAsFarAsTheRulesAllow) {
  EXPECT_EQ(joined(kFourWords, {0, 8}), "0+1 8+1");
  EXPECT_EQ(joined({.most_words = 4, .words_for_each = 2, .reach = 100}, {0, 8}), "0+3");
}

TEST(Batches, ReadAheadOnlyWhereThatIsSafe) {
  BatchRules rules{.most_words = 4, .words_for_each = 2, .reach = 100, .powers_of_two = true};
  EXPECT_EQ(joined(rules, {0, 4, 8}), "0+4");
  rules.overread = Overread::UpToLastRead;
  EXPECT_EQ(joined(rules, {0, 4, 8}), "0+2 8+1");
  EXPECT_EQ(joined(rules, {0, 4, 8, 64}), "0+4 64+1");
  rules.overread = Overread::Never;
  EXPECT_EQ(joined(rules, {0, 4, 8, 64}), "0+2 8+1 64+1");
}

TEST(Batches, RespectAlignmentAndFallBackOnPairs) {
  BatchRules rules{.most_words = 4, .reach = 100, .needs_alignment = true};
  EXPECT_EQ(joined(rules, {4, 8, 12, 16, 20, 24}), "4+1 8+2 16+3");
  rules.can_pair = [](uint32_t first, uint32_t second, uint32_t) { return second - first < 64; };
  EXPECT_EQ(joined(rules, {4, 20}), "4/4");
  EXPECT_EQ(joined(rules, {4, 200}), "4+1 200+1");
  EXPECT_EQ(joined(rules, {8, 12, 40, 44}), "8/8");
  EXPECT_EQ(joined(rules, {8, 12, 44}), "8+2 44+1");
}

TEST(Batches, PassOverNeighboursThatAreReadFarAway) {
  BatchRules rules{.most_words = 4, .reach = 3};
  rules.can_pair = [](uint32_t, uint32_t, uint32_t) { return true; };
  EXPECT_EQ(joined(rules, {0, 68, 4, 72}), "0/17 4/17");
}

TEST(Batches, KeepTheOrderOfTwoStoresToOneWord) {
  EXPECT_EQ(joined(kFourWords, {0, 4}, true), "0+2");
  EXPECT_EQ(joined(kFourWords, {0, 4, 4}, true), "0+1 4+1 4+1");
}

TEST(Stretches, EndWhereOrderMatters) {
  Stretches stretches{ir::Function()};
  const uint32_t loads = stretches.note_load();
  EXPECT_EQ(stretches.note_load(), loads);
  const uint32_t stores = stretches.note_store(Op::StoreShared, ir::kNone, Value{1});
  EXPECT_EQ(stretches.note_store(Op::StoreShared, ir::kNone, Value{1}), stores);
  EXPECT_NE(stretches.note_store(Op::StoreShared, ir::kNone, Value{2}), stores);
  const uint32_t later_loads = stretches.note_load();
  EXPECT_NE(later_loads, loads);
  stretches.note_control();
  EXPECT_NE(stretches.note_load(), later_loads);
}

}  // namespace
}  // namespace kiln::opt

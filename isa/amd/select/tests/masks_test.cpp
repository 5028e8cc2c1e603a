// Builds control flow with the mask stack alone, runs its scalar code, and looks at the lanes that reach each probe.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "isa/amd/machine/validate.h"
#include "isa/amd/select/pixel_masks.h"

namespace kiln::amd {
namespace {

using enum Opcode;
using testing::ElementsAre;

/// Runs the mask instructions of a wave32, along the linear graph.
class Wave {
 public:
  Wave(const Program& program, uint32_t lanes) : program_(program), exec_(lanes) {}

  /// Returns what each probe saw, in order.
  std::vector<uint32_t> run() {
    for (Edge edge{0}; edge.target != kNoBlock && probed_.size() < 100;) {
      const Block& block = program_.blocks[edge.target];
      const std::map<uint32_t, uint32_t> before = temps_;
      for (const Instr& instr : slice(program_.code, block.code)) {
        if (instr.is(Pseudo::ExitIfNoPixels) && !scc_) return probed_;
        if (instr.is(Pseudo::Phi)) {
          const Operand source = program_.sources(instr)[edge.position];
          temps_[program_.results(instr)[0].id] = source.is_temp() ? before.at(source.id) : source.id;
        } else if (instr.is(Pseudo::None)) {
          execute(instr);
        }
      }
      const bool taken = (block.branch == s_cbranch_execz && exec_ == 0) || (block.branch == s_cbranch_scc0 && !scc_) ||
                         (block.branch == s_cbranch_scc1 && scc_);
      edge = block.links[Bank::Scalar].successors[taken ? 1 : 0];
    }
    return probed_;
  }

 private:
  static uint32_t whole_quads(uint32_t lanes) {
    return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x11111111) * 15;
  }

  void execute(const Instr& instr) {
    const auto in = [&](size_t n) {
      const Operand source = program_.sources(instr)[n];
      return source.is_temp() ? temps_.at(source.id) : source.is_constant() ? source.id : exec_;
    };
    const auto write = [&](uint32_t bits) {
      const Operand result = program_.results(instr)[0];
      (result.is_temp() ? temps_[result.id] : exec_) = bits;
      if (!instr.is(s_mov_b32)) scc_ = bits != 0;
    };
    switch (instr.opcode) {
      case v_mov_b32: return probed_.push_back(in(0));
      case s_mov_b32: return write(in(0));
      case s_not_b32: return write(~in(0));
      case s_and_b32: return write(in(0) & in(1));
      case s_andn2_b32: return write(in(0) & ~in(1));
      case s_or_b32: return write(in(0) | in(1));
      case s_lshl_b32: return write(in(0) << in(1));
      case s_wqm_b32: return write(whole_quads(in(0)));
      case s_and_saveexec_b32:
      case s_andn1_saveexec_b32:
        write(exec_);
        exec_ &= instr.is(s_and_saveexec_b32) ? in(0) : ~in(0);
        return;
      case s_endpgm: return;
      default: ADD_FAILURE() << "cannot run " << instr.info().name;
    }
  }

  const Program& program_;
  uint32_t exec_;
  bool scc_ = false;
  std::map<uint32_t, uint32_t> temps_;
  std::vector<uint32_t> probed_;
};

class Masks : public testing::Test {
 protected:
  static constexpr ir::Value kOuter{1};
  static constexpr ir::Value kMiddle{2};
  static constexpr ir::Value kInner{3};

  static Program wave32_program() {
    Program program;
    program.clear();
    program.chip = enc::find_chip("gfx1030");
    program.wave_size = 32;
    return program;
  }

  Operand mask(uint32_t lanes) { return code.compute(s_mov_b32, {Operand::constant(lanes)}); }
  void probe(Operand seen) { code.compute(v_mov_b32, {seen}); }
  void probe() { probe(exec.lanes()); }

  size_t open_block(ir::Value name) { return stack.open({.name = name, .outermost_target = name, .divergent = true}); }
  size_t open_if(MaskStack::Construct construct, Operand lanes, bool negated = false) {
    construct.is_if = construct.divergent = true;
    const size_t depth = stack.open(construct);
    stack.enter_then(lanes, negated);
    return depth;
  }
  void fall_out(size_t depth) {
    stack.begin_edge(depth);
    stack.close();
  }
  /// Ends an if that has no else arm.
  void close_if(size_t depth) {
    if (blocks.reachable(Bank::Vector)) stack.begin_edge(depth);
    if (stack.enter_else()) fall_out(depth);
  }
  void jump_if(Operand lanes, ir::Value target) {
    const size_t depth = open_if({.name = kInner, .outermost_target = target, .only_jumps_out = true}, lanes);
    stack.begin_edge(stack.depth_of(target));
    stack.jump(stack.depth_of(target));
    close_if(depth);
  }

  std::vector<uint32_t> run(uint32_t lanes) {
    if (blocks.current() != kNoBlock) {
      code.emit(s_endpgm, {}, {});
      blocks.end();
      program.loops[0].blocks = {0, static_cast<uint32_t>(program.blocks.size())};
      validate(program);
    }
    return Wave(program, lanes).run();
  }

  Program program = wave32_program();
  MachineBuilder code{program};
  Blocks blocks{code};
  Exec exec{code};
  MaskStack stack{code, blocks, exec, false};
  PixelMasks pixels{code, exec, stack};
};

TEST_F(Masks, AnIfDividesItsLanesAndSkipsAnEmptyArm) {
  const size_t depth = open_if({kOuter, kOuter}, mask(0xf3));
  probe();
  stack.begin_edge(depth);
  ASSERT_TRUE(stack.enter_else());
  probe();
  fall_out(depth);
  probe();
  EXPECT_THAT(run(0x0f), ElementsAre(0x03, 0x0c, 0x0f));
  EXPECT_THAT(run(0x03), ElementsAre(0x03, 0x03));
  EXPECT_THAT(run(0x0c), ElementsAre(0x0c, 0x0c));
}

TEST_F(Masks, ASecondIfReusesTheMaskThatTheFirstRestored) {
  close_if(open_if({kOuter, kOuter}, mask(1)));
  const size_t depth = open_if({kMiddle, kMiddle}, mask(6), true);
  probe();
  close_if(depth);
  probe();
  EXPECT_THAT(run(0xf), ElementsAre(0x9, 0xf));
  EXPECT_EQ(std::ranges::count(program.code, s_andn1_saveexec_b32, &Instr::opcode), 0);
}

TEST_F(Masks, LanesThatJumpSleepUntilTheirTargetEnds) {
  const size_t scope = open_block(kOuter);
  const size_t branch = open_if({kMiddle, kOuter}, mask(0x3));
  jump_if(mask(0x5), kOuter);
  probe();
  stack.begin_edge(branch);
  stack.enter_else();
  probe();
  fall_out(branch);
  probe();
  fall_out(scope);
  probe();
  EXPECT_THAT(run(0xf), ElementsAre(0x2, 0xc, 0xe, 0xf));
  // The then arm empties, but the lanes of the else arm still get their turn.
  EXPECT_THAT(run(0x9), ElementsAre(0x8, 0x8, 0x9));
  // No lane is left for the rest of the scope.
  EXPECT_THAT(run(0x1), ElementsAre(0x1));
}

TEST_F(Masks, ALoopEndsWithItsLastLane) {
  open_block(kOuter);
  PerBank<std::vector<Operand>> phis;
  phis[Bank::Scalar] = {Operand::constant(1)};
  stack.enter_loop(phis, 1);
  const Operand leaving = phis[Bank::Scalar][0];
  jump_if(leaving, kOuter);
  probe();
  phis[Bank::Scalar] = {code.compute(s_lshl_b32, {leaving, Operand::constant(1)})};
  stack.leave_loop(phis);
  stack.close();
  probe();
  EXPECT_THAT(run(0x7), ElementsAre(0x6, 0x4, 0x7));
}

TEST_F(Masks, ABooleanResultTakesEachLaneFromItsOwnEdge) {
  const size_t depth = open_if({.name = kOuter, .outermost_target = kOuter, .scalar_results = 1}, mask(0x3));
  stack.begin_edge(depth);
  stack.carry_scalar(depth, 0, mask(0x5));
  stack.enter_else();
  stack.begin_edge(depth);
  stack.carry_scalar(depth, 0, mask(0xa));
  probe(stack.close()[0]);
  EXPECT_THAT(run(0xf), ElementsAre(0x9));
  EXPECT_THAT(run(0xc), ElementsAre(0x8));
}

TEST_F(Masks, ADiscardedLaneDoesNotWakeAfterItsConstruct) {
  pixels.launch();
  const size_t depth = open_if({kOuter, ir::kNone}, mask(0x3));
  pixels.discard(mask(0x5), true);
  probe();
  close_if(depth);
  probe();
  EXPECT_THAT(run(0xf), ElementsAre(0x2, 0xe));
  EXPECT_THAT(run(0x9), ElementsAre(0x8));
  EXPECT_THAT(run(0x1), ElementsAre());
}

TEST_F(Masks, ADemotedLaneHelpsWhileItsQuadHasAPixel) {
  pixels.launch();
  pixels.start_helpers();
  EXPECT_TRUE(pixels.quads_are_whole());
  probe();
  pixels.discard(mask(0x11), false);
  probe();
  probe(pixels.helpers());
  pixels.end_helpers(false);
  EXPECT_FALSE(pixels.quads_are_whole());
  probe();
  EXPECT_THAT(run(0x13), ElementsAre(0xff, 0x0f, 0x0d, 0x02));
}

}  // namespace
}  // namespace kiln::amd

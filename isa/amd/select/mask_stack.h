// The EXEC masks of structured control flow: which lanes run now, and where the others wait.
//
//   if (c) { A } else { B }               loop { A; if (c) break; B }
//
//     saved = s_and_saveexec c              saved = exec
//     A                                   header:
//     exec = saved & ~exec                  A
//     B                                     exec = exec & ~c; if none: goto end
//     exec = saved                          B; goto header
//                                         end: exec = saved
//
// Each open if, scope and loop has a frame. A construct is divergent if some lanes may wait in it while others run, and
// only then does its frame have a saved mask. These invariants hold between any two calls.
//
// 1. A saved mask holds exactly the lanes that entered its construct and have not left it for an outer one. Those are
//    the lanes that go on after its end, so closing a construct is one move to EXEC. A jump keeps this true by taking
//    the active lanes out of the masks of the frames between itself and its target. They stay in the target's mask, and
//    so wake up at its end. A jump can thus leave any number of constructs, with no flag in a register.
//
// 2. In the then arm of a divergent if, the saved mask minus EXEC is the set of lanes that wait for the else arm. It is
//    so at the start of the arm. A lane that jumps out leaves both masks, and inner constructs have given back all
//    other lanes by the time that the arm ends. The else arm therefore needs no mask of its own. One case is made
//    shorter: where the then arm always jumps and nothing else belongs to the if, the jumping lanes stay in both masks.
//    The same subtraction then gives the lanes that go on, and nothing is left to restore.
//
// 3. The wave never passes a point at which lanes wait. It leaves code early only for the next such point of the
//    innermost divergent construct, which is its else arm or its end, or for the target of a jump if no divergent
//    construct lies between.
//
// 4. Wherever EXEC may have become empty, a branch takes the wave to that next point. This is what ends a divergent
//    loop. It also keeps scalar loads, which ignore EXEC, from running on behalf of no lane. The branch is marked
//    optional, and emission drops it only where the code that it skips is harmless.
//
// 5. Saved masks are values in SSA form on the linear graph. Every linear edge carries those that may differ between
//    the edges to its target, and the target merges them with phis. A construct can change only the masks of the frames
//    inside its outermost jump target, so it carries no others, and deep nests stay linear in size.
//
// The results of a construct that live in SGPRs are carried in the same way. At a divergent join these are booleans,
// and each edge adds the bits of its own lanes. Results in VGPRs follow the logical graph, and get ordinary phis.
#pragma once

#include <deque>
#include <vector>

#include "ir/function.h"
#include "isa/amd/select/blocks.h"
#include "isa/amd/select/exec.h"

namespace kiln::amd {

class MaskStack {
 public:
  struct Construct {
    ir::Value name = ir::kNone;  // Greater than those of the constructs around it.
    /// The outermost construct that lanes jump to from inside this one, or its own name; kNone if it discards pixels.
    ir::Value outermost_target = ir::kNone;
    uint32_t scalar_results = 0;  // In words.
    bool is_if = false;
    bool divergent = false;
    bool only_jumps_out = false;  // A divergent if with no else arm and no results, whose then arm ends in a jump.
  };

  /// `full_waves` says that all lanes are active outside the divergent constructs.
  MaskStack(MachineBuilder& code, Blocks& blocks, Exec& exec, bool full_waves);

  /// Returns its depth.
  size_t open(const Construct& construct);
  /// Ends the innermost construct. Returns its results, the scalar ones first, or none if no lane gets past it.
  Words close();

  /// Enters the then arm of a divergent if, with the lanes of the mask or with the others.
  void enter_then(Operand mask, bool negated);
  /// The same with so many of the first lanes, where all lanes are active.
  void enter_then_with_lanes(uint32_t count);
  /// The same for a uniform if, which is taken if SCC has the given value.
  void enter_then_on_scc(bool taken_if);
  /// Returns false if the if only jumps out. It is then closed already.
  bool enter_else();

  /// Takes the first values of the loop's own phis, and leaves the phis' results in their place.
  void enter_loop(PerBank<std::vector<Operand>>& phis, uint32_t trips);
  /// Takes their next values, and ends the body.
  void leave_loop(PerBank<std::vector<Operand>> next_values);

  /// The position of an open construct, where the outermost has 0.
  [[nodiscard]] size_t depth_of(ir::Value name) const;
  /// The active lanes take an edge to the end of the construct at a depth. All its results must follow, in order.
  void begin_edge(size_t depth) { frames_[depth].lanes_at_end.add_edge(blocks_.current(), 0); }
  void carry_scalar(size_t depth, uint32_t result, Operand value);
  void carry_vector(size_t depth, Operand value) { frames_[depth].lanes_at_end.values.push_back(value); }
  /// The active lanes leave for the end of that construct, once their edge has been given.
  void jump(size_t depth);

  /// Takes lanes out of EXEC and of every saved mask, for good.
  void drop(Operand lanes);
  /// The lanes of a fragment shader that still have a pixel. They are carried like a mask outside all frames.
  Operand& live_pixels() { return variables_[0]; }
  [[nodiscard]] bool is_in_divergent_construct() const { return innermost_divergent() != kNoFrame; }

 private:
  static constexpr size_t kNoFrame = SIZE_MAX;

  struct Frame {
    Construct construct;
    bool in_then_arm = false;
    bool lanes_escaped = false;   // So EXEC may be empty after it.
    uint32_t saved = 0;           // The variable of its mask. Those of its scalar results follow.
    uint32_t first_changing = 0;  // Nothing in the construct changes the variables before this one.
    uint32_t fork = kNoBlock;     // The block that ends in an if's branch.
    Arrivals wave_at_else;
    Arrivals wave_at_end;
    Arrivals lanes_at_end;
    std::vector<uint32_t> loop_variables;  // Those that have a phi in a loop's header.

    [[nodiscard]] uint32_t variable_end() const { return saved + 1 + construct.scalar_results; }
  };

  Frame& top() { return frames_[depth_ - 1]; }
  [[nodiscard]] size_t innermost_divergent() const;
  void fork(Frame& frame);
  void leave(const Frame& frame, Arrivals& target, uint32_t successor);
  void leave_for_waiting_lanes(Frame& frame, uint32_t successor);
  void join(const Frame& frame, const Arrivals& wave, std::span<const Arrival> lanes);
  void skip_if_empty(Opcode branch);
  void remove_from_masks(Operand lanes, size_t outermost, size_t end);

  MachineBuilder& code_;
  Blocks& blocks_;
  Exec& exec_;
  bool full_waves_;
  std::deque<Frame> frames_;  // Those from depth_ on are closed, and only keep their memory.
  size_t depth_ = 0;
  std::vector<Operand> variables_;  // The current values of the live pixels, and of each frame's mask and results.
  std::vector<Operand> results_;
};

}  // namespace kiln::amd

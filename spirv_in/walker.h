// Control flow: a walk along the edges of SPIR-V's blocks that turns merge annotations into the IR's constructs.
//
//   call        scope { body }                           The callee is inlined, and a return breaks from the scope.
//   selection   if { arm } else { arm }
//   loop        loop { header scope { body } continue-construct }
//   switch      scope { if { case } if { case } ... }    In the order in which they fall through.
//
// Each block is translated once in each call, and the order of blocks in the file plays no part. Phis and return values
// are local variables that are assigned on the edges.
#pragma once

#include <vector>

#include "spirv_in/context.h"

namespace kiln::spirv_in {

class Walker {
 public:
  explicit Walker(Context& context) : context_(context), module_(context.module), builder_(*context.builder) {}

  void walk_entry_point(uint32_t function);

 private:
  /// Where the stretch of blocks that is being walked ends.
  struct Goal {
    Block* stop = nullptr;  // Falling out of the stretch leads here.
    bool ends_call =
        false;  // Nothing runs between there and the function's end, so falling out is as good as returning.
  };
  /// An open scope or loop.
  struct Exit {
    ir::Construct construct{};
    Locals::Region region;
    bool taken = false;
    Block* block = nullptr;  // The block that it leads to, and that block's exit before.
    uint32_t shadowed = kAbsent;
  };
  struct Call {
    const Function* function = nullptr;
    uint32_t number = 0;
    uint32_t exit = 0;
    Pointer result;
    bool returns_value = false;
  };
  struct Case {
    Block* block = nullptr;
    uint32_t literals = kAbsent;  // The head of its list. The default has none.
    uint32_t next = kAbsent;      // The case that it falls into.
    bool fallen_into = false;
  };
  struct Literal {
    uint64_t value = 0;
    uint32_t next = kAbsent;
  };
  struct Switch {
    Value selector = kNone;
    std::vector<Case> cases;
    std::vector<Literal> literals;
  };

  // Each of those that return a block returns the one to go on with, or null.
  void walk(Block* block, Goal goal);
  Block* walk_block(Block& block, Goal goal);
  bool translate_body(const Block& block);
  Block* walk_terminator(Block& block, Goal goal);
  Block* walk_loop(Block& header, Instruction merge);
  Block* walk_conditional(Block& block, Instruction branch, Goal goal);
  Block* walk_selection(Block& header, Value condition, Block* taken, Block* other, Goal goal);
  void walk_return(Instruction inst, Goal goal);
  void abandon();
  void call(Instruction inst);
  void inline_function(Function& function, Words arguments);

  Block& target(uint32_t label);
  Block* follow(const Block& from, Block& to);
  Block* if_reached(Block& block) { return block.reached_in == call_.number ? &block : nullptr; }
  Block* merge_of(const Block& block);
  Instruction terminator_of(const Block& block) const { return {module_.words, block.terminator}; }
  bool is_empty(const Block& block) const;
  bool only_discards(const Block& block) const;
  bool only_ends_call(const Block& block, Goal goal);
  bool jumps_at_once(const Block& block, const Block& merge);
  bool always_returns(Block* block, const Block& merge);

  template <typename Then, typename Else>
  void emit_if(Value condition, ir::Hint hint, Then then_arm, Else else_arm) {
    context_.locals.flush();
    builder_.begin_if(condition, hint);
    emit_arm(then_arm);
    builder_.begin_else();
    emit_arm(else_arm);
    builder_.end_if();
  }
  template <typename Arm>
  void emit_arm(Arm arm) {
    const Locals::Region region = context_.locals.open_region();
    if (builder_.reachable()) arm();
    close(region);
  }
  void close(Locals::Region region);
  void open_exit(ir::Construct construct, Block* block, bool is_loop = false);
  Exit pop_exit();
  void end_scope();
  void jump(uint32_t exit);

  // switch.cpp
  Block* walk_switch(Block& header, Instruction inst);
  Switch gather_cases(Block& header, Instruction inst);
  Value or_selected(Value condition, const Switch& choice, const Case& each);
  void find_fall_through(std::vector<Case>& cases, uint32_t from, const Block& merge);
  void walk_cases(const Switch& choice, uint32_t first);

  Context& context_;
  Module& module_;
  ir::Builder& builder_;
  Call call_;
  uint32_t calls_ = 0;
  uint32_t depth_ = 0;
  std::vector<Exit> exits_;
  uint32_t outermost_loop_ = kAbsent;
};

}  // namespace kiln::spirv_in

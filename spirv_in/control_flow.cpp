#include <utility>

#include "spirv_in/handlers.h"
#include "spirv_in/walker.h"

namespace kiln::spirv_in {
namespace {

/// An early return or continue nests the rest in an `else`, which needs no break, up to this depth.
constexpr uint32_t kMaxDepthForNestingTheRest = 32;

/// The two lowest bits of a selection's and of a loop's control ask for and against flattening or unrolling.
ir::Hint hint_of(uint32_t control) {
  return (control & 2) != 0 ? ir::Hint::Never : (control & 1) != 0 ? ir::Hint::Always : ir::Hint::None;
}

bool is_return(spv::Op op) { return op == spv::Op::OpReturn || op == spv::Op::OpReturnValue; }
bool is_discard(spv::Op op) { return op == spv::Op::OpKill || op == spv::Op::OpTerminateInvocation; }

bool is_debug_information(Module& module, Instruction inst) {
  if (inst.op() == spv::Op::OpExtInst || inst.op() == newer::OpExtInstWithForwardRefsKHR)
    return module[inst[3]].kind == IdKind::IgnoredSet;
  return inst.op() == spv::Op::OpLine || inst.op() == spv::Op::OpNoLine;
}

void emit_terminate(Context& context, Value condition) {
  require(context.input.stage == Stage::Fragment, "only a fragment shader may discard");
  context.builder->emit(Op::Terminate, ir::kVoid, {condition});
}

/// A phi's variable is made by the first edge to its block.
void assign_phi(Context& context, Instruction phi, uint32_t predecessor, bool first_edge) {
  const Type& type = context.type(phi[1]);
  uint32_t& variable = context.module[phi[2]].variable;
  if (first_edge) {
    variable = static_cast<uint32_t>(context.pointers.size());
    context.pointers.push_back(make_local(context, type));
  }
  uint32_t word = 3;
  while (word + 1 < phi.size() && phi[word + 1] != predecessor) word += 2;
  require(word + 1 < phi.size(), "the phi has no operand for one of its block's predecessors");
  context.module.spend(1 + word / 32);
  store(context, context.pointers[variable], context.operand(phi[word]));
}

}  // namespace

void translate_entry_point(Context& context, uint32_t function) { Walker(context).walk_entry_point(function); }

void Walker::walk_entry_point(uint32_t function) { inline_function(module_.function(function), {}); }

// ---- Calls ----

void Walker::call(Instruction inst) {
  const uint32_t position = module_.position;
  const Type& type = context_.type(inst[1]);
  const Call caller = call_;
  call_.returns_value = type.kind != TypeKind::Void;
  if (call_.returns_value) call_.result = make_local(context_, type);
  const Call callee = call_;
  const uint32_t first_leaf = context_.locals.leaf_count();
  inline_function(module_.function(inst[3]), inst.from(4));
  call_ = caller;
  context_.enter(position);
  if (!callee.returns_value) return;
  define_by_load(context_, inst, callee.result);
  context_.locals.discard_from(first_leaf - type.leaves);
}

void Walker::inline_function(Function& function, Words arguments) {
  require(!function.active, "the function is called recursively");
  require(function.block_count != 0, "the called function has no body");
  Block& entry = module_.blocks[function.first_block];
  require(entry.phis_end == 0, "a function's first block cannot have phis");
  size_t bound = 0;
  for (uint32_t offset = function.offset; offset < entry.first;) {
    const Instruction inst(module_.words, offset);
    offset += inst.size();
    module_.spend(1);
    if (inst.op() != spv::Op::OpFunctionParameter) continue;
    require(bound < arguments.size(), "the call has too few arguments");
    context_.define_copy(inst[2], context_.type(inst[1]), arguments[bound++]);
  }
  require(bound == arguments.size(), "the call has too many arguments");

  const uint32_t first_leaf = context_.locals.leaf_count();
  function.active = true;
  call_.function = &function;
  call_.number = ++calls_;
  call_.exit = static_cast<uint32_t>(exits_.size());
  open_exit(builder_.begin_scope(), nullptr);
  walk(&entry, {nullptr, true});
  context_.locals.discard_from(first_leaf);
  end_scope();
  function.active = false;
}

void Walker::walk_return(Instruction inst, Goal goal) {
  require(call_.returns_value == (inst.op() == spv::Op::OpReturnValue), "the return does not fit the function's type");
  if (call_.returns_value) store(context_, call_.result, context_.operand(inst[1]));
  if (!goal.ends_call) jump(call_.exit);
}

/// No lane gets past this place, so it may lead anywhere. Falling out is cheapest, but a loop must not go on for ever.
void Walker::abandon() {
  if (outermost_loop_ != kAbsent) jump(outermost_loop_);
}

// ---- Blocks and edges ----

void Walker::walk(Block* block, Goal goal) {
  builder_.require_room_below(depth_++ / 2);
  while (block != nullptr && block != goal.stop && builder_.reachable()) {
    if (block->exit != kAbsent) {
      jump(block->exit);
      break;
    }
    block = walk_block(*block, goal);
  }
  --depth_;
}

Block* Walker::walk_block(Block& block, Goal goal) {
  require(block.walked_in != call_.number, "control flow is not structured: no merge instruction covers this branch");
  block.walked_in = call_.number;
  if (block.merge != 0) {
    const Instruction merge = context_.enter(block.merge);
    if (merge.op() == spv::Op::OpLoopMerge) return walk_loop(block, merge);
  }
  return translate_body(block) ? walk_terminator(block, goal) : nullptr;
}

/// Returns whether the end of the block can be reached.
bool Walker::translate_body(const Block& block) {
  const uint32_t end = block.body_end();
  module_.spend(1 + (end - block.first) / 4);
  for (uint32_t offset = block.first; offset < end;) {
    const Instruction inst = context_.enter(offset);
    offset += inst.size();
    if (inst.op() == spv::Op::OpFunctionCall) {
      call(inst);
      if (!builder_.reachable()) return false;
    } else if (inst.op() == spv::Op::OpPhi) {
      define_by_load(context_, inst, context_.pointers[module_[inst[2]].variable]);
    } else {
      translate_instruction(context_, inst);
    }
  }
  return true;
}

Block* Walker::walk_terminator(Block& block, Goal goal) {
  const Instruction inst = context_.enter(block.terminator);
  if (inst.op() == spv::Op::OpBranch) return follow(block, target(inst[1]));
  if (inst.op() == spv::Op::OpBranchConditional) return walk_conditional(block, inst, goal);
  if (inst.op() == spv::Op::OpSwitch) return walk_switch(block, inst);
  if (is_return(inst.op())) {
    walk_return(inst, goal);
    return nullptr;
  }
  if (is_discard(inst.op())) emit_terminate(context_, builder_.boolean(true));
  // Lanes that have returned may fall out through an OpUnreachable.
  if (is_discard(inst.op()) || !goal.ends_call) abandon();
  return nullptr;
}

Block& Walker::target(uint32_t label) {
  Block& block = module_.block(label);
  const auto position = static_cast<uint32_t>(&block - module_.blocks.data()) - call_.function->first_block;
  require(position != 0 && position < call_.function->block_count,
          "a branch must lead to a later block of its function");
  return block;
}

Block* Walker::follow(const Block& from, Block& to) {
  const bool first_edge = std::exchange(to.reached_in, call_.number) != call_.number;
  for (uint32_t offset = to.first; offset < to.phis_end;) {
    const Instruction inst = module_.visit(offset);
    offset += inst.size();
    module_.spend(1);
    if (inst.op() == spv::Op::OpPhi) assign_phi(context_, inst, from.label, first_edge);
  }
  module_.position = from.terminator;
  return &to;
}

Block* Walker::merge_of(const Block& block) {
  return block.merge == 0 ? nullptr : &target(Instruction(module_.words, block.merge)[1]);
}

// ---- Loops ----

Block* Walker::walk_loop(Block& header, Instruction merge) {
  Block& after = target(merge[1]);
  Block& continuation = target(merge[2]);
  const uint32_t outer = outermost_loop_;
  if (outer == kAbsent) outermost_loop_ = static_cast<uint32_t>(exits_.size());
  context_.locals.flush();
  open_exit(builder_.begin_loop({}, hint_of(merge[3])), &after, true);
  if (translate_body(header)) {
    const Goal goal{&continuation};
    if (&continuation == &header) {
      walk(walk_terminator(header, goal), goal);
    } else {
      open_exit(builder_.begin_scope(ir::ScopeKind::LoopBody), &continuation);
      walk(walk_terminator(header, goal), goal);
      end_scope();
      walk(if_reached(continuation), {&header});
    }
  }
  close(pop_exit().region);
  builder_.end_loop();
  outermost_loop_ = outer;
  return if_reached(after);
}

// ---- Conditional branches ----

Block* Walker::walk_conditional(Block& block, Instruction branch, Goal goal) {
  Value condition = context_.condition(branch[1]);
  Block* taken = &target(branch[2]);
  Block* other = &target(branch[3]);
  const ir::Inst known = builder_.function()[condition];
  if (known.op == Op::Const || known.op == Op::Undef) taken = other = known.imm != 0 ? taken : other;
  if (block.merge != 0 && Instruction(module_.words, block.merge).op() == spv::Op::OpSelectionMerge) {
    return walk_selection(block, condition, taken, other, goal);
  }
  if (taken == other) return follow(block, *taken);

  const auto jumps = [&](const Block* to) {
    return to->exit != kAbsent && (to != goal.stop || depth_ > kMaxDepthForNestingTheRest);
  };
  if (!jumps(taken) && jumps(other)) {
    condition = builder_.alu(Op::Not, condition);
    std::swap(taken, other);
  }
  if (jumps(taken)) {
    emit_if(
        condition, ir::Hint::None, [&] { jump(follow(block, *taken)->exit); }, [] {});
    return follow(block, *other);
  }
  emit_if(
      condition, ir::Hint::None, [&] { walk(follow(block, *taken), goal); },
      [&] { walk(follow(block, *other), goal); });
  return nullptr;
}

Block* Walker::walk_selection(Block& header, Value condition, Block* taken, Block* other, Goal goal) {
  Block& merge = *merge_of(header);
  const ir::Hint hint = hint_of(Instruction(module_.words, header.merge)[2]);
  const Goal arms{&merge, only_ends_call(merge, goal)};
  const auto walk_arm = [&](Block* arm) { walk(follow(header, *arm), arms); };
  // Puts the arm that has the property first, if either has it.
  const auto order_by = [&](auto property) {
    if (property(taken)) return true;
    if (!property(other)) return false;
    condition = builder_.alu(Op::Not, condition);
    std::swap(taken, other);
    return true;
  };

  if (taken == other) {
    walk_arm(taken);
  } else if (outermost_loop_ == kAbsent && order_by([&](Block* arm) { return arm != &merge && only_discards(*arm); })) {
    emit_terminate(context_, condition);
    walk_arm(other);
  } else if (goal.ends_call && !arms.ends_call && depth_ <= kMaxDepthForNestingTheRest &&
             order_by([&](Block* arm) { return always_returns(arm, merge); })) {
    emit_if(
        condition, hint,
        [&] {
          walk(follow(header, *taken), {&merge, true});
        },
        [&] {
          walk_arm(other);
          walk(if_reached(merge), goal);
        });
    return nullptr;
  } else {
    if (!arms.ends_call) order_by([&](Block* arm) { return jumps_at_once(*arm, merge); });
    emit_if(
        condition, hint, [&] { walk_arm(taken); }, [&] { walk_arm(other); });
  }
  return if_reached(merge);
}

bool Walker::is_empty(const Block& block) const {
  for (uint32_t offset = block.first; offset < block.terminator;) {
    const Instruction inst(module_.words, offset);
    if (!is_debug_information(module_, inst)) return false;
    module_.spend(1);
    offset += inst.size();
  }
  return true;
}

bool Walker::only_discards(const Block& block) const {
  return block.exit == kAbsent && is_discard(terminator_of(block).op()) && is_empty(block);
}

bool Walker::only_ends_call(const Block& block, Goal goal) {
  if (!goal.ends_call || !is_empty(block)) return false;
  const Instruction inst = terminator_of(block);
  return inst.op() == spv::Op::OpReturn || inst.op() == spv::Op::OpUnreachable ||
         (inst.op() == spv::Op::OpBranch && &target(inst[1]) == goal.stop);
}

bool Walker::jumps_at_once(const Block& block, const Block& merge) {
  if (&block == &merge) return false;
  const Instruction inst = terminator_of(block);
  if (block.exit != kAbsent || is_return(inst.op())) return true;
  return inst.op() == spv::Op::OpBranch && &target(inst[1]) != &merge && target(inst[1]).exit != kAbsent;
}

/// Whether the arm that starts at the block never gets to the merge block, because it ends in a return.
bool Walker::always_returns(Block* block, const Block& merge) {
  while (block != &merge && block->exit == kAbsent) {
    module_.spend(1);
    const Instruction inst = terminator_of(*block);
    if (block->merge == 0 && inst.op() != spv::Op::OpBranch) return is_return(inst.op());
    block = block->merge != 0 ? merge_of(*block) : &target(inst[1]);
  }
  return false;
}

// ---- Constructs ----

void Walker::close(Locals::Region region) {
  context_.locals.flush();
  context_.locals.close_region(region);
  ++context_.epoch;
}

void Walker::open_exit(ir::Construct construct, Block* block, bool is_loop) {
  const auto number = static_cast<uint32_t>(exits_.size());
  const uint32_t shadowed = block == nullptr ? kAbsent : std::exchange(block->exit, number);
  exits_.push_back({construct, context_.locals.open_region(is_loop), false, block, shadowed});
}

Walker::Exit Walker::pop_exit() {
  const Exit exit = exits_.back();
  exits_.pop_back();
  if (exit.block != nullptr) exit.block->exit = exit.shadowed;
  return exit;
}

void Walker::end_scope() {
  // The builder drops a scope that nothing breaks from.
  if (const Exit exit = pop_exit(); exit.taken) close(exit.region);
  builder_.end_scope();
}

void Walker::jump(uint32_t exit) {
  if (!builder_.reachable()) return;
  context_.locals.flush();
  exits_[exit].taken = true;
  builder_.jump(exits_[exit].construct);
}

}  // namespace kiln::spirv_in

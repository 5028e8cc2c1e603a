// A switch is a scope with an `if` for each case. A case that others fall into is also entered on their conditions, and
// one that does not fall through breaks. The chain of cases that holds the default comes last: whoever gets there and
// is not meant for a later case of that chain takes the default.
#include <utility>

#include "spirv_in/walker.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kDefaultCase = 0;

}  // namespace

Block* Walker::walk_switch(Block& header, Instruction inst) {
  require(header.merge != 0 && Instruction(module_.words, header.merge).op() == spv::Op::OpSelectionMerge,
          "a switch must follow an OpSelectionMerge");
  Block& merge = *merge_of(header);
  open_exit(builder_.begin_scope(), &merge);
  Switch choice = gather_cases(header, inst);
  std::vector<Case>& cases = choice.cases;
  for (uint32_t n = 0; n < cases.size(); ++n) find_fall_through(cases, n, merge);
  for (const Case& each : cases) each.block->case_index = kAbsent;

  uint32_t default_chain = kAbsent;
  size_t chained = 0;
  for (uint32_t first = 0; first < cases.size(); ++first) {
    if (cases[first].fallen_into) continue;
    for (uint32_t n = first; n != kAbsent; n = cases[n].next, ++chained) {
      if (n == kDefaultCase) default_chain = first;
    }
    if (default_chain != first) walk_cases(choice, first);
  }
  module_.position = header.terminator;
  require(chained == cases.size(), "cases fall through in a circle");
  walk_cases(choice, default_chain);
  end_scope();
  return if_reached(merge);
}

/// One case for each distinct target, the default first.
Walker::Switch Walker::gather_cases(Block& header, Instruction inst) {
  Switch choice{context_.numbers(inst[1])[0]};
  const uint32_t literal_words = builder_.type(choice.selector) == ir::k64 ? 2 : 1;
  module_.spend(inst.size() * 4);
  const auto case_of = [&](uint32_t label) -> Case& {
    Block& block = target(label);
    if (block.case_index == kAbsent) {
      block.case_index = static_cast<uint32_t>(choice.cases.size());
      choice.cases.push_back({follow(header, block)});
    }
    return choice.cases[block.case_index];
  };
  case_of(inst[2]);
  for (uint32_t word = 3; word < inst.size(); word += literal_words + 1) {
    Case& each = case_of(inst[word + literal_words]);
    if (&each == &choice.cases[kDefaultCase]) continue;
    choice.literals.push_back({inst[word] | (literal_words == 2 ? uint64_t{inst[word + 1]} << 32 : 0), each.literals});
    each.literals = static_cast<uint32_t>(choice.literals.size() - 1);
  }
  return choice;
}

/// Comparisons are made just before their `if`, so that no more than one lane mask is live. `condition` may be kNone.
Value Walker::or_selected(Value condition, const Switch& choice, const Case& each) {
  for (uint32_t at = each.literals; at != kAbsent; at = choice.literals[at].next) {
    const Value literal = builder_.constant(builder_.type(choice.selector), choice.literals[at].value);
    const Value matches = builder_.alu(Op::IEq, choice.selector, literal);
    condition = condition == kNone ? matches : builder_.alu(Op::Or, condition, matches);
  }
  return condition;
}

/// A case can only fall through from its outermost level, so nested constructs are stepped over.
void Walker::find_fall_through(std::vector<Case>& cases, uint32_t from, const Block& merge) {
  const auto is_inside = [&](const Block& block) { return block.exit == kAbsent && block.case_index == kAbsent; };
  Block* block = cases[from].block;
  while (block != nullptr && block != &merge && block->exit == kAbsent) {
    module_.spend(1);
    const Instruction inst = terminator_of(*block);
    std::array<Block*, 2> successors{merge_of(*block)};
    if (block->merge == 0 && inst.op() == spv::Op::OpBranch) successors = {&target(inst[1])};
    if (block->merge == 0 && inst.op() == spv::Op::OpBranchConditional)
      successors = {&target(inst[2]), &target(inst[3])};
    block = nullptr;
    for (Block* successor : successors) {
      if (successor == nullptr || successor->exit != kAbsent) continue;
      if (is_inside(*successor)) {
        block = successor;
      } else if (cases[from].next != successor->case_index) {
        require(cases[from].next == kAbsent, "a case falls into two others");
        cases[from].next = successor->case_index;
        require(!std::exchange(cases[successor->case_index].fallen_into, true), "two cases fall into the same one");
      }
    }
  }
}

void Walker::walk_cases(const Switch& choice, uint32_t first) {
  const std::vector<Case>& cases = choice.cases;
  Value entered = kNone;
  bool past_default = false;
  for (uint32_t n = first; n != kAbsent; n = cases[n].next) {
    const Case& each = cases[n];

    past_default |= n == kDefaultCase;
    if (past_default && each.next == kAbsent) return walk(each.block, {exits_.back().block});
    if (n == kDefaultCase) {
      Value later = kNone;
      for (uint32_t k = each.next; k != kAbsent; k = cases[k].next) later = or_selected(later, choice, cases[k]);
      entered = builder_.alu(Op::Not, later);
    } else {
      entered = or_selected(entered, choice, each);
    }
    const Goal goal{each.next == kAbsent ? nullptr : cases[each.next].block};
    emit_if(
        entered, ir::Hint::None, [&] { walk(each.block, goal); }, [] {});
  }
}

}  // namespace kiln::spirv_in

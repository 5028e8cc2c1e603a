// Runs both arms of a cheap `if` and picks the results with selects.
//
//   if c { x = fmul a, b } else {}; y = phi x, a    =>    x = fmul a, b; y = select c, x, a
//
// An arm may hold only what is harmless in lanes that would not have run it, and two things that can take the arm's
// condition into their own: a demote or terminate, and one inner `if` with one arm and no phis, called a guard here.
// So `if (a) { if (b) break; }` becomes one test.
//
// Without those two, and without vector phis, no instruction is added: the markers go and each phi becomes a select, in
// place. The next rebuild merges what the arms have in common.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/divergence.h"
#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/select_components.h"

namespace kiln::opt {
namespace {

using namespace ir;

enum class Fate : uint8_t {
  Branch,  // Unless an if around it is flattened.
  Flatten,
  Guard,  // Stays a branch in any case.
};

void dissolve(Function& function, Value branch) {
  const Value end = function.end_of(branch);
  for (Value phi : function.phis(end)) {
    Inst& inst = function[phi];
    inst.op = Op::Select;
    inst.short_args = {function.arg(branch, 0), inst.short_args[0], inst.short_args[1]};
    inst.arg_count = 3;
  }
  for (Value marker : {function.else_of(branch), end, branch}) function[marker] = Inst{};
}

constexpr OpSet kDiscards{Op::Demote, Op::Terminate};

class Flattener : public Rebuilder {
 public:
  Flattener(Shader& shader, Context& context)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body), kDiscards),
        shader_(shader),
        costs_(context.options.costs) {}

  /// Returns whether there is anything to flatten.
  bool plan() {
    fates_.reset(old.size());
    measure(old.all(), {.possible = false});
    return !flattened_.empty();
  }

  [[nodiscard]] bool adds_instructions() const { return adds_instructions_; }

  void flatten_in_place() {
    Function& function = shader_.body;
    for (Value outermost : flattened_) {
      for (Value value : Range{outermost, function.end_of(outermost)}) {
        if (function.op(value) == Op::If && live[value]) dissolve(function, value);
      }
    }
  }

 private:
  /// What it takes to run a range in all lanes.
  struct Work {
    bool possible = true;
    int size = 0;
    int guards = 0;
    bool has_divergent_guard = false;
    bool fetches = false;  // A vertex attribute, which comes from memory.
    bool discards = false;
    bool has_vector_phi = false;

    void operator+=(const Work& other) {
      possible &= other.possible;
      size += other.size;
      guards += other.guards;
      has_divergent_guard |= other.has_divergent_guard;
      fetches |= other.fetches;
      discards |= other.discards;
      has_vector_phi |= other.has_vector_phi;
    }
  };

  using DescriptorName = std::pair<uint64_t, Value>;

  [[nodiscard]] DescriptorName name_of(Value descriptor) const { return {old[descriptor].imm, old.arg(descriptor, 0)}; }

  /// Every lane uses those that stand outside all constructs, and before any discard.
  [[nodiscard]] std::vector<DescriptorName> find_always_used_descriptors() const {
    std::vector<DescriptorName> names;
    uint32_t depth = 0;
    for (Value value : old.all()) {
      const Op op = old.op(value);
      if (op == Op::Demote || op == Op::Terminate) break;
      depth += (opens_construct(op) ? 1 : 0) - (closes_construct(op) ? 1 : 0);
      if (op == Op::Descriptor && depth == 0) names.push_back(name_of(value));
    }
    std::ranges::sort(names);
    return names;
  }

  bool is_always_used(Value descriptor) {
    if (!always_used_) always_used_ = find_always_used_descriptors();
    return std::ranges::binary_search(*always_used_, name_of(descriptor));
  }

  /// Adds the range to the work. Where that is not possible anyway, this only judges the ifs in it.
  Work measure(Range range, Work work) {
    for (Value value = range.first; value < range.last; value = next(value)) {
      const Op op = old.op(value);
      if (opens_construct(op)) {
        if (live[value] && op == Op::If) {
          work += judge(value);
        } else if (live[value]) {
          measure(old.body(value), {.possible = false});
          work.possible = false;
        }
        value = old.end_of(value);
      } else if (live[value] && work.possible) {
        work.possible = can_speculate(value);
        work.fetches |= op == Op::LoadInput && shader_.stage == Stage::Vertex;
        work.discards |= op == Op::Demote || op == Op::Terminate;
        work.size += has(op, trait::kSlow) ? costs_.slow_operation : static_cast<int>(costs_.size_of(op));
      }
    }
    return work;
  }

  /// Decides an if's fate, and returns what it adds to the arm around it.
  Work judge(Value branch) {
    const Hint hint = old[branch].get<Hint>(field::kHint);
    const bool divergent = old[branch].is(flag::kDivergent);
    Work work = measure(old.arm(branch, 0), {});
    const Work else_work = measure(old.arm(branch, 1), {});
    const bool has_else = work.size != 0 && else_work.size != 0;
    work += else_work;
    work.possible &= hint != Hint::Never && work.guards <= 1;

    int selects = 0;
    int copies = 0;
    for (Value phi : old.phis(old.end_of(branch))) {
      work.has_vector_phi |= old.type(phi).is_vector();
      if (!live[phi]) continue;
      selects += old.type(phi).components;
      copies += old.type(phi).components * copies_for(branch, phi);
    }
    if (work.possible && (hint == Hint::Always || pays(work, divergent, has_else, selects - copies))) {
      fates_[branch] = Fate::Flatten;
      note_flattened(branch, work);
    } else if (selects == 0 && (is_empty(branch, 0) || is_empty(branch, 1))) {
      fates_[branch] = Fate::Guard;
      return {.size = 1, .guards = 1, .has_divergent_guard = divergent};
    }
    work.size += selects;
    return work;
  }

  /// The ifs inside go with it, unless they are guards.
  void note_flattened(Value branch, const Work& work) {
    adds_instructions_ |= work.guards != 0 || work.discards || work.has_vector_phi;
    while (!flattened_.empty() && flattened_.back() > branch) flattened_.pop_back();
    flattened_.push_back(branch);
  }

  [[nodiscard]] bool is_empty(Value branch, uint32_t which) const {
    return old.last_in(old.arm(branch, which)) == kNone;
  }

  [[nodiscard]] bool pays(const Work& work, bool divergent, bool has_else, int added) const {
    // A select would wait for a fetch at once, where the branch skips it or lets it run on past the join.
    if (!divergent && (work.has_divergent_guard || work.fetches)) return false;
    const BranchCost& cost = divergent ? costs_.divergent_branch : costs_.uniform_branch;
    const int skipped = divergent ? 0 : work.size / 2;
    return work.size <= cost.max_work && added + skipped <= (has_else ? cost.with_else : cost.without_else);
  }

  /// The moves that a component of a phi costs if the branch stays.
  [[nodiscard]] int copies_for(Value branch, Value phi) const {
    if (old.type(phi) == kBool) return old[phi].is(flag::kDivergent) ? costs_.mask_phi : 1;
    int constants = 0;
    int made_before = 0;
    for (Value source : old.args(phi)) {
      if (old.op(source) == Op::Undef) return 1;  // No select is needed either.
      constants += old.is_constant(source) ? 1 : 0;
      made_before += source < branch ? 1 : 0;
    }
    return std::max(constants, made_before / 2);
  }

  bool can_speculate(Value value) {
    const Inst& inst = old[value];
    switch (inst.op) {
      case Op::Phi:
      case Op::Demote:
      case Op::Terminate: return true;
      // One that the source does not use may be stale. A load is safe through one that stands before the if.
      case Op::Descriptor: return is_fixed_uniform_buffer(value) && is_always_used(value);
      case Op::LoadPush: return old.is_constant(old.arg(value, 0));
      case Op::LoadBuffer:
        return inst.is_pure() && is_fixed_uniform_buffer(old.arg(value, 0)) && old.is_constant(old.arg(value, 1));
      default: return has(inst.op, trait::kPure) && !has(inst.op, trait::kMayFault);
    }
  }

  [[nodiscard]] bool is_fixed_uniform_buffer(Value descriptor) const {
    const Inst& inst = old[descriptor];
    if (inst.op != Op::Descriptor || !old.is_constant(old.arg(descriptor, 0))) return false;
    return std::ranges::any_of(shader_.resources, [&](const Resource& resource) {
      return resource.set == inst.get(field::kSet) && resource.binding == inst.get(field::kBinding) &&
             old[old.arg(descriptor, 0)].imm < resource.count &&
             (resource.type == DescriptorType::UniformBuffer || resource.type == DescriptorType::UniformBufferDynamic);
    });
  }

  /// A flattened arm, and the one around it.
  struct Arm {
    Value condition;
    bool negated;
    const Arm* outer;
  };

  /// The condition, in those lanes that would have run the flattened arms around it.
  Value restricted(Value condition) {
    for (const Arm* arm = arm_; arm != nullptr; arm = arm->outer) {
      const Value taken = arm->negated ? b.alu(Op::Not, arm->condition) : arm->condition;
      condition = b.function().is_constant(condition, 1) ? taken : b.alu(Op::And, taken, condition);
    }
    return condition;
  }

  Value visit(Value value) override { return b.emit(old.op(value), kVoid, {restricted(map_arg(value, 0))}); }

  void visit_if(Value branch) override {
    if (arm_ == nullptr && fates_[branch] != Fate::Flatten) return Rebuilder::visit_if(branch);
    fates_[branch] == Fate::Guard ? visit_guard(branch) : flatten(branch);
  }

  void visit_guard(Value branch) {
    const uint32_t which = is_empty(branch, 1) ? 0 : 1;
    const Value condition = map_arg(branch, 0);
    b.begin_if(restricted(which == 0 ? condition : b.alu(Op::Not, condition)), old[branch].get<Hint>(field::kHint));
    const Arm* const around = std::exchange(arm_, nullptr);
    visit_range(old.arm(branch, which));
    arm_ = around;
    b.begin_else();
    b.end_if();
  }

  void flatten(Value branch) {
    const Value condition = map_arg(branch, 0);
    for (uint32_t which : {0U, 1U}) {
      const Arm arm{condition, which == 1, arm_};
      arm_ = &arm;
      visit_range(old.arm(branch, which));
      arm_ = arm.outer;
    }
    if (!b.reachable()) return;
    for (Value phi : old.phis(old.end_of(branch))) {
      if (live[phi]) set(phi, select_components(b, condition, map_arg(phi, 0), map_arg(phi, 1)));
    }
  }

  Shader& shader_;
  const Costs& costs_;
  PerValue<Fate> fates_;
  std::optional<std::vector<DescriptorName>> always_used_;
  std::vector<Value> flattened_;  // The outermost ones.
  bool adds_instructions_ = false;
  const Arm* arm_ = nullptr;
};

}  // namespace

bool if_to_select(Shader& shader, Context& context) {
  if (!contains(shader.body, Op::If)) return false;
  mark_divergence(shader.body);
  Flattener flattener(shader, context);
  const bool flattens = flattener.plan();
  if (flattener.adds_instructions()) {
    flattener.run();
    return true;
  }
  if (flattens) flattener.flatten_in_place();
  for (Value value : shader.body.all()) shader.body[value].flags &= ~flag::kDivergent;
  return flattens;
}

}  // namespace kiln::opt

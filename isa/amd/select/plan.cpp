// Selection looks upwards from the effects, so a value is needed only if some chosen instruction reads it.
//
// The same walk moves values down. One that is pure, and that frees no fewer vector registers than it fills, goes just
// before its first use, into the innermost arm that holds all uses, but into no loop, and past no store. The scheduler
// then has the least pressure to start from, and hoists loads as far as registers allow.
#include "isa/amd/select/plan.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "isa/amd/abi/stage_abi.h"
#include "isa/amd/encoding/opcode.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// Which operand is the byte offset, if any.
uint32_t address_position(Op op) {
  switch (op) {
    case Op::LoadShared:
    case Op::StoreShared:
    case Op::AtomicShared:
    case LowOp::LoadScratch:
    case LowOp::StoreScratch: return 0;
    case Op::LoadBuffer:
    case Op::StoreBuffer:
    case Op::AtomicBuffer:
    case LowOp::LoadDescriptor:
    case LowOp::LoadScalar: return 1;
    default: return UINT32_MAX;
  }
}

bool changes_memory(Op op) {
  return has(op, trait::kWritesMemory) || op == LowOp::StoreFormatted || op == LowOp::AtomicRecord ||
         op == LowOp::ImageWrite || op == LowOp::ImageUpdate;
}

class Planner {
 public:
  explicit Planner(Plan& plan) : plan_(plan), function_(*plan.function), facts_(plan.facts) {}

  void count_uses(const ir::Liveness& live) {
    uint32_t arm = 0;
    std::vector<Value> signs;
    for (Value value : function_.all()) {
      const Inst& inst = function_[value];
      facts_[value].arm = arm;
      if (has(inst.op, trait::kControl)) arm = arm_after(value, arm);
      const bool closes = inst.op == Op::Else || closes_construct(inst.op);
      facts_[value].live = live[closes ? function_.begin_of(value) : value];
      if (!facts_[value].live) continue;
      plan_.has_halves |= inst.type == k16 || inst.op == Op::UnpackHalf;
      const bool adds = inst.op == Op::FAdd && !inst.is(flag::kExact);
      for (Value arg : function_.args(value)) {
        ++facts_[arg].uses;
        if (adds) ++facts_[arg].uses_as_addend;
      }
      if (inst.op == Op::FNeg || inst.op == Op::FAbs) signs.push_back(value);
    }
    // A sum takes the sign of an addend as a modifier, so it reads what lies below.
    for (auto sign = signs.rbegin(); sign != signs.rend(); ++sign) {
      if (facts_[*sign].uses == facts_[*sign].uses_as_addend) ++facts_[function_.arg(*sign, 0)].uses_as_addend;
    }
  }

  void choose_upwards() {
    for (Value value = previous(function_.all().last); value != kNone; value = previous(value)) {
      Plan::Fact& fact = facts_[value];
      const Op op = function_.op(value);
      if (!fact.live || op == Op::Phi || has(op, trait::kFloating)) continue;
      fact.needed |= has(op, trait::kControl | trait::kEffect);
      if (!fact.needed) continue;
      if (has(op, trait::kControl)) {
        ++stretch_;
        place(value, false);
        demand_for_control(value);
      } else {
        demand_for_instruction(value);
      }
    }
  }

 private:
  struct Place {
    uint32_t arm;
    Value anchor;
  };

  uint32_t arm_after(Value marker, uint32_t arm) {
    const Inst& inst = function_[marker];
    if (inst.op == Op::Break) return arm;
    const Plan::Arm current = plan_.arms[arm];
    if (closes_construct(inst.op)) return current.parent;
    plan_.arms.push_back(inst.op == Op::Else
                             ? current
                             : Plan::Arm{marker, arm, current.depth + 1, current.loops + (inst.op == Op::Loop ? 1 : 0),
                                         current.divergent || inst.is(flag::kDivergent)});
    return static_cast<uint32_t>(plan_.arms.size() - 1);
  }

  [[nodiscard]] Place lifted(Place place) const { return {plan_.arms[place.arm].parent, plan_.arms[place.arm].opener}; }

  [[nodiscard]] bool encloses(Value outer, Value inner) const {
    return opens_construct(function_.op(outer)) && outer < inner && inner < function_.end_of(outer);
  }

  /// In each arm by itself, a scalar load would have nothing to hide behind.
  [[nodiscard]] bool stays_in_arm(Value value) const {
    return has(function_.op(value), trait::kMayFault) && plan_.is_scalar(value);
  }

  /// A read-only load has no store to its memory before it, but may have one between itself and its first use.
  [[nodiscard]] bool would_pass_write(Value value) const {
    const Op op = function_.op(value);
    if (op != Op::LoadBuffer && op != LowOp::LoadFormatted && op != LowOp::LoadRecord) return false;
    // The other descriptors are made up in the shader, for push constants and constant data.
    const bool is_bound = function_.op(function_.arg(value, 0)) == LowOp::LoadDescriptor;
    return is_bound && next_write_ != kNone && facts_[value].anchor > next_write_;
  }

  /// Settles where the value goes, which is where its own operands are then wanted.
  void place(Value value, bool movable) {
    Plan::Fact& fact = facts_[value];
    if (movable || fact.hoisted) {
      if (stays_in_arm(value)) {
        Place wanted{fact.wanted_arm, fact.anchor};
        while (wanted.arm != fact.arm) wanted = lifted(wanted);
        fact.wanted_arm = wanted.arm;
        fact.anchor = wanted.anchor;
      }
      fact.arm = fact.wanted_arm;
      fact.next_moved = std::exchange(facts_[fact.anchor].first_moved, value);
    } else {
      fact.anchor = value;
    }
    here_ = {fact.arm, fact.anchor};
  }

  void demand(Value value, Place use) {
    Plan::Fact& fact = facts_[value];
    if (value == kNone || has(function_.op(value), trait::kFloating)) return;
    fact.last_use = std::max(fact.last_use, use.anchor);
    while (plan_.arms[use.arm].loops > plan_.arms[fact.arm].loops) use = lifted(use);
    if (fact.needed) {
      if (encloses(fact.anchor, use.anchor)) return;  // Saves climbing out of a deep nest for each use in it.
      Place others{fact.wanted_arm, fact.anchor};
      while (use.arm != others.arm) {
        Place& deeper = plan_.arms[use.arm].depth > plan_.arms[others.arm].depth ? use : others;
        deeper = lifted(deeper);
      }
      use.anchor = std::min(use.anchor, others.anchor);
    }
    fact.needed = true;
    fact.anchor = use.anchor;
    fact.wanted_arm = use.arm;
  }
  void demand(Value value) { demand(value, here_); }

  /// A quad's other lanes may not enter a divergent arm, so what they contribute is computed where the source put it.
  void demand_in_quad(Value value) {
    const bool stays = plan_.arms[here_.arm].divergent && facts_[value].arm != here_.arm;
    Place use = here_;
    while (stays && plan_.arms[use.arm].depth > plan_.arms[facts_[value].arm].depth) use = lifted(use);
    demand(value, use);
    facts_[value].last_use = std::max(facts_[value].last_use, here_.anchor);
  }

  void demand_scc(Value value) {
    const Value tested = plan_.condition(value).value;
    if (!plan_.is_scalar_compare(tested)) return demand(tested);
    for (Value arg : function_.args(tested)) demand(arg);
  }

  void demand_edge(Value join, uint32_t edge) {
    for (Value phi : function_.phis(join)) {
      if (facts_[phi].live) demand(function_.arg(phi, std::min(edge, function_[phi].arg_count - 1)));
    }
  }

  void demand_for_control(Value marker) {
    switch (function_.op(marker)) {
      case Op::If: {
        const Value condition = function_.arg(marker, 0);
        if (function_.op(condition) == LowOp::FirstLanes) {
          demand(function_.arg(condition, 0));
        } else if (function_[marker].is(flag::kDivergent)) {
          demand(plan_.condition(condition).value);
        } else {
          demand_scc(condition);
        }
        if (plan_.lacks_else(marker)) demand_edge(function_.end_of(marker), 1);
        return;
      }
      case Op::Else: return demand_edge(function_.end_of(function_.begin_of(marker)), 0);
      case Op::EndIf:
        if (!plan_.lacks_else(function_.begin_of(marker))) demand_edge(marker, 1);
        return;
      case Op::Loop: return demand_edge(marker, 0);
      case Op::EndLoop: return demand_edge(function_.begin_of(marker), 1);
      case Op::EndScope: return demand_edge(marker, UINT32_MAX);
      case Op::Break:
        return demand_edge(function_.end_of(function_.target_of(marker)), function_[marker].get(field::kEdge));
      default: return;
    }
  }

  [[nodiscard]] bool holds_vector_register(Value value) const {
    const Op op = function_.op(value);
    return !plan_.is_scalar(value) && function_.type(value) != kBool && op != LowOp::VectorArgument;
  }

  void demand_for_choice(Value value, const Choice& choice) {
    plan_.choices.push_back(choice);
    facts_[value].detail = static_cast<uint32_t>(plan_.choices.size());
    const std::span sources = std::span(choice.sources).first(choice.count);
    const auto held =
        std::count_if(sources.begin(), sources.end(), [&](const Source& s) { return holds_vector_register(s.value); });
    // A comparison frees its vector operand and fills none.
    place(value, !choice.has_second && held <= (function_.type(value) == kBool && !plan_.is_scalar(value) ? 0 : 1));
    for (const Source& source : sources) demand(source.value);
    if (!choice.has_second) return;
    for (const Source& source : plan_.choices.emplace_back(choose_upper_half(plan_, value)).sources)
      demand(source.value);
  }

  /// Read-only words may meet anywhere in their arm. Other loads may pass each other, and so may a run of stores to one
  /// base, but neither may pass anything else that touches memory.
  void note_access(Value value) {
    const Inst& inst = function_[value];
    const bool loads = inst.op == Op::LoadBuffer || inst.op == Op::LoadShared || inst.op == LowOp::LoadScalar ||
                       inst.op == LowOp::LoadRecord || inst.op == Op::LoadGlobal;
    const bool stores = inst.op == Op::StoreBuffer || inst.op == Op::StoreShared || inst.op == Op::StoreGlobal;
    // A batch takes its cache bits from one member. Only rings are both read-only and coherent, and in every word.
    const bool is_word = (loads || stores) && (!inst.get<bool>(field::kCoherent) || inst.is_pure()) &&
                         function_.type(stores ? function_.args(value).back() : value) == k32;
    if (inst.is_pure()) {
      if (is_word) plan_.word_accesses.push_back({value, here_.arm});
      return;
    }
    if (!has(inst.op, trait::kLoad | trait::kEffect)) return;
    const auto run = stores && is_word
                         ? std::tuple(inst.op, inst.op != Op::StoreShared ? function_.arg(value, 0) : kNone,
                                      plan_.address(value).base)
                         : std::tuple(has(inst.op, trait::kLoad) ? Op::LoadBuffer : Op::Nop, kNone, kNone);
    if (std::exchange(run_, run) != run) ++stretch_;
    if (is_word) plan_.word_accesses.push_back({value, function_.size() + stretch_});
  }

  void demand_for_instruction(Value value) {
    const Inst& inst = function_[value];
    if (const Choice choice = choose_instruction(plan_, value)) return demand_for_choice(value, choice);
    const bool in_quad =
        inst.op == Op::Ddx || inst.op == Op::Ddy ||
        (inst.op == LowOp::ImageRead && enc::info(inst.get<Opcode>(low_field::kOpcode)).has(enc::kNeedsQuad));
    place(value, inst.is_pure() && !in_quad && inst.op != LowOp::ImageRead && !would_pass_write(value));
    // At a barrier, other waves go on to the stores below it.
    if (plan_.writes_memory && (changes_memory(inst.op) || (inst.op == Op::Barrier && next_write_ != kNone)))
      next_write_ = value;
    std::span<const Value> args = function_.args(value);
    if (const std::optional<Increment> increment = scalar_increment(plan_, value)) {
      demand_scc(increment->condition);
      return demand(increment->base);
    }
    if (inst.op == Op::Select && selects_by_scc(plan_, value)) {
      demand_scc(args[0]);
      args = args.subspan(1);
    }
    if (const std::optional<SplitPointer> parts = is_global(inst.op) ? split_pointer(plan_, value) : std::nullopt) {
      for (Value part : {parts->base_low, parts->base_high, parts->offset}) demand(part);
      args = args.subspan(1);
    }
    note_access(value);
    const uint32_t offset_arg = address_position(inst.op);
    for (uint32_t n = 0; n < args.size(); ++n) {
      const Value arg = n == offset_arg ? plan_.address(value).base : args[n];
      in_quad && !plan_.is_scalar(arg) ? demand_in_quad(arg) : demand(arg);
    }
  }

  Plan& plan_;
  const Function& function_;
  PerValue<Plan::Fact>& facts_;
  Place here_{};
  uint32_t stretch_ = 0;
  std::tuple<Op, Value, Value> run_{};
  Value next_write_ = kNone;  // The nearest instruction below from which on memory may change.
};

}  // namespace

bool Plan::is_scalar_compare(Value value) const { return is_compare(function->op(value)) && is_scalar(value); }

Condition Plan::condition(Value value) const {
  if (function->op(value) != Op::Not) return {value};
  const Value inner = function->arg(value, 0);
  // The opposite comparison is better still, where nobody wants the first.
  if (is_compare(function->op(inner)) && !is_scalar(inner) && facts[inner].uses == 1) return {value};
  return {inner, true};
}

Address Plan::address(Value access) const {
  const Inst& inst = (*function)[access];
  if (is_global(inst.op)) {
    const std::optional<SplitPointer> parts = split_pointer(*this, access);
    return {parts ? parts->offset : kNone, inst.get(field::kOffset)};
  }
  Address address{function->arg(access, address_position(inst.op)), inst.get(field::kOffset)};
  if (function->is_constant(address.base))
    return {kNone, address.offset + static_cast<uint32_t>((*function)[address.base].imm)};
  // Vector memory and LDS add modulo 2^32, as the IR does. Scalar memory, scalar offsets and scratch do not.
  const bool scalar_load = inst.type != kVoid && is_scalar(access);
  const bool shared = has(inst.op, trait::kSharedAccess);
  const bool wraps = shared || (!is_scalar(address.base) && !scalar_load && inst.op != LowOp::LoadScratch &&
                                inst.op != LowOp::StoreScratch);
  if (wraps && function->op(address.base) == Op::IAdd && function->is_constant(function->arg(address.base, 1))) {
    const uint64_t total = address.offset + (*function)[function->arg(address.base, 1)].imm;
    const Value rest = function->arg(address.base, 0);
    // Accesses far from a common base share the addition of what the offset field cannot hold.
    const bool is_far_but_shared = !shared && facts[rest].uses > 1 && total < INT32_MAX;
    if (total + inst.type.bytes() < (shared ? 65536 : 4096) || is_far_but_shared)
      return {rest, static_cast<uint32_t>(total)};
  }
  return address;
}

void Plan::make(const Function& low, const ir::Liveness& live, const enc::Chip& target, const StageAbi& abi) {
  chip = &target;
  has_halves = false;
  function = &low;
  keeps_denormals = abi.keeps_denormals;
  writes_memory = abi.usage.writes_memory;
  wave_size = abi.wave_size;
  facts.reset(low.size());
  arms.assign(1, Arm{});
  choices.clear();
  batches.clear();
  word_accesses.clear();
  Planner planner(*this);
  planner.count_uses(live);
  assign_banks(*this);
  hoist_invariants(*this);
  planner.choose_upwards();
  batch_accesses(*this);
}

}  // namespace kiln::amd

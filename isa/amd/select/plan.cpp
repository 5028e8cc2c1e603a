// Selection looks upwards from the effects, so a value is needed only if some chosen instruction reads it. What an
// instruction absorbs is never demanded, and so gets no code of its own.
//
// The same walk tells the placement which values may sink: those that are pure, and that free no fewer vector registers
// than they fill. The scheduler then has the least pressure to start from, and hoists loads as far as registers allow.
#include "isa/amd/select/plan.h"

#include <algorithm>

#include "isa/amd/abi/stage_abi.h"
#include "isa/amd/encoding/opcode.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/accesses.h"
#include "isa/amd/select/addresses.h"
#include "isa/amd/select/scalar_floats.h"
#include "isa/amd/select/wide_scalars.h"
#include "opt/lower/invariants.h"

namespace kiln::amd {
namespace {

using namespace ir;

void survey(Plan& plan, const ir::Liveness& live) {
  const Function& function = *plan.function;
  Buffer<Value> signs;
  plan.arguments.clear();
  plan.controls.clear();
  plan.has_halves = plan.has_helpers = plan.orders_memory = false;
  plan.placement.survey(function, live, [&](Value value) {
    const Inst& inst = function[value];
    plan.has_halves |= inst.type == k16 || inst.op == Op::UnpackHalf;
    assign_bank(plan, value);
    if (has(inst.op, trait::kEffect | trait::kControl)) {
      if (has(inst.op, trait::kControl) || inst.op == Op::Demote || inst.op == Op::Terminate)
        plan.controls.push_back(value);
      plan.has_helpers |= inst.op == LowOp::EndHelpers;
      plan.orders_memory |= inst.op == Op::Barrier && inst.get<bool>(field::kOrdersMemory);
    } else if (inst.op == Op::FAdd && !inst.is(flag::kExact)) {
      for (Value addend : function.args(value)) ++plan.facts[addend].uses_as_addend;
    } else if (inst.op == Op::FNeg || inst.op == Op::FAbs) {
      signs.push_back(value);
    } else if (inst.op == LowOp::ScalarArgument || inst.op == LowOp::VectorArgument) {
      plan.arguments.push_back(value);
    }
  });
  // A sum takes the sign of an addend as a modifier, so it reads what lies below.
  for (; !signs.empty(); signs.pop_back()) {
    const Value sign = signs.back();
    if (plan.placement[sign].uses == plan.facts[sign].uses_as_addend)
      ++plan.facts[function.arg(sign, 0)].uses_as_addend;
  }
}

/// A descriptor that the source does not use may be stale, or lie beyond its set. One that stands before the loop has
/// been used, so a load through it is safe. The pointers of scalar loads come from the driver, and are always valid.
opt::Early may_run_early(const opt::Placement& placement, Value value) {
  const Function& function = placement.function();
  const Op op = function.op(value);
  if (op == LowOp::LoadDescriptor || op == LowOp::LoadScalar || op == Op::LoadBuffer) {
    const bool is_fixed = function[value].is_pure() && function.is_constant(function.arg(value, 1));
    if (!is_fixed || placement[value].per_lane) return opt::Early::Never;
    if (op != LowOp::LoadDescriptor) return opt::Early::Always;
    return function[value].get<bool>(low_field::kWithinSet) ? opt::Early::Unproven : opt::Early::IfReached;
  }
  constexpr std::array kHarmless{
      Op::Vec,          Op::Extract,           LowOp::Native,         LowOp::Attribute,
      LowOp::LaneIndex, LowOp::ScalarArgument, LowOp::VectorArgument, LowOp::ConstantAddress};
  return std::ranges::find(kHarmless, op) != kHarmless.end() ? opt::Early::Always : opt::Early::Never;
}

/// On real shaders, twice as many registers save 0.1% of ALU cycles and cost as much occupancy.
constexpr opt::HoistingRules kHoisting{
    .wave_registers = 40, .lane_registers = 14, .boolean_cost = 2, .may_run_early = may_run_early};

void demand_scc(Plan& plan, Value value) {
  const Value tested = plan.condition(value).value;
  if (!plan.is_scalar_compare(tested)) return plan.placement.demand(tested);
  for (Value arg : plan.function->args(tested)) plan.placement.demand(arg);
}

[[gnu::noinline]] void plan_control(Plan& plan, Value marker) {
  const Function& function = *plan.function;
  plan.placement.place(marker, false);
  plan.placement.demand_edge_from(marker);
  if (function.op(marker) != Op::If || fixed_lane_count(plan, marker) != 0) return;
  const Value condition = function.arg(marker, 0);
  if (function.op(condition) == LowOp::FirstLanes) {
    plan.placement.demand(function.arg(condition, 0));
  } else if (function[marker].is(flag::kDivergent)) {
    plan.placement.demand(plan.condition(condition).value);
  } else {
    demand_scc(plan, condition);
  }
}

/// It makes no code, but an emitter may look through it at its operands.
void plan_twin(Plan& plan, Value value) {
  plan.placement.place(value, true);
  plan.placement.demand(plan.placement[value].twin);
  for (Value arg : plan.function->args(value)) plan.placement.demand(arg);
}

/// Returns false if the value has no choice.
bool plan_choice(Plan& plan, Value value) {
  const Function& function = *plan.function;
  const Choice& choice = *new (plan.choices.extend(1)) Choice(choose_instruction(plan, value));
  if (!choice) {
    plan.choices.pop_back();
    return false;
  }
  plan.facts[value].choice = static_cast<uint32_t>(plan.choices.size());
  const auto holds_vgpr = [&](const Source& source) {
    return !plan.is_scalar(source.value) && function.type(source.value) != kBool &&
           function.op(source.value) != LowOp::VectorArgument;
  };
  // Sinking keeps the sources alive in place of the result, and a lane mask takes no VGPR.
  const std::span sources = std::span(choice.sources).first(choice.count);
  const int result_vgprs = function.type(value) == kBool && !plan.is_scalar(value) ? 0 : 1;
  int source_vgprs = 0;
  for (const Source& source : sources) source_vgprs += holds_vgpr(source) ? 1 : 0;
  plan.placement.place(value, !choice.has_second && source_vgprs <= result_vgprs);
  for (const Source& source : sources) plan.placement.demand(source.value);
  if (!choice.has_second) return true;
  const Choice& second = plan.choices.push_back(choose_upper_half(plan, value));
  for (const Source& source : second.sources) plan.placement.demand(source.value);
  return true;
}

/// A read-only load has no store to its memory before it, but may have one between itself and its first use.
bool would_pass_write(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  const Op op = function.op(value);
  if (op == Op::LoadGlobal) return plan.placement.would_pass_write(value);
  if (op != Op::LoadBuffer && op != LowOp::LoadFormatted && op != LowOp::LoadRecord) return false;
  // The other descriptors are made up in the shader, for push constants and constant data.
  const Op source = function.op(function.arg(value, 0));
  const bool is_bound = source == LowOp::LoadDescriptor || source == LowOp::LaneDescriptor;
  return is_bound && plan.placement.would_pass_write(value);
}

/// Whether the operation writes memory that the source can also read.
bool changes_memory(Op op) {
  return has(op, trait::kWritesMemory) || op == LowOp::StoreFormatted || op == LowOp::AtomicRecord ||
         op == LowOp::ImageWrite || op == LowOp::ImageUpdate;
}

/// The inputs of a stage are fetched together, and stay out of the arms that use them. Only rings are coherent and
/// pure.
bool would_fetch_input_late(const Plan& plan, Value value) {
  const Inst& inst = (*plan.function)[value];
  const bool is_attribute =
      inst.op == LowOp::LoadRecord || (inst.op == LowOp::LoadFormatted && inst.get(low_field::kFormat) != 0);
  const bool is_input = is_attribute || (inst.op == Op::LoadBuffer && inst.get<bool>(field::kCoherent));
  return is_input && plan.placement[value].wanted_arm != plan.placement[value].arm;
}

bool needs_quad(const Inst& inst) {
  if (inst.op == LowOp::ImageRead) return enc::info(inst.get<Opcode>(low_field::kOpcode)).has(enc::kNeedsQuad);
  return inst.op == Op::Ddx || inst.op == Op::Ddy;
}

/// Whether every lane that enters the loop also gets to `after`, which follows it in its arm.
bool always_gets_past(const Function& function, Value loop, Value after) {
  for (Value value : Range{loop, after}) {
    const Op op = function.op(value);
    if (op == Op::Demote || op == Op::Terminate || (op == Op::Break && function.target_of(value) < loop)) return false;
  }
  return true;
}

/// A descriptor that is wanted right after a loop has nothing to hide behind, so it is loaded before the loop. Only a
/// short one is sure to have the SGPRs to spare. The pointer comes from the driver, and so can move as well.
void load_before_short_loop(Plan& plan, Value descriptor) {
  constexpr uint32_t kRightAfter = 24;
  constexpr uint32_t kShortLoop = 96;
  const Function& function = *plan.function;
  opt::Placement::Fact& fact = plan.placement[descriptor];
  if (!function.may_have(Op::Loop) || !function.is_constant(function.arg(descriptor, 1))) return;
  if (fact.hoisted || fact.wanted_arm != fact.arm || fact.anchor < descriptor) return;
  Value end = previous(fact.anchor);
  while (end != kNone && !has(function.op(end), trait::kControl) && index(fact.anchor) - index(end) < kRightAfter)
    end = previous(end);
  if (function.op(end) != Op::EndLoop || end > descriptor || !plan.placement[end].live) return;
  const Value loop = function.begin_of(end);
  if (index(end) - index(loop) <= kShortLoop && always_gets_past(function, loop, descriptor)) fact.anchor = loop;
}

/// For a value that has no choice: demands the operands that its emitter will read.
[[gnu::noinline]] void plan_emitted(Plan& plan, Value value) {
  opt::Placement& placement = plan.placement;
  const Inst& inst = (*plan.function)[value];
  const bool in_quad = needs_quad(inst);
  if (inst.op == LowOp::LoadDescriptor) load_before_short_loop(plan, value);
  placement.place(value, inst.is_pure() && !in_quad && inst.op != LowOp::ImageRead && !would_pass_write(plan, value) &&
                             !would_fetch_input_late(plan, value));
  if (plan.writes_memory && changes_memory(inst.op)) placement.note_write(value);
  if (inst.op == Op::Barrier) placement.note_barrier(value);

  std::span<const Value> args = plan.function->args(value);
  if (const std::optional<WideOperation> wide = wide_operation(plan, value)) {
    for (Value word : wide->words) placement.demand(word);
    return;
  }
  if (const Increment increment = scalar_increment(plan, value)) {
    demand_scc(plan, increment.condition);
    return placement.demand(increment.base);
  }
  if (inst.op == Op::Select && selects_by_scc(plan, value)) {
    demand_scc(plan, args[0]);
    args = args.subspan(1);
  }
  if (const auto parts = has(inst.op, trait::kGlobalAccess) ? split_pointer(plan, value) : std::nullopt) {
    for (Value part : {parts->base_low, parts->base_high, parts->offset}) placement.demand(part);
    args = args.subspan(1);
  }
  const uint32_t offset_arg = offset_position(inst.op);
  for (uint32_t n = 0; n < args.size(); ++n) {
    const Value arg = n == offset_arg ? address_of(plan, value).base : args[n];
    in_quad && !plan.is_scalar(arg) ? placement.demand_in_quad(arg) : placement.demand(arg);
  }
}

}  // namespace

bool Plan::is_scalar_compare(Value value) const {
  return has(function->op(value), trait::kCompare) && is_scalar(value);
}

Condition Plan::condition(Value value) const {
  if (function->op(value) != Op::Not) return {value};
  const Value inner = function->arg(value, 0);
  // The opposite comparison is better still, where nobody wants the first.
  if (has(function->op(inner), trait::kCompare) && !is_scalar(inner) && placement[inner].uses == 1) return {value};
  return {inner, true};
}

void Plan::make(const Function& low, const ir::Liveness& live, const enc::Chip& target, const StageAbi& abi) {
  chip = &target;
  function = &low;
  has_scalar_floats = target.has(Opcode::s_add_f32);
  keeps_denormals = abi.keeps_denormals;
  writes_memory = abi.usage.writes_memory;
  discards = abi.usage.discards;
  wave_size = abi.wave_size;
  full_waves = abi.stage == Stage::Compute && abi.workgroup_lanes % abi.wave_size == 0;
  several_waves = abi.workgroup_lanes > abi.wave_size;
  lds_keeps_order = target.has(enc::Feature::WorkgroupProcessors) && !abi.spans_compute_units;
  facts.reset(low.size());
  choices.clear();

  survey(*this, live);
  if (has_scalar_floats) keep_floats_that_pay(*this);
  opt::hoist_invariants(placement, kHoisting);
  AccessCollector accesses(*this);
  placement.walk_upwards([&](Value value) {
    if (has(low.op(value), trait::kControl)) {
      plan_control(*this, value);
      accesses.note_control();
    } else if (placement[value].twin != kNone) {
      plan_twin(*this, value);
    } else if (!is_chosen_for(low.op(value)) || !plan_choice(*this, value)) {
      plan_emitted(*this, value);
      if (has(low.op(value), trait::kLoad | trait::kEffect | trait::kMayFault)) accesses.note(value);
    }
  });
  accesses.join();
}

}  // namespace kiln::amd

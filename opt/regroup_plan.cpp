#include "opt/regroup_plan.h"

#include <algorithm>
#include <bit>

#include "opt/lower/uniformity.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// A larger expression counts as a leaf, which keeps the rebuilding of each index short.
constexpr uint32_t kLargestIndex = 40;
/// A family ends at a longer gap between two members, across which its base would hold a register for little gain.
constexpr uint32_t kLongestGap = 256;
/// A full product of words runs at a quarter of the rate on every known chip.
constexpr int kProductCycles = 4;
/// The counts know nothing of instructions that do two steps, so a smaller saving may be none.
constexpr int kLeastSaving = 3;

bool is_linear(Op op) { return op == Op::IAdd || op == Op::ISub || op == Op::IMul || op == Op::Shl; }

/// Whether the instruction may be computed again in any place where its operands are visible.
bool is_repeatable(const Function& function, Value value) {
  const Inst& inst = function[value];
  if (inst.type != k32) return false;
  if (inst.op == Op::LoadPush) return function.is_constant(function.arg(value, 0));
  return is_linear(inst.op) || inst.op == Op::And || inst.op == Op::UShr || inst.op == Op::LoadBuiltin;
}

/// It is odd, so that no product of hashes is 0.
uint32_t hash_of(uint64_t a, uint64_t b) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>(((a * kMultiplier >> 7) + b) * kMultiplier >> 32) | 1;
}

uint32_t hash_of_operation(Op op, uint32_t x, uint32_t y) {
  if (has(op, trait::kCommutative) && x > y) std::swap(x, y);
  return hash_of(uint64_t{x} << 8 | static_cast<uint8_t>(op), y);
}

}  // namespace

/// The latest family for each hash. Two hashes that meet in the table only cut each other's families short.
class RegroupPlan::Families {
 public:
  explicit Families(const RegroupPlan& plan) : plan_(plan), slots_(std::bit_ceil(2 * plan.arithmetic_.size())) {}

  /// Returns the family's place in `all`.
  uint32_t join(uint32_t hash, Value index) {
    Slot& slot = slots_[(hash >> 1) & (slots_.size() - 1)];
    if (slot.hash != hash || !plan_.extend(all[slot.family], index)) {
      slot = {hash, static_cast<uint32_t>(all.size())};
      all.push_back({index, index, index, plan_[index].arm});
    }
    return slot.family;
  }

  std::vector<Family> all;

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t family = 0;
  };

  const RegroupPlan& plan_;
  std::vector<Slot> slots_;
};

RegroupPlan::RegroupPlan(const Function& function) : function_(function), arms_{{kNone, function.all().last}} {
  shapes_.reset(function.size());
  uint32_t arm = 0;
  for (Value value : function.all()) {
    if (has(function.op(value), trait::kControl)) arm = arm_after(value, arm);
    shapes_[value].arm = arm;
    describe(value);
  }
  for (Value value : arithmetic_) count_cycles(value);
  form_families();
}

uint32_t RegroupPlan::arm_after(Value marker, uint32_t arm) {
  const Op op = function_.op(marker);
  if (op == Op::Break) return arm;
  if (closes_construct(op)) return arms_[arm].parent;
  const Value opener = op == Op::Else ? function_.begin_of(marker) : marker;
  const Value end = op == Op::If ? function_.else_of(marker) : function_.end_of(opener);
  arms_.push_back({opener, end, op == Op::Else ? arms_[arm].parent : arm});
  return static_cast<uint32_t>(arms_.size() - 1);
}

void RegroupPlan::describe(Value value) {
  const Inst& inst = function_[value];
  Shape& shape = shapes_[value];
  if (inst.op == Op::Const) {
    shape.whole_hash = hash_of(inst.imm, 0);
    shape.constant = static_cast<uint32_t>(inst.imm);
    shape.holds_constants = true;
    return;
  }
  shape.varies = is_source_of_divergence(inst);
  for (Value arg : function_.args(value)) note_use(value, arg);
  shape.varies &= !has(inst.op, trait::kUniform);
  shape.whole_hash = shape.base_hash = hash_of(index(value), 1);
  shape.last_leaf = value;
  if (is_repeatable(function_, value)) describe_arithmetic(value);
}

void RegroupPlan::note_use(Value user, Value operand) {
  Shape& shape = shapes_[operand];
  shapes_[user].varies |= shape.varies;
  shape.uses = shape.uses == 0 && shape.arm == shapes_[user].arm ? 1 : 2;
  if (!shape.varies || is_linear(function_.op(user))) return;
  // A constant that is added last is where it belongs already.
  const bool ends_in_constant = function_.op(operand) == Op::IAdd && function_.is_constant(function_.arg(operand, 1));
  shapes_[ends_in_constant ? function_.arg(operand, 0) : operand].is_index = true;
}

void RegroupPlan::describe_arithmetic(Value value) {
  const Inst& inst = function_[value];
  Shape& shape = shapes_[value];
  const Shape& x = shapes_[inst.arg_count > 0 ? function_.arg(value, 0) : kNone];
  const Shape& y = shapes_[inst.arg_count > 1 ? function_.arg(value, 1) : kNone];
  if (x.size + y.size >= kLargestIndex) return;
  shape.size = static_cast<uint8_t>(x.size + y.size + 1);
  shape.last_leaf = std::max(x.last_leaf, y.last_leaf);
  shape.whole_hash = shape.base_hash = hash_of(inst.imm, hash_of_operation(inst.op, x.whole_hash, y.whole_hash));
  if (shape.varies && inst.arg_count == 2) arithmetic_.push_back(value);
  if (is_linear(inst.op) && (x.holds_constants || y.holds_constants)) describe_parts(value);
}

void RegroupPlan::describe_parts(Value value) {
  const Op op = function_.op(value);
  Shape& shape = shapes_[value];
  if (op == Op::IAdd || op == Op::ISub) {
    const Shape& x = shapes_[function_.arg(value, 0)];
    const Shape& y = shapes_[function_.arg(value, 1)];
    const uint32_t sign = op == Op::IAdd ? 1 : UINT32_MAX;
    shape.base_hash = y.base_hash == 0 ? x.base_hash : hash_of(0, hash_of_operation(op, x.base_hash, y.base_hash));
    shape.step_hash = x.step_hash + sign * y.step_hash;
    shape.constant = x.constant + sign * y.constant;
    shape.holds_constants = true;
    return;
  }
  const uint32_t position = shared_factor(value);
  if (position == kNoFactor || !shapes_[function_.arg(value, 1 - position)].holds_constants) return;
  const Shape& x = shapes_[function_.arg(value, 1 - position)];
  const Shape& factor = shapes_[function_.arg(value, position)];
  const bool is_constant = function_.is_constant(function_.arg(value, position));
  const uint32_t scale = op == Op::Shl ? 1U << factor.constant % 32 : factor.constant;
  shape.base_hash = hash_of(0, hash_of_operation(op, x.base_hash, factor.whole_hash));
  shape.step_hash = is_constant ? x.step_hash * scale : (x.step_hash + x.constant) * factor.whole_hash;
  shape.constant = is_constant ? x.constant * scale : 0;
  shape.holds_constants = true;
}

uint32_t RegroupPlan::shared_factor(Value value) const {
  const Op op = function_.op(value);
  if ((op != Op::IMul && op != Op::Shl) || function_.type(value) != k32) return kNoFactor;
  if (function_.is_constant(function_.arg(value, 1))) return 1;
  if (op == Op::Shl) return kNoFactor;
  const Shape& x = shapes_[function_.arg(value, 0)];
  const Shape& y = shapes_[function_.arg(value, 1)];
  if (x.varies) return y.varies ? kNoFactor : 1;
  return y.varies || y.holds_constants ? 0 : 1;
}

bool RegroupPlan::is_inner_product(Value value) const {
  if (!shapes_[value].varies || shapes_[value].uses != 1) return false;
  return shared_factor(value) != kNoFactor;
}

void RegroupPlan::count_cycles(Value value) {
  Shape& shape = shapes_[value];
  const Op op = function_.op(value);
  const bool adds_constant = op == Op::IAdd && function_.is_constant(function_.arg(value, 1));
  int own = op == Op::IMul ? kProductCycles : 1;
  int split = shape.holds_constants && !adds_constant ? own : 0;
  for (Value arg : function_.args(value)) {
    own += shapes_[arg].uses == 1 ? shapes_[arg].own_cycles : 0;
    split += shape.holds_constants ? shapes_[arg].split_cycles : 0;
  }
  shape.own_cycles = static_cast<uint8_t>(own);
  shape.split_cycles = static_cast<uint8_t>(split);

  const uint32_t position = op == Op::IMul ? shared_factor(value) : kNoFactor;
  has_work_ |= position != kNoFactor && is_inner_product(function_.arg(value, 1 - position));
}

/// The anchor rises until its arm holds the new member. It leaves no loop, and stays behind the first member's leaves.
bool RegroupPlan::extend(Family& family, Value index) const {
  if (ir::index(index) - ir::index(family.last) > kLongestGap) return false;
  Value anchor = family.anchor;
  uint32_t arm = family.arm;
  for (; arms_[arm].end < index; arm = arms_[arm].parent) {
    anchor = arms_[arm].opener;
    if (function_.op(anchor) == Op::Loop || shapes_[family.first].last_leaf >= anchor) return false;
  }
  family = {family.first, index, anchor, arm, family.saving};
  return true;
}

void RegroupPlan::form_families() {
  const auto is_no_index = [&](Value value) { return !shapes_[value].is_index || !is_linear(function_.op(value)); };
  std::erase_if(arithmetic_, is_no_index);
  if (arithmetic_.size() < 2) return;
  Families bases(*this);
  std::vector<uint32_t> family_of;
  for (Value index : arithmetic_) {
    const Shape& shape = shapes_[index];
    Family& family = bases.all[family_of.emplace_back(bases.join(shape.base_hash, index))];
    if (family.first == index) family.saving = -std::max(shape.own_cycles, shape.split_cycles);
    family.saving += shape.own_cycles - (shape.step_hash != 0 ? 2 : 0) - (shape.constant != 0 ? 1 : 0);
  }
  Families steps(*this);
  for (size_t n = 0; n < arithmetic_.size(); ++n) {
    const Family& family = bases.all[family_of[n]];
    Shape& shape = shapes_[arithmetic_[n]];
    if (family.saving < kLeastSaving) continue;
    shape.splits = has_work_ = true;
    if (family.first == arithmetic_[n]) add_hoist(family, false);
    if (shape.step_hash != 0) steps.join(hash_of(shape.base_hash, shape.step_hash), arithmetic_[n]);
  }
  for (const Family& family : steps.all) add_hoist(family, true);
}

void RegroupPlan::add_hoist(const Family& family, bool with_step) {
  if (family.anchor == family.first) return;
  hoists_.push_back({family.first, with_step, shapes_[family.anchor].first_hoist});
  shapes_[family.anchor].first_hoist = static_cast<uint32_t>(hoists_.size());
}

}  // namespace kiln::opt

#include "isa/amd/lower/half_pairs.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace kiln::amd {
namespace {

using namespace ir;
using enum enc::Opcode;

/// Enough for the other columns of a 4 by 4 matrix to lie between two components.
constexpr uint32_t kPartnerReach = 16;

/// Any two constants make one, and two conversions can each write their own half of a word.
constexpr uint32_t kHomeOfConstants = UINT32_MAX;
constexpr uint32_t kHomeOfConversions = UINT32_MAX - 1;

/// Savings are counted in these parts of an instruction, so that groups can share the price of one packing.
constexpr int kInstruction = 240;

bool is_shift_by_16(const Function& function, Value value, Op op) {
  return function.op(value) == op && function.is_constant(function.arg(value, 1), 16);
}

bool reads_same_lane(const Function& function, Value a, Value b) {
  return function.op(a) == function.op(b) && function[a].imm == function[b].imm &&
         std::ranges::equal(function.args(a).subspan(1), function.args(b).subspan(1));
}

}  // namespace

HalfPlace place_of_half(const Function& function, Value half) {
  if (function.op(half) != Op::UToU || function.type(function.arg(half, 0)) != k32) return {half};
  const Value word = function.arg(half, 0);
  return is_shift_by_16(function, word, Op::UShr) ? HalfPlace{function.arg(word, 0), true} : HalfPlace{word};
}

std::array<Value, 2> halves_of_word(const Function& function, Value word) {
  const auto is_half = [&](Value part) {
    return function.op(part) == Op::UToU && function.type(function.arg(part, 0)) == k16;
  };
  for (uint32_t n = 0; n < 2 && function.op(word) == Op::Or; ++n) {
    const Value upper = function.arg(word, n);
    const Value lower = function.arg(word, 1 - n);
    if (is_shift_by_16(function, upper, Op::Shl) && is_half(function.arg(upper, 0)) && is_half(lower))
      return {function.arg(lower, 0), function.arg(function.arg(upper, 0), 0)};
  }
  return {kNone, kNone};
}

HalfPairs::HalfPairs(const Function& function, const Liveness& live) : function_(function), nodes_(1) {
  facts_.reset(function.size());
  count_uses(live);
  find_nodes(live);
  for (uint32_t n = 1; n < nodes_.size(); ++n) find_partner(n);
  form_groups();
  const std::vector<int> savings = savings_of_groups();
  for (Node& node : nodes_) {
    if (savings[group_of(node.value)] <= 0) node.partner = kNone;
    any_ |= node.partner != kNone;
  }
}

void HalfPairs::count_uses(const Liveness& live) {
  for (Value value : function_.all()) {
    const Inst& inst = function_[value];
    if (!live[value]) continue;
    for (Value arg : function_.args(value)) {
      Fact& fact = facts_[arg];
      ++fact.uses;
      fact.uses_as_addend += inst.op == Op::FAdd && !inst.is(flag::kExact) ? 1 : 0;
      fact.needed |= inst.op == Op::Phi;
      if (arg < value) fact.first_use = std::min(fact.first_use, value);
    }
  }
}

/// From the end, so that what its users absorb becomes no node.
void HalfPairs::find_nodes(const Liveness& live) {
  uint32_t stretch = 0;
  for (Value value = previous(function_.all().last); value != kNone; value = previous(value)) {
    const Op op = function_.op(value);
    // A shuffle that waited for its partner would miss the lanes that a discard between them takes away.
    stretch += has(op, trait::kControl) || op == Op::Terminate || op == Op::Demote ? 1 : 0;
    const bool is_half = function_.type(value) == k16;
    if (is_half || function_.is_constant(value)) facts_[value].home = home_of(value);
    if (!live[value] || (is_half && !facts_[value].needed)) continue;
    const Node node = is_half ? describe(value) : Node{};
    if (node.value != kNone) nodes_.emplace_back(node).stretch = stretch;
    for (const Term& operand : node.terms) facts_[operand.value].needed = true;
    if (node.count > 1) continue;
    for (Value arg : function_.args(value)) facts_[arg].needed = true;
  }
  std::reverse(nodes_.begin() + 1, nodes_.end());
  for (uint32_t n = 1; n < nodes_.size(); ++n) nodes_[n].group = facts_[nodes_[n].value].node = n;
}

uint32_t HalfPairs::home_of(Value half) const {
  if (has(function_.op(half), trait::kFloating)) return kHomeOfConstants;
  if (function_.op(half) == Op::FToF && facts_[half].uses == 1) return kHomeOfConversions;
  return index(place_of_half(function_, half).word);
}

HalfPairs::Term HalfPairs::term(Value value) const {
  Term result{value};
  while (function_.op(result.value) == Op::FNeg) result = {function_.arg(result.value, 0), !result.negated};
  return result;
}

HalfPairs::Node HalfPairs::describe(Value value) const {
  const auto of = [&](uint32_t n) { return term(function_.arg(value, n)); };
  const auto bits = [&](uint32_t n) { return Term{function_.arg(value, n)}; };
  switch (function_.op(value)) {
    case Op::IAdd: return {value, v_pk_add_u16, false, 2, {bits(0), bits(1)}};
    case Op::ISub: return {value, v_pk_sub_u16, false, 2, {bits(0), bits(1)}};
    case Op::UShr: return {value, v_pk_lshrrev_b16, false, 2, {bits(1), bits(0)}};
    case Op::Phi: return {value};
    // With one use, a conversion is better paired as that use wants.
    case Op::FToF: return facts_[value].uses > 1 ? Node{value, v_pack_b32_f16} : Node{};
    case Op::Shuffle:
    case Op::QuadSwizzle: return {value, v_mov_b32, false, 1, {bits(0)}};
    case Op::FAdd: return describe_sum(value);
    case Op::FMul: return {value, v_pk_mul_f16, false, 2, {of(0), of(1)}};
    case Op::FMin: return {value, v_pk_min_f16, false, 2, {of(0), of(1)}};
    case Op::FMax: return {value, v_pk_max_f16, false, 2, {of(0), of(1)}};
    case Op::FFma: return {value, v_pk_fma_f16, false, 3, {of(0), of(1), of(2)}};
    case Op::FSat: {
      const Value x = function_.arg(value, 0);
      Node node = facts_[x].uses == 1 && function_.op(x) != Op::FSat ? describe(x) : Node{};
      if (!node.is_float()) node = {value, v_pk_max_f16, true, 2, {of(0), of(0)}};
      node.value = value;
      node.clamp = true;
      return node;
    }
    default: return {};
  }
}

HalfPairs::Node HalfPairs::describe_sum(Value sum) const {
  const std::array terms{term(function_.arg(sum, 0)), term(function_.arg(sum, 1))};
  for (uint32_t n = 2; n-- > 0 && !function_[sum].is(flag::kExact);) {
    const auto [product, negated] = terms[n];
    const Fact& fact = facts_[product];
    if (function_.op(product) != Op::FMul || function_[product].is(flag::kExact)) continue;
    if (fact.uses != 1 && fact.uses != fact.uses_as_addend) continue;
    Term factor = term(function_.arg(product, 0));
    factor.negated ^= negated;
    return {sum, v_pk_fma_f16, false, 3, {factor, term(function_.arg(product, 1)), terms[1 - n]}};
  }
  return {sum, v_pk_add_f16, false, 2, {terms[0], terms[1]}};
}

/// Whether the later operation could be done where the earlier one is.
bool HalfPairs::is_ready_early(const Node& low, const Node& high) const {
  for (uint32_t n = 0; n < low.count; ++n) {
    const Value operand = high.terms[n].value;
    const bool comes_along = partner(operand) == low.terms[n].value || has(function_.op(operand), trait::kFloating);
    if (!comes_along && std::max(operand, partner(operand)) >= low.value) return false;
  }
  return low.count > 1;
}

/// Both are done where the later one is, unless something between them reads the earlier one.
HalfPairs::Candidate HalfPairs::judge(const Node& low, uint32_t n, bool swapped) const {
  Node high = nodes_[n];
  if (swapped) std::swap(high.terms[0], high.terms[1]);
  const bool is_early = !low.is_phi() && facts_[low.value].first_use <= high.value;
  if (is_early && !is_ready_early(low, high)) return {};
  return {packing_cost(low, high), n, swapped, is_early};
}

void HalfPairs::find_partner(uint32_t first) {
  Node& low = nodes_[first];
  if (low.partner != kNone) return;
  Candidate best;
  const auto last = static_cast<uint32_t>(std::min<size_t>(first + kPartnerReach, nodes_.size() - 1));
  for (uint32_t n = first + 1; n <= last && best.cost != 0 && nodes_[n].stretch == low.stretch; ++n) {
    const Node& high = nodes_[n];
    if (high.partner != kNone || low.opcode != high.opcode || low.clamp != high.clamp) continue;
    if (low.moves_lanes() && !reads_same_lane(function_, low.value, high.value)) continue;
    best = std::min(best, judge(low, n, false));
    if (low.commutes()) best = std::min(best, judge(low, n, true));
  }
  if (best.node == 0) return;
  Node& high = nodes_[best.node];
  if (best.swapped) std::swap(high.terms[0], high.terms[1]);
  low.partner = high.value;
  high.partner = low.value;
  high.group = low.group;
  low.is_early = high.is_early = best.is_early;
  facts_[high.value].home = facts_[low.value].home;
}

template <typename Visit>
void HalfPairs::for_each_operand(const Node& low, const Node& high, Visit visit) const {
  for (uint32_t n = 0; n < low.count; ++n) visit(low.terms[n].value, high.terms[n].value);
  for (uint32_t n = 0; low.is_phi() && n < function_[low.value].arg_count; ++n)
    visit(function_.arg(low.value, n), function_.arg(high.value, n));
}

int HalfPairs::packing_cost(const Node& low, const Node& high) const {
  int cost = 0;
  for_each_operand(low, high, [&](Value x, Value y) { cost += share_a_word(x, y) ? 0 : 1; });
  return cost;
}

uint32_t HalfPairs::group_of(Value value) {
  uint32_t n = facts_[value].node;
  while (nodes_[n].group != n) n = nodes_[n].group = nodes_[nodes_[n].group].group;
  return n;
}

void HalfPairs::form_groups() {
  for (const Node& low : nodes_) {
    if (low.partner <= low.value) continue;
    for_each_operand(low, node(low.partner), [&](Value x, Value y) {
      if (partner(x) != y) return;
      const uint32_t joined = group_of(low.value);
      nodes_[group_of(x)].group = joined;
    });
  }
}

std::vector<int> HalfPairs::savings_of_groups() {
  std::vector<int> savings(nodes_.size());
  std::vector<std::tuple<Value, Value, uint32_t>> packed;
  for (const Node& low : nodes_) {
    if (low.partner <= low.value) continue;
    const uint32_t group = group_of(low.value);
    savings[group] += low.count != 0 ? kInstruction : 0;
    for_each_operand(low, node(low.partner), [&](Value x, Value y) {
      if (!share_a_word(x, y)) packed.emplace_back(x, y, group);
    });
  }
  std::sort(packed.begin(), packed.end());
  packed.erase(std::unique(packed.begin(), packed.end()), packed.end());
  // As in a product of matrices, one packed operand may serve many groups.
  for (auto first = packed.begin(), last = first; first != packed.end(); first = last) {
    const auto [low, high, unused] = *first;
    last = std::upper_bound(first, packed.end(), std::tuple(low, high, UINT32_MAX));
    const int share = std::max(kInstruction / static_cast<int>(last - first), 1);
    for (auto user = first; user != last; ++user) savings[std::get<uint32_t>(*user)] -= share;
  }

  // Float arithmetic reads an upper half for nothing, and a word of both halves is there already. The rest must shift.
  for (Value user : function_.all()) {
    const auto [low, high] = halves_of_word(function_, user);
    if (low != kNone && low < high && partner(low) == high) savings[group_of(low)] += 2 * kInstruction;
    const bool reads_halves =
        partner(user) != kNone || (has(function_.op(user), trait::kFloat) && function_.type(user) != kBool);
    for (Value arg : reads_halves ? std::span<const Value>() : function_.args(user)) {
      if (partner(arg) != kNone && partner(arg) < arg) savings[group_of(arg)] -= kInstruction;
    }
  }
  return savings;
}

}  // namespace kiln::amd

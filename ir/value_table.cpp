#include "ir/value_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kiln::ir {
namespace {

/// Most look-ups miss, and a miss at an empty slot is a branch that the processor predicts.
constexpr uint32_t kSlotsPerValue = 4;
constexpr uint32_t kFewestValues = 64;

}  // namespace

void ValueTable::reset(Function& function, uint32_t expected) {
  function_ = &function;
  roomy_size_ = 0;
  hidden_.clear();
  hidden_end_ = kNone;
  clear_slots(std::bit_ceil(std::clamp(expected, kFewestValues, kMaxInstructions)) * kSlotsPerValue);
}

void ValueTable::clear_slots(uint32_t count) {
  slots_.clear();
  slots_.resize(count);
  shift_ = 32 - std::countr_zero(count);
}

uint32_t ValueTable::hash_of(Op op, std::span<const Value> args, uint64_t imm) {
  const auto [a, b, c] = padded(args);
  for (size_t n = std::tuple_size_v<ShortArgs>; n < args.size(); ++n) imm = imm * 0x9e3779b1 + index(args[n]);
  return hash_of(op, a, b, c, imm);
}

void ValueTable::grow() {
  const std::vector<Slot> outgrown = std::exchange(slots_, {});
  clear_slots(static_cast<uint32_t>(outgrown.size()) * kSlotsPerValue);
  for (Slot slot : outgrown) {
    if (slot == kEmpty) continue;
    const Value value{slot & kValueMask};
    size_t at = hash_of(function_->op(value), function_->args(value), (*function_)[value].imm) >> shift_;
    while (slots_[at] != kEmpty) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

[[gnu::noinline]] void ValueTable::make_room() {
  const auto most_values = [&] { return static_cast<uint32_t>(slots_.size() / 8 * 3); };
  while (function_->size() >= most_values()) grow();
  roomy_size_ = std::min(most_values(), function_->capacity());
}

[[gnu::always_inline]] inline Value ValueTable::find_or_add(uint32_t hash, const auto& is_equal, const auto& append) {
  if (function_->size() >= roomy_size_) [[unlikely]] {
    make_room();
  }
  const Slot tag = tag_of(hash);
  size_t at = hash >> shift_;
  for (; slots_[at] != kEmpty; at = (at + 1) & (slots_.size() - 1)) {
    const Value known{slots_[at] ^ tag};
    if (index(known) > kValueMask || !is_equal(known)) continue;
    if (is_visible(known)) return known;
    break;
  }
  slots_[at] = tag | function_->size();
  return append();
}

[[gnu::noinline]] Value ValueTable::intern(Head head, Value a, Value b, Value c, uint64_t imm) {
  return intern_inline(head, a, b, c, imm);
}

[[gnu::noinline]] Value ValueTable::search_for(Head head, Value a, Value b, Value c, uint64_t imm) {
  const auto is_equal = [&](Value value) {
    const Inst& known = (*function_)[value];
    const auto& [first, second, third] = known.short_args;
    return Head(known) == head && first == a && second == b && third == c && known.imm == imm;
  };
  return find_or_add(hash_of(head.op(), a, b, c, imm), is_equal, [&] { return function_->append(head, a, b, c, imm); });
}

Value ValueTable::intern(const Proposal& proposal) {
  const std::span<const Value> args = proposal.args;
  const Head head(proposal.op, proposal.flags, proposal.type, static_cast<uint32_t>(args.size()));
  if (args.size() <= std::tuple_size_v<ShortArgs>) {
    const auto [a, b, c] = padded(args);
    return intern(head, a, b, c, proposal.imm);
  }
  const auto is_equal = [&](Value value) {
    const Inst& known = (*function_)[value];
    return Head(known) == head && known.imm == proposal.imm && std::ranges::equal(function_->args(value), args);
  };
  const auto append = [&] { return function_->append(proposal.op, proposal.type, args, proposal.imm, proposal.flags); };
  return find_or_add(hash_of(proposal.op, args, proposal.imm), is_equal, append);
}

void ValueTable::hide(Range range) {
  while (!hidden_.empty() && hidden_.back().first >= range.first) hidden_.pop_back();
  hidden_.push_back(range);
  hidden_end_ = range.last;
}

bool ValueTable::is_between_hidden(Value value) const {
  return value < std::ranges::partition_point(
                     hidden_, [&](Range range) { return range.last <= value; })
                     ->first;
}

}  // namespace kiln::ir

#include "ir/value_table.h"

namespace kiln::ir {

Value ValueTable::intern(Function& function, const Proposal& proposal) {
  const std::span<const Value> args = proposal.args;
  Inst wanted{proposal.op, proposal.flags, proposal.type, static_cast<uint32_t>(args.size()), padded(args)};
  wanted.imm = proposal.imm;
  if (wanted.is_short()) return intern(function, wanted);

  uint32_t hash = hash_of(wanted);
  for (Value arg : args.subspan(wanted.short_args.size())) hash = (hash + index(arg)) * 0x9e3779b1;
  for (uint32_t at = head(hash); at != 0; at = entries_[at].next) {
    const Value known = entries_[at].value;
    if (entries_[at].hash != hash || !is_same_operation(function[known], wanted)) continue;
    if (std::ranges::equal(function.args(known), args)) return known;
  }
  return add(function.append(wanted.op, wanted.type, args, wanted.imm, wanted.flags), hash);
}

void ValueTable::resize(uint32_t capacity) {
  capacity_ = capacity;
  if (entries_.size() < capacity) entries_.resize(capacity);
  heads_.assign(size_t{capacity} * kBucketsPerValue, 0);
  shift_ = std::countl_zero(capacity * kBucketsPerValue) + 1;
  for (uint32_t at = 1; at < count_; ++at) {
    entries_[at].next = head(entries_[at].hash);
    head(entries_[at].hash) = at;
  }
}

}  // namespace kiln::ir

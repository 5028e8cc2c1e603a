#include "isa/amd/lower/narrow_accesses.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "isa/amd/lower/resources.h"
#include "opt/lower/arithmetic.h"
#include "opt/lower/batches.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

using Access = NarrowAccesses::Access;

/// Shifting costs an instruction for each word and one for the address, which fewer loads than this do not repay.
constexpr uint32_t kLeastShiftedLoads = 4;

bool is_plain_store(const Inst& inst) {
  return (inst.op == Op::StoreBuffer || inst.op == Op::StoreShared) && !inst.get<bool>(field::kCoherent);
}

Access describe_narrow(const Function& function, Value value, Type type) {
  const bool is_shared = has(function.op(value), trait::kSharedAccess);
  Access access{.value = value,
                .descriptor = is_shared ? kNone : function.arg(value, 0),
                .base = function.arg(value, is_shared ? 0 : 1),
                .offset = function[value].get(field::kOffset),
                .bytes = type.bytes()};
  const bool is_sum = function.op(access.base) == Op::IAdd;
  const Value added = is_sum ? function.arg(access.base, 1) : access.base;
  if (!function.is_constant(added)) return access;
  access.offset += static_cast<int32_t>(function[added].imm);
  access.base = is_sum ? function.arg(access.base, 0) : kNone;
  return access;
}

auto group_of(const Access& access) { return std::tie(access.stretch, access.descriptor, access.base); }

/// The stretch of a load is its arm. That of a store lasts while only narrow stores to its base touch memory.
void collect_narrow(const Walk& walk, std::vector<Access>& accesses) {
  const Function& function = walk.old;
  std::vector<Value> arms{kNone};
  Access last_store;
  uint32_t exits = 0;
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    if (!has(inst.op, trait::kControl | trait::kLoad | trait::kEffect)) continue;
    if (inst.op == Op::Else || closes_construct(inst.op)) arms.pop_back();
    if (inst.op == Op::Else || opens_construct(inst.op)) arms.push_back(value);
    exits += inst.op == Op::Break || inst.op == Op::Terminate || inst.op == Op::Demote ? 1 : 0;
    const Type type = is_plain_store(inst) ? function.type(function.args(value).back()) : inst.type;
    if (is_plain_store(inst) && type.bits < 32) {
      Access& store = accesses.emplace_back(describe_narrow(function, value, type));
      store.stretch = last_store.stretch;
      if (last_store.value == kNone || group_of(store) != group_of(last_store)) store.stretch = index(value);
      last_store = store;
    } else if (!inst.is_pure()) {
      last_store = {};
    } else if (inst.op == Op::LoadBuffer && type.bits < 32 && walk.live[value] && !inst.get<bool>(field::kCoherent)) {
      Access& load = accesses.emplace_back(describe_narrow(function, value, type));
      load.stretch = index(arms.back());
      load.exits_before = exits;
    }
  }
}

/// An offset at which the address is a multiple of `bytes`, which is at most a word.
struct Alignment {
  int64_t offset = 0;
  int64_t bytes = 1;

  [[nodiscard]] int64_t rounded_down(int64_t other) const { return other - ((other - offset) & (bytes - 1)); }
};

Alignment alignment_of(const Function& function, std::span<const Access> group) {
  Alignment best{0, 1 << std::min(opt::trailing_zeros(function, group[0].base), 2)};
  for (const Access& access : group) {
    const int64_t bytes = 1 << std::min(function[access.value].get(field::kAlign), 2U);
    if (bytes > best.bytes) best = {access.offset, bytes};
  }
  return best;
}

/// How many accesses, from the first on, lie in its aligned word, or if that is not known follow it without a gap.
size_t run_length(std::span<const Access> group, Alignment alignment) {
  const int64_t word_end = alignment.rounded_down(group[0].offset) + 4;
  size_t count = 1;
  for (; count < group.size(); ++count) {
    const Access& before = group[count - 1];
    const Access& access = group[count];
    if (alignment.bytes == 4 ? access.offset >= word_end : access.offset != before.offset + before.bytes) break;
  }
  return count;
}

/// Every access must lie within one word of the run, and stores must fill theirs exactly.
bool fits_words(std::span<const Access> run, int64_t start, bool stores) {
  int64_t filled = start;
  for (const Access& access : run) {
    if ((access.offset - start) % 4 + access.bytes > 4 || (stores && access.offset != filled)) return false;
    filled += access.bytes;
  }
  return !stores || filled == start + 4;
}

/// `group` is a part of `accesses`.
void plan_group(const Walk& walk, std::span<Access> group, const Access* accesses) {
  const bool stores = has(walk.old.op(group[0].value), trait::kEffect);
  const auto overlap = [](const Access& a, const Access& b) { return a.offset + a.bytes > b.offset; };
  if (stores && std::ranges::adjacent_find(group, overlap) != group.end()) return;
  const Alignment alignment = alignment_of(walk.old, group);
  const bool is_shifted = alignment.bytes < 4;
  // The last word of a shifted run may lie beyond the buffer, or its first just below an offset of 2^32.
  const bool may_shift =
      !stores && !walk.pipeline.state.robust_buffer_access2 && !walk.chip_has(enc::Feature::PartialScalarLoadErratum);
  if (is_shifted && !may_shift) return;
  while (!group.empty()) {
    const std::span<Access> run = group.first(run_length(group, alignment));
    group = group.subspan(run.size());
    const int64_t start = alignment.rounded_down(run[0].offset);
    if (run.size() < (is_shifted ? kLeastShiftedLoads : 2) || !fits_words(run, start, stores)) continue;
    // A first load that the shader may not get to could lie before the buffer, and take the others with it.
    const auto is_reached_sooner = [&](const Access& access) { return access.exits_before < run[0].exits_before; };
    if (is_shifted && std::ranges::any_of(run, is_reached_sooner)) continue;
    for (Access& access : run) {
      access.first = static_cast<uint32_t>(run.data() - accesses);
      access.count = static_cast<uint32_t>(run.size());
      access.start = start;
      access.is_shifted = is_shifted;
    }
  }
}

/// The operand and the offset field that lead to the start of an access's run.
std::pair<Value, uint32_t> start_of_run(Walk& walk, const Access& access) {
  Builder& b = walk.b;
  const Value start = b.word(static_cast<uint32_t>(access.start));
  if (access.base == kNone) return {start, 0};
  // The sum of the operand and the field may not wrap, which is known only of the access's own.
  const Value own_operand = walk.old.arg(access.value, access.descriptor == kNone ? 0 : 1);
  if (own_operand == access.base && access.start >= 0) return {walk.map(access.base), access.start};
  return {b.alu(Op::IAdd, walk.map(access.base), start), 0};
}

}  // namespace

const Access* NarrowAccesses::find(Walk& walk, Value access) {
  if (!std::exchange(is_planned_, true)) {
    collect_narrow(walk, accesses_);
    std::ranges::sort(accesses_, {}, [](const Access& a) { return std::tuple(group_of(a), a.offset, a.value); });
    for (auto first = accesses_.begin(), last = first; first != accesses_.end(); first = last) {
      last = std::find_if(first, accesses_.end(), [&](const Access& a) { return group_of(a) != group_of(*first); });
      plan_group(walk, {first, last}, accesses_.data());
    }
    positions_.reset(walk.old.size());
    for (uint32_t n = 0; n < accesses_.size(); ++n)
      positions_[accesses_[n].value] = accesses_[n].count == 0 ? 0 : n + 1;
  }
  return positions_[access] == 0 ? nullptr : &accesses_[positions_[access] - 1];
}

/// The builder merges what the loads of one run have in common.
Value NarrowAccesses::lower_load(Walk& walk, Value load) {
  Builder& b = walk.b;
  const Access* access = find(walk, load);
  if (access == nullptr) return lower_buffer_load(walk, load);
  const Value buffer = walk.map(access->descriptor);
  const auto distance = static_cast<uint32_t>(access->offset - access->start);
  const auto word_at = [&](Value operand, uint32_t offset) {
    return b.emit(Op::LoadBuffer, k32, {buffer, operand}, field::kOffset(offset) | field::kAlign(2), flag::kReadOnly);
  };
  const auto [operand, offset] = start_of_run(walk, *access);
  Value word = kNone;
  if (access->is_shifted) {
    const Value start = b.alu(Op::IAdd, operand, b.word(offset));
    const Value aligned = b.alu(Op::And, start, b.word(~3U));
    const Value low = word_at(aligned, distance / 4 * 4);
    word = walk.native(enc::Opcode::v_alignbyte_b32, word_at(aligned, distance / 4 * 4 + 4), low, start);
  } else {
    word = word_at(operand, offset);
  }
  return opt::narrow(b, b.alu(Op::UShr, word, b.word(distance % 4 * 8)), walk.old.type(load));
}

Value NarrowAccesses::lower_store(Walk& walk, Value store) {
  Builder& b = walk.b;
  const Function& old = walk.old;
  const Access* access = old.type(old.args(store).back()).bits < 32 ? find(walk, store) : nullptr;
  if (access == nullptr) return walk.copy(store);
  const std::span<const Access> run = std::span(accesses_).subspan(access->first, access->count);
  if (std::ranges::max(run, {}, &Access::value).value != store) return kNone;
  Value word = b.word(0);
  for (const Access& part : run) {
    const auto extension = &part == &run.back() ? opt::Extension::Any : opt::Extension::Zero;
    const Value bits = opt::widen(b, walk.map(old.args(part.value).back()), extension);
    word = b.alu(Op::Or, word, b.alu(Op::Shl, bits, b.word(static_cast<uint32_t>(8 * (part.offset - part.start)))));
  }
  const auto [operand, offset] = start_of_run(walk, run[0]);
  const uint64_t fields = field::kOffset(offset) | field::kAlign(std::max(old[run[0].value].get(field::kAlign), 2U));
  if (access->descriptor == kNone) return b.emit(Op::StoreShared, kVoid, {operand, word}, fields);
  return b.emit(Op::StoreBuffer, kVoid, {walk.map(access->descriptor), operand, word}, fields);
}

Value lower_integer_conversion(Walk& walk, Value conversion) {
  const Function& old = walk.old;
  const Value source = old.arg(conversion, 0);
  const bool widens_load = old.op(source) == Op::LoadBuffer && old.type(conversion) == k32;
  if (!widens_load) return walk.copy(conversion);
  return opt::widen(walk.b, walk.map(source),
                    old.op(conversion) == Op::IToI ? opt::Extension::Sign : opt::Extension::Zero);
}

}  // namespace kiln::amd::lowering

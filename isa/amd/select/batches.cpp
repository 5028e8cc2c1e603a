// Joins loads, and stores, of single words into wide ones. Words between two loads come along unused.
#include <algorithm>
#include <bit>
#include <tuple>

#include "isa/amd/select/plan.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// Words whose places lie further apart than this, in IR instructions, would hold registers for too long.
constexpr uint32_t kScalarReach = 400;
constexpr uint32_t kVectorReach = 200;

struct Access {
  Op op;
  Value source;  // The descriptor or pointer.
  Value base;
  Value whole_offset;  // Set only where words with different offset operands must stay apart.
  uint32_t stretch;
  uint32_t exits_before;  // Counted only where a load must not read ahead of the shader.
  uint32_t offset;
  Value value;

  [[nodiscard]] auto place() const { return std::tie(op, source, base, whole_offset, stretch, exits_before); }
  bool operator<(const Access& other) const {
    return std::tuple(place(), offset, value) < std::tuple(other.place(), other.offset, other.value);
  }
};

bool is_shared(Op op) { return op == Op::LoadShared || op == Op::StoreShared; }

/// How many of a word's low bits are surely 0.
int trailing_zeros(const Function& function, Value value, int depth = 5) {
  if (value == kNone) return 32;
  if (function.is_constant(value)) return std::countr_zero(static_cast<uint32_t>(function[value].imm));
  if (depth == 0) return 0;
  const auto of = [&](uint32_t n) { return trailing_zeros(function, function.arg(value, n), depth - 1); };
  switch (function.op(value)) {
    case Op::IAdd:
    case Op::ISub:
    case Op::Or: return std::min(of(0), of(1));
    case Op::And: return std::max(of(0), of(1));
    case Op::IMul: return of(0) + of(1);
    case Op::Shl:
      return of(0) + (function.is_constant(function.arg(value, 1))
                          ? static_cast<int>(function[function.arg(value, 1)].imm & 31)
                          : 0);
    default: return 0;
  }
}

/// Whether the access is a scalar load that may hang the chip if it begins inside its buffer and ends outside.
bool hangs_across_end(const Plan& plan, Value access) {
  return plan.chip->has(enc::Feature::PartialScalarLoadErratum) && plan.function->op(access) == Op::LoadBuffer &&
         plan.is_scalar(access);
}

/// Where a shader may leave before it reads further into a buffer.
std::vector<Value> find_exits(const Function& function) {
  std::vector<Value> exits;
  for (Value value : function.all()) {
    if (function.op(value) == Op::Break || function.op(value) == Op::Terminate) exits.push_back(value);
  }
  return exits;
}

class Batcher {
 public:
  explicit Batcher(Plan& plan) : plan_(plan), function_(*plan.function) {}

  /// The accesses have one place, and are sorted by offset.
  void batch(std::span<const Access> accesses) {
    last_offset_ = accesses.back().offset;
    const auto same_word = [](const Access& a, const Access& b) { return a.offset == b.offset; };
    // Two stores to one word must keep their order.
    const bool stay_apart =
        has(accesses[0].op, trait::kEffect) && std::ranges::adjacent_find(accesses, same_word) != accesses.end();
    while (!accesses.empty()) {
      const std::span near = accesses.first(stay_apart ? 1 : within_reach(accesses));
      const size_t adjacent = adjacent_length(near);
      const uint32_t stride =
          adjacent == 1 && near.size() > 1 && is_shared(near[0].op) ? pair_stride(near[0], near[1]) : 0;
      const size_t length = stride != 0 ? 2 : adjacent;
      add(accesses.first(length), stride);
      accesses = accesses.subspan(length);
    }
  }

 private:
  [[nodiscard]] bool is_scalar(const Access& access) const {
    return !has(access.op, trait::kEffect) && plan_.is_scalar(access.value);
  }

  [[nodiscard]] size_t within_reach(std::span<const Access> accesses) const {
    const uint32_t reach = is_scalar(accesses[0]) ? kScalarReach : kVectorReach;
    Value earliest = plan_.facts[accesses[0].value].anchor;
    Value latest = earliest;
    size_t count = 1;
    for (; count < std::min<size_t>(accesses.size(), 16); ++count) {
      earliest = std::min(earliest, plan_.facts[accesses[count].value].anchor);
      latest = std::max(latest, plan_.facts[accesses[count].value].anchor);
      if (index(latest) - index(earliest) > reach || accesses[count].offset == accesses[count - 1].offset) break;
    }
    return count;
  }

  /// LDS wants a wide access aligned to its size.
  [[nodiscard]] uint32_t most_words(const Access& first) const {
    if (!is_shared(first.op)) return is_scalar(first) ? 16 : 4;
    const int alignment = std::max(std::min(trailing_zeros(function_, first.base), std::countr_zero(first.offset)),
                                   function_[first.value].get<int>(field::kAlign));
    return alignment >= 4 ? 4 : alignment == 3 ? 2 : 1;
  }

  /// How many, from the first on, one run of words should serve.
  [[nodiscard]] size_t adjacent_length(std::span<const Access> accesses) const {
    const Access& first = accesses[0];
    const bool scalar = is_scalar(first);
    const uint32_t most = accesses.size() == 1 ? 1 : most_words(first);
    const uint32_t words_for_each = scalar ? 4 : function_[first.value].is_pure() ? 2 : 1;
    // With robust access, any word may be the first beyond the end.
    const bool can_hang = hangs_across_end(plan_, first.value);
    if (can_hang && plan_.robust_buffers) return 1;
    size_t best = 1;
    for (size_t n = 1; n < accesses.size(); ++n) {
      const uint32_t bytes = accesses[n].offset - first.offset;
      const uint32_t words = bytes / 4 + 1;
      if (bytes % 4 != 0 || words > most) break;
      const uint32_t fetched = scalar ? std::bit_ceil(words) : words;
      // Behind a pointer nothing catches a read past the end.
      const bool is_safe = first.op == LowOp::LoadScalar
                               ? fetched == words
                               : !can_hang || first.offset + 4 * (fetched - 1) <= last_offset_;
      if (is_safe && fetched <= words_for_each * (n + 1)) best = n + 1;
    }
    return best;
  }

  [[nodiscard]] static uint32_t pair_stride(const Access& first, const Access& second) {
    const uint32_t stride = (second.offset - first.offset) / 4;
    const bool in_reach =
        first.offset / kPairedBytes == second.offset / kPairedBytes || pairs_by_rows(first.offset, stride);
    return in_reach && (first.offset | second.offset) % 4 == 0 ? stride : 0;
  }

  void add(std::span<const Access> members, uint32_t stride) {
    Batch& batch = plan_.batches.emplace_back(Batch{.address = {members[0].base, members[0].offset}, .stride = stride});
    for (const Access& access : members) {
      batch.words = stride != 0 ? batch.words + 1 : (access.offset - batch.address.offset) / 4 + 1;
      batch.members.at(batch.words - 1) = access.value;
      batch.last = std::max(batch.last, access.value);
      plan_.facts[access.value].detail = static_cast<uint32_t>(plan_.batches.size());
    }
    if (is_scalar(members[0])) batch.words = std::bit_ceil(batch.words);
  }

  Plan& plan_;
  const Function& function_;
  uint32_t last_offset_ = 0;  // Of the furthest word that the shader reads from the place.
};

}  // namespace

void batch_accesses(Plan& plan) {
  const Function& function = *plan.function;
  std::vector<Value> exits;
  if (plan.chip->has(enc::Feature::PartialScalarLoadErratum)) exits = find_exits(function);
  std::vector<Access> accesses;
  accesses.reserve(plan.word_accesses.size());
  for (const auto& [value, stretch] : plan.word_accesses) {
    const Op op = function.op(value);
    const Address address = op == LowOp::LoadRecord
                                ? Address{function.arg(value, 1), function[value].get(field::kOffset)}
                                : plan.address(value);
    const Value source = is_shared(op) ? kNone : function.arg(value, 0);
    const auto next_exit = hangs_across_end(plan, value) ? std::ranges::lower_bound(exits, value) : exits.begin();
    const auto exits_before = static_cast<uint32_t>(next_exit - exits.begin());
    // The offset of one word may be just below 2^32 and that of the next 0. A wide access would count both as outside.
    const bool may_wrap = plan.exact_bounds && (op == Op::LoadBuffer || op == Op::StoreBuffer) && address.base != kNone;
    const Value whole_offset = may_wrap ? function.arg(value, 1) : kNone;
    accesses.push_back({op, source, address.base, whole_offset, stretch, exits_before, address.offset, value});
  }
  std::sort(accesses.begin(), accesses.end());
  for (auto first = accesses.begin(); first != accesses.end();) {
    const auto last =
        std::find_if(first, accesses.end(), [&](const Access& other) { return other.place() != first->place(); });
    Batcher(plan).batch({first, last});
    first = last;
  }
}

}  // namespace kiln::amd

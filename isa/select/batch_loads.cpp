// Joins read-only word loads from one place into wide ones. Words in between come along unused.
#include <algorithm>
#include <bit>
#include <tuple>

#include "isa/select/plan.h"

namespace kiln::isa {
namespace {

using namespace ir;

/// Words whose first uses lie further apart than this, in IR instructions, would hold registers for too long.
constexpr uint32_t kScalarReach = 400;
constexpr uint32_t kVectorReach = 200;

struct Load {
  Value source;  // The descriptor or pointer.
  Value base;
  uint32_t arm;
  uint32_t offset;
  Value value;

  [[nodiscard]] auto place() const { return std::tie(source, base, arm); }
  bool operator<(const Load& other) const {
    return std::tuple(place(), offset, value) < std::tuple(other.place(), other.offset, other.value);
  }
};

/// How many of the loads, from the first on, one instruction should serve.
size_t batch_length(const Plan& plan, std::span<const Load> loads) {
  const Load& first = loads[0];
  const bool scalar = plan.is_scalar(first.value);
  // Behind a pointer nothing catches a read past the end.
  const bool may_overshoot = plan.function->op(first.value) != Op::LoadScalar;
  Value earliest = plan.facts[first.value].anchor;
  Value latest = earliest;
  size_t best = 1;
  for (size_t n = 1; n < loads.size() && loads[n].place() == first.place(); ++n) {
    const uint32_t bytes = loads[n].offset - first.offset;
    const uint32_t words = bytes / 4 + 1;
    earliest = std::min(earliest, plan.facts[loads[n].value].anchor);
    latest = std::max(latest, plan.facts[loads[n].value].anchor);
    if (loads[n].offset == loads[n - 1].offset || bytes % 4 != 0 || words > (scalar ? 16 : 4)) break;
    if (index(latest) - index(earliest) > (scalar ? kScalarReach : kVectorReach)) break;
    const uint32_t fetched = scalar ? std::bit_ceil(words) : words;
    if ((may_overshoot || fetched == words) && fetched <= (scalar ? 4 : 2) * (n + 1)) best = n + 1;
  }
  return best;
}

}  // namespace

void batch_loads(Plan& plan) {
  const Function& function = *plan.function;
  std::vector<Load> loads;
  loads.reserve(plan.word_loads.size());
  for (Value value : plan.word_loads) {
    const Address address = function.op(value) == Op::LoadRecord
                                ? Address{function.arg(value, 1), function[value].get(field::kOffset)}
                                : plan.address(value);
    loads.push_back({function.arg(value, 0), address.base, plan.facts[value].arm, address.offset, value});
  }
  std::sort(loads.begin(), loads.end());
  for (std::span<const Load> rest = loads; !rest.empty();) {
    const std::span members = rest.first(batch_length(plan, rest));
    Batch& batch = plan.batches.emplace_back(Batch{{members[0].base, members[0].offset}});
    for (const Load& load : members) {
      batch.words = (load.offset - batch.address.offset) / 4 + 1;
      batch.members.at(batch.words - 1) = load.value;
      plan.facts[load.value].detail = static_cast<uint32_t>(plan.batches.size());
    }
    if (plan.is_scalar(members[0].value)) batch.words = std::bit_ceil(batch.words);
    rest = rest.subspan(members.size());
  }
}

}  // namespace kiln::isa

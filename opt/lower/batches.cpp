#include "opt/lower/batches.h"

#include <algorithm>
#include <bit>

namespace kiln::opt {
namespace {

using namespace ir;
using Accesses = std::span<const WordAccess>;

auto place_of(const WordAccess& access) {
  return std::tie(access.op, access.source, access.address.base, access.apart, access.stretch, access.exits_before);
}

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

/// How many accesses, from the first on, are to different words and placed near enough to each other.
size_t within_reach(const Placement& placement, Accesses accesses, const BatchRules& rules) {
  Value earliest = placement[accesses[0].value].anchor;
  Value latest = earliest;
  size_t count = 1;
  for (; count < std::min(accesses.size(), kMostBatchedWords); ++count) {
    earliest = std::min(earliest, placement[accesses[count].value].anchor);
    latest = std::max(latest, placement[accesses[count].value].anchor);
    const bool repeats = accesses[count].address.offset == accesses[count - 1].address.offset;
    if (repeats || index(latest) - index(earliest) > rules.reach) break;
  }
  return count;
}

uint32_t most_words(const Function& function, const WordAccess& first, const BatchRules& rules) {
  if (!rules.needs_alignment) return rules.most_words;
  const int evident = std::min(trailing_zeros(function, first.address.base), std::countr_zero(first.address.offset));
  const int log_bytes = std::max(evident, function[first.value].get<int>(field::kAlign));
  return std::min(rules.most_words, 1U << std::max(log_bytes - 2, 0));
}

/// How many accesses, from the first on, one run of words should serve. `last_offset` is that of the furthest word
/// that the shader reads from their place.
size_t adjacent_length(const Function& function, Accesses accesses, const BatchRules& rules, uint32_t last_offset) {
  if (accesses.size() == 1) return 1;
  const uint32_t start = accesses[0].address.offset;
  const uint32_t most = most_words(function, accesses[0], rules);
  size_t best = 1;
  for (size_t n = 1; n < accesses.size(); ++n) {
    const uint32_t bytes = accesses[n].address.offset - start;
    const uint32_t words = bytes / 4 + 1;
    if (bytes % 4 != 0 || words > most) break;
    const uint32_t fetched = rules.powers_of_two ? std::bit_ceil(words) : words;
    const bool is_safe = rules.overread == Overread::Harmless || fetched == words ||
                         (rules.overread == Overread::UpToLastRead && start + 4 * (fetched - 1) <= last_offset);
    if (is_safe && fetched <= rules.words_for_each * (n + 1)) best = n + 1;
  }
  return best;
}

Batch batch_of(Accesses members, const BatchRules& rules, uint32_t stride) {
  Batch batch{.address = members[0].address, .stride = stride};
  for (const WordAccess& access : members) {
    batch.words = stride != 0 ? batch.words + 1 : (access.address.offset - batch.address.offset) / 4 + 1;
    batch.members.at(batch.words - 1) = access.value;
    batch.last = std::max(batch.last, access.value);
  }
  if (rules.powers_of_two) batch.words = std::bit_ceil(batch.words);
  return batch;
}

/// The accesses have one place, and are sorted by offset.
void join_at_place(const Placement& placement, Accesses accesses, std::span<const BatchRules> table,
                   std::vector<Batch>& batches) {
  const uint32_t last_offset = accesses.back().address.offset;
  // Two stores to one word must keep their order.
  const bool stay_apart = has(accesses[0].op, trait::kEffect) &&
                          std::ranges::adjacent_find(accesses, {}, &WordAccess::address) != accesses.end();
  while (!accesses.empty()) {
    const BatchRules& rules = table[accesses[0].rules];
    const Accesses near = accesses.first(stay_apart ? 1 : within_reach(placement, accesses, rules));
    const size_t adjacent = adjacent_length(placement.function(), near, rules, last_offset);
    const bool pairs = adjacent == 1 && near.size() > 1 && rules.can_pair != nullptr &&
                       rules.can_pair(near[0].address.offset, near[1].address.offset);
    const uint32_t stride = pairs ? (near[1].address.offset - near[0].address.offset) / 4 : 0;
    const size_t length = pairs ? 2 : adjacent;
    batches.push_back(batch_of(accesses.first(length), rules, stride));
    accesses = accesses.subspan(length);
  }
}

}  // namespace

void join_accesses(const Placement& placement, std::span<WordAccess> accesses, std::span<const BatchRules> table,
                   std::vector<Batch>& batches) {
  std::sort(accesses.begin(), accesses.end(), [](const WordAccess& a, const WordAccess& b) {
    return std::tuple(place_of(a), a.address.offset, a.value) < std::tuple(place_of(b), b.address.offset, b.value);
  });
  for (auto first = accesses.begin(); first != accesses.end();) {
    const auto is_elsewhere = [&](const WordAccess& other) { return place_of(other) != place_of(*first); };
    const auto last = std::find_if(first, accesses.end(), is_elsewhere);
    join_at_place(placement, {first, last}, table, batches);
    first = last;
  }
}

}  // namespace kiln::opt

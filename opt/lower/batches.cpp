#include "opt/lower/batches.h"

#include <algorithm>
#include <bit>

namespace kiln::opt {
namespace {

using namespace ir;

/// How many neighbours by offset are searched for partners. Where a loop over rows has been unrolled, the words between
/// two that are read together belong to other trips.
constexpr size_t kNeighbours = 32;

/// Accesses with the same key may be joined. Two fields share a word, which halves the comparisons of the sort.
auto place_of(const WordAccess& access) {
  const auto both = [](auto high, auto low) { return static_cast<uint64_t>(high) << 32 | static_cast<uint64_t>(low); };
  return std::tuple(both(access.source, access.address.base), both(access.op, access.stretch),
                    both(access.apart, access.exits_before));
}

bool comes_before(const WordAccess& a, const WordAccess& b) {
  if (const auto order = place_of(a) <=> place_of(b); order != 0) return order < 0;
  return a.address.offset != b.address.offset ? a.address.offset < b.address.offset : a.value < b.value;
}

uint32_t end_of(const WordAccess& access) { return access.address.offset + 4 * access.words; }

/// The part of the function in which some accesses are placed.
struct Extent {
  Value earliest;
  Value latest;

  [[nodiscard]] Extent with(Extent other) const {
    return {std::min(earliest, other.earliest), std::max(latest, other.latest)};
  }
  [[nodiscard]] uint32_t length() const { return index(latest) - index(earliest); }
};

/// Joins the accesses of one place, which are sorted by offset. One that has joined a batch loses its value.
class Joiner {
 public:
  Joiner(const Placement& placement, std::span<const BatchRules> table, std::vector<Batch>& batches)
      : placement_(placement), table_(table), batches_(batches) {}

  void join(std::span<WordAccess> accesses) {
    const auto overlap = [](const WordAccess& a, const WordAccess& b) { return end_of(a) > b.address.offset; };
    // Two stores to one word must keep their order.
    const bool stay_apart =
        has(accesses[0].op, trait::kEffect) && std::ranges::adjacent_find(accesses, overlap) != accesses.end();
    last_offset_ = accesses.back().address.offset;
    pairable_.clear();
    for (size_t n = 0; n < accesses.size(); ++n) {
      if (accesses[n].value == kNone) continue;
      add_run(accesses.subspan(n, stay_apart ? 1 : std::min(accesses.size() - n, kNeighbours)), !stay_apart);
    }
  }

 private:
  /// A batch that may yet become the first half of a pair.
  struct Half {
    size_t batch;
    Extent extent;
  };

  [[nodiscard]] Extent extent_of(const WordAccess& access) const {
    return {placement_[access.value].anchor, placement_[access.value].anchor};
  }

  [[nodiscard]] uint32_t aligned_words(const WordAccess& access) const {
    const Function& function = placement_.function();
    const int evident =
        std::min(trailing_zeros(function, access.address.base), std::countr_zero(access.address.offset));
    const int log_bytes = std::max(evident, function[access.value].get<int>(field::kAlign));
    return 1U << std::max(log_bytes - 2, 0);
  }

  [[nodiscard]] bool is_worth_a_run(const BatchRules& rules, uint32_t start, uint32_t words, uint32_t used) const {
    const uint32_t fetched = rules.width_for(words);
    const bool is_safe = rules.overread == Overread::Harmless || fetched == words ||
                         (rules.overread == Overread::UpToLastRead && start + 4 * (fetched - 1) <= last_offset_);
    return is_safe && fetched <= rules.words_for_each * used;
  }

  /// Makes a batch of the first access and those of the others that one run of words should serve.
  void add_run(std::span<WordAccess> accesses, bool may_pair) {
    const BatchRules& rules = table_[accesses[0].rules];
    const uint32_t start = accesses[0].address.offset;
    const uint32_t aligned = rules.needs_alignment ? aligned_words(accesses[0]) : rules.most_words;
    const uint32_t most = std::min(rules.most_words, aligned);
    std::array<WordAccess*, kMostBatchedWords> members{accesses.data()};
    size_t count = 1;
    size_t best = 1;
    uint32_t used = accesses[0].words;
    Extent extent = extent_of(accesses[0]);
    Extent best_extent = extent;
    for (WordAccess& access : accesses.subspan(1)) {
      const uint32_t bytes = access.address.offset - start;
      if (bytes / 4 >= most) break;
      if (access.value == kNone || bytes % 4 != 0 || access.address.offset < end_of(*members[count - 1])) continue;
      if (access.guards < accesses[0].guards) continue;
      const Extent wider = extent.with(extent_of(access));
      if (bytes / 4 + access.words > most || wider.length() > rules.reach) continue;
      members[count++] = &access;
      extent = wider;
      used += access.words;
      if (is_worth_a_run(rules, start, bytes / 4 + access.words, used)) {
        best = count;
        best_extent = extent;
      }
    }

    Batch& batch = batches_.emplace_back(Batch{.address = accesses[0].address});
    for (WordAccess* member : std::span(members).first(best)) {
      const uint32_t position = (member->address.offset - start) / 4;
      batch.words = position + member->words;
      batch.last = std::max(batch.last, member->value);
      batch.members.at(position) = std::exchange(member->value, kNone);
    }
    batch.words = rules.width_for(batch.words);
    if (may_pair && rules.can_pair != nullptr && batch.words <= std::min(aligned, 2U)) pair_last(rules, best_extent);
  }

  /// Makes the last batch the second half of an earlier one, or leaves it to wait for a later one.
  void pair_last(const BatchRules& rules, Extent extent) {
    const Batch& second = batches_.back();
    const auto fits = [&](const Half& half) {
      const Batch& first = batches_[half.batch];
      return first.words == second.words && first.address.offset + 4 * first.words <= second.address.offset &&
             half.extent.with(extent).length() <= rules.reach &&
             rules.can_pair(first.address.offset, second.address.offset, first.words);
    };
    const auto half = std::ranges::find_if(pairable_, fits);
    if (half == pairable_.end()) {
      if (pairable_.size() == kNeighbours) pairable_.erase(pairable_.begin());
      pairable_.push_back({batches_.size() - 1, extent});
      return;
    }
    Batch& first = batches_[half->batch];
    std::copy_n(second.members.begin(), second.words, first.members.begin() + first.words);
    first.words += second.words;
    first.stride = (second.address.offset - first.address.offset) / 4;
    first.last = std::max(first.last, second.last);
    pairable_.erase(half);
    batches_.pop_back();
  }

  const Placement& placement_;
  std::span<const BatchRules> table_;
  std::vector<Batch>& batches_;
  uint32_t last_offset_ = 0;  // Of the furthest word that the shader reads from this place.
  std::vector<Half> pairable_;
};

}  // namespace

int trailing_zeros(const Function& function, Value value, int depth) {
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

void join_accesses(const Placement& placement, std::span<WordAccess> accesses, std::span<const BatchRules> table,
                   std::vector<Batch>& batches) {
  // They were found from the bottom up, and most shaders read in rising order.
  std::ranges::reverse(accesses);
  std::sort(accesses.begin(), accesses.end(),
            [](const WordAccess& a, const WordAccess& b) { return comes_before(a, b); });
  Joiner joiner(placement, table, batches);
  for (auto first = accesses.begin(); first != accesses.end();) {
    const auto is_elsewhere = [&](const WordAccess& other) { return place_of(other) != place_of(*first); };
    const auto last = std::find_if(first, accesses.end(), is_elsewhere);
    joiner.join({first, last});
    first = last;
  }
}

}  // namespace kiln::opt

#include "api/search.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::api {
namespace {

// The work of each step for one instruction of the linked shaders, in tenths of a plain compile.
constexpr int64_t kReadWork = 2, kLinkWork = 2, kGenerateWork = 6, kRetryWork = 4;
/// A driver's compiler typically takes as long as seven plain compiles, and seldom less than four.
constexpr int64_t kAllowedWork = 42;
/// It also has a fixed cost, of a plain compile of some 300 instructions, in which a small shader can be unrolled far.
constexpr int64_t kFixedWork = 3000;
/// Ratings overlook too much for a smaller gain to be worth other code.
constexpr double kMostCostShare = 0.99;

/// A driver's compiler may unroll less, so the copies earn only half the allowance, and none beyond this growth.
constexpr int64_t kMostCountedGrowth = 6;

int64_t size_of(const Candidate& candidate) { return api::size_of(candidate.shaders); }

/// What is left after the first candidate has been read and linked.
int64_t allowance_for(int64_t size, int64_t written_size) {
  const int64_t counted = std::min({size, (size + written_size) / 2, kMostCountedGrowth * written_size});
  return kFixedWork + kAllowedWork * counted - (kReadWork + kLinkWork) * size;
}

/// Costs decide how code is copied and whether it branches, so code with the same operations is hardly any other.
std::vector<ir::Op> operations_of(const Candidate& candidate) {
  std::vector<ir::Op> operations;
  for (const ir::Shader& shader : candidate.shaders) {
    for (ir::Value value : shader.body.all()) operations.push_back(shader.body.op(value));
  }
  return operations;
}

/// More code costs every other shader room in the caches, which no rating sees. So twice the size must be a sixth
/// cheaper.
bool beats(isa::Rating rating, isa::Rating best, double growth) {
  const double cost = rating.cost * std::sqrt(std::sqrt(std::max(growth, 1.0)));
  return rating.guessed_loops == best.guessed_loops && cost < kMostCostShare * best.cost;
}

class CostSearch {
 public:
  CostSearch(Candidate first, const SearchSteps& steps, int64_t allowance)
      : steps_(steps), best_(std::move(first)), seen_{operations_of(best_)}, work_left_(allowance) {}

  void attempt(const isa::Variation& variation) {
    if (!can_afford(kLinkWork + kGenerateWork, best_)) return;
    opt::Options options = best_.options;
    variation.apply(options.costs);
    std::optional<Candidate> candidate = unless_refused([&] { return steps_.link(options); });
    spend(kLinkWork, candidate ? *candidate : best_);
    if (!candidate || !is_new(*candidate) || !can_afford(kGenerateWork, *candidate)) return;
    // The default is not rated before it has a rival, since most pipelines never get one.
    if (!best_rating_) {
      spend(kGenerateWork, best_);
      best_rating_ = steps_.rate(best_);
    }
    spend(kGenerateWork, *candidate);
    const std::optional<isa::Rating> rating = unless_refused([&] { return steps_.rate(*candidate); });
    const double growth = static_cast<double>(size_of(*candidate)) / static_cast<double>(size_of(best_));
    if (!rating || !beats(*rating, *best_rating_, growth)) return;
    best_ = std::move(*candidate);
    best_rating_ = rating;
  }

  SearchResult finish() {
    spend(kGenerateWork, best_);
    const int64_t retries = std::max<int64_t>(work_left_, 0) / (kRetryWork * size_of(best_));
    return {std::move(best_), static_cast<uint32_t>(retries)};
  }

 private:
  /// More unrolling, say, can exceed a limit that the default keeps.
  template <class Step>
  static std::optional<std::invoke_result_t<Step>> unless_refused(const Step& step) {
    try {
      return step();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Internal) throw;
      return std::nullopt;
    }
  }

  bool is_new(const Candidate& candidate) {
    std::vector<ir::Op> operations = operations_of(candidate);
    if (std::ranges::count(seen_, operations) != 0) return false;
    seen_.push_back(std::move(operations));
    return true;
  }

  /// The default's code must be made in any case.
  [[nodiscard]] bool can_afford(int64_t work, const Candidate& candidate) const {
    const int64_t reserved = best_rating_ ? 0 : kGenerateWork * size_of(best_);
    return work * size_of(candidate) + reserved <= work_left_;
  }
  void spend(int64_t work, const Candidate& candidate) { work_left_ -= work * size_of(candidate); }

  const SearchSteps& steps_;
  Candidate best_;
  std::optional<isa::Rating> best_rating_;
  std::vector<std::vector<ir::Op>> seen_;
  int64_t work_left_;
};

}  // namespace

int64_t size_of(std::span<const ir::Shader> shaders) {
  int64_t size = 0;
  for (const ir::Shader& shader : shaders) size += shader.body.size();
  return size;
}

std::vector<isa::Variation> variations_for(std::span<const ir::Shader> shaders, std::span<const isa::Variation> all) {
  std::vector<isa::Variation> variations;
  for (const isa::Variation& variation : all) {
    const auto is_concerned = [&](const ir::Shader& shader) { return shader.body.may_have(variation.concerns); };
    if (std::ranges::any_of(shaders, is_concerned)) variations.push_back(variation);
  }
  return variations;
}

SearchResult search_costs(Candidate first, std::span<const isa::Variation> variations, const SearchSteps& steps,
                          std::optional<int64_t> written_size) {
  const int64_t size = size_of(first.shaders);
  CostSearch search(std::move(first), steps, allowance_for(size, written_size.value_or(size)));
  for (const isa::Variation& variation : variations) search.attempt(variation);
  return search.finish();
}

}  // namespace kiln::api

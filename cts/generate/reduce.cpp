#include "cts/generate/reduce.h"

namespace kiln::cts::generate {
namespace {

class Reducer {
 public:
  Reducer(Trial trial, const std::function<bool(const Trial&)>& still_fails)
      : best_(std::move(trial)), program_(make_program(best_.plan)), still_fails_(still_fails) {}

  Trial run() {
    for (size_t before = 0; before != program_.size();) {
      before = program_.size();
      drop_options();
      for (size_t n = 0; n < program_.parts.size();) n += remove_part(n) || replace_part(n) ? 0 : 1;
      drop_lanes();
    }
    return best_;
  }

 private:
  bool adopt(Trial candidate) {
    if (!still_fails_(candidate)) return false;
    best_ = std::move(candidate);
    program_ = make_program(best_.plan);
    return true;
  }

  void drop_options() {
    for (auto n = std::ssize(best_.options) - 1; n >= 0; --n) {
      Trial candidate = best_;
      candidate.options.erase(candidate.options.begin() + n);
      adopt(std::move(candidate));
    }
  }

  void drop_lanes() {
    for (const uint32_t lanes : {1U, 4U, 8U, 16U, best_.plan.subgroup_size}) {
      Trial candidate = best_;
      candidate.plan.lanes = lanes;
      if (lanes < best_.plan.lanes && adopt(std::move(candidate))) return;
    }
  }

  /// Only an edit that shortens the program is tried, so the search ends.
  bool edit(size_t n, const Part& replacement) {
    Trial candidate = best_;
    candidate.plan.edits[program_.parts[n].key] = replacement;
    return make_program(candidate.plan).size() < program_.size() && adopt(std::move(candidate));
  }

  bool remove_part(size_t n) { return edit(n, {}); }

  /// By one of its nearest descendants of the same sort.
  bool replace_part(size_t n) {
    const Part part = program_.parts[n];
    for (size_t inner = n + 1; inner <= n + part.descendants; ++inner) {
      const Part descendant = program_.parts[inner];
      if (descendant.sort != part.sort) continue;
      if (edit(n, descendant)) return true;
      inner += descendant.descendants;
    }
    return false;
  }

  Trial best_;
  Program program_;
  const std::function<bool(const Trial&)>& still_fails_;
};

}  // namespace

Trial reduce(Trial trial, const std::function<bool(const Trial&)>& still_fails) {
  return Reducer(std::move(trial), still_fails).run();
}

}  // namespace kiln::cts::generate

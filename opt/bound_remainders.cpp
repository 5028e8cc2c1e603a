// Tells `unroll` how short the loop over a remainder is. Work in blocks of C items ends with such a loop:
//
//   if i + C <= n { a whole block } else if i < n { for k < n - i { one item } }
//
// Where both `n < i + C` and `i < n` hold as unsigned words, `i + C` has not wrapped, since it is above `i`. So
// `n - i` is from 1 to C - 1, and the pass clamps it to that, which changes no value. For C = 2 it is the constant 1,
// and for C = 1 the code cannot be reached. The conditions are those of the ifs around the difference, and the
// opposites of those before it that jump away.
#include <algorithm>
#include <vector>

#include "ir/induction.h"
#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Only so many of the latest conditions are looked at, which keeps the pass linear.
constexpr size_t kGuardsSeen = 8;

/// That `lesser < greater` holds as unsigned words, up to the marker that ends an arm or a body.
struct Guard {
  Value lesser;
  Value greater;
  Value until;
};

struct Remainder {
  Value difference;
  uint32_t most;
  bool bounds_loop = false;
};

class RemainderFinder {
 public:
  RemainderFinder(const Function& function, uint32_t largest_block) : function_(function), largest_(largest_block) {}

  /// Those that a loop counts to, in order.
  std::vector<Remainder> find() {
    ends_.push_back(function_.all().last);
    for (Value value : function_.all()) {
      const Op op = function_.op(value);
      if (op == Op::ISub) note_difference(value);
      if (op == Op::Loop && !found_.empty()) note_loop(value);
      if (has(op, trait::kControl) && op != Op::Break) pass_marker(value);
    }
    std::erase_if(found_, [](const Remainder& remainder) { return !remainder.bounds_loop; });
    return std::move(found_);
  }

 private:
  void pass_marker(Value marker) {
    while (!guards_.empty() && guards_.back().until <= marker) guards_.pop_back();
    const Op op = function_.op(marker);
    if (!opens_construct(op)) ends_.pop_back();
    if (op == Op::If) {
      ends_.push_back(function_.else_of(marker));
      assume(function_.arg(marker, 0), true);
    } else if (op == Op::Else) {
      ends_.push_back(function_.end_of(function_.begin_of(marker)));
      assume(function_.arg(function_.begin_of(marker), 0), false);
    } else if (opens_construct(op)) {
      ends_.push_back(function_.end_of(marker));
    } else if (op == Op::EndIf && function_.ends_in_break(function_.arm(function_.begin_of(marker), 0))) {
      assume(function_.arg(function_.begin_of(marker), 0), false);
    }
  }

  void assume(Value condition, bool holds) {
    if (function_.op(condition) == Op::Not) return assume(function_.arg(condition, 0), !holds);
    if (function_.op(condition) == (holds ? Op::ULt : Op::UGe))
      guards_.push_back({function_.arg(condition, 0), function_.arg(condition, 1), ends_.back()});
  }

  void note_difference(Value difference) {
    if (function_.type(difference) != k32) return;
    const Value end = function_.arg(difference, 0);
    const Value start = function_.arg(difference, 1);
    const Progression first = split_sum(function_, start);
    bool has_begun = false;
    uint32_t block = 0;
    for (const Guard& guard : std::span(guards_).last(std::min(guards_.size(), kGuardsSeen))) {
      has_begun |= guard.lesser == start && guard.greater == end;
      if (guard.lesser != end) continue;
      const Progression beyond = split_sum(function_, guard.greater);
      if (beyond.base == first.base) block = static_cast<uint32_t>(beyond.start - first.start);
    }
    if (has_begun && block != 0 && block <= largest_) found_.push_back({difference, block - 1});
  }

  void note_loop(Value loop) {
    const Value test = next_exit(function_, loop, next(loop)).condition;
    for (Value operand : function_.args(test)) {
      const auto found = std::ranges::lower_bound(found_, operand, {}, &Remainder::difference);
      if (found != found_.end() && found->difference == operand) found->bounds_loop = true;
    }
  }

  const Function& function_;
  uint32_t largest_;
  std::vector<Guard> guards_;
  std::vector<Value> ends_;  // Of the open arms and bodies.
  std::vector<Remainder> found_;
};

class RemainderClamper : public Rebuilder {
 public:
  RemainderClamper(Function& function, Workspace& workspace, std::span<const Remainder> remainders)
      : Rebuilder(function, workspace), remainders_(remainders) {}

 private:
  Value visit(Value value) override {
    if (old.op(value) != Op::ISub) return copy(value);
    const auto found = std::ranges::lower_bound(remainders_, value, {}, &Remainder::difference);
    if (found == remainders_.end() || found->difference != value) return copy(value);
    if (found->most <= 1) return b.word(found->most);
    const Value at_least_one = b.alu(Op::UMax, copy(value), b.word(1));
    return b.alu(Op::UMin, at_least_one, b.word(found->most));
  }

  std::span<const Remainder> remainders_;
};

}  // namespace

bool bound_remainders(Shader& shader, Context& context) {
  if (!shader.body.may_have(Op::Loop) || !shader.body.may_have(Op::ISub)) return false;
  const std::vector<Remainder> found = RemainderFinder(shader.body, context.options.costs.indexing_loop.trips).find();
  if (!found.empty()) RemainderClamper(shader.body, context.workspace, found).run();
  return !found.empty();
}

}  // namespace kiln::opt

// Replaces a load from memory that may change by the value that an earlier load got there, or that a store to shared
// memory put there, if nothing that could write that memory lies between.
//
//   store_shared a, x; y = load_shared a    =>    store_shared a, x; y = x
//
// Without a barrier or a coherent access, what another lane writes need not become visible. A store to a buffer is not
// forwarded, since it may have been out of range, or made by a helper lane.
#include <algorithm>
#include <array>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Remembering a value holds its register, and bounds the search.
constexpr size_t kRemembered = 24;

bool is_plain_load(const Inst& inst) {
  return (inst.op == Op::LoadShared || inst.op == Op::LoadBuffer || inst.op == Op::LoadGlobal) && !inst.is_pure() &&
         !inst.get<bool>(field::kCoherent);
}

class Finder {
 public:
  explicit Finder(const Function& function) : function_(function) {}

  /// Pairs of a load and the value that stands for it, in the order of the loads.
  std::vector<std::array<Value, 2>> run() {
    for (Value value : function_.all()) {
      const Inst& inst = function_[value];
      if (!has(inst.op, trait::kControl | trait::kLoad | trait::kEffect) || inst.is(flag::kReadOnly)) continue;
      if (inst.op == Op::Else || closes_construct(inst.op)) {
        std::erase_if(known_, [&](Value access) { return access > function_.begin_of(value); });
      } else if (inst.op == Op::Loop) {
        enter_loop(value);
      } else if (is_plain_load(inst)) {
        load(value);
      } else {
        forget_changed_by(value);
        if (inst.op == Op::StoreShared && !inst.get<bool>(field::kCoherent)) remember(value);
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_shared(Value access) const { return has(function_.op(access), trait::kSharedAccess); }
  [[nodiscard]] Value data_of(Value access) const {
    return function_.op(access) == Op::StoreShared ? function_.arg(access, 1) : access;
  }

  [[nodiscard]] bool holds(Value access, Value load) const {
    if (function_.op(access) != function_.op(load) && !(is_shared(access) && is_shared(load))) return false;
    const std::span<const Value> place = function_.args(load);
    return std::equal(place.begin(), place.end(), function_.args(access).begin()) &&
           function_[access].get(field::kOffset) == function_[load].get(field::kOffset) &&
           function_.type(data_of(access)) == function_.type(load);
  }

  void load(Value load) {
    const auto same = std::ranges::find_if(known_, [&](Value access) { return holds(access, load); });
    if (same == known_.end()) return remember(load);
    found_.push_back({load, data_of(*same)});
  }

  void remember(Value access) {
    if (known_.size() == kRemembered) known_.erase(known_.begin());
    known_.push_back(access);
  }

  /// A coherent load may be what tells a lane that others have written.
  [[nodiscard]] bool may_change_memory(Value value) const {
    const Inst& inst = function_[value];
    return has(inst.op, trait::kEffect) || (has(inst.op, trait::kLoad) && inst.get<bool>(field::kCoherent));
  }

  void forget_changed_by(Value value) {
    if (!may_change_memory(value)) return;
    const Inst& inst = function_[value];
    const bool orders = inst.op == Op::Barrier || has(inst.op, trait::kLoad) || inst.type != kVoid;
    std::erase_if(known_, [&](Value access) { return orders || is_shared(access) == is_shared(value); });
  }

  /// What a later trip changes is as good as changed already.
  void enter_loop(Value loop) {
    if (known_.empty()) return;
    const Range body = function_.body(loop);
    first_change_ = std::max(first_change_, body.first);
    while (first_change_ < body.last && !may_change_memory(first_change_)) first_change_ = next(first_change_);
    for (Value value = first_change_; value < body.last && !known_.empty(); value = next(value))
      forget_changed_by(value);
  }

  const Function& function_;
  std::vector<Value> known_;  // Accesses that dominate this point, and whose memory is as they left it.
  std::vector<std::array<Value, 2>> found_;
  Value first_change_ = kNone;  // Nothing changes memory from the latest loop up to here, so a nest is searched once.
};

class Forwarder : public Rebuilder {
 public:
  Forwarder(Function& function, Context& context, std::span<const std::array<Value, 2>> found)
      : Rebuilder(function, context.workspace, simplifier_of(function)), found_(found) {}

 private:
  Value visit(Value value) override {
    if (!is_plain_load(old[value])) return copy(value);
    const auto match = std::ranges::lower_bound(found_, std::array{value, kNone});
    const bool is_known = match != found_.end() && (*match)[0] == value && live[(*match)[1]];
    return is_known ? map((*match)[1]) : copy(value);
  }

  std::span<const std::array<Value, 2>> found_;
};

}  // namespace

bool forward_loads(Shader& shader, Context& context) {
  // Where nothing writes, loads are read-only, and the builder has merged them.
  if (!shader.body.may_have_traits(trait::kWritesMemory | trait::kSharedAccess)) return false;
  const std::vector<std::array<Value, 2>> found = Finder(shader.body).run();
  if (found.empty()) return false;
  Forwarder(shader.body, context, found).run();
  return true;
}

}  // namespace kiln::opt

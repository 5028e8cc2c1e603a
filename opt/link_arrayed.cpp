// Links a stage to a following tessellation or geometry stage. A load of what is only ever given one constant becomes
// that constant, a load of what nobody stores becomes 0, and then the stores that nobody reads go. Where a store has
// not run, the load is undefined, so it may as well be the constant.
//
// Nothing is renumbered, since the target gives memory only to the components that are read.
#include <algorithm>
#include <optional>
#include <vector>

#include "ir/arrayed.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool stores_output(Op op) { return op == Op::StoreOutput || op == Op::StoreArrayedOutput; }

/// What the producer's stores put into its outputs.
class StoredValues {
 public:
  explicit StoredValues(const Function& producer) {
    for (Value value : producer.all()) {
      if (stores_output(producer.op(value)))
        note(producer[producer.args(value).back()], touched_components(producer, value));
    }
  }

  /// The one constant that these components can hold, if there is no other value.
  [[nodiscard]] std::optional<uint64_t> constant_in(const ComponentSet& components) const {
    if ((components & varying_).any()) return std::nullopt;
    std::optional<uint64_t> found;
    for (const Constant& constant : constants_) {
      if ((components & constant.components).none()) continue;
      if (found) return std::nullopt;
      found = constant.bits;
    }
    return found.value_or(0);
  }

 private:
  /// A table of constants is not worth a search for each load.
  static constexpr size_t kMaxConstants = 16;

  struct Constant {
    uint64_t bits = 0;
    ComponentSet components;
  };

  void note(const Inst& data, const ComponentSet& touched) {
    auto constant = std::ranges::find(constants_, data.imm, &Constant::bits);
    const bool has_room = constant != constants_.end() || constants_.size() < kMaxConstants;
    if (data.op != Op::Const || data.type != k32 || !has_room) {
      varying_ |= touched;
      return;
    }
    if (constant == constants_.end()) constant = constants_.insert(constant, {data.imm, {}});
    constant->components |= touched;
  }

  ComponentSet varying_;
  std::vector<Constant> constants_;
};

bool replace_constant_loads(const Function& producer, Function& consumer) {
  const StoredValues stored(producer);
  bool changed = false;
  for (Value value : consumer.all()) {
    Inst& inst = consumer[value];
    if (inst.op != Op::LoadArrayedInput) continue;
    const std::optional<uint64_t> bits = stored.constant_in(touched_components(consumer, value));
    if (!bits) continue;
    inst = {.op = Op::Const, .type = inst.type, .imm = *bits};
    consumer.simplified = false;
    changed = true;
  }
  return changed;
}

ComponentSet touched_by(const Function& function, Op op, Liveness& live) {
  live.compute(function);
  ComponentSet touched;
  for (Value value : function.all()) {
    if (function.op(value) == op && live[value]) touched |= touched_components(function, value);
  }
  return touched;
}

}  // namespace

bool link_arrayed(Shader& producer, Shader& consumer, Context& context) {
  bool changed = replace_constant_loads(producer.body, consumer.body);
  Liveness& live = context.workspace.liveness;
  ComponentSet read = touched_by(consumer.body, Op::LoadArrayedInput, live);
  if (producer.stage == Stage::TessControl) read |= touched_by(producer.body, Op::LoadArrayedOutput, live);

  for (Value value : producer.body.all()) {
    Inst& inst = producer.body[value];
    // The tessellator reads the levels.
    if (!stores_output(inst.op) || inst.get(field::kSlot) >= slot::kTessLevelOuter) continue;
    if ((touched_components(producer.body, value) & read).any()) continue;
    inst = Inst{};
    changed = true;
  }
  return changed;
}

}  // namespace kiln::opt

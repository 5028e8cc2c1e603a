// Links a stage to a following tessellation or geometry stage: stores that nobody reads go, and a load of what nobody
// stores becomes 0. Nothing is renumbered, since the target gives memory only to the components that are read.
#include "ir/arrayed.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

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
  Liveness& live = context.workspace.liveness;
  ComponentSet read = touched_by(consumer.body, Op::LoadArrayedInput, live);
  if (producer.stage == Stage::TessControl) read |= touched_by(producer.body, Op::LoadArrayedOutput, live);

  bool changed = false;
  ComponentSet written;
  for (Value value : producer.body.all()) {
    Inst& inst = producer.body[value];
    if (inst.op != Op::StoreOutput && inst.op != Op::StoreArrayedOutput) continue;
    const ComponentSet touched = touched_components(producer.body, value);
    written |= touched;
    // The tessellator reads the levels.
    if ((touched & read).any() || inst.get(field::kSlot) >= slot::kTessLevelOuter) continue;
    inst = Inst{};
    changed = true;
  }
  for (Value value : consumer.body.all()) {
    Inst& inst = consumer.body[value];
    if (inst.op != Op::LoadArrayedInput || (touched_components(consumer.body, value) & written).any()) continue;
    inst = {.op = Op::Const, .type = inst.type};
    consumer.body.simplified = false;
    changed = true;
  }
  return changed;
}

}  // namespace kiln::opt

#include "api/check_interface.h"

#include <fmt/core.h>

#include "ir/arrayed.h"
#include "ir/diagnostic.h"

namespace kiln::api {
namespace {

using namespace ir;

/// Of a vertex or of the patch, which share their locations.
ComponentSet components_read(const Function& function, Liveness& live) {
  live.compute(function);
  ComponentSet read;
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    if (!live[value]) continue;
    if (inst.op == Op::LoadArrayedInput) read |= touched_components(function, value);
    if (inst.op == Op::LoadInput || inst.op == Op::Interpolate)
      read.set(4 * inst.get(field::kSlot) + inst.get(field::kComponent));
  }
  return read | read >> kVertexComponents;
}

bool is_float(InterfaceSlot declared) { return declared.kind == NumberKind::Float; }

std::string describe(InterfaceSlot declared) {
  if (declared.components == 0) return "nothing";
  std::string swizzle;
  for (uint32_t n = 0; n < 4; ++n) {
    if ((declared.components >> n & 1) != 0) swizzle += "xyzw"[n];
  }
  return fmt::format("{} .{}", is_float(declared) ? "float" : "integer or 64-bit", swizzle);
}

}  // namespace

void check_interface(const Shader& producer, std::string_view producer_name, const Shader& consumer,
                     Liveness& scratch) {
  const ComponentSet read = components_read(consumer.body, scratch);
  for (uint32_t location = 0; location < slot::kLocationCount; ++location) {
    const InterfaceSlot input = consumer.inputs[location];
    const InterfaceSlot output = producer.outputs[location];
    const uint32_t unmatched = input.components & ~(is_float(input) == is_float(output) ? output.components : 0);
    if ((read >> (4 * location) & ComponentSet(unmatched)).none()) continue;
    bad_input(fmt::format(
        "the stages' interfaces disagree at location {}: this shader reads {}, but {} outputs {} there; give the input "
        "and the output the same location and type",
        location, describe(input), producer_name, describe(output)));
  }
}

}  // namespace kiln::api

// Fits the outputs of the last stage before the rasteriser to what the fragment shader reads. Each component that it
// reads becomes a constant, or shares a component that carries the same value, or gets the next free one. Hardware
// chooses flat shading for a whole slot, so interpolated components come first and flat ones start a new slot.
//
// Both shaders are edited in place. `dead-code` comes before this pass for the consumer, so each of its inputs counts
// as read, and after it for the producer.
#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "ir/op_set.h"
#include "opt/passes.h"
#include "opt/varyings.h"

namespace kiln::opt {
namespace {

using namespace ir;

void move_to(Inst& inst, uint32_t position, Interface& interface, bool flat) {
  inst.set(field::kSlot, position / 4);
  inst.set(field::kComponent, position % 4);
  interface[position / 4].components |= 1U << position % 4;
  interface[position / 4].kind = flat ? NumberKind::Unsigned : NumberKind::Float;
}

/// The instructions of these kinds that name a location.
std::vector<Value> find_generic(const Function& function, Op op, Op other_op) {
  std::vector<Value> found;
  found.reserve(function.most(op) + function.most(other_op));
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    if ((inst.op == op || inst.op == other_op) && inst.get(field::kSlot) < slot::kLocationCount) found.push_back(value);
  }
  return found;
}

std::vector<Value> find_inputs(const Function& consumer) {
  return find_generic(consumer, Op::LoadInput, Op::Interpolate);
}

using Values = std::span<const Value>;

Varyings survey(const Function& producer, Values outputs, const Function& consumer, Values inputs) {
  Varyings varyings;
  for (Value value : outputs) {
    Varying& varying = varyings.name(position_of(producer[value]));
    const Value data = producer.args(value).back();
    const bool same_constant = producer.is_constant(data) && (varying.store == kNone || varying.value == data);
    varying.value = producer.op(value) == Op::StoreOutput || same_constant ? data : value;
    varying.store = value;
    varying.exact |= producer[value].is(flag::kExact);
  }
  for (Value value : inputs) {
    Varying& varying = varyings.name(position_of(consumer[value]));
    (consumer.op(value) == Op::LoadInput ? varying.flat : varying.interpolated) = true;
  }
  return varyings;
}

PerValue<uint8_t> find_uniform_values(const Function& producer) {
  static constexpr OpSet kFollowOperands = OpSet::where([](Op op) {
    return has(op, trait::kAlu | trait::kFloating) || op == Op::Extract || op == Op::Descriptor || op == Op::LoadPush;
  });
  PerValue<uint8_t> uniform;
  uniform.reset(producer.size());
  uniform[kNone] = 1;
  for (Value value : producer.all()) {
    const Inst& inst = producer[value];
    uint8_t is_uniform = kFollowOperands.has(inst.op) || (inst.op == Op::LoadBuffer && inst.is(flag::kReadOnly));
    producer.visit_args(value, [&](Value arg) { is_uniform &= uniform[arg]; });
    uniform[value] = is_uniform;
  }
  return uniform;
}

/// What has one value for the whole draw needs no interpolation. It is made flat unless that takes another slot.
void flatten_uniform(Varyings& varyings, const Function& producer, const PerValue<uint8_t>& uniform) {
  const auto travels = [&](const Varying& v) { return !has(producer.op(v.value), trait::kFloating); };
  const auto can_flatten = [&](const Varying& v) { return travels(v) && v.interpolated && uniform[v.value] != 0; };
  const auto smooth = std::ranges::count_if(varyings, [&](const Varying& v) { return travels(v) && v.interpolated; });
  const auto flat = std::ranges::count_if(varyings, [&](const Varying& v) { return travels(v) && v.flat; });
  const auto slots = [&](auto moved) { return (smooth - moved + 3) / 4 + (flat + moved + 3) / 4; };
  auto moved = std::ranges::count_if(varyings, can_flatten);
  while (moved > 0 && slots(moved) > slots(0)) --moved;
  for (Varying& varying : varyings) {
    if (!can_flatten(varying) || moved-- <= 0) continue;
    varying.interpolated = false;
    varying.flat = true;
  }
}

/// Returns false if the varyings cannot be packed, which takes a shader that mixes flat and interpolated reads.
bool assign_positions(Varyings& varyings, const Function& producer) {
  std::array<Value, kComponentCount> carried{};
  uint32_t count = 0;
  for (bool flat : {false, true}) {
    const uint32_t first = count = (count + 3) / 4 * 4;
    for (Varying& varying : varyings) {
      if (varying.flat && varying.interpolated) return false;
      if (!(flat ? varying.flat : varying.interpolated) || has(producer.op(varying.value), trait::kFloating)) continue;
      varying.position = std::find(carried.begin() + first, carried.begin() + count, varying.value) - carried.begin();
      if (varying.position == kComponentCount) return false;
      if (varying.position == count) carried[count++] = varying.value;
    }
  }
  return true;
}

void rewrite_inputs(Shader& consumer, Values inputs, const Varyings& varyings, const Function& producer) {
  std::fill_n(consumer.inputs.begin(), slot::kLocationCount, InterfaceSlot{});
  for (Value value : inputs) {
    Inst& inst = consumer.body[value];
    const Varying& varying = varyings[position_of(inst)];
    if (varying.position != kComponentCount) {
      if (varying.flat) inst = {.op = Op::LoadInput, .type = inst.type};
      move_to(inst, varying.position, consumer.inputs, varying.flat);
    } else {
      const uint64_t bits = producer.is_constant(varying.value) ? producer[varying.value].imm : 0;
      inst = {.op = Op::Const, .type = inst.type, .imm = bits & inst.type.mask()};
      consumer.body.simplified = false;
    }
  }
}

void rewrite_outputs(Shader& producer, Values outputs, Varyings& varyings) {
  std::fill_n(producer.outputs.begin(), slot::kLocationCount, InterfaceSlot{});
  // Of the varyings that share a component, the first is stored.
  std::array<Varying*, kComponentCount + 1> carriers{};
  for (Varying& varying : varyings) {
    Varying*& carrier = carriers[varying.position];
    if (carrier == nullptr) carrier = &varying;
    carrier->exact |= varying.exact;
  }
  for (Value value : outputs) {
    Inst& inst = producer.body[value];
    const Varying& varying = varyings[position_of(inst)];
    if (varying.position == kComponentCount || carriers[varying.position] != &varying) {
      inst = Inst{};
    } else {
      move_to(inst, varying.position, producer.outputs, varying.flat);
      if (varying.exact) inst.flags |= flag::kExact;
    }
  }
}

}  // namespace

bool link_varyings(Shader& producer, Shader& consumer, Context& context) {
  if (consumer.stage != Stage::Fragment) return link_arrayed(producer, consumer, context);
  const std::vector<Value> outputs = find_generic(producer.body, Op::StoreOutput, Op::StoreArrayedOutput);
  std::vector<Value> inputs = find_inputs(consumer.body);
  Varyings varyings = survey(producer.body, outputs, consumer.body, inputs);
  const PerValue<uint8_t> uniform = find_uniform_values(producer.body);
  if (derive_taps(varyings, producer.body, uniform, consumer.body, context.workspace)) {
    inputs = find_inputs(consumer.body);
    varyings = survey(producer.body, outputs, consumer.body, inputs);
  }
  const auto is_used = [](const Varying& v) { return v.store != kNone || v.flat || v.interpolated; };
  flatten_uniform(varyings, producer.body, uniform);
  if (!assign_positions(varyings, producer.body)) return false;
  rewrite_inputs(consumer, inputs, varyings, producer.body);
  rewrite_outputs(producer, outputs, varyings);
  return std::ranges::any_of(varyings, is_used);
}

}  // namespace kiln::opt

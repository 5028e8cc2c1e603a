// A filter's vertex shader often passes on the coordinates of all its taps. Interpolating one costs more than adding
// its offset to the centre, which the fragment shader has anyway, so the fragment shader does that instead:
//
//   vertex:    store uv; store uv + 2 * step; store uv - 2 * step    =>    store uv; store step
//   fragment:  interpolate three times                               =>    c = interpolate; s = load_input; c + 2 * s
//
// Interpolation is an average whose weights sum to 1, so an offset that is the same for the whole draw passes through
// it. Only the rounding changes, to that of the centre. That could harm a small difference of large numbers, such as a
// position relative to the eye, so both the tap and its centre must go straight into texture coordinates.
#include <algorithm>
#include <bit>
#include <bitset>
#include <optional>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/varyings.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// A step travels flat, which costs about what one tap saves.
constexpr ptrdiff_t kFewestTapsOfAStep = 2;

/// The varying at `position` is the one at `centre` plus `scale` times `step`.
struct Tap {
  uint32_t position = 0;
  uint32_t centre = 0;
  float scale = 1;
  Value step = kNone;  // The producer's. Without one, the scale is the whole offset.
  uint32_t step_position = 0;
};

/// Fills in the scale and the step.
Tap with_offset(Tap tap, const Function& producer, Value offset) {
  const auto number = [&](Value value) { return std::bit_cast<float>(static_cast<uint32_t>(producer[value].imm)); };
  if (producer.op(offset) == Op::FNeg) {
    tap.scale = -1;
    offset = producer.arg(offset, 0);
  }
  if (producer.is_constant(offset)) {
    tap.scale *= number(offset);
  } else if (producer.op(offset) == Op::FMul && producer.is_constant(producer.arg(offset, 1))) {
    tap.scale *= number(producer.arg(offset, 1));
    tap.step = producer.arg(offset, 0);
  } else {
    tap.step = offset;
  }
  return tap;
}

std::optional<Tap> as_tap(uint32_t position, const Varyings& varyings, const Function& producer,
                          const PerValue<uint8_t>& uniform) {
  const Varying& varying = varyings[position];
  const Inst& sum = producer[varying.value];
  if (!varying.interpolated || varying.exact || sum.op != Op::FAdd || sum.type != k32 || sum.is(flag::kExact))
    return std::nullopt;
  for (uint32_t n = 0; n < 2; ++n) {
    const Value base = producer.arg(varying.value, n);
    const Value offset = producer.arg(varying.value, 1 - n);
    if (uniform[base] != 0 || uniform[offset] == 0) continue;
    const auto* centre =
        std::ranges::find_if(varyings, [&](const Varying& v) { return v.interpolated && v.value == base; });
    if (centre == varyings.end()) continue;
    return with_offset({position, static_cast<uint32_t>(centre - varyings.begin())}, producer, offset);
  }
  return std::nullopt;
}

std::bitset<kComponentCount> find_texture_coordinates(const Function& consumer) {
  std::bitset<kComponentCount> positions;
  for (Value value : consumer.all()) {
    if (consumer.op(value) != Op::ImageSample && consumer.op(value) != Op::ImageGather) continue;
    const Value coordinates = consumer.arg(value, ImageArg::Coord);
    if (consumer.op(coordinates) != Op::Vec) continue;
    for (Value part : consumer.args(coordinates)) {
      if (consumer.op(part) == Op::Interpolate && position_of(consumer[part]) < kComponentCount)
        positions.set(position_of(consumer[part]));
    }
  }
  return positions;
}

/// Drops the taps that are not safe or do not pay. Each step takes the place of the first tap that has it.
void choose_taps(std::vector<Tap>& taps, const Function& consumer) {
  const std::bitset<kComponentCount> coordinates = find_texture_coordinates(consumer);
  std::bitset<kComponentCount> centres;
  for (const Tap& tap : taps) centres.set(tap.centre);
  std::erase_if(taps, [&](const Tap& tap) {
    return !coordinates[tap.position] || !coordinates[tap.centre] || centres[tap.position];
  });
  const std::vector<Tap> safe = taps;
  std::erase_if(taps, [&](const Tap& tap) {
    return tap.step != kNone && std::ranges::count(safe, tap.step, &Tap::step) < kFewestTapsOfAStep;
  });
  for (Tap& tap : taps) tap.step_position = std::ranges::find(taps, tap.step, &Tap::step)->position;
}

/// A flat step may not stay in a slot that is interpolated, so the packing that follows must be sure to succeed.
bool can_be_packed(const Varyings& varyings) {
  const auto travels = [](const Varying& v) { return v.interpolated || v.flat; };
  return std::ranges::none_of(varyings, [](const Varying& v) { return v.interpolated && v.flat; }) &&
         std::ranges::count_if(varyings, travels) + 4 <= kComponentCount;
}

class TapBuilder : public Rebuilder {
 public:
  TapBuilder(Function& consumer, Workspace& workspace, const std::vector<Tap>& taps)
      : Rebuilder(consumer, workspace, simplifier_of(consumer)), taps_(taps) {}

 private:
  static uint64_t fields_of(uint32_t position) { return field::kSlot(position / 4) | field::kComponent(position % 4); }

  Value visit(Value value) override {
    if (old.op(value) != Op::Interpolate) return copy(value);
    const auto tap = std::ranges::find(taps_, position_of(old[value]), &Tap::position);
    if (tap == taps_.end()) return copy(value);
    const Value centre = b.emit(Op::Interpolate, k32, {map_arg(value, 0)}, fields_of(tap->centre));
    Value offset = b.number(tap->scale);
    if (tap->step != kNone)
      offset = b.alu(Op::FMul, b.emit(Op::LoadInput, k32, {}, fields_of(tap->step_position)), offset);
    return b.alu(Op::FAdd, centre, offset);
  }

  const std::vector<Tap>& taps_;
};

}  // namespace

bool derive_taps(const Varyings& varyings, Function& producer, const PerValue<uint8_t>& uniform, Function& consumer,
                 Workspace& workspace) {
  std::vector<Tap> taps;
  for (uint32_t position = 0; position < varyings.size(); ++position) {
    if (const std::optional<Tap> tap = as_tap(position, varyings, producer, uniform)) taps.push_back(*tap);
  }
  if (taps.empty() || !can_be_packed(varyings)) return false;
  choose_taps(taps, consumer);
  if (taps.empty()) return false;
  for (const Tap& tap : taps) {
    if (tap.step != kNone && tap.step_position == tap.position)
      producer.args(varyings[tap.position].store)[0] = tap.step;
  }
  TapBuilder(consumer, workspace, taps).run();
  return true;
}

}  // namespace kiln::opt

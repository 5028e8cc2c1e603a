// The hardware has 32 parameters for 32 locations and the built-ins, and a vertex takes room for all up to the last
// that it uses. So the locations that every Vulkan device has come first, the built-ins follow, and the other locations
// count down from the end. Only the last five of those meet a built-in.
#include "isa/amd/abi/unlinked.h"

#include <algorithm>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/abi/stage_abi.h"

namespace kiln::amd::unlinked {
namespace {

constexpr uint32_t kPortableLocations = 16;
constexpr uint32_t kIdParameter = kPortableLocations;
constexpr uint32_t kFirstDistanceParameter = kIdParameter + 1;
constexpr uint32_t kDistanceSlots = 4;

bool is_id(uint32_t slot) { return std::ranges::count(kIdSlots, slot) != 0; }

/// Also gives the location of a parameter, since the mapping is its own inverse.
uint32_t parameter_of_location(uint32_t location) {
  if (location < kPortableLocations) return location;
  return ir::slot::kLocationCount - 1 - (location - kPortableLocations);
}

}  // namespace

std::optional<uint32_t> parameter_of(uint32_t slot) {
  if (slot < ir::slot::kLocationCount) return parameter_of_location(slot);
  if (is_id(slot)) return kIdParameter;
  const uint32_t distance = slot - ir::slot::kClipDistance;
  if (distance < kDistanceSlots) return kFirstDistanceParameter + distance;
  return std::nullopt;
}

uint32_t first_component(uint32_t slot) {
  return is_id(slot) ? static_cast<uint32_t>(std::ranges::find(kIdSlots, slot) - kIdSlots.begin()) : 0;
}

std::vector<uint32_t> exported_slots(const SlotMasks& outputs) {
  std::vector<uint32_t> slots(kIdParameter + 1, StageAbi::kNoSlot);
  slots[kIdParameter] = ir::slot::kPrimitiveId;
  // Locations come last, so that they take the place of a built-in.
  for (uint32_t slot = ir::slot::kCount; slot-- > 0;) {
    const std::optional<uint32_t> parameter = parameter_of(slot);
    if (outputs[slot] == 0 || !parameter || is_id(slot)) continue;
    if (slots.size() <= *parameter) slots.resize(*parameter + 1, StageAbi::kNoSlot);
    slots[*parameter] = slot;
  }
  return slots;
}

void check_inputs(const SlotMasks& inputs) {
  for (uint32_t slot = ir::slot::kLocationCount; slot < ir::slot::kCount; ++slot) {
    const std::optional<uint32_t> parameter = parameter_of(slot);
    if (inputs[slot] == 0 || !parameter) continue;
    const uint32_t location = parameter_of_location(*parameter);
    if (inputs[location] == 0) continue;
    const std::string builtin = is_id(slot) ? "PrimitiveId, Layer or ViewportIndex" : "a clip or cull distance";
    bad_input("a fragment shader that is compiled alone cannot read both location " + std::to_string(location) +
              " and " + builtin +
              ", which share a parameter; use a lower location, or compile it with its vertex shader");
  }
}

}  // namespace kiln::amd::unlinked

// The components that loads and stores of the tessellation and geometry stages' interfaces can touch.
#pragma once

#include <algorithm>
#include <bitset>

#include "ir/function.h"

namespace kiln::ir {

/// Components are numbered through all slots of a vertex, and then through those of a patch.
inline constexpr uint32_t kVertexComponents = 4 * slot::kCount;
using ComponentSet = std::bitset<2 * kVertexComponents>;

/// The component that an access names. That of a store_output is a vertex's.
inline uint32_t first_component(const Function& function, Value access) {
  const Inst& inst = function[access];
  const bool per_patch = inst.op != Op::StoreOutput && function.arg(access, 0) == kNone;
  return (per_patch ? kVertexComponents : 0) + 4 * inst.get(field::kSlot) + inst.get(field::kComponent);
}

/// Whether the access has an index that is not known to be 0.
inline bool is_indexed(const Function& function, Value access) { return function[access].get(field::kReach) != 0; }

/// What a constant index adds, or 0.
inline uint32_t constant_index(const Function& function, Value access) {
  if (!is_indexed(function, access) || !function.is_constant(function.arg(access, 1))) return 0;
  return static_cast<uint32_t>(
      std::min<uint64_t>(function[function.arg(access, 1)].imm, function[access].get(field::kReach)));
}

inline bool has_dynamic_index(const Function& function, Value access) {
  return is_indexed(function, access) && !function.is_constant(function.arg(access, 1));
}

inline ComponentSet touched_components(const Function& function, Value access) {
  const Inst& inst = function[access];
  const uint32_t first = first_component(function, access) + constant_index(function, access);
  const uint32_t reach = has_dynamic_index(function, access) ? inst.get(field::kReach) : 0;
  ComponentSet touched;
  for (uint32_t n = 0; n <= reach; n += inst.get<bool>(field::kWholeSlots) ? 4 : 1) touched.set(first + n);
  return touched;
}

}  // namespace kiln::ir

// The comparison that depth tests, stencil tests and shadow samplers share.
#pragma once

#include <cstdint>

namespace kiln::sim {

/// Numbered as VkCompareOp and as a sampler's DEPTH_COMPARE_FUNC.
enum class CompareOp : uint8_t { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always };

template <typename T>
constexpr bool passes(CompareOp op, T reference, T stored) {
  switch (op) {
    case CompareOp::Never: return false;
    case CompareOp::Less: return reference < stored;
    case CompareOp::Equal: return reference == stored;
    case CompareOp::LessOrEqual: return reference <= stored;
    case CompareOp::Greater: return reference > stored;
    case CompareOp::NotEqual: return reference != stored;
    case CompareOp::GreaterOrEqual: return reference >= stored;
    case CompareOp::Always: break;
  }
  return true;
}

}  // namespace kiln::sim

#include "sim/graphics/depth_stencil.h"

#include <bit>

namespace kiln::sim {
namespace {

uint8_t stencil_result(StencilOp op, uint8_t stored, uint8_t reference) {
  switch (op) {
    case StencilOp::Zero: return 0;
    case StencilOp::Replace: return reference;
    case StencilOp::IncrementAndClamp: return stored == 0xff ? stored : stored + 1;
    case StencilOp::DecrementAndClamp: return stored == 0 ? stored : stored - 1;
    case StencilOp::Invert: return ~stored;
    case StencilOp::IncrementAndWrap: return stored + 1;
    case StencilOp::DecrementAndWrap: return stored - 1;
    case StencilOp::Keep: break;
  }
  return stored;
}

Texel depth_texel(float depth) { return {std::bit_cast<uint32_t>(depth)}; }

}  // namespace

DepthStencilUnit::DepthStencilUnit(const FixedFunctionState& state, Memory& memory)
    : state_(state.depth_stencil),
      depth_(state.framebuffer.depth, state, memory),
      stencil_(state.framebuffer.stencil, state, memory),
      depth_test_(depth_ && state_.depth_test),
      bounds_test_(depth_ && state_.depth_bounds_test),
      stencil_test_(stencil_ && state_.stencil_test) {}

float DepthStencilUnit::stored_depth(const SampleAddress& at) const {
  return std::bit_cast<float>(decode_texel(depth_.format(), depth_.texel(at))[0]);
}

bool DepthStencilUnit::passes_depth(const DepthFragment& fragment) const {
  // Compare at the attachment's precision.
  std::array<uint8_t, kMaxTexelBytes> encoded;
  encode_texel(depth_.format(), depth_texel(fragment.depth), encoded.data());
  const auto depth = std::bit_cast<float>(decode_texel(depth_.format(), encoded.data())[0]);
  return passes(state_.depth_compare, depth, stored_depth(fragment.at));
}

bool DepthStencilUnit::test_and_write(const DepthFragment& fragment) const {
  if (bounds_test_) {
    const float stored = stored_depth(fragment.at);
    if (stored < state_.min_depth_bound || stored > state_.max_depth_bound) return false;
  }
  bool passed = !depth_test_ || passes_depth(fragment);
  if (stencil_test_) {
    const StencilFace& face = fragment.front_facing ? state_.front : state_.back;
    const uint8_t reference = fragment.stencil_reference.value_or(face.reference);
    uint8_t& stored = *stencil_.texel(fragment.at);
    const bool stencil_passed = passes(face.compare, reference & face.compare_mask, stored & face.compare_mask);
    const StencilOp op = !stencil_passed ? face.fail : passed ? face.pass : face.depth_fail;
    stored = (stored & ~face.write_mask) | (stencil_result(op, stored, reference) & face.write_mask);
    passed &= stencil_passed;
  }
  if (passed && depth_test_ && state_.depth_write)
    encode_texel(depth_.format(), depth_texel(fragment.depth), depth_.texel(fragment.at));
  return passed;
}

bool DepthStencilUnit::surely_fails(const DepthFragment& fragment) const {
  return depth_test_ && !stencil_test_ && state_.depth_compare != CompareOp::NotEqual && !passes_depth(fragment);
}

}  // namespace kiln::sim

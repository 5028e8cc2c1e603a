// The depth bounds, stencil and depth tests of one sample, in that order, with their writes.
#pragma once

#include <optional>

#include "sim/graphics/attachment.h"
#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

struct DepthFragment {
  SampleAddress at;
  float depth = 0;
  bool front_facing = true;
  std::optional<uint8_t> stencil_reference;  // From the shader.
};

class DepthStencilUnit {
 public:
  DepthStencilUnit(const FixedFunctionState& state, Memory& memory);

  /// Whether any test can fail or write.
  bool is_active() const { return depth_test_ || bounds_test_ || stencil_test_; }

  bool test_and_write(const DepthFragment& fragment) const;

  /// Whether the sample fails now and would fail after any other fragment of this draw, with no effect on stencil.
  bool surely_fails(const DepthFragment& fragment) const;

 private:
  float stored_depth(const SampleAddress& at) const;
  bool passes_depth(const DepthFragment& fragment) const;

  const DepthStencilState& state_;
  Attachment depth_, stencil_;
  bool depth_test_, bounds_test_, stencil_test_;
};

}  // namespace kiln::sim

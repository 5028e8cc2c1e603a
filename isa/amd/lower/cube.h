#pragma once

#include <array>

#include "ir/builder.h"

namespace kiln::amd {

/// A direction as the texture unit wants it: projected onto its face, into the range 1 to 2.
class CubeProjection {
 public:
  CubeProjection(ir::Builder& builder, ir::Value direction);

  [[nodiscard]] ir::Value face() const { return face_; }
  std::array<ir::Value, 2> coordinates();
  /// A derivative of the direction, as a derivative of the two coordinates.
  std::array<ir::Value, 2> project(ir::Value derivative);

 private:
  ir::Builder& b_;
  ir::Value face_;
  ir::Value major_;  // Twice the largest component.
  ir::Value scale_;
  std::array<ir::Value, 2> centered_{};
};

}  // namespace kiln::amd

// Which operations of a fragment shader depend on the other lanes of their quad.
#pragma once

#include "ir/function.h"

namespace kiln::ir {

/// Whether, in a fragment shader, the High operation needs the other lanes of a quad.
inline bool reads_quad(const Function& function, Value value) {
  switch (function.op(value)) {
    case Op::ImageSample:
      return function.arg(value, ImageArg::Lod) == kNone && function.arg(value, ImageArg::Ddx) == kNone;
    case Op::ImageGather: return function.arg(value, ImageArg::Bias) != kNone;
    case Op::ImageLod:
    case Op::QuadAny:
    case Op::QuadSwizzle:
    case Op::Ddx:
    case Op::Ddy:
    case Op::BarycentricAtOffset:
    case Op::BarycentricAtSample: return true;
    default: return false;
  }
}

}  // namespace kiln::ir

#include "isa/amd/lower/cube.h"

#include "isa/amd/encoding/opcode.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {

using namespace ir;

CubeProjection::CubeProjection(Builder& builder, Value direction) : b_(builder) {
  const auto native = [&](enc::Opcode opcode) {
    return b_.emit(LowOp::Native, k32, {b_.extract(direction, 0), b_.extract(direction, 1), b_.extract(direction, 2)},
                   low_field::kOpcode(opcode));
  };
  major_ = native(enc::Opcode::v_cubema_f32);
  scale_ = b_.alu(Op::FRcp, b_.alu(Op::FAbs, major_));
  face_ = native(enc::Opcode::v_cubeid_f32);
  centered_ = {b_.alu(Op::FMul, native(enc::Opcode::v_cubesc_f32), scale_),
               b_.alu(Op::FMul, native(enc::Opcode::v_cubetc_f32), scale_)};
}

std::array<Value, 2> CubeProjection::coordinates() {
  const Value middle = b_.number(1.5F);
  return {b_.alu(Op::FAdd, centered_[0], middle), b_.alu(Op::FAdd, centered_[1], middle)};
}

// The face picks and negates components as in Vulkan's table of cube map faces. The rest is the quotient rule.
std::array<Value, 2> CubeProjection::project(Value derivative) {
  const std::array d{b_.extract(derivative, 0), b_.extract(derivative, 1), b_.extract(derivative, 2)};
  const Value on_x = b_.alu(Op::FLt, face_, b_.number(2));
  const Value on_z = b_.alu(Op::FGe, face_, b_.number(4));
  const auto by_axis = [&](Value x, Value y, Value z) {
    return b_.alu(Op::Select, on_x, x, b_.alu(Op::Select, on_z, z, y));
  };
  const Value sign = b_.alu(Op::Select, b_.alu(Op::FLt, major_, b_.number(0)), b_.number(-1), b_.number(1));
  const std::array signed_d{b_.alu(Op::FMul, d[0], sign), b_.alu(Op::FMul, d[1], sign), b_.alu(Op::FMul, d[2], sign)};
  const Value minus_y = b_.alu(Op::FNeg, d[1]);
  const Value s = by_axis(b_.alu(Op::FNeg, signed_d[2]), d[0], signed_d[0]);
  const Value t = by_axis(minus_y, signed_d[2], minus_y);
  const Value major = by_axis(signed_d[0], signed_d[1], signed_d[2]);
  const Value shrink = b_.alu(Op::FMul, major, b_.number(-2));
  std::array result{s, t};
  for (size_t n = 0; n < 2; ++n) {
    result[n] = b_.alu(Op::FMul, b_.alu(Op::FAdd, result[n], b_.alu(Op::FMul, centered_[n], shrink)), scale_);
  }
  return result;
}

}  // namespace kiln::amd

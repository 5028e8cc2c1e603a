// The tests and the blending that follow the pixel shader: the DB and CB registers that describe no surface.
#include <fmt/core.h>

#include "sim/amdgpu/draw_state.h"

namespace kiln::sim::amdgpu {
namespace {

// DB_DEPTH_CONTROL
constexpr RegisterField kTestsStencil{0x28800, {0, 1}}, kTestsDepth{0x28800, {1, 1}}, kWritesDepth{0x28800, {2, 1}};
constexpr RegisterField kTestsBounds{0x28800, {3, 1}}, kDepthCompare{0x28800, {4, 3}}, kHasBackFace{0x28800, {7, 1}};
constexpr RegisterField kStencilCompares[] = {{0x28800, {8, 3}}, {0x28800, {20, 3}}};
// DB_DEPTH_VIEW
constexpr RegisterField kDepthIsReadOnly{0x28008, {24, 1}}, kStencilIsReadOnly{0x28008, {25, 1}};
// DB_DEPTH_BOUNDS_MIN and _MAX
constexpr RegisterField kLeastBound{0x28020}, kGreatestBound{0x28024};
// DB_STENCIL_CONTROL, with three operations for each face.
constexpr RegisterField kStencilOperations{0x2842c};
// DB_STENCILREFMASK and _BF
constexpr RegisterField kReference{0x28430, {0, 8}}, kCompareMask{0x28430, {8, 8}};
constexpr RegisterField kStencilWriteMask{0x28430, {16, 8}}, kStencilStep{0x28430, {24, 8}};
// CB_BLENDn_CONTROL, with an equation for the colour in its low half, and one for alpha in its high half.
constexpr RegisterField kColorEquation{0x28780, {0, 13}}, kAlphaEquation{0x28780, {16, 13}};
constexpr RegisterField kHasAlphaEquation{0x28780, {29, 1}}, kBlends{0x28780, {30, 1}};
// CB_BLEND_RED to _ALPHA
constexpr RegisterField kBlendConstants{0x28414};

StencilOp stencil_operation(uint32_t number) {
  using enum StencilOp;
  constexpr std::pair<uint32_t, StencilOp> kOperations[] = {{0, Keep},
                                                            {1, Zero},
                                                            {3, Replace},
                                                            {5, IncrementAndClamp},
                                                            {6, DecrementAndClamp},
                                                            {7, Invert},
                                                            {8, IncrementAndWrap},
                                                            {9, DecrementAndWrap}};
  for (const auto& [known, operation] : kOperations)
    if (known == number) return operation;
  throw Fault(fmt::format("DB_STENCIL_CONTROL's operation {} is not modelled", number));
}

StencilFace decode_stencil_face(const RegisterFile& registers, uint32_t face) {
  require_modelled(kStencilStep[face].get(registers) == 1, "DB_STENCILREFMASK.STENCILOPVAL other than 1");
  const uint32_t operations = kStencilOperations.get(registers) >> 12 * face;
  return {.fail = stencil_operation(operations & 15),
          .pass = stencil_operation(operations >> 4 & 15),
          .depth_fail = stencil_operation(operations >> 8 & 15),
          .compare = static_cast<CompareOp>(kStencilCompares[face].get(registers)),
          .compare_mask = uint8_t(kCompareMask[face].get(registers)),
          .write_mask = uint8_t(kStencilIsReadOnly.get(registers) ? 0 : kStencilWriteMask[face].get(registers)),
          .reference = uint8_t(kReference[face].get(registers))};
}

// The factors come in two runs, with a gap between them on the older chips.
BlendFactor blend_factor(const Family& family, uint32_t number) {
  using enum BlendFactor;
  constexpr BlendFactor kFirstRun[] = {Zero,
                                       One,
                                       SrcColor,
                                       OneMinusSrcColor,
                                       SrcAlpha,
                                       OneMinusSrcAlpha,
                                       DstAlpha,
                                       OneMinusDstAlpha,
                                       DstColor,
                                       OneMinusDstColor,
                                       SrcAlphaSaturate};
  constexpr BlendFactor kSecondRun[] = {ConstantColor, OneMinusConstantColor, Src1Color,     OneMinusSrc1Color,
                                        Src1Alpha,     OneMinusSrc1Alpha,     ConstantAlpha, OneMinusConstantAlpha};
  if (number < std::size(kFirstRun)) return kFirstRun[number];
  const uint32_t place = number - family.first_constant_blend_factor;
  if (place < std::size(kSecondRun)) return kSecondRun[place];
  throw Fault(fmt::format("CB_BLEND_CONTROL's factor {} is not modelled", number));
}

BlendEquation blend_equation(const Family& family, uint32_t bits) {
  using enum BlendOp;
  constexpr BlendOp kOperations[] = {Add, Subtract, Min, Max, ReverseSubtract};
  constexpr reg::Field kSource{0, 5}, kOperation{5, 3}, kDestination{8, 5};
  require_modelled(kOperation.get(bits) < std::size(kOperations), "a reserved operation in CB_BLEND_CONTROL");
  return {blend_factor(family, kSource.get(bits)), blend_factor(family, kDestination.get(bits)),
          kOperations[kOperation.get(bits)]};
}

}  // namespace

DepthStencilState decode_depth_stencil(const RegisterFile& registers) {
  DepthStencilState state = {.depth_test = kTestsDepth.get(registers) != 0,
                             .depth_write = kWritesDepth.get(registers) && !kDepthIsReadOnly.get(registers),
                             .depth_compare = static_cast<CompareOp>(kDepthCompare.get(registers)),
                             .depth_bounds_test = kTestsBounds.get(registers) != 0,
                             .min_depth_bound = kLeastBound.get_float(registers),
                             .max_depth_bound = kGreatestBound.get_float(registers),
                             .stencil_test = kTestsStencil.get(registers) != 0};
  if (state.stencil_test) {
    state.front = decode_stencil_face(registers, 0);
    state.back = decode_stencil_face(registers, kHasBackFace.get(registers));
  }
  return state;
}

std::optional<Blend> decode_blend(const RegisterFile& registers, const Family& family, uint32_t target) {
  if (!kBlends[target].get(registers)) return std::nullopt;
  const RegisterField alpha = kHasAlphaEquation[target].get(registers) ? kAlphaEquation : kColorEquation;
  return Blend{blend_equation(family, kColorEquation[target].get(registers)),
               blend_equation(family, alpha[target].get(registers))};
}

std::array<float, 4> decode_blend_constants(const RegisterFile& registers) {
  std::array<float, 4> constants;
  for (uint32_t i = 0; i < constants.size(); ++i) constants[i] = kBlendConstants[i].get_float(registers);
  return constants;
}

}  // namespace kiln::sim::amdgpu

#include "sim/graphics/active_stages.h"

#include "isa/object/registers.h"

namespace kiln::sim {

ActiveStages::ActiveStages(const RegisterFile& registers) {
  using namespace reg::shader_stages_en;
  const uint32_t stages = registers.get(reg::kVgtShaderStagesEn);
  tessellation = kHsEn.get(stages);
  geometry = kGsEn.get(stages);
  ngg = kPrimgenEn.get(stages);
  passthrough = kPrimgenPassthruEn.get(stages);

  if (geometry && !ngg) throw Fault("legacy geometry shaders are not simulated");
  if (kLsEn.get(stages) != tessellation || (tessellation && !kDynamicHs.get(stages)))
    throw Fault("VGT_SHADER_STAGES_EN must enable LS, HS and DYNAMIC_HS together");
  const uint32_t es = !ngg ? 0 : tessellation ? kEsStageDs : kEsStageReal;
  const uint32_t vs = !ngg && tessellation ? kVsStageDs : 0;
  if (kEsEn.get(stages) != es || kVsEn.get(stages) != vs)
    throw Fault("VGT_SHADER_STAGES_EN must run the vertex or domain shader as ES under NGG, and as VS otherwise");
  if (passthrough && geometry) throw Fault("a geometry shader cannot run in passthrough mode");
  if (kPrimgenPassthruNoMsg.get(stages)) throw Fault("gfx1030 lacks PRIMGEN_PASSTHRU_NO_MSG");
}

}  // namespace kiln::sim

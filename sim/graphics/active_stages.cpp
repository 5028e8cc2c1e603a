#include "sim/graphics/active_stages.h"

#include "isa/amd/registers/registers.h"

namespace kiln::sim {

using namespace reg::shader_stages_en;

uint32_t read_enabled_stages(const Gpu& gpu) {
  const uint32_t stages = gpu.registers.get(reg::kVgtShaderStagesEn);
  if (!gpu.hardware.has(Trait::ImpliedStages)) return stages;
  return stages | kPrimgenEn(1) | kLsEn(kHsEn.get(stages)) | kEsEn(kHsEn.get(stages) ? kEsStageDs : kEsStageReal) |
         kPrimgenPassthruEn(kPrimgenPassthruNoMsg.get(stages));
}

ActiveStages::ActiveStages(const Gpu& gpu) {
  const uint32_t stages = read_enabled_stages(gpu);
  tessellation = kHsEn.get(stages);
  geometry = kGsEn.get(stages);
  ngg = kPrimgenEn.get(stages);
  passthrough = kPrimgenPassthruEn.get(stages);
  gives_primitive_ids = reg::primitiveid_en::kPrimitiveidEn.get(gpu.registers.get(reg::kVgtPrimitiveidEn)) &&
                        reg::gs_mode::kMode.get(gpu.registers.get(reg::kVgtGsMode)) == reg::gs_mode::kScenarioA;
  constexpr reg::Field kBreakWave{18, 1}, kBreakPrimitiveGroup{20, 1};
  const reg::Field breaks = gpu.hardware.has(Trait::PrimitiveGroupBreaks) ? kBreakPrimitiveGroup : kBreakWave;
  breaks_at_instances = breaks.get(gpu.registers.get(reg::kGeCntl));

  if (!gpu.hardware.has(ngg ? Trait::Ngg : Trait::LegacyVertexStages))
    throw Fault(ngg ? "this chip lacks NGG" : "this chip has only NGG");
  if (kLsEn.get(stages) != tessellation || (tessellation && (~stages & gpu.layout.dynamic_hull.mask())))
    throw Fault("VGT_SHADER_STAGES_EN must enable LS, HS and DYNAMIC_HS together");
  const uint32_t es = !is_merged() ? 0 : tessellation ? kEsStageDs : kEsStageReal;
  const uint32_t vs = ngg ? 0 : geometry ? kVsStageCopyShader : tessellation ? kVsStageDs : 0;
  if (kEsEn.get(stages) != es || kVsEn.get(stages) != vs)
    throw Fault(
        "VGT_SHADER_STAGES_EN must run the vertex or domain shader as ES under NGG or a geometry shader, and as VS "
        "otherwise");
  if (passthrough && geometry) throw Fault("a geometry shader cannot run in passthrough mode");
  if (kPrimgenPassthruNoMsg.get(stages) && !gpu.hardware.has(Trait::PassthroughWithoutMessage))
    throw Fault("this chip lacks PRIMGEN_PASSTHRU_NO_MSG");
}

}  // namespace kiln::sim

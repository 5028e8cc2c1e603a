#include "isa/amd/tests/passes/select_text.h"

#include <string>

#include "ir/diagnostic.h"
#include "ir/divergence.h"
#include "ir/parser.h"
#include "ir/validator.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/select.h"

namespace kiln::amd::test {
namespace {

/// Low text gives a machine opcode by its number, which changes as the table grows. A case gives its name.
std::string with_opcodes_numbered(std::string text) {
  constexpr std::string_view kField = "opcode=";
  for (size_t at = text.find(kField); at != std::string::npos; at = text.find(kField, at)) {
    at += kField.size();
    const size_t length = text.find_first_of(" \n", at) - at;
    if (const auto opcode = enc::find_opcode(text.substr(at, length)))
      text.replace(at, length, std::to_string(static_cast<int>(*opcode)));
  }
  return text;
}

}  // namespace

void select_text(std::string_view low_ir, const enc::Chip& chip, uint32_t wave_size, MachineState& state) {
  ir::Shader shader = ir::parse(with_opcodes_numbered(std::string(low_ir)), kLowOps);
  if (const auto fault = ir::validate(shader)) bad_input(*fault);
  Lowered lowered;
  lowered.abi.stage = lowered.abi.first_stage = shader.stage;
  lowered.abi.wave_size = wave_size;
  lowered.abi.workgroup_lanes = shader.workgroup_size[0] * shader.workgroup_size[1] * shader.workgroup_size[2];
  lowered.abi.usage.writes_memory = true;
  lowered.abi.launch_sgprs = 16;
  lowered.abi.launch_vgprs = 4;
  ir::mark_divergence(shader.body);
  ir::Liveness liveness;
  liveness.compute(shader.body);
  Plan plan;
  plan.make(shader.body, liveness, chip, lowered.abi);
  select_instructions(shader.body, lowered, chip, plan, state.program);
  state.resources = {.wave_size = wave_size};
  state.begin();
}

}  // namespace kiln::amd::test

// Sets up the program and the parts that emission works with, and emits the launch, the body and the end.
#include "isa/amd/select/select.h"

#include <algorithm>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/control_flow.h"
#include "isa/amd/select/pixel_masks.h"

namespace kiln::amd {
namespace {

using namespace ir;

void begin_program(const Lowered& lowered, const enc::Chip& chip, Program& program) {
  const StageAbi& abi = lowered.abi;
  program.clear();
  program.chip = &chip;
  program.stage = abi.stage;
  program.wave_size = abi.wave_size;
  program.is_merged = abi.is_merged();
  program.private_bytes = lowered.private_bytes;
  program.scratch_offset_sgpr = abi.scratch_offset_sgpr;
  // Before the rasteriser, s0 and s1 also lead to the rings. A merged wave has nothing in s6 and s7.
  program.idle_sgpr_pair = abi.is_merged() ? 6 : abi.uses_rings ? (abi.scratch_offset_sgpr + 2) / 2 * 2 : 0;
  // Without a null target, the export must go to one that has a format, or the chip waits for ever.
  const bool has_only_depth = abi.pixel.colors.empty() && abi.pixel.depth_format != reg::ExportFormat::Zero;
  const bool has_null_target = chip.has(enc::Feature::ExportFlags);
  program.empty_export_target = has_only_depth && !has_null_target ? enc::target::kDepth : enc::target::kNull;
  program.launch_registers = {{abi.launch_sgprs, abi.launch_vgprs}};
}

/// The allocator knows nothing of trap registers, so an argument in one is read by an instruction.
bool is_in_trap_register(const Function& function, Value argument) {
  return function.op(argument) == LowOp::ScalarArgument &&
         enc::sgpr(function[argument].get(low_field::kRegister)).is_trap_register();
}

void read_trap_registers(const Emission& e) {
  for (Value value : e.plan.arguments) {
    if (!e.plan.placement[value].needed || !is_in_trap_register(e.function, value)) continue;
    const Operand copy = e.code.new_temp(Bank::Scalar);
    e.code.emit(Opcode::s_mov_b32, {copy}, {Operand::fixed(e.function[value].get<Location>(low_field::kRegister))});
    e.values.bind(value, copy);
  }
}

/// Gives each launch register that the shader reads a temporary, and returns these with their locations.
PerBank<Buffer<Operand>> bind_arguments(const Emission& e) {
  PerBank<Buffer<Operand>> arguments;
  for (Value value : e.plan.arguments) {
    if (!e.plan.placement[value].needed || is_in_trap_register(e.function, value)) continue;
    const Bank bank = e.plan.bank(value);
    const auto location = static_cast<Location>(first_register(bank) + e.function[value].get(low_field::kRegister));
    Buffer<Operand>& list = arguments[bank];
    Operand* same = std::ranges::find(list, location, &Operand::location);
    if (same == list.end()) same = &list.push_back(e.code.new_temp(bank));
    Operand temp = *same;
    temp.location = kNowhere;
    same->location = location;
    e.values.bind(value, temp);
  }
  return arguments;
}

/// Helper lanes start before the VGPRs are defined, so that a spill of one keeps theirs too.
void emit_launch(const Emission& e, const StageAbi& abi) {
  PerBank<Buffer<Operand>> arguments = bind_arguments(e);
  Operand primitive_mask;
  if (!abi.parameters.empty() && abi.stage == Stage::Fragment) {
    primitive_mask = e.code.new_temp(Bank::Scalar);
    arguments[Bank::Scalar].push_back(primitive_mask).location = static_cast<Location>(abi.primitive_mask_sgpr());
  }
  e.code.emit(Pseudo::Launch, arguments[Bank::Scalar], {});
  if (primitive_mask.is_temp()) e.code.emit(Opcode::s_mov_b32, {Operand::fixed(enc::code::kM0)}, {primitive_mask});
  if (abi.stage == Stage::Fragment) e.pixels.launch();
  if (e.plan.has_helpers) e.pixels.start_helpers();
  if (abi.starts_all_lanes) e.exec.write(masks::kMove, {Operand::constant(UINT32_MAX, e.code.program().mask_size())});
  e.code.emit(Pseudo::Launch, arguments[Bank::Vector], {});
  read_trap_registers(e);
}

}  // namespace

void select_instructions(const Function& function, const Lowered& lowered, const enc::Chip& chip, const Plan& plan,
                         Program& program) {
  const StageAbi& abi = lowered.abi;
  begin_program(lowered, chip, program);
  MachineBuilder code(program);
  ValueMap values(function, code);
  Blocks blocks(code);
  Exec exec(code);
  MaskStack stack(code, blocks, exec, plan.full_waves);
  PixelMasks pixels(code, exec, stack);
  RebasedAddresses addresses(code, values, exec);
  const Emission emission{function, plan, code, values, exec, pixels, addresses, code.new_temp(Bank::Scalar, 2)};

  emit_launch(emission, abi);
  code.emit(Pseudo::Combine, {emission.window}, {Operand::constant(0), Operand::constant(plan.pointer_high)});
  emit_body(emission, blocks, stack);
  program.current_line = {};
  if (blocks.current() != kNoBlock) code.emit(Opcode::s_endpgm, {}, {});
  blocks.end();
  program.loops[0].blocks = {0, static_cast<uint32_t>(program.blocks.size())};
}

}  // namespace kiln::amd

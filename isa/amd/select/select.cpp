// Emits what the plan has decided, from top to bottom.
#include "isa/amd/select/select.h"

#include <algorithm>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;

Selector::Selector(const Function& function, const Lowered& lowered, const Plan& plan, Program& program)
    : function_(function), abi_(lowered.abi), plan_(plan), program_(program), words_(1) {
  bindings_.reset(function.size());
  words_.reserve(function.size());
}

void Selector::run() {
  find_outermost_targets();
  begin_block({}, {});
  emit_launch();
  emit_range(function_.all());
  program_.current_line = {};
  if (block_ != kNoBlock) emit(Opcode::s_endpgm, {}, {});
  end_block();
  program_.loops[0].blocks = {0, static_cast<uint32_t>(program_.blocks.size())};
}

/// Helper lanes start before the VGPRs are defined, so that a spill of one keeps theirs too.
void Selector::emit_launch() {
  PerBank<std::vector<Operand>> arguments;
  for (Value value : function_.all()) {
    const Inst& inst = function_[value];
    helpers_running_ |= inst.op == LowOp::EndHelpers;
    orders_memory_ |= inst.op == Op::Barrier && inst.get<bool>(field::kOrdersMemory);
    if ((inst.op != LowOp::ScalarArgument && inst.op != LowOp::VectorArgument) || !plan_.facts[value].needed) continue;
    const Bank bank = plan_.facts[value].bank;
    const auto location = static_cast<Location>(first_register(bank) + inst.get(low_field::kRegister));
    std::vector<Operand>& list = arguments[bank];
    auto same =
        std::find_if(list.begin(), list.end(), [&](const Operand& other) { return other.location == location; });
    if (same == list.end()) same = list.insert(same, program_.new_temp(bank));
    Operand temp = *same;
    temp.location = kNowhere;
    same->location = location;
    bind(value, temp);
  }
  Operand primitive_mask;
  if (!abi_.parameters.empty() && abi_.stage == Stage::Fragment) {
    primitive_mask = program_.new_temp(Bank::Scalar);
    arguments[Bank::Scalar].emplace_back(primitive_mask).location = static_cast<Location>(abi_.primitive_mask_sgpr());
  }
  emit(Pseudo::Launch, arguments[Bank::Scalar], {});
  if (primitive_mask.is_temp()) emit(Opcode::s_mov_b32, {Operand::fixed(enc::code::kM0)}, {primitive_mask});
  if (abi_.stage == Stage::Fragment) launch_lanes_ = compute_mask(masks::kMove, {program_.exec()});
  variables_.push_back(launch_lanes_);
  quads_are_whole_ = helpers_running_;
  if (helpers_running_) write_exec(masks::kWholeQuads, {program_.exec()});
  if (abi_.starts_all_lanes) write_exec(masks::kMove, {Operand::constant(UINT32_MAX, program_.mask_size())});
  emit(Pseudo::Launch, arguments[Bank::Vector], {});
}

/// The instruction that has just computed the value may write M0 itself.
void Selector::set_m0(Value value) {
  const Operand m0 = Operand::fixed(enc::code::kM0);
  const Operand source = in_bank(word(value), Bank::Scalar);
  const Instr& last = program_.code.back();
  if (plan_.facts[value].uses == 1 && last.is(Opcode::s_or_b32) && program_.results(last)[0].same_value(source)) {
    program_.results(last)[0] = m0;
  } else {
    emit(Opcode::s_mov_b32, {m0}, {source});
  }
}

void Selector::emit_float_mode(uint32_t bits) {
  const enc::Chip& chip = *program_.chip;
  if (!chip.has(Opcode::s_round_mode)) {
    const Operand mode = in_bank(Operand::constant(bits), Bank::Scalar);
    emit(Opcode::s_setreg_b32, {}, {mode}).immediate = enc::hwreg::field(enc::hwreg::kMode, 0, 8);
    return;
  }
  emit(Opcode::s_round_mode, {}, {}).immediate = static_cast<int32_t>(bits & 15);
  if (chip.has(enc::Feature::DenormModeAfterFloatAtomicHazard)) emit(Opcode::s_nop, {}, {}).immediate = 2;
  emit(Opcode::s_denorm_mode, {}, {}).immediate = static_cast<int32_t>(bits >> 4);
}

/// RDNA3 has no scalar memory instructions for the clocks, and counts only 20 bits of cycles.
void Selector::emit_clock(Value value) {
  const bool is_real_time = function_[value].get<bool>(field::kRealTime);
  const bool from_memory = program_.chip->has(Opcode::s_memtime);
  const Operand time = program_.new_temp(Bank::Scalar, from_memory || is_real_time ? 2 : 1);
  if (from_memory) {
    emit(is_real_time ? Opcode::s_memrealtime : Opcode::s_memtime, {time}, {});
  } else if (is_real_time) {
    emit(Opcode::s_sendmsg_rtn_b64, {time}, {}).immediate = enc::message::kGetRealTime;
  } else {
    emit(Opcode::s_getreg_b32, {time}, {}).immediate = enc::hwreg::field(enc::hwreg::kShaderCycles, 0, 20);
    return bind(value, std::array{time, Operand::constant(0)});
  }
  bindings_[value].whole = time;
}

void Selector::emit_moved_before(Value anchor) {
  for (Value moved = plan_.facts[anchor].first_moved; moved != kNone; moved = plan_.facts[moved].next_moved)
    emit_value(moved);
}

void Selector::emit_range(Range range) {
  for (Value value = range.first; value < range.last && reachable(Bank::Vector); value = next(value)) {
    const Plan::Fact& fact = plan_.facts[value];
    const Op op = function_.op(value);
    if (fact.needed && fact.anchor == value && op != Op::Phi) {
      emit_moved_before(value);
      emit_value(value);
    }
    if (opens_construct(op)) value = function_.end_of(value);
  }
  emit_exports();
}

void Selector::emit_value(Value value) {
  const Inst& inst = function_[value];
  program_.current_line = inst.line;
  if (has(inst.op, trait::kAlu) || inst.op == LowOp::Native) {
    const uint32_t choice = plan_.facts[value].detail;
    if (choice == 0) return emit_arithmetic(value);
    emit_choice(value, plan_.choices[choice - 1]);
    if (plan_.choices[choice - 1].has_second) emit_choice(value, plan_.choices[choice]);
    return;
  }
  if (plan_.facts[value].detail != 0) return emit_batch(value);
  switch (inst.op) {
    case Op::If: return emit_if(value);
    case Op::Scope: return emit_scope(value);
    case Op::Loop: return emit_loop(value);
    case Op::Break: return emit_break(value);
    case Op::Demote:
    case Op::Terminate: return emit_discard(value);
    case LowOp::ScalarArgument:
    case LowOp::VectorArgument: return;
    case Op::Vec:
    case Op::Extract: return emit_renaming(value);
    case LowOp::Attribute: return emit_attribute(value);
    case Op::Ddx:
    case Op::Ddy: return emit_derivative(value);
    case LowOp::LoadDescriptor: {
      const Operand whole = bindings_[value].whole = program_.new_temp(Bank::Scalar, inst.type.components);
      const Opcode opcode = whole.size == 8 ? Opcode::s_load_dwordx8 : Opcode::s_load_dwordx4;
      return emit_scalar_load(opcode, {&whole, 1}, tuple(function_.arg(value, 0)), plan_.address(value));
    }
    case LowOp::ConstantAddress:
      bindings_[value].whole = program_.new_temp(Bank::Scalar, 2);
      emit(Pseudo::ConstantAddress, {bindings_[value].whole}, {});
      return;
    case Op::LoadBuffer:
    case Op::StoreBuffer:
    case LowOp::StoreRecord: return emit_buffer_access(value);
    case LowOp::LoadFormatted:
    case LowOp::StoreFormatted: return emit_formatted_access(value);
    case Op::AtomicBuffer:
    case LowOp::AtomicRecord: return emit_buffer_atomic(value);
    case Op::LoadShared:
    case Op::StoreShared: return emit_shared_access(value);
    case Op::AtomicShared: return emit_shared_atomic(value);
    case LowOp::LoadScratch:
    case LowOp::StoreScratch: return emit_scratch_access(value);
    case LowOp::ImageRead:
    case LowOp::ImageWrite:
    case LowOp::ImageUpdate: return emit_image(value);
    case Op::LoadGlobal:
    case Op::StoreGlobal:
    case Op::AtomicGlobal: return emit_global_access(value);
    case Op::Shuffle: return emit_shuffle(value);
    case Op::Reduce:
    case Op::ClusterReduce:
    case Op::InclusiveScan:
    case Op::ExclusiveScan: return emit_reduction(value);
    case Op::Barrier: return emit_barrier(value);
    case Op::Clock: return emit_clock(value);
    case LowOp::SetFloatMode: return emit_float_mode(inst.get(low_field::kModeBits));
    case LowOp::Export: return pending_exports_.push_back(value);
    case LowOp::Message:
      set_m0(function_.arg(value, 0));
      emit(Opcode::s_sendmsg, {}, {}).immediate = inst.get<int32_t>(low_field::kMessage);
      return;
    default: return emit_lane_operation(value);
  }
}

void select_instructions(const Function& function, const Lowered& lowered, const enc::Chip& chip, const Plan& plan,
                         Program& program) {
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
  Selector(function, lowered, plan, program).run();
}

}  // namespace kiln::amd

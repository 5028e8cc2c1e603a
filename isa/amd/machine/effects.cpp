// Effects are a few resources that an instruction holds like a lock, either shared or by itself. Two instructions may
// change places unless one holds by itself what the other holds at all.
#include "isa/amd/machine/effects.h"

namespace kiln::amd {
namespace {

using namespace resource;

uint16_t fixed_resources(std::span<const Operand> operands) {
  uint16_t resources = 0;
  for (const Operand& operand : operands) {
    if (operand.kind != Operand::Kind::Fixed || enc::Operand{operand.location}.is_trap_register()) continue;
    resources |= operand.location == enc::code::kM0 ? kM0 : operand.location == enc::code::kNull ? 0 : kExec;
  }
  return resources;
}

uint16_t special_registers(const enc::Chip& chip, std::span<const Operand> operands) {
  uint16_t resources = 0;
  for (const Operand& operand : operands) {
    if (operand.location == enc::code::kM0) resources |= kM0;
    // Every scratch access reads this pair without naming it.
    if (operand.location / 2 == enc::code::kFlatScratch / 2 && chip.has(enc::Feature::FlatScratchSgprs))
      resources |= kOrder;
    if (operand.location == enc::code::kExecLo || operand.location == enc::code::kExecLo + 1) resources |= kExec;
  }
  return resources;
}

Effects effects_of_pseudo(const Program& program, const Instr& instr) {
  switch (instr.pseudo) {
    case Pseudo::Copy:
      return {static_cast<uint16_t>(program.results(instr)[0].bank == Bank::Vector ? kExec | kOutput : 0)};
    case Pseudo::ConstantAddress: return {kScc};
    case Pseudo::Barrier: return {kExec | kOutput, kLds | kMemory};
    case Pseudo::ExitIfNoPixels: return {kOutput, kScc | kExec | kWaveLives};
    case Pseudo::MaskedExport:
    case Pseudo::Launch: return {0, kOrder};
    default: return {};
  }
}

Effects effects_of_hardware(const Program& program, const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  if (is_plain_vector_arithmetic(info)) return {kExec | kOutput};
  Effects effects;
  if (info.has(enc::kWritesScc) || instr.has(mark::kEachDescriptor)) effects.shared |= kScc;
  if (info.has(enc::kReadsScc) || instr.has(mark::kSccUsed)) effects.exclusive |= kScc;
  if (info.has(enc::kWritesExec)) effects.exclusive |= kExec;
  if (info.has(enc::kReadsM0)) effects.shared |= kM0;
  if (info.unit == enc::Unit::Export || instr.is(Opcode::s_sendmsg)) {
    effects.exclusive |= kOutput;
  } else if (info.unit == enc::Unit::Control) {
    effects.exclusive |= kOrder;
  }
  // What sets the float mode or reads a clock must keep its place among all others.
  const bool is_clock = (info.unit == enc::Unit::Smem && !info.has(enc::kLoad)) || instr.is(Opcode::s_getreg_b32) ||
                        instr.is(Opcode::s_sendmsg_rtn_b64);
  if (is_clock || instr.is(Opcode::s_setreg_b32)) return {0, kOrder};
  // Scalar loads ignore EXEC. A discard may be what keeps a descriptor or a computed address from being used.
  if (info.unit == enc::Unit::Smem) effects.shared |= kWaveLives;
  const bool computed_address =
      info.unit == enc::Unit::Smem && program.sources(instr)[1].is_temp() && !instr.has(mark::kFixedAddress);
  if (computed_address) effects.shared |= kExec;
  if (info.unit >= enc::Unit::Valu) effects.shared |= kExec | kOutput;
  if (instr.has(mark::kReadOnly)) effects.shared |= kUnwrittenMemory;
  if (info.has(enc::kLoad | enc::kStore | enc::kAtomic) && !instr.has(mark::kReadOnly)) {
    const bool scratch = program.chip->format(instr.opcode) == enc::Format::Scratch;
    const uint16_t space = info.unit == enc::Unit::Lds ? kLds : scratch ? kScratch : kMemory;
    // Coherent loads keep their order, since another wave may store between them.
    const bool is_plain_load = info.has(enc::kLoad) && instr.scope == Scope::Invocation;
    (is_plain_load ? effects.shared : effects.exclusive) |= space;
  }
  return effects;
}

}  // namespace

Effects effects_of_any(const Program& program, const Instr& instr) {
  Effects effects = instr.is(Pseudo::None) ? effects_of_hardware(program, instr) : effects_of_pseudo(program, instr);
  effects |= {static_cast<uint16_t>(kOrder | fixed_resources(program.sources(instr))),
              fixed_resources(program.results(instr))};
  return effects;
}

Effects effects_of_flat(const Program& program, const Instr& instr) {
  // A label is a pseudo-instruction, and so is a barrier. An address of constant data counts from where it stands,
  // and a descriptor loop overwrites some of its sources.
  if (!instr.is(Pseudo::None) || instr.is(Opcode::s_getpc_b64) || instr.has(mark::kDataAddress | mark::kEachDescriptor))
    return {0, kOrder};
  Effects effects = effects_of_hardware(program, instr);
  // Nothing says here whose SCC is read.
  effects.exclusive |= effects.shared & kScc;
  effects |= {special_registers(*program.chip, program.sources(instr)),
              special_registers(*program.chip, program.results(instr))};
  return effects;
}

bool is_removable(const Program& program, const Instr& instr) {
  if (instr.result_count == 0 || instr.has(mark::kSccUsed) || instr.info().has(enc::kWritesExec | enc::kAtomic))
    return false;
  return fixed_resources(program.results(instr)) == 0;
}

}  // namespace kiln::amd

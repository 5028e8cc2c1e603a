// Moves, waits and branches are made after selection, and have neither a line nor a pressure. They take the pressure of
// the instruction before them, and the line of the one that they serve: the next one in their block, or for a spill and
// at a block's end the one before.
#include "isa/amd/emit/tracer.h"

#include "isa/amd/emit/clock.h"

namespace kiln::amd {
namespace {

bool has_operands(const Instr& instr) { return instr.result_count + instr.source_count != 0; }

object::StepRole role_of(const Instr& instr) {
  using enum object::StepRole;
  return instr.has(mark::kSpill) ? Spill : instr.has(mark::kFill) ? Fill : Plain;
}

}  // namespace

Tracer::Tracer(const Program& program, const Liveness& liveness) : pressures_(program.operands.size()) {
  Pressure live;
  for (uint32_t number = 0; number < program.blocks.size(); ++number) {
    const Block& block = program.blocks[number];
    // VGPRs stay as they are through a block that only switches EXEC.
    for (Bank bank : kBanks) live[bank] = block.is_in(bank) ? liveness.blocks[number].at_entry[bank] : live[bank];
    for (const Instr& instr : slice(program.code, {block.code.first + block.phi_count, block.code.last})) {
      for (const Operand& source : program.sources(instr))
        live[source.bank] -= source.is_temp() && source.dies ? source.size : 0;
      Pressure with_unread = live;
      for (const Operand& result : program.results(instr)) {
        if (!result.is_temp()) continue;
        with_unread[result.bank] += result.size;
        live[result.bank] += result.dies ? 0 : result.size;
      }
      if (has_operands(instr)) pressures_[instr.first_operand] = with_unread;
    }
  }
}

std::optional<Pressure> Tracer::pressure_after(const Instr& instr) const {
  return has_operands(instr) && instr.first_operand < pressures_.size() ? pressures_[instr.first_operand]
                                                                        : std::nullopt;
}

std::vector<object::Step> Tracer::steps(const Program& program, const FlatCode& flat,
                                        std::span<const uint32_t> starts) const {
  std::vector<object::Step> steps;
  Clock clock;
  Pressure pressure{{static_cast<int32_t>(program.launch_registers[Bank::Scalar]),
                     static_cast<int32_t>(program.launch_registers[Bank::Vector])}};
  ir::SourceLine line;
  size_t first_waiting = 0;  // The steps from here on wait for the instruction that they serve.
  for (size_t at = 0; at < flat.code.size(); ++at) {
    const Instr& instr = flat.code[at];
    if (instr.is(Pseudo::Label)) {
      first_waiting = steps.size();
      continue;
    }
    const std::optional<Pressure> own_pressure = pressure_after(instr);
    const bool has_own_line = own_pressure || instr.line.number() != 0 || instr.is(Opcode::s_endpgm);
    pressure = own_pressure.value_or(pressure);
    if (has_own_line) line = instr.line;
    for (size_t waiting = first_waiting; has_own_line && waiting < steps.size(); ++waiting) {
      if (steps[waiting].role == object::StepRole::Spill) continue;
      steps[waiting].file = line.file();
      steps[waiting].line = line.number();
    }
    const uint32_t before = clock.now();
    const uint32_t start = clock.run(program, instr);
    steps.push_back({.word = starts[at],
                     .file = line.file(),
                     .line = line.number(),
                     .live_sgprs = static_cast<uint32_t>(pressure[Bank::Scalar]),
                     .live_vgprs = static_cast<uint32_t>(pressure[Bank::Vector]),
                     .issue_cycles = static_cast<uint16_t>(clock.now() - start),
                     .stall_cycles = static_cast<uint16_t>(start - before),
                     .role = role_of(instr)});
    if (has_own_line || is_branch(instr)) first_waiting = steps.size();
  }
  return steps;
}

}  // namespace kiln::amd

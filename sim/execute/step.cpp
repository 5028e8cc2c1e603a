// Preparing instructions, and the loop that runs them.
#include "sim/execute/step.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/amd/encoding/dual.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/print.h"
#include "sim/execute/operand_rules.h"

namespace kiln::sim {
namespace {

using enc::Opcode;
using enc::Unit;

// By Unit.
constexpr uint64_t Counters::*kUnitCounters[] = {&Counters::salu,   &Counters::control, &Counters::smem,
                                                 &Counters::valu,   &Counters::lds,     &Counters::vmem,
                                                 &Counters::exports};

void fetch(const Shader& shader, Step& step) {
  const enc::Chip& chip = shader.gpu.chip;
  const Hardware& hardware = shader.gpu.hardware;
  if (step.address % 4 != 0) throw Fault("the program counter is misaligned");
  InstructionWords words;
  const uint8_t* bytes = find_instruction(shader.gpu, step.address);
  if (!bytes) throw Fault("instruction prefetch reaches unmapped memory: code needs padding");
  std::memcpy(words.data(), bytes, sizeof words);
  const enc::Decoded decoded = enc::decode(chip, words);
  if (decoded.error) throw Fault(fmt::format("{:#010x} is {}", words[0], decoded.error));
  step.instruction = decoded.instruction;
  step.op = &enc::info(step.instruction.opcode);
  step.unit_counter = kUnitCounters[static_cast<size_t>(step.op->unit)];
  step.cycles = valu_cycles(hardware, shader.config.wave_size, step.instruction);
  step.end = step.address + 4 * decoded.size;
  if (chip.format(step.instruction.opcode) == enc::Format::Vinterp)
    step.export_wait = step.instruction.interpolation.wait;
  if (step.export_wait != 0xff) step.named = ~RegisterBrief{0};
  if (decoded.partner)
    step.partner =
        std::make_unique<Step>(Step{.op = &enc::info(decoded.partner->opcode), .instruction = *decoded.partner});
  const unsigned wave_size = shader.config.wave_size;
  if (decoded.partner)
    check_pair(hardware, wave_size, step.instruction, *decoded.partner);
  else
    check_constant_bus(hardware, step.instruction);
  if (shader.gpu.options.unconfirmed_errata) check_dpp(hardware, step.instruction);
  if (const char* error = decoded.partner ? enc::check_dual(chip, wave_size, step.instruction, *decoded.partner)
                                          : enc::check(chip, wave_size, step.instruction))
    throw Fault(error);
}

void list_registers(Shader& shader, const enc::Instruction& instruction, Step& step) {
  const enc::OpcodeInfo& op = enc::info(instruction.opcode);
  const unsigned wave_size = shader.config.wave_size, vgprs = shader.vgprs;
  auto range_of = [&](enc::Operand operand, unsigned dwords) {
    if (operand.is_vgpr() && operand.vgpr_index() + dwords > vgprs) {
      throw Fault(fmt::format("v{} is beyond the {} allocated VGPRs", operand.vgpr_index() + dwords - 1, vgprs));
    }
    const bool is_register = operand.is_vgpr() || (operand.is_scalar_register() && operand != enc::kNull);
    const RegisterRange range = {operand.code, static_cast<uint16_t>(is_register ? dwords : 0)};
    if (is_register) shader.sgprs().use(range);
    return range;
  };
  auto add = [&](std::vector<RegisterRange>& list, enc::Operand operand, unsigned dwords) {
    const RegisterRange range = range_of(operand, dwords);
    if (range.count > 0) list.push_back(range);
    step.named |= brief_of(range);
  };

  for (unsigned i = 0; i < op.source_count; ++i)
    add(step.reads, instruction.src[i], enc::source_dwords(instruction, i, wave_size));
  // Where the descriptor decides how many addresses there are, they are checked when it is known.
  for (unsigned i = 0; shader.gpu.hardware.has(Trait::ImageDimensions) && i < instruction.image.address_count; ++i)
    add(step.reads, enc::vgpr(instruction.image.addresses[i]), 1);
  if (op.has(enc::kReadsVcc)) add(step.reads, enc::kVcc, wave_size / 32);
  if (op.has(enc::kWritesExec)) add(step.writes, enc::kExec, enc::destination_dwords(instruction, 0, wave_size));
  for (unsigned i = 0; i < op.destination_count; ++i) {
    const unsigned dwords = enc::destination_dwords(instruction, i, wave_size);
    if (op.unit == Unit::Salu || op.unit == Unit::Valu) {
      add(step.writes, instruction.dst[i], dwords);
    } else {
      step.loads = range_of(instruction.dst[i], dwords);
    }
  }
}

[[gnu::noinline]] void check_pending_registers(Wave& wave, const Step& step) {
  if (step.export_wait != 0xff) wave.waits.wait(Counter::Exp, step.export_wait);
  // Instructions that pick a lane check that lane themselves.
  const LaneMask exec = step.op && step.op->has(enc::kIgnoresExec) ? 0 : wave.exec();
  auto lanes_of = [&](RegisterRange range) { return range.is_vgpr() ? exec : ~LaneMask{0}; };
  for (const RegisterRange range : step.reads) wave.waits.check_read(range, lanes_of(range));
  for (const RegisterRange range : step.writes) wave.waits.check_write(range, lanes_of(range));
}

[[gnu::noinline]] void continue_clause(Wave::History& history, const Step& step) {
  --history.clause_remaining;
  if (step.instruction.opcode == Opcode::s_delay_alu && !history.clause_start)
    throw Fault("s_delay_alu may not begin a clause: it belongs before s_clause");
  if (!step.op || step.instruction.opcode == Opcode::s_nop || step.instruction.opcode == Opcode::s_delay_alu) return;
  const Unit unit = step.op->unit;
  if (unit == Unit::Salu || unit == Unit::Control || unit == Unit::Export)
    throw Fault("this may not stand inside an s_clause");
  if (!history.clause_start) history.clause_start = &step;
  const enc::OpcodeInfo& first = *history.clause_start->op;
  if (first.unit != unit || ((first.flags ^ step.op->flags) & (enc::kLoad | enc::kStore | enc::kAtomic))) {
    throw Fault("an s_clause may cover instructions of one kind only");
  }
}

bool has_lanes_in_both_halves(const Wave& wave) {
  return std::min(wave.scalars[enc::code::kExecLo].value, wave.scalars[enc::code::kExecLo + 1].value) != 0;
}

void run_step(Wave& wave, Step& step, Counters& counters) {
  if (wave.waits.may_hold(step.named)) check_pending_registers(wave, step);
  if (wave.history.clause_remaining > 0) continue_clause(wave.history, step);
  if (step.is_watched) {
    for (const auto& watch : wave.hazards) watch->observe(wave, step);
  }
  counters.valu_cycles += has_lanes_in_both_halves(wave) ? step.cycles.both_halves : step.cycles.one_half;
  wave.next = step.following;
  __builtin_prefetch(step.following);
  step.execute(wave, step);
  ++wave.executed;
  ++counters.instructions;
  ++(counters.*step.unit_counter);
  if (!wave.next) wave.next = step.following = &wave.group.shader.step_at(step.end);
}

// The second of the pair sees what the first's destination held before.
void execute_pair(Wave& wave, Step& step) {
  Row& destination = wave.vgprs[step.instruction.dst[0].vgpr_index()];
  Row other = destination;
  step.execute_first(wave, step);
  std::swap(other, destination);
  step.partner->execute(wave, *step.partner);
  destination = other;
}

void prepare_partner(Shader& shader, Step& step) {
  list_registers(shader, step.partner->instruction, step);
  prepare_valu(*step.partner, shader.gpu);
  choose_plain_valu(*step.partner, shader);
  step.execute_first = std::exchange(step.execute, execute_pair);
}

std::string describe(const Wave& wave, const Step& step) {
  const std::string text = step.partner ? enc::print_dual(wave.gpu.chip, step.instruction, step.partner->instruction)
                           : step.op    ? enc::print(wave.gpu.chip, wave.size, step.instruction)
                                        : "?";
  return fmt::format("{:#x} (entry{:+#x}) `{}`", step.address,
                     static_cast<int64_t>(step.address - (wave.group.shader.config.address & kAddressMask)), text);
}

}  // namespace

void choose_handler(Step& step, const Gpu& gpu) {
  const enc::Format format = gpu.chip.format(step.instruction.opcode);
  switch (step.op->unit) {
    case Unit::Salu:
      prepare_scalar(step);
      prepare_uniform_float(step, gpu);
      [[fallthrough]];
    case Unit::Control: prepare_control(step); return prepare_synchronisation(step, gpu);
    case Unit::Smem: return prepare_scalar_memory(step);
    case Unit::Valu:
      prepare_valu(step, gpu);
      prepare_uniform_float(step, gpu);
      return prepare_cross_lane(step);
    case Unit::Lds: return prepare_lds(step);
    case Unit::Vmem: return format == enc::Format::Mimg ? prepare_image(step) : prepare_vector_memory(step, format);
    case Unit::Export: return prepare_export(step);
  }
}

std::unique_ptr<Step> prepare_step(Shader& shader, uint64_t address) {
  auto step = std::make_unique<Step>();
  step->address = address;
  try {
    fetch(shader, *step);
    list_registers(shader, step->instruction, *step);
    choose_handler(*step, shader.gpu);
    choose_plain_valu(*step, shader);
    if (step->partner) prepare_partner(shader, *step);
    if (!step->execute) throw Fault("this opcode is not simulated");
  } catch (const Fault& fault) {
    step->error = fault.what();
    step->execute = [](Wave&, Step& broken) { throw Fault(broken.error); };
  }
  step->is_watched = step->op && is_watched(shader.gpu.hardware, *step);
  return step;
}

void run_steps(Wave& wave, unsigned count) {
  Step* step = wave.next;
  try {
    Counters& counters = wave.gpu.counters;
    for (; count > 0 && wave.status == Wave::Status::Running; --count) run_step(wave, *(step = wave.next), counters);
  } catch (const Fault& fault) {
    throw fault_at(wave, *step, fault.what());
  }
}

Fault fault_at(const Wave& wave, const Step& step, const char* reason) {
  Fault fault(fmt::format("{}: {}", describe(wave, step), reason));
  fault.address = step.address;
  return fault;
}

void fail_undefined(const char* what) { throw Fault(std::string("an undefined value decides ") + what); }

const Row& require_defined(const Row& row, LaneMask lanes, const char* what) {
  if (const LaneMask undefined = row.undefined & lanes) {
    throw Fault(fmt::format("an undefined value decides {} in lane {}", what, std::countr_zero(undefined)));
  }
  return row;
}

}  // namespace kiln::sim

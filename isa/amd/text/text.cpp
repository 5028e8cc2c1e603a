// A whole Machine program as text. The first line names the chip, the stage, the wave size and the form, and gives the
// settings that differ from their defaults.
#include <fmt/format.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#include "isa/amd/allocate/check.h"
#include "isa/amd/machine/print.h"
#include "isa/amd/machine/validate.h"
#include "isa/amd/machine_passes.h"
#include "isa/amd/spill/check.h"
#include "isa/amd/text/read_blocks.h"
#include "isa/amd/text/well_formed.h"

namespace kiln::amd {
namespace {

/// In the order of Form.
constexpr std::array<std::string_view, 3> kFormNames{"ssa", "allocated", "flat"};

/// Calls `visit(word, member, largest value, default)` for each setting. One whose largest value is 1 is a bare word.
void for_each_setting(auto& state, const auto& visit) {
  auto& program = state.program;
  auto& sgprs = program.use[Bank::Scalar];
  auto& vgprs = program.use[Bank::Vector];
  const enc::Chip& chip = *program.chip;
  visit("merged", program.is_merged, 1, 0);
  visit("whole_wave", program.uses_whole_wave_vgprs, 1, 0);
  visit("launch_sgprs", program.launch_registers[Bank::Scalar], chip.max_sgprs, 0);
  visit("launch_vgprs", program.launch_registers[Bank::Vector], chip.max_vgprs, 0);
  visit("private_bytes", program.private_bytes, 4 * text::kMostSlots, 0);
  visit("scratch_offset_sgpr", program.scratch_offset_sgpr, chip.max_sgprs, 0);
  visit("idle_sgpr_pair", program.idle_sgpr_pair, chip.max_sgprs, 0);
  visit("empty_export_target", program.empty_export_target, UINT8_MAX, enc::target::kNull);
  visit("lds_bytes", state.resources.lds_bytes, chip.lds_bytes, 0);
  visit("workgroup_size", state.resources.workgroup_size, chip.max_workgroup_size, 0);
  visit("pixel_inputs", state.resources.pixel_inputs, UINT8_MAX, 0);
  visit("wgp_mode", state.resources.wgp_mode, 1, 0);
  visit("shared_vgprs", state.resources.shared_vgprs, 16, 0);
  visit("max_sgprs", state.options.max_sgprs, UINT32_MAX, 0);
  visit("max_vgprs", state.options.max_vgprs, UINT32_MAX, 0);
  visit("force_spill", state.options.force_spill, 1, 0);
  visit("vgpr_budget", state.vgpr_budget, chip.max_vgprs, 0);
  visit("sgpr_slots", sgprs.slots, text::kMostSlots, 0);
  visit("vgpr_slots", vgprs.slots, text::kMostSlots, 0);
  visit("spilled_sgprs", sgprs.spilled, UINT32_MAX, 0);
  visit("spilled_vgprs", vgprs.spilled, UINT32_MAX, 0);
  if (state.form == Form::Ssa) return;
  visit("sgprs", sgprs.registers, chip.max_sgprs, 0);
  visit("vgprs", vgprs.registers, chip.max_vgprs, 0);
  visit("spare_sgpr", sgprs.spare, chip.max_sgprs, kNowhere);
}

/// Without a byte order mark, and without the lines that hold nothing.
std::vector<text::Line> split_lines(std::string_view source, size_t most = SIZE_MAX) {
  text::remove_prefix(source, "\xef\xbb\xbf");
  std::vector<text::Line> lines;
  for (uint32_t number = 1; !source.empty() && lines.size() < most; ++number) {
    if (const text::Line line(source, number); !line.at_end()) lines.push_back(line);
  }
  return lines;
}

/// Takes the next word if it is one of the names, and makes its index the value.
template <typename Enum>
bool read_name(text::Line& line, std::span<const std::string_view> names, Enum& value) {
  const auto found = std::ranges::find(names, line.peek());
  if (found != names.end()) value = static_cast<Enum>(found - names.begin());
  return found != names.end() && line.eat(*found);
}

void read_first_line(text::Line& line, MachineState& state) {
  Program& program = state.program;
  while (true) {
    if (const enc::Chip* chip = enc::find_chip(line.peek())) {
      line.word();
      program.chip = chip;
    } else if (line.peek() == "wave32" || line.peek() == "wave64") {
      program.wave_size = line.word() == "wave32" ? 32 : 64;
    } else if (!read_name(line, kStageNames, program.stage) && !read_name(line, kFormNames, state.form)) {
      break;
    }
  }
  if (program.wave_size == 32 && !program.chip->has(enc::Feature::Wave32)) line.fail("this chip has no wave32");
  while (!line.at_end()) {
    const std::string_view word = line.word();
    bool is_known = false;
    for_each_setting(state, [&](std::string_view name, auto& member, uint32_t most, uint32_t) {
      if (name != word) return;
      is_known = true;
      member = static_cast<std::remove_reference_t<decltype(member)>>(most == 1 ? 1 : line.number(line.value(), most));
    });
    if (!is_known) line.fail_on(word, "a chip, stage, wave size or form, nor one of the settings that follow them");
  }
  state.resources.wave_size = program.wave_size;
  program.allocated = state.form != Form::Ssa;
}

/// Raises the counts of registers and slots to cover what the blocks mention, so that a test need not give them.
void count_registers(Program& program) {
  for (const Buffer<Instr>* code : {&program.code, &program.edge_code}) {
    for (const Instr& instr : *code) {
      for (const Operand& result : program.results(instr)) {
        const bool is_counted = result.is_temp() || instr.is(Pseudo::Move);
        const bool is_special = result.bank == Bank::Scalar && result.location >= enc::code::kVccLo;
        RegisterUse& use = program.use[result.bank];
        const auto cover = [&](uint32_t& count, Location first) {
          count = std::max<uint32_t>(count, result.location + result.size - first);
        };
        if (is_slot(result.location)) cover(use.slots, kFirstSlot);
        if (instr.is(Pseudo::Launch)) cover(program.launch_registers[result.bank], first_register(result.bank));
        if (program.allocated && is_counted && !is_special && result.location < kNowhere)
          cover(use.registers, first_register(result.bank));
      }
    }
  }
  RegisterUse& sgprs = program.use[Bank::Scalar];
  if (program.allocated && sgprs.spare == kNowhere) sgprs.spare = static_cast<Location>(sgprs.registers);
}

/// The checkers blame the compiler for what they find. Here it is the text that is wrong.
void blame_input(const auto& checks) {
  try {
    checks();
  } catch (const Error& error) {
    bad_input(error.what());
  }
}

}  // namespace

std::string print(const MachineState& state) {
  const Program& program = state.program;
  std::string out = fmt::format("machine {} {} wave{} {}", program.chip->name, stage_name(program.stage),
                                program.wave_size, kFormNames[static_cast<size_t>(state.form)]);
  for_each_setting(state, [&](std::string_view name, uint32_t value, uint32_t most, uint32_t usual) {
    if (value != usual) out += most == 1 ? fmt::format(" {}", name) : fmt::format(" {}={}", name, value);
  });
  return out + "\n" + (state.form == Form::Flat ? print(program, state.flat.code) : print(program));
}

bool is_machine_text(std::string_view source) {
  const std::vector<text::Line> lines = split_lines(source, 1);
  return !lines.empty() && lines[0].peek() == "machine";
}

void parse_machine(std::string_view source, MachineState& state, const enc::Chip& chip, uint32_t wave_size) {
  std::vector<text::Line> lines = split_lines(source);
  if (lines.empty() || !lines[0].eat("machine")) bad_input("1:1: Machine text starts with the word `machine`");
  state = {};
  Program& program = state.program;
  program.clear();
  program.chip = &chip;
  program.wave_size = wave_size;
  program.empty_export_target = enc::target::kNull;
  read_first_line(lines[0], state);

  // Dead code leaves gaps among the numbers, but memory should stay in proportion to the text.
  constexpr size_t kSpareNames = 1 << 16;
  text::InstructionReader reader(program, std::min<size_t>(source.size() + kSpareNames, INT32_MAX - 1));
  const std::span body = std::span(lines).subspan(1);
  if (state.form == Form::Flat) {
    text::read_flat_code(body, reader, program, state.flat);
    return blame_input([&] { check(state); });
  }
  text::read_blocks(body, reader, program);
  count_registers(program);
  blame_input([&] {
    validate(program);
    text::check_well_formed(program);
    if (program.allocated || program.has_slots()) check_allocation(program);
  });
}

void run_machine_pass(std::string_view name, MachineState& state) {
  const std::span<const MachinePass> passes = machine_passes();
  const auto pass = std::ranges::find(passes, name, &MachinePass::name);
  if (pass == passes.end()) bad_input(fmt::format("there is no Machine pass `{}`", name));
  if (pass->takes != state.form) {
    bad_input(fmt::format("`{}` takes {} code, and this is {}", name, kFormNames[static_cast<size_t>(pass->takes)],
                          kFormNames[static_cast<size_t>(state.form)]));
  }
  const Program& program = state.program;
  if (name == "schedule" && (state.is_spilled || program.has_slots()))
    bad_input("`schedule` takes code that has not been spilled");
  if (!pass->applies(program))
    bad_input(fmt::format("`{}` does not apply to {} in wave{}", name, program.chip->name, program.wave_size));
  if (name == "allocate" && !state.is_spilled) run_machine_pass("spill", state);
  if (name == "spill") {
    const Program unspilled = program;
    pass->run(state);
    check(state);
    return check_spilling(unspilled, program);
  }
  pass->run(state);
  if (pass->takes == state.form || state.form != Form::Flat) return check(state);
  // Only now does it show whether the chip has the registers and the operands that the text has asked for.
  blame_input([&] {
    for (const Instr& instr : state.flat.code) {
      const char* fault = instr.is(Pseudo::Label) ? nullptr : text::find_fault(program, instr, Form::Flat);
      if (fault != nullptr) bad_input(fmt::format("`{}`: {}", print(program, instr), fault));
    }
    check(state);
  });
}

std::string run_machine_passes(std::string_view source, std::span<const std::string> names, const enc::Chip& chip,
                               uint32_t wave_size) {
  MachineState state;
  parse_machine(source, state, chip, wave_size);
  for (const std::string& name : names) run_machine_pass(name, state);
  return print(state);
}

}  // namespace kiln::amd

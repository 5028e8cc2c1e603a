#include "isa/amd/named_passes.h"

#include <algorithm>

#include "ir/printer.h"
#include "isa/amd/backend.h"
#include "isa/amd/lower/passes.h"
#include "isa/amd/text/lowerable.h"
#include "isa/amd/wave_size.h"

namespace kiln::amd {
namespace {

std::string finish_machine_passes(MachineState& machine, std::span<const std::string> names) {
  const bool emits = !names.empty() && names.back() == kEmitPass.name;
  for (const std::string& name : names.first(names.size() - (emits ? 1 : 0))) {
    if (name == kEmitPass.name) bad_input("no pass can follow `emit`");
    run_machine_pass(name, machine);
  }
  if (!emits) return print(machine);
  if (machine.form != Form::Flat) bad_input("`emit` takes flat code, which `flatten` makes");
  object::Executable executable;
  assemble(machine, executable);
  return disassemble(*machine.program.chip, executable);
}

/// Lowers one shader as if it were a pipeline of its own, with the default state.
class LoneLowering {
 public:
  LoneLowering(const enc::Chip& chip, ir::Shader& shader, uint32_t wave_size, ir::Workspace& workspace)
      : shader_(shader),
        abi_{chip, default_state_, make_layout({&shader, 1}, default_state_)},
        state_{{&shader, 1}, abi_, wave_size, workspace, opt::simplify} {
    abi_.is_unlinked = shader.stage != Stage::Compute;
  }

  void run(const LoweringPass& pass) {
    catch_up(&pass);
    if (shader_.body.level != pass.takes) bad_input("`" + std::string(pass.name) + "` takes IR of another level");
    run_checked(pass);
  }

  /// Runs what is left, for selection.
  const Lowered& finish() {
    catch_up(lowering_passes().data() + lowering_passes().size());
    if (!has_lowered_) bad_input("`select` needs the launch registers that `lower` assigns, so give it High IR");
    return state_.lowered;
  }

 private:
  void catch_up(const LoweringPass* end) {
    while (next_ < end && shader_.body.level == ir::Level::High) {
      const LoweringPass& pass = *next_++;
      if (!pass.optional) run_checked(pass);
    }
  }

  void run_checked(const LoweringPass& pass) {
    const bool was_high = shader_.body.level == ir::Level::High;
    if (was_high) text::check_lowerable(shader_);
    isa::PassRunner({.check = true}).run({pass.name}, shader_, [&] { pass.run(state_); });
    has_lowered_ |= was_high && shader_.body.level == ir::Level::Low;
    next_ = std::max(next_, &pass + 1);
  }

  ir::Shader& shader_;
  PipelineState default_state_;
  PipelineAbi abi_;
  LoweringState state_;
  const LoweringPass* next_ = lowering_passes().data();
  bool has_lowered_ = false;
};

}  // namespace

std::string run_named_passes(const enc::Chip& chip, ir::Shader& shader, std::span<const std::string> names,
                             const isa::CodeOptions& options) {
  ir::Workspace workspace;
  const uint32_t wave_size = options.wave_size != 0 ? options.wave_size : default_wave_size(chip, shader);
  LoneLowering lowering(chip, shader, wave_size, workspace);
  for (; !names.empty() && names.front() != kSelectPass.name; names = names.subspan(1)) {
    const std::span<const LoweringPass> passes = lowering_passes();
    const auto pass = std::ranges::find(passes, names.front(), &LoweringPass::name);
    if (pass == passes.end()) bad_input("`" + names.front() + "` cannot run here; `kiln passes` gives the order");
    lowering.run(*pass);
  }
  if (names.empty()) return ir::print(shader);

  Backend backend;
  backend.select(chip, shader.body, lowering.finish(), options, workspace);
  check(backend.machine());
  return finish_machine_passes(backend.machine(), names.subspan(1));
}

std::string run_named_passes(const enc::Chip& chip, std::string_view machine_text, std::span<const std::string> names,
                             const isa::CodeOptions& options) {
  MachineState machine;
  parse_machine(machine_text, machine, chip, options.wave_size != 0 ? options.wave_size : 64);
  if (options.scalar_registers != 0) machine.options.max_sgprs = options.scalar_registers;
  if (options.vector_registers != 0) machine.options.max_vgprs = options.vector_registers;
  machine.options.force_spill |= options.force_spill;
  return finish_machine_passes(machine, names);
}

}  // namespace kiln::amd

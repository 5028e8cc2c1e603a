// Shaders and programs do not match one to one. The hardware runs the shader before a tessellation control or geometry
// shader in the same program as that one, and a geometry shader without NGG needs a second program, its copy shader.
// Programs are made from the last to the first, because each exports only what the fragment shader reads.
#include "isa/amd/pipeline.h"

#include <algorithm>

#include "isa/amd/abi/describe.h"
#include "isa/amd/backend.h"
#include "isa/amd/lower/passes.h"
#include "isa/amd/wave_size.h"

namespace kiln::amd {
namespace {

constexpr isa::Pass kLowerPass{"lower"};

object::HardwareStage runs_as(const enc::Chip& chip, std::span<const isa::ShaderRequest> requests, size_t shader) {
  const auto has = [&](Stage stage) { return std::ranges::count(requests, stage, &isa::ShaderRequest::stage) != 0; };
  return hardware_stage(chip, requests[shader].stage, has(Stage::TessControl), has(Stage::Geometry));
}

class PipelineGenerator {
 public:
  PipelineGenerator(const enc::Chip& chip, isa::Job& job, Backend& backend)
      : chip_(chip),
        job_(job),
        backend_(backend),
        abi_{chip, job.state, make_layout(job.shaders, job.state), job.options.scalar_registers} {}

  void run() {
    const std::span<const isa::ShaderRequest> requests = job_.requests;
    abi_.tessellation = settle_tessellation(job_.shaders, job_.state);
    abi_.is_unlinked = (requests.front().stage == Stage::Vertex) != (requests.back().stage == Stage::Fragment);
    const auto geometry = std::ranges::find(requests, Stage::Geometry, &isa::ShaderRequest::stage);
    if (geometry != requests.end()) choose_geometry_mode(geometry - requests.begin());

    std::vector<object::EntryPoint>& entries = job_.pipeline.reflection.entry_points;
    for (size_t n = 0; n < requests.size(); ++n) entries[n].runs_as = runs_as(chip_, requests, n);
    for (size_t end = requests.size(), first = 0; end > 0; end = first) {
      const bool is_merged = end > 1 && entries[end - 2].runs_as == entries[end - 1].runs_as;
      first = end - (is_merged ? 2 : 1);
      isa::in_shader(end - 1, [&] { add_program(first, end); });
      abi_.fragment_inputs = programs_.front().usage.inputs;
    }
    describe_registers(abi_, job_.shaders, programs_, job_.pipeline);
  }

 private:
  /// Without NGG a geometry shader has only wave64, so one that was read for wave32 must be read again.
  void choose_geometry_mode(size_t geometry) {
    abi_.is_ngg = isa::in_shader(geometry, [&] { return runs_as_ngg(chip_, abi_.tessellation, job_.shaders); });
    if (abi_.is_ngg || job_.subgroup_sizes[geometry] != 32) return;
    for (size_t n = 0; n < job_.requests.size(); ++n) {
      const Stage stage = job_.requests[n].stage;
      if (stage != Stage::TessEval && stage != Stage::Geometry) continue;
      isa::in_shader(n, [&] {
        if (required_wave_size(chip_, job_.requests, n) == 32)
          unsupported("a subgroup size of 32 for so large a geometry shader after tessellation");
      });
      job_.subgroup_sizes[n] = 64;
    }
    job_.read_again();
  }

  /// Makes one program of the shaders from `first` up to `end`, and puts it before those that are made already.
  void add_program(size_t first, size_t end) {
    const std::span<ir::Shader> shaders = job_.shaders.subspan(first, end - first);
    ir::Shader& shader = shaders.back();
    ir::Workspace& workspace = job_.workspace;
    const isa::PassRunner& passes = job_.passes;
    const uint32_t asked = job_.subgroup_sizes[end - 1];
    const uint32_t wave_size = asked != 0 ? asked : default_wave_size(chip_, shader);

    LoweringState state{shaders, abi_, wave_size, workspace, job_.simplifier};
    for (const LoweringPass& pass : lowering_passes()) {
      const isa::Pass named{pass.name, pass.optional};
      // A step that takes the shaders one by one is timed, dumped and checked for each.
      const size_t count = pass.takes_each_shader ? 1 : shaders.size();
      for (size_t n = 0; n < shaders.size(); n += count) {
        state.shaders = shaders.subspan(n, count);
        passes.run(named, state.shaders.back(), [&] { pass.run(state); });
      }
    }
    Lowered& lowered = state.lowered;
    insert_program(0, shader, lowered);
    if (!needs_copy_shader(programs_.front())) return;

    passes.run(kLowerPass, shader,
               [&] { lowered = lower_copy_shader(shader, abi_, programs_.front(), workspace, job_.simplifier); });
    insert_program(1, shader, lowered);
  }

  void insert_program(ptrdiff_t place, ir::Shader& shader, Lowered& lowered) {
    std::vector<object::Executable>& executables = job_.pipeline.executables;
    executables.insert(executables.begin() + place, backend_.compile(chip_, shader, lowered, job_));
    programs_.insert(programs_.begin() + place, std::move(lowered.abi));
  }

  const enc::Chip& chip_;
  isa::Job& job_;
  Backend& backend_;
  PipelineAbi abi_;
  std::vector<StageAbi> programs_;  // One for each executable.
};

}  // namespace

uint32_t required_wave_size(const enc::Chip& chip, std::span<const isa::ShaderRequest> requests, size_t shader) {
  uint32_t size = 0;
  for (size_t n = 0; n < requests.size(); ++n) {
    const uint32_t required = requests[n].required_subgroup_size;
    if (required == 0 || runs_as(chip, requests, n) != runs_as(chip, requests, shader)) continue;
    if (size != 0 && size != required) unsupported("a different subgroup size in two stages that run as one program");
    size = required;
  }
  if (size == 32 && !chip.has(enc::Feature::Wave32)) unsupported("a subgroup size of 32 on " + std::string(chip.name));
  return size;
}

void generate_pipeline(const enc::Chip& chip, isa::Job& job, Backend& backend) {
  PipelineGenerator(chip, job, backend).run();
}

std::vector<isa::Pass> list_passes() {
  std::vector<isa::Pass> passes;
  for (const LoweringPass& pass : lowering_passes()) passes.push_back({pass.name, pass.optional});
  Backend::list_passes(passes);
  return passes;
}

}  // namespace kiln::amd

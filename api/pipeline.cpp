// The order of passes. docs/internals/passes.md and docs/internals/back-end.md say what each does.
#include "api/pipeline.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "api/check_interface.h"
#include "api/deep_stack.h"
#include "api/seal.h"
#include "api/sources.h"
#include "api/targets.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/validator.h"
#include "isa/amd/abi/describe.h"
#include "isa/amd/backend.h"
#include "isa/amd/encoding/print.h"
#include "isa/amd/types/float_atomics.h"
#include "isa/amd/types/lower_types.h"
#include "isa/amd/types/pack_halves.h"
#include "isa/amd/wave_size.h"
#include "opt/passes.h"
#include "spirv_in/translator.h"

namespace kiln::api {
namespace {

struct Pass {
  PassName name;
  bool (*run)(ir::Shader&, opt::Context&) = nullptr;  // Null for a step that needs more than one shader's IR.
};

constexpr bool kOptional = true;
constexpr Pass kRead{{"spirv-in"}};
constexpr Pass kVariablesToSsa{{"variables-to-ssa"}, opt::variables_to_ssa};
constexpr Pass kInvariance{{"invariance"}, opt::propagate_invariance};
constexpr Pass kScalarizePhis{{"scalarize-phis", kOptional}, opt::scalarize_phis};
constexpr Pass kLoopLastContinue{{"loop-last-continue", kOptional}, opt::loop_last_continue};
constexpr Pass kUnroll{{"unroll", kOptional}, opt::unroll};
constexpr Pass kConstantTables{{"constant-tables"}, opt::constant_tables};
constexpr Pass kSmallArrays{{"small-arrays", kOptional}, opt::small_arrays};
constexpr Pass kMergeIfs{{"merge-ifs", kOptional}, opt::merge_ifs};
constexpr Pass kIfToSelect{{"if-to-select", kOptional}, opt::if_to_select};
constexpr Pass kAlgebraic{{"algebraic", kOptional}, opt::algebraic};
constexpr Pass kForwardLoads{{"forward-loads", kOptional}, opt::forward_loads};
constexpr Pass kIntrinsics{{"intrinsics", kOptional}, opt::intrinsics};
constexpr Pass kDeadCode{{"dead-code", kOptional}, opt::dead_code};
constexpr Pass kFlattenChains{{"flatten-chains", kOptional}, opt::flatten_chains};
constexpr Pass kLinkVaryings{{"link-varyings", kOptional}};
constexpr Pass kWholeQuads{{"whole-quads"}, opt::whole_quads};
constexpr Pass kLowerTypes{{"lower-types"}};
constexpr Pass kLower{{"lower"}};
constexpr Pass kPackHalves{{"pack-halves", kOptional}};
constexpr Pass kSelect{{"select"}};
constexpr Pass kSchedule{{"schedule", kOptional}};
constexpr Pass kAllocate{{"allocate"}};
constexpr Pass kEmit{{"emit"}};

constexpr std::array kPasses{kRead,         kVariablesToSsa, kInvariance,  kScalarizePhis, kLoopLastContinue,
                             kUnroll,       kConstantTables, kSmallArrays, kMergeIfs,      kIfToSelect,
                             kAlgebraic,    kForwardLoads,   kIntrinsics,  kDeadCode,      kFlattenChains,
                             kLinkVaryings, kWholeQuads,     kLowerTypes,  kLower,         kPackHalves,
                             kSelect,       kSchedule,       kAllocate,    kEmit};

/// All AMD chips launch helper lanes with no coverage.
constexpr opt::Options kTargetOptions{.sample_mask_marks_helpers = true};

void require_valid(const ir::Shader& shader, std::string_view pass) {
  if (const auto fault = ir::validate(shader)) internal_error("invalid IR after " + std::string(pass) + ": " + *fault);
}

}  // namespace

struct LinkedShaders {
  std::vector<ir::Shader> shaders;
  amd::Layout layout;
  object::Pipeline pipeline;  // With its reflection and its sources.
};

struct Compiler::Memory {
  spirv_in::Translator translator;
  ir::Workspace workspace;
  std::vector<ir::Shader> shaders;
  amd::Backend backend;
};

/// One compile.
class Compiler::Run {
 public:
  Run(Memory& memory, std::span<const StageInput> inputs, const PipelineState& state, const Options& options)
      : memory_(memory),
        inputs_(inputs),
        state_(state),
        options_(options),
        chip_(target_chip(options.target)),
        context_{memory.workspace, kTargetOptions, enabled(kScalarizePhis)},
        simplifier_(enabled(kAlgebraic) ? opt::simplify : nullptr) {
    if (memory.shaders.size() < inputs.size()) memory.shaders.resize(inputs.size());
    shaders_ = std::span(memory.shaders).first(inputs.size());
  }

  object::Pipeline compile(SharedWork* shared) {
    const bool is_linked = shared != nullptr && *shared != nullptr;
    amd::Layout layout = is_linked ? resume(**shared) : read_and_link();
    if (shared != nullptr && !is_linked)
      *shared = std::make_shared<LinkedShaders>(LinkedShaders{{shaders_.begin(), shaders_.end()}, layout, pipeline_});

    amd::PipelineAbi abi{chip_, state_, std::move(layout), options_.max_sgprs};
    abi.tessellation = amd::settle_tessellation(shaders_, state_);
    if (const auto geometry = std::ranges::find(inputs_, Stage::Geometry, &StageInput::stage);
        geometry != inputs_.end()) {
      abi.is_ngg = in_stage(*geometry, [&] { return amd::runs_as_ngg(chip_, abi.tessellation, shaders_); });
      if (!abi.is_ngg && chip_.has(enc::Feature::Wave32)) widen_geometry_waves(*geometry);
    }
    abi.is_unlinked = (inputs_.front().stage == Stage::Vertex) != (inputs_.back().stage == Stage::Fragment);
    std::vector<amd::StageAbi> stages;
    for (size_t end = inputs_.size(), first = 0; end > 0; end = first) {
      first = end > 1 && runs_as(end - 2) == runs_as(end - 1) ? end - 2 : end - 1;
      in_stage(inputs_[end - 1], [&] { generate(first, end, abi, stages); });
      abi.fragment_inputs = stages.front().usage.inputs;
    }
    amd::describe_registers(abi, shaders_, stages, pipeline_);
    if (state_.sealed) pipeline_.seal = make_seal(pipeline_, inputs_, state_, options_);
    return std::move(pipeline_);
  }

 private:
  amd::Layout resume(const LinkedShaders& linked) {
    std::ranges::copy(linked.shaders, shaders_.begin());
    pipeline_ = linked.pipeline;
    for (size_t n = 0; n < inputs_.size(); ++n) pipeline_.reflection.entry_points[n].runs_as = runs_as(n);
    return linked.layout;
  }

  /// Without NGG a geometry shader has only wave64. The size is folded into what was read, so that is read again.
  void widen_geometry_waves(const StageInput& geometry) {
    if (wave_size_asked(geometry) != 32) return;
    has_legacy_geometry_ = true;
    pipeline_ = {};
    sources_.clear();
    read_and_link();
  }

  /// All that is the same for every target.
  amd::Layout read_and_link() {
    for (size_t n = 0; n < inputs_.size(); ++n) {
      in_stage(inputs_[n], [&] {
        read(inputs_[n], shaders_[n]);
        amd::reflect(shaders_[n], runs_as(n), pipeline_.reflection);
        optimize(shaders_[n]);
        if (n != 0 && options_.check_interfaces)
          check_interface(shaders_[n - 1], inputs_[n - 1].name, shaders_[n], memory_.workspace.liveness);
      });
    }
    amd::Layout layout = amd::make_layout(shaders_, state_);
    // From the last stage back, since each passes on only what the next one reads.
    for (size_t n = shaders_.size(); --n > 0;) link(shaders_[n - 1], shaders_[n]);
    if (shaders_.back().stage == Stage::Fragment) run(kWholeQuads, shaders_.back());
    if (options_.debug_info) pipeline_.sources = number_sources(sources_);
    return layout;
  }

  void read(const StageInput& input, ir::Shader& shader) {
    step(kRead, shader, [&] {
      memory_.translator.translate(
          {input.spirv, input.stage, input.entry_point, input.specializations, wave_size_asked(input), simplifier_,
           spirv_in::feature::kAll, state_.multiview, options_.debug_info ? &sources_ : nullptr},
          memory_.workspace.builder, shader);
    });
  }

  void optimize(ir::Shader& shader) {
    run(kVariablesToSsa, shader);
    run(kInvariance, shader);
    run(kScalarizePhis, shader);
    run(kLoopLastContinue, shader);
    // Unrolling makes array indices constant.
    if (run(kUnroll, shader) && run(kVariablesToSsa, shader)) run(kScalarizePhis, shader);
    run(kConstantTables, shader);
    run(kSmallArrays, shader);
    run(kMergeIfs, shader);
    run(kIfToSelect, shader);
    run(kAlgebraic, shader);
    run(kForwardLoads, shader);
    run(kIntrinsics, shader);
    run(kDeadCode, shader);
    run(kFlattenChains, shader);
  }

  void link(ir::Shader& producer, ir::Shader& consumer) {
    step(kLinkVaryings, consumer, [&] { opt::link_varyings(producer, consumer, context_); });
    run(kDeadCode, producer);
  }

  /// Makes one program of the stages from `first` up to `end`, and puts it before those that are made already.
  void generate(size_t first, size_t end, const amd::PipelineAbi& abi, std::vector<amd::StageAbi>& stages) {
    const std::span<ir::Shader> shaders = shaders_.subspan(first, end - first);
    ir::Shader& shader = shaders.back();
    ir::Workspace& workspace = memory_.workspace;
    const uint32_t asked = wave_size_asked(inputs_[end - 1]);
    const uint32_t wave_size = asked != 0 ? asked : amd::default_wave_size(chip_, shader);
    const amd::Lanes lanes{wave_size, wave_size == 64 && !chip_.has(enc::Feature::PermuteSpansWave)};
    amd::Lowered lowered;
    for (ir::Shader& part : shaders)
      step(kLowerTypes, part, [&] {
        amd::emulate_float_atomics(part, chip_, workspace);
        amd::lower_types(part, lanes, workspace, simplifier_);
      });
    step(kLower, shader, [&] { lowered = amd::lower(shaders, abi, wave_size, workspace, simplifier_); });
    step(kPackHalves, shader, [&] { amd::pack_halves(shader.body, workspace); });
    pipeline_.executables.insert(pipeline_.executables.begin(), make_code(shader, lowered));
    stages.insert(stages.begin(), std::move(lowered.abi));
    if (!amd::needs_copy_shader(stages.front())) return;

    step(kLower, shader,
         [&] { lowered = amd::lower_copy_shader(shader, abi, stages.front(), workspace, simplifier_); });
    pipeline_.executables.insert(pipeline_.executables.begin() + 1, make_code(shader, lowered));
    stages.insert(stages.begin() + 1, std::move(lowered.abi));
  }

  object::Executable make_code(ir::Shader& shader, const amd::Lowered& lowered) {
    amd::Backend& backend = memory_.backend;
    const amd::LimitOptions limits{options_.max_sgprs, options_.max_vgprs, options_.force_spill};
    object::Executable executable{.stage = lowered.abi.runs_as, .constant_data = shader.constant_data};
    machine_step(kSelect, shader,
                 [&] { backend.select(shader.body, lowered, chip_, limits, memory_.workspace.liveness); });
    machine_step(kSchedule, shader, [&] { backend.schedule(); });
    if (options_.debug_info) backend.trace();
    machine_step(kAllocate, shader, [&] { backend.allocate(); });
    timed(kEmit, [&] { backend.emit(executable); });
    if (options_.dumps(kEmit.name.name))
      options_.on_dump(kEmit.name.name, shader.stage,
                       enc::disassemble(chip_, executable.wave_size, executable.code).text);
    return executable;
  }

  [[nodiscard]] object::HardwareStage runs_as(size_t n) const {
    const auto has = [&](Stage stage) { return std::ranges::count(inputs_, stage, &StageInput::stage) != 0; };
    return amd::hardware_stage(chip_, inputs_[n].stage, has(Stage::TessControl), has(Stage::Geometry));
  }

  /// What one stage requires holds for the other in its program too.
  [[nodiscard]] uint32_t wave_size_asked(const StageInput& input) const {
    uint32_t size = 0;
    for (size_t n = 0; n < inputs_.size(); ++n) {
      const uint32_t required = inputs_[n].required_subgroup_size;
      if (required == 0 || runs_as(n) != runs_as(&input - inputs_.data())) continue;
      if (size != 0 && size != required) unsupported("a different subgroup size in two stages that run as one program");
      size = required;
    }
    if (size == 32 && !chip_.has(enc::Feature::Wave32))
      unsupported("a subgroup size of 32 on " + std::string(chip_.name));
    if (has_legacy_geometry_ && (input.stage == Stage::TessEval || input.stage == Stage::Geometry)) {
      if (size == 32) unsupported("a subgroup size of 32 for so large a geometry shader after tessellation");
      return 64;
    }
    return size != 0 ? size : options_.wave_size;
  }

  [[nodiscard]] bool enabled(const Pass& pass) const {
    return !pass.name.optional || (options_.optimize && !options_.disables(pass.name.name));
  }

  /// Returns whether the pass is enabled.
  bool timed(const Pass& pass, const auto& work) const {
    using Clock = std::chrono::steady_clock;
    if (!enabled(pass)) return false;
    const Clock::time_point start = options_.times() ? Clock::now() : Clock::time_point{};
    work();
    if (options_.times()) options_.on_timing(pass.name.name, std::chrono::nanoseconds(Clock::now() - start).count());
    return true;
  }

  void step(const Pass& pass, const ir::Shader& shader, const auto& work) const {
    if (!timed(pass, work)) return;
    if (options_.dumps(pass.name.name)) options_.on_dump(pass.name.name, shader.stage, ir::print(shader));
    if (options_.check) require_valid(shader, pass.name.name);
  }

  void machine_step(const Pass& pass, const ir::Shader& shader, const auto& work) const {
    if (!timed(pass, work)) return;
    if (options_.dumps(pass.name.name)) options_.on_dump(pass.name.name, shader.stage, memory_.backend.print());
    if (options_.check) memory_.backend.check();
  }

  bool run(const Pass& pass, ir::Shader& shader) {
    bool changed = false;
    step(pass, shader, [&] { changed = pass.run(shader, context_); });
    return changed;
  }

  Memory& memory_;
  std::span<const StageInput> inputs_;
  const PipelineState& state_;
  const Options& options_;
  const enc::Chip& chip_;
  opt::Context context_;
  ir::Simplifier simplifier_;
  std::span<ir::Shader> shaders_;
  std::vector<spirv_in::SourceText> sources_;
  object::Pipeline pipeline_;
  bool has_legacy_geometry_ = false;
};

Compiler::Compiler() : memory_(std::make_unique<Memory>()) {}
Compiler::~Compiler() = default;

object::Pipeline Compiler::compile(std::span<const StageInput> stages, const PipelineState& state,
                                   const Options& options, SharedWork* shared) {
  if (memory_ == nullptr) memory_ = std::make_unique<Memory>();
  object::Pipeline pipeline;
  const auto work = [&](const Options& given) { pipeline = Run(*memory_, stages, state, given).compile(shared); };
  try {
    bool& has_small_stack = memory_->workspace.builder.has_small_stack;
    try {
      has_small_stack = true;
      work(options);
    } catch (const ir::StackTooSmall&) {
      has_small_stack = false;
      run_on_deep_stack(options, work);
    }
    return pipeline;
  } catch (const std::bad_alloc&) {
    // Any table may have been left half grown, and the caller has better use for the memory.
    memory_.reset();
    throw;
  }
}

std::vector<PassName> pass_names() {
  std::vector<PassName> names(kPasses.size());
  std::transform(kPasses.begin(), kPasses.end(), names.begin(), [](const Pass& pass) { return pass.name; });
  return names;
}

std::string run_passes(std::string_view ir_text, std::span<const std::string> names) {
  ir::Shader shader = ir::parse(ir_text);
  if (const auto fault = ir::validate(shader)) bad_input(*fault);
  ir::Workspace workspace;
  opt::Context context{workspace, kTargetOptions};
  for (const std::string& name : names) {
    const auto* pass =
        std::find_if(kPasses.begin(), kPasses.end(), [&](const Pass& known) { return known.name.name == name; });
    if (pass == kPasses.end() || pass->run == nullptr) bad_input("`" + name + "` is not a pass on one shader's IR");
    if (shader.body.level != ir::Level::High) bad_input("`" + name + "` takes IR of the High level");
    const ir::Range all = shader.body.all();
    for (ir::Value value : pass->run == kVariablesToSsa.run ? ir::Range{all.last, all.last} : all) {
      if (shader.body.op(value) == ir::Op::Escape)
        bad_input("`" + name + "` needs `variables-to-ssa` to remove each `escape` first");
    }
    pass->run(shader, context);
    require_valid(shader, name);
  }
  return ir::print(shader);
}

}  // namespace kiln::api

// The part of a compile that all targets share: each shader is read and optimised, and then the stages are linked. The
// target takes it from there. docs/internals/passes.md says what each pass does.
#include "api/pipeline.h"

#include <algorithm>
#include <utility>

#include "api/check_interface.h"
#include "api/deep_stack.h"
#include "api/seal.h"
#include "api/search.h"
#include "api/shared_passes.h"
#include "api/sources.h"
#include "api/targets.h"
#include "isa/reflect.h"
#include "isa/target.h"
#include "spirv_in/translator.h"

namespace kiln::api {
namespace {

isa::PassOptions pass_options(const Options& options) {
  return {.optimize = options.optimize,
          .check = options.check,
          .disabled = options.disabled_passes,
          .dumped = options.dumped_passes,
          .on_dump = options.on_dump ? &options.on_dump : nullptr,
          .on_timing = options.time_passes && options.on_timing ? &options.on_timing : nullptr};
}

}  // namespace

struct LinkedShaders {
  // All that the target had a say in.
  opt::Options optimizer_options;
  std::vector<uint32_t> subgroup_sizes;

  std::vector<ir::Shader> shaders;
  object::Pipeline pipeline;  // With its reflection and its sources.
};

struct Compiler::Memory {
  spirv_in::Translator translator;
  ir::Workspace workspace;
  std::vector<isa::ShaderRequest> requests;
  std::vector<uint32_t> subgroup_sizes;
  std::vector<ir::Shader> shaders;
  std::unique_ptr<isa::BackendMemory> backend;
};

/// One compile.
class Compiler::Run {
 public:
  Run(Memory& memory, std::span<const StageInput> inputs, const PipelineState& state, const Options& options)
      : memory_(memory),
        inputs_(inputs),
        state_(state),
        options_(options),
        target_(find_target(options.target)),
        passes_(pass_options(options)),
        context_{memory.workspace, target_.optimizer_options(), passes_.is_enabled(kScalarizePhis)},
        simplifier_(passes_.is_enabled(kAlgebraic) ? opt::simplify : nullptr) {
    if (memory.shaders.size() < inputs.size()) memory.shaders.resize(inputs.size());
    shaders_ = std::span(memory.shaders).first(inputs.size());
  }

  object::Pipeline compile(SharedWork* shared) {
    ask_for_subgroup_sizes();
    if (options_.search && options_.optimize) {
      search();
    } else {
      shared != nullptr ? link_once(*shared) : read_and_link();
      generate();
    }
    if (state_.sealed) pipeline_.seal = make_seal(pipeline_, inputs_, state_, options_);
    return std::move(pipeline_);
  }

 private:
  void ask_for_subgroup_sizes() {
    memory_.requests.clear();
    for (const StageInput& input : inputs_) memory_.requests.push_back({input.stage, input.required_subgroup_size});
    memory_.subgroup_sizes.resize(inputs_.size());
    for (size_t n = 0; n < inputs_.size(); ++n) {
      const auto ask = [&] { return target_.subgroup_size(memory_.requests, n, options_.wave_size); };
      memory_.subgroup_sizes[n] = in_stage(inputs_[n], ask);
    }
  }

  void link_once(SharedWork& shared) {
    for (const auto& linked : shared) {
      if (linked->optimizer_options != context_.options || linked->subgroup_sizes != memory_.subgroup_sizes) continue;
      std::ranges::copy(linked->shaders, shaders_.begin());
      pipeline_ = linked->pipeline;
      return;
    }
    read_and_link();
    LinkedShaders linked{context_.options, memory_.subgroup_sizes, {shaders_.begin(), shaders_.end()}, pipeline_};
    shared.push_back(std::make_shared<LinkedShaders>(std::move(linked)));
  }

  void search() {
    const isa::PassRunner dumping = std::exchange(passes_, passes_.without_dumps());
    std::vector<ir::Shader> prepared;
    read_and_link(&prepared);
    // Making code changes these two, so each candidate starts from copies.
    const object::Pipeline reflected = pipeline_;
    const std::vector<uint32_t> subgroup_sizes = memory_.subgroup_sizes;
    const auto take_up = [&](const opt::Options& options, std::span<const ir::Shader> shaders) {
      context_.options = options;
      std::ranges::copy(shaders, shaders_.begin());
      std::ranges::copy(subgroup_sizes, memory_.subgroup_sizes.begin());
      pipeline_ = reflected;
    };
    const auto linked = [&] { return Candidate{context_.options, {shaders_.begin(), shaders_.end()}}; };
    const auto link_anew = [&](const opt::Options& options) {
      take_up(options, prepared);
      for (ir::Shader& shader : shaders_) optimize(shader);
      link_all();
      return linked();
    };
    const auto rate = [&](Candidate& candidate) {
      take_up(candidate.options, candidate.shaders);
      isa::Search once;
      generate(&once);
      candidate.code = std::move(pipeline_);
      return once.rating;
    };
    const std::vector<isa::Variation> variations = variations_for(prepared, target_.variations());
    auto [best, retries] = search_costs(linked(), variations, {link_anew, rate}, size_of(prepared));

    passes_ = dumping;
    if (retries == 0 && best.code && !passes_.has_dumps()) {
      pipeline_ = std::move(*best.code);
      return;
    }
    take_up(best.options, best.shaders);
    if (passes_.has_dumps()) read_again();
    isa::Search last{.retries = retries};
    generate(&last);
  }

  /// `prepared` gets each shader as it is before the first pass that weighs costs.
  void read_and_link(std::vector<ir::Shader>* prepared = nullptr) {
    for (size_t n = 0; n < inputs_.size(); ++n) {
      in_stage(inputs_[n], [&] {
        read(inputs_[n], memory_.subgroup_sizes[n], shaders_[n]);
        isa::reflect(shaders_[n], pipeline_.reflection);
        prepare(shaders_[n]);
        if (prepared != nullptr) prepared->push_back(shaders_[n]);
        optimize(shaders_[n]);
        if (n != 0 && options_.check_interfaces)
          check_interface(shaders_[n - 1], inputs_[n - 1].name, shaders_[n], memory_.workspace.liveness);
      });
    }
    link_all();
    if (options_.debug_info) pipeline_.sources = number_sources(sources_);
  }

  void read_again() {
    pipeline_ = {};
    sources_.clear();
    read_and_link();
  }

  void link_all() {
    // From the last stage back, since each passes on only what the next one reads.
    for (size_t n = shaders_.size(); n-- > 0;) {
      if (n + 1 < shaders_.size()) link(shaders_[n], shaders_[n + 1]);
      in_stage(inputs_[n], [&] { optimize_linked(shaders_[n]); });
    }
    if (shaders_.back().stage == Stage::Fragment) run(kWholeQuads, shaders_.back());
    for (ir::Shader& shader : shaders_) run(kOverlapFetches, shader);
  }

  void read(const StageInput& input, uint32_t subgroup_size, ir::Shader& shader) {
    passes_.run(kRead, shader, [&] {
      memory_.translator.translate(
          {input.spirv, input.stage, input.entry_point, input.specializations, subgroup_size, simplifier_,
           spirv_in::feature::kAll, state_.multiview, options_.debug_info ? &sources_ : nullptr},
          memory_.workspace.builder, shader);
    });
  }

  void prepare(ir::Shader& shader) {
    run(kVariablesToSsa, shader);
    run(kInvariance, shader);
    run(kScalarizePhis, shader);
  }

  void optimize(ir::Shader& shader) {
    run(kLoopLastContinue, shader);
    run(kBoundRemainders, shader);
    // Unrolling makes array indices constant.
    if (run(kUnroll, shader) && run(kVariablesToSsa, shader)) run(kScalarizePhis, shader);
    run(kConstantTables, shader);
    run(kForwardCopies, shader);
    run(kSmallArrays, shader);
    run(kMergeIfs, shader);
    run(kIfToSelect, shader);
    run(kAlgebraic, shader);
    run(kForwardLoads, shader);
    run(kIntrinsics, shader);
    run(kReduceStrength, shader);
  }

  /// These passes wait until linking has removed the outputs that nobody reads.
  void optimize_linked(ir::Shader& shader) {
    run(kDeadCode, shader);
    run(kEarlyDiscard, shader);
    run(kRegroup, shader);
    run(kFlattenChains, shader);
  }

  void link(ir::Shader& producer, ir::Shader& consumer) {
    passes_.run(kLinkVaryings, consumer, [&] { opt::link_varyings(producer, consumer, context_); });
  }

  /// Returns whether the pass changed anything.
  bool run(const SharedPass& pass, ir::Shader& shader) {
    bool changed = false;
    passes_.run(pass, shader, [&] { changed = pass.run(shader, context_); });
    return changed;
  }

  void generate(isa::Search* search = nullptr) {
    isa::Job job{.requests = memory_.requests,
                 .shaders = shaders_,
                 .subgroup_sizes = memory_.subgroup_sizes,
                 .read_again = [this] { read_again(); },
                 .state = state_,
                 .options = code_options(options_),
                 .passes = passes_,
                 .workspace = memory_.workspace,
                 .simplifier = simplifier_,
                 .pipeline = pipeline_,
                 .search = search};
    try {
      target_.generate(job, memory_.backend);
    } catch (const isa::ShaderError& error) {
      throw StageError(error, inputs_[error.shader()].name);
    }
  }

  Memory& memory_;
  std::span<const StageInput> inputs_;
  const PipelineState& state_;
  const Options& options_;
  const isa::Target& target_;
  isa::PassRunner passes_;
  opt::Context context_;
  ir::Simplifier simplifier_;
  std::span<ir::Shader> shaders_;
  std::vector<spirv_in::SourceText> sources_;
  object::Pipeline pipeline_;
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

}  // namespace kiln::api

// What a back end offers. api/ reads a pipeline's shaders, optimises and links them, and hands them to a Target as High
// IR. All that follows is the target's business: which shaders share a program, how many lanes a wave has, where
// descriptors lie, and which further programs the hardware needs. Nothing here assumes that a stage comes only once in
// a pipeline, or that a shader becomes one program.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/pipeline_state.h"
#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "isa/analysis.h"
#include "isa/object/pipeline.h"
#include "isa/pass_runner.h"
#include "isa/sampler_state.h"
#include "isa/search.h"
#include "opt/passes.h"

namespace kiln::isa {

/// What options may ask of a chip.
struct ChipLimits {
  std::span<const uint32_t> wave_sizes;  // Rising.
  uint32_t vector_registers = 0;
  uint32_t scalar_registers = 0;
};

/// What the user asks of the code. A 0 leaves the choice to the target.
struct CodeOptions {
  uint32_t wave_size = 0;
  uint32_t vector_registers = 0;
  uint32_t scalar_registers = 0;
  bool force_spill = false;
  bool debug_info = false;  // Each executable gets a trace.
};

/// What is known of a shader before it is read.
struct ShaderRequest {
  Stage stage = Stage::Compute;
  uint32_t required_subgroup_size = 0;  // 0 if there is none.
};

/// A pipeline to make code for. Its three lists have an item for each shader, in pipeline order.
struct Job {
  std::span<const ShaderRequest> requests;
  std::span<ir::Shader> shaders;       // Optimised and linked. The target may leave anything in them.
  std::span<uint32_t> subgroup_sizes;  // Those that the shaders were read with.
  /// A subgroup size is folded into a shader as it is read. A target that finds that it needs another changes
  /// `subgroup_sizes` and calls this, which starts `shaders` and `pipeline` afresh.
  std::function<void()> read_again;
  const PipelineState& state;
  CodeOptions options;
  const PassRunner& passes;
  ir::Workspace& workspace;
  ir::Simplifier simplifier;
  /// Comes with its sources and its reflection, but for where each entry point runs. The target fills in the rest.
  object::Pipeline& pipeline;
  Search* search = nullptr;  // Null in a plain compile.
};

/// An error whose cause is one shader of a job.
class ShaderError : public Error {
 public:
  ShaderError(const Error& error, size_t shader) : Error(error), shader_(shader) {}
  [[nodiscard]] size_t shader() const { return shader_; }

 private:
  size_t shader_;
};

/// Runs `work`, and turns any Error that it throws into a ShaderError.
decltype(auto) in_shader(size_t shader, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw ShaderError(error, shader);
  }
}

/// What a back end keeps from one compile to the next, so that it need not allocate again.
class BackendMemory {
 public:
  virtual ~BackendMemory() = default;
};

/// One chip. It never changes, so any number of threads may use it.
class Target {
 public:
  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual ChipLimits limits() const = 0;
  /// The passes that follow linking, in order, with those that only the vendor's other chips need.
  [[nodiscard]] virtual std::vector<Pass> passes() const = 0;

  // Linked shaders depend on the target through these two alone, so targets that agree on them share that work.

  [[nodiscard]] virtual opt::Options optimizer_options() const = 0;
  /// The subgroup size to read a shader with, or 0 if the target will choose once it has seen the shader. `preferred`
  /// is CodeOptions::wave_size. Throws Error if the requests cannot be met.
  [[nodiscard]] virtual uint32_t subgroup_size(std::span<const ShaderRequest> requests, size_t shader,
                                               uint32_t preferred) const = 0;

  /// The words to compile in for an immutable sampler. Without them it is loaded from its set, as any other is.
  [[nodiscard]] virtual std::optional<SamplerDescriptor> sampler_descriptor(const SamplerState& /*sampler*/) const {
    return std::nullopt;
  }

  /// What `--search` tries, in order.
  [[nodiscard]] virtual std::span<const Variation> variations() const = 0;

  /// Replaces `memory` if it is null or another vendor's. Throws Error, which is a ShaderError where it can be.
  virtual void generate(Job& job, std::unique_ptr<BackendMemory>& memory) const = 0;

  // For `kiln opt`. The names are those of passes(); each result is checked, and the last one is printed.

  /// The Low operations that the target adds to the IR's own.
  [[nodiscard]] virtual ir::TargetOps low_ops() const = 0;
  [[nodiscard]] virtual bool is_machine_text(std::string_view text) const = 0;
  [[nodiscard]] virtual std::string run_passes(ir::Shader& shader, std::span<const std::string> names,
                                               const CodeOptions& options) const = 0;
  [[nodiscard]] virtual std::string run_passes(std::string_view machine_text, std::span<const std::string> names,
                                               const CodeOptions& options) const = 0;

  // These describe a pipeline that was made for this target.

  /// Text from which the vendor's assembler makes the same code. Its first line gives the command.
  [[nodiscard]] virtual std::string assembly(const object::Pipeline& pipeline) const = 0;
  [[nodiscard]] virtual std::string register_name(uint32_t address) const = 0;
  /// The executable must have a trace.
  [[nodiscard]] virtual Analysis analyze(const object::Executable& executable) const = 0;

 protected:
  ~Target() = default;
};

}  // namespace kiln::isa

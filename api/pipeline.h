// The compiler as C++ sees it. pipeline.cpp has the order of the passes that all targets share.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "api/options.h"
#include "api/stage_input.h"
#include "ir/pipeline_state.h"
#include "isa/object/pipeline.h"

namespace kiln::api {

struct LinkedShaders;
/// What compiles of one pipeline have in common if only their targets differ. A compile adds its linked shaders, unless
/// it finds some that were made with its own target's costs and subgroup sizes.
using SharedWork = std::vector<std::shared_ptr<const LinkedShaders>>;

/// Keeps its memory from one compile to the next, unless memory has run out. It serves one thread at a time.
class Compiler {
 public:
  Compiler();
  ~Compiler();

  /// Takes stages that have been through arrange_stages(), options that pass check_options() and state that passes
  /// check_state(). Throws Error: a StageError, by way of in_stage(), where one shader is the cause.
  object::Pipeline compile(std::span<const StageInput> stages, const PipelineState& state, const Options& options,
                           SharedWork* shared = nullptr);

 private:
  struct Memory;
  class Run;
  std::unique_ptr<Memory> memory_;
};

}  // namespace kiln::api

// The compiler as C++ sees it. pipeline.cpp is the one place where the order of passes is written.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/options.h"
#include "api/stage_input.h"
#include "ir/pipeline_state.h"
#include "isa/object/pipeline.h"

namespace kiln::api {

struct LinkedShaders;
/// What compiles of one pipeline have in common if only their targets differ. The first one fills it in.
using SharedWork = std::shared_ptr<const LinkedShaders>;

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

/// Every pass once, in the order in which they first run.
std::vector<PassName> pass_names();

/// Parses and validates IR text, runs the named passes in order, validating after each, and prints the result.
/// Throws Error; a message about the text starts with `LINE:COLUMN: `.
std::string run_passes(std::string_view ir_text, std::span<const std::string> names);

}  // namespace kiln::api

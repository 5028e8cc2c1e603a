// A pipeline's shaders, ready to be given to a driver, and what the options ask of them.
#pragma once

#include "api/stage_input.h"
#include "cli/bake/load.h"
#include "cli/run/inputs/requests.h"

namespace kiln::cli::run {

struct Program {
  /// `output` is the value of -o. Throws Error.
  Program(const LoadedPipeline& loaded, const RunSettings& settings, const std::string& output);
  Program(const Program&) = delete;  // The requests point into the interface.
  Program& operator=(const Program&) = delete;

  [[nodiscard]] bool is_compute() const { return shaders.front().stage == Stage::Compute; }
  /// They point into the shaders.
  [[nodiscard]] std::vector<api::StageInput> stage_inputs() const;

  std::vector<Shader> shaders;  // In pipeline order. Specialization constants have their values as their defaults.
  Interface interface;
  std::vector<Request> requests;
  std::vector<std::string> notes;
};

}  // namespace kiln::cli::run

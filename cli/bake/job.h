// One pipeline to build.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "api/samplers.h"
#include "cli/input/permutations.h"
#include "cli/input/settings.h"
#include "cli/input/shader_file.h"
#include "cli/store/digest.h"
#include "ir/pipeline_state.h"

namespace kiln::cli {

/// What the pipelines of a folder have in common, or the permutations of one in a manifest.
struct Recipe {
  Settings settings;
  Matrix matrix;
  PipelineState state;
  std::vector<api::ImmutableSampler> samplers;  // They join the state once the target is known.
  Digest code_key;                              // Of what decides the code, besides SPIR-V, constants and the target.
  Digest source_key;                            // Of that and all other settings that are not targets or limits.
};

struct Job {
  std::string name;
  std::vector<ShaderFile> files;
  uint64_t bytes = 0;  // Of the files: a guess at the work.
  std::shared_ptr<const Recipe> recipe;
  uint32_t permutation = 0;
  std::string refusal;  // The message with which it fails, if that is certain before a shader is read.

  [[nodiscard]] std::vector<std::string> defines() const;
  [[nodiscard]] std::vector<api::Specialization> constants() const;
  /// The recipe's, with this permutation's defines and constants.
  [[nodiscard]] Settings settings() const;
  /// What starts a message that names no file of its own.
  [[nodiscard]] std::string subject() const;
  /// Whether both are permutations of one pipeline.
  [[nodiscard]] bool is_sibling_of(const Job& other) const {
    return recipe == other.recipe && permutation != other.permutation;
  }
};

}  // namespace kiln::cli

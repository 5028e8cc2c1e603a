// One shader of a pipeline, as the compiler takes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/stage.h"
#include "spirv_in/translator.h"

namespace kiln::api {

using spirv_in::Specialization;

struct StageInput {
  Stage stage = Stage::Compute;
  std::span<const uint32_t> spirv;
  std::string entry_point;                      // Empty: the module's only entry point of this stage.
  std::vector<Specialization> specializations;  // Each id once. One that the module lacks is ignored.
  uint32_t required_subgroup_size = 0;          // 32 or 64; 0 if there is none.
  std::string name;                             // For messages.
};

/// An error in one shader.
class StageError : public Error {
 public:
  StageError(const Error& error, std::string name) : Error(error), name_(std::move(name)) {}
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// Runs `work`, and lays any Error that it throws at this shader's door.
decltype(auto) in_stage(const StageInput& input, auto&& work) {
  try {
    return work();
  } catch (const StageError&) {
    throw;
  } catch (const Error& error) {
    throw StageError(error, input.name);
  }
}

/// Sorts the stages into pipeline order. Throws Error unless they are one compute shader, or graphics stages, each
/// once.
void arrange_stages(std::span<StageInput> stages);

/// `name: error: cause`, with a StageError's own name, or else the pipeline's if that is not empty.
std::string describe(const Error& error, std::string_view pipeline_name);

}  // namespace kiln::api

#include "api/pipeline.h"

namespace kiln::api {

struct Compiler::Memory {};

Compiler::Compiler() : memory_(std::make_unique<Memory>()) {}
Compiler::~Compiler() = default;

object::Pipeline Compiler::compile(std::span<const StageInput>, const PipelineState&, const Options&) {
  internal_error("this build has no back end");
}

std::vector<PassName> pass_names() { return {}; }

std::string run_passes(std::string_view, std::span<const std::string>) { internal_error("this build has no passes"); }

}  // namespace kiln::api

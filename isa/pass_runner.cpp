#include "isa/pass_runner.h"

#include <algorithm>

#include "ir/diagnostic.h"
#include "ir/printer.h"
#include "ir/validator.h"

namespace kiln::isa {

bool PassRunner::is_wanted(const Pass& pass) const {
  return options_.optimize && std::ranges::find(options_.disabled, pass.name) == options_.disabled.end();
}

bool PassRunner::is_dumped(const Pass& pass) const {
  const auto names_it = [&](std::string_view name) { return name == pass.name || name == "all"; };
  return options_.on_dump != nullptr && std::ranges::any_of(options_.dumped, names_it);
}

void PassRunner::report_time(const Pass& pass, Clock::time_point start) const {
  (*options_.on_timing)(pass.name, std::chrono::nanoseconds(Clock::now() - start).count());
}

void PassRunner::inspect(const Pass& pass, const ir::Shader& shader) const {
  if (is_dumped(pass)) (*options_.on_dump)(pass.name, shader.stage, ir::print(shader));
  if (!options_.check) return;
  if (const auto fault = ir::validate(shader))
    internal_error("invalid IR after " + std::string(pass.name) + ": " + *fault);
}

}  // namespace kiln::isa

#include "cli/bake/output.h"

#include <fmt/core.h>

#include "api/listing.h"

namespace kiln::cli {

std::string output_name(const Arguments& /*arguments*/, std::string_view pipeline, std::string_view target) {
  return fmt::format("{}/{}.elf", target, pipeline);
}

std::string output_path(const Arguments& arguments, std::string_view pipeline, std::string_view target) {
  if (!arguments.writes_folder()) return arguments.output;
  return arguments.output + (arguments.output.ends_with('/') ? "" : "/") + output_name(arguments, pipeline, target);
}

std::string output_bytes(const object::Pipeline& pipeline, std::string_view elf, const Job& job) {
  return job.recipe->settings.assembly ? api::assembly_listing(pipeline) : std::string(elf);
}

std::string output_form(const Job& job) { return job.recipe->settings.assembly ? "assembly" : "elf"; }

}  // namespace kiln::cli

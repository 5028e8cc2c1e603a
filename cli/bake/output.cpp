#include "cli/bake/output.h"

#include <fmt/core.h>

#include "api/compiled.h"
#include "cli/analyze/pages.h"
#include "cli/analyze/summary.h"

namespace kiln::cli {

std::string output_name(const Arguments& arguments, std::string_view pipeline, std::string_view target) {
  return fmt::format("{}/{}{}", target, pipeline, arguments.page ? ".html" : extension_of(arguments.container));
}

std::string output_path(const Arguments& arguments, std::string_view pipeline, std::string_view target) {
  if (!arguments.writes_folder()) return arguments.output;
  return arguments.output + (arguments.output.ends_with('/') ? "" : "/") + output_name(arguments, pipeline, target);
}

std::string output_bytes(const object::Pipeline& pipeline, std::string_view elf, const Job& job,
                         std::string_view target) {
  const Settings& settings = job.recipe->settings;
  if (settings.page_format != analyze::Format::Html)
    return analyze::summarize(settings.page_format, job.name, pipeline);
  if (settings.page) return analyze::pipeline_page(job.name, pipeline);
  if (settings.assembly) return api::assembly_listing(pipeline);
  return wrap(elf, settings.container, fmt::format("{}/{}", target, job.name));
}

std::string output_form(const Job& job, std::string_view target) {
  const Settings& settings = job.recipe->settings;
  if (settings.page) return "page of " + job.name;
  if (settings.container == Container::Header) return fmt::format("header {}/{}", target, job.name);
  return settings.assembly ? "assembly" : "elf";
}

}  // namespace kiln::cli

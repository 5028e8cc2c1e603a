#include "cts/harness/scripts.h"

#include <algorithm>
#include <filesystem>

#include "cts/harness/driver.h"
#include "cts/harness/workers.h"
#include "cts/run/execute.h"
#include "cts/run/shaders.h"
#include "frontend/source.h"

namespace kiln::cts {
namespace {

constexpr std::string_view kUndefinedOutputs =
#include "undefined_outputs.inc"
    ;

Annotations read_annotations(const std::string& path) { return {frontend::read_text(path), path}; }

ReportOptions report_options(const Options& options) {
  std::vector<Annotations> lists;
  for (const std::string& path : options.known_failures) lists.push_back(read_annotations(path));
  const auto known_failure = [lists](const std::string& name) -> std::optional<KnownFailure> {
    for (const Annotations& list : lists) {
      if (const std::string* reason = list.reason_for(name)) return KnownFailure{*reason};
    }
    return std::nullopt;
  };
  return {.known_failure = known_failure, .fails_skips = options.fail_skips, .prints_passes = options.verbose};
}

std::string picture_prefix(const Options& options, std::string name) {
  if (options.pictures.empty()) return "";
  constexpr size_t kLongestName = 160;
  std::ranges::replace(name, '/', '_');
  return std::filesystem::path(options.pictures) / name.substr(name.size() - std::min(name.size(), kLongestName));
}

}  // namespace

Report run_scripts(const Options& options, std::span<const Case> cases) {
  const Annotations undefined_outputs = options.undefined_outputs.empty()
                                            ? Annotations(kUndefinedOutputs, "the built-in list")
                                            : read_annotations(options.undefined_outputs);
  Report report(cases, report_options(options));
  start_driver(options);
  if (cases.size() > options.jobs) warm_up_compiler();

  std::optional<Instance> instance;  // Each worker makes its own.
  const auto run_case = [&](size_t index) {
    if (!instance) instance.emplace(options.instance);
    const Case& current = cases[index];
    return execute(*instance, current.load,
                   {.undefined_output_is_warning = undefined_outputs.reason_for(current.name) != nullptr,
                    .picture_prefix = picture_prefix(options, current.name),
                    .timed = !options.json.empty()});
  };
  run_in_workers({cases.size(), options.jobs, options.timeout, run_case,
                  [&](size_t index, Outcome outcome) { report.add(index, std::move(outcome)); }});
  return report;
}

}  // namespace kiln::cts

#include "cli/gpu/case_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/gpu/layer_setup.h"
#include "cli/input/json.h"
#include "cli/system/files.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

/// From a line of `kiln-cts --json`.
CaseRun parse_result(const JsonFile& file) {
  constexpr std::string_view kVerdicts[] = {"pass", "fail", "skip"};
  constexpr std::string_view kSignsOfAHang[] = {"the device was lost", "timed out after"};
  const JsonValue result = JsonValue::parse(file);
  CaseRun run{static_cast<CaseRun::Verdict>(result.at("verdict").choice("verdict", kVerdicts)),
              result.at("message").string(), std::stod(result.at("gpu_ns").scalar()) / 1e3};
  // The simulator also loses the device for what it does not model, and nothing is then in danger.
  if (!is_on_stand_in() &&
      std::ranges::any_of(kSignsOfAHang, [&](auto sign) { return run.message.find(sign) != std::string::npos; }))
    run.verdict = CaseRun::Verdict::Stopped;
  return run;
}

}  // namespace

bool is_on_stand_in() { return std::getenv("KILN_STAND_IN_CHIP") != nullptr; }

CaseRunner::CaseRunner()
    : program_(installed_path("bin/kiln-cts")), alone_(without_layer()), layered_(with_layer({.log = log_})) {}

std::string CaseRunner::ask(const std::vector<std::string>& command) const {
  const ChildEnding ending = run_child(command, alone_, output_);
  std::string output = read_if_present(output_).value_or("");
  if (ending.start_error == 0 && ending.signal == 0 && ending.status == 0) return output;
  bad_input(output.empty() ? fmt::format("{} {}", program_, ending.describe()) : std::string(frontend::trim(output)));
}

std::string CaseRunner::describe_device() const { return ask({program_, "--driver", "radv", "--describe"}); }

std::vector<std::string> CaseRunner::list_cases(const std::vector<std::string>& paths) const {
  std::vector<std::string> command = {program_, "--names", "--"}, names;
  command.insert(command.end(), paths.begin(), paths.end());
  const std::string output = ask(command);
  for (std::string_view rest = output; !rest.empty();) names.emplace_back(frontend::take_line(rest));
  return names;
}

CaseRun CaseRunner::run(const std::string& name, const Environment& environment) const {
  JsonFile result{scratch_.file("result.json")};
  write_output(result.name, "");
  write_output(log_, "");
  const ChildEnding ending =
      run_child({program_, "--driver", "radv", "--json", result.name, "--", name}, environment, output_);
  result.text = read_input(result.name);
  CaseRun run;
  if (result.text.empty()) {
    run.message = fmt::format("kiln-cts {}\n{}", ending.describe(), read_if_present(output_).value_or(""));
  } else {
    run = parse_result(result);
  }
  run.pipelines = read_layer_log(log_);
  return run;
}

}  // namespace kiln::cli

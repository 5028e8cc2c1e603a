#include "cli/bake/guard.h"

#include <algorithm>
#include <utility>

#include "cli/bake/includes.h"
#include "cli/bake/output.h"
#include "cli/store/journal.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {

OutputGuard::OutputGuard(const Plan& plan, const Arguments& arguments) : plan_(plan), arguments_(arguments) {
  std::vector<std::string> named = {arguments.overview_file, arguments.statistics_file, arguments.dependency_file,
                                    arguments.ninja_file.value_or("")};
  if (!arguments.writes_folder()) named.push_back(arguments.output);
  for (const std::string& output : named) {
    claim(output);
    check(output);
  }
  if (arguments.writes_folder()) claim(Journal::path_in(arguments.output));
  if (arguments.stop != Stop::Never || arguments.command == Command::Init) return;
  for (const Job& job : plan.jobs) claim_outputs_of(job);
  for (const Job& job : plan.elsewhere) claim_outputs_of(job);
}

void OutputGuard::claim(const std::string& output) {
  if (output.empty() || names_stream(output)) return;
  const std::string place = resolver_(output);
  if (!outputs_.insert(place).second && !is_special_file(place))
    frontend::fail({output}, "two outputs are both this file");
}

void OutputGuard::claim_outputs_of(const Job& job) {
  for (const std::string& target : job.recipe->settings.targets) {
    const std::string output = output_path(arguments_, job.name, target);
    if (arguments_.writes_folder()) claim(output);
    if (arguments_.writes_rules_beside_outputs()) claim(output + kRuleExtension);
    if (arguments_.ninja_file) check(output);  // Ninja's commands each know only their own inputs.
  }
}

void OutputGuard::add_inputs(std::span<const Input> inputs) {
  const std::scoped_lock lock(mutex_);
  for (const Input& input : inputs) {
    if (!input.digest.is_absent()) unexamined_.insert(input.path);
  }
}

void OutputGuard::check(const std::string& output) {
  if (!output.empty() && !names_stream(output) && is_input(output))
    frontend::fail({output}, "this output is also an input");
}

void OutputGuard::write(const std::string& output, std::string_view bytes) {
  check(output);
  write_output(output, bytes);
}

bool OutputGuard::is_in_use(const std::string& path) {
  if (is_input(path)) return true;
  const std::scoped_lock lock(mutex_);
  return outputs_.contains(resolver_(path));
}

bool OutputGuard::is_input(const std::string& path) {
  const std::optional<FileIdentity> file = file_replaced_by(path);
  if (!file) return false;
  const std::scoped_lock lock(mutex_);
  if (!has_found_inputs_) find_inputs();
  for (const std::string& input : std::exchange(unexamined_, {})) add_input(input);
  return inputs_.contains(*file);
}

void OutputGuard::add_input(const std::string& path) {
  if (!input_paths_.insert(path).second) return;
  if (const std::optional<FileIdentity> file = file_read_from(path)) inputs_.insert(*file);
}

void OutputGuard::find_inputs() {
  add_input(plan_.manifest);
  IncludeFinder finder;
  for (const std::vector<Job>* jobs : {&plan_.jobs, &plan_.elsewhere, &plan_.left_out}) {
    for (const Job& job : *jobs) {
      const Settings& settings = job.recipe->settings;
      add_input(settings.state_file);
      for (const ShaderFile& file : job.files) {
        if (file.embedded) continue;
        add_input(file.path);
        if (file.language == Language::Glsl) finder.search(file.path, settings.glsl.include_folders);
      }
    }
  }
  // Such a header is not GLSL, so only the C side of a file that both languages share can include it.
  for (const auto& [path, is_kilns_header] : finder.found()) {
    if (!is_kilns_header) add_input(path);
  }
  has_found_inputs_ = true;
}

}  // namespace kiln::cli

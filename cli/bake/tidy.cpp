#include "cli/bake/tidy.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/bake/output.h"
#include "cli/bake/record.h"
#include "cli/system/files.h"

namespace kiln::cli {

void sweep(std::span<const Outcome> outcomes, const Arguments& arguments) {
  std::set<std::string> folders = {arguments.output};
  for (const Outcome& outcome : outcomes) {
    if (outcome.origin == Origin::UpToDate) continue;
    folders.emplace(folder_of(output_path(arguments, outcome.pipeline, outcome.target)));
  }
  for (const std::string& folder : folders) remove_abandoned_files(folder);
}

std::string prune(const Journal& journal, const Plan& plan, const Arguments& arguments, OutputGuard& guard) {
  Journal::Entries stale = journal.entries();
  for (const std::vector<Job>* jobs : {&plan.jobs, &plan.elsewhere}) {
    for (const Job& job : *jobs) {
      for (const std::string& target : job.recipe->settings.targets) {
        const std::string name = output_name(arguments, job.name, target);
        stale.erase(name);
        stale.erase(name + kRuleExtension);
      }
    }
  }
  std::set<std::string> removed;
  for (const auto& [name, bytes] : stale) {
    const std::string path = (arguments.output + "/").append(name);
    Record record;
    std::error_code ignored;
    if (name.starts_with('.') || name.find("/.") != std::string_view::npos ||
        std::filesystem::is_symlink(path, ignored))
      continue;
    // The rest of a record differs between versions of Kiln.
    if (Decoder(bytes).take(record.key, record.output) && digest_of_file(path) == record.output &&
        !guard.is_in_use(path) && std::filesystem::remove(path, ignored)) {
      removed.emplace(name);
    }
  }
  std::string lines;
  for (const std::string& name : removed) lines += "removed " + name + "\n";
  return lines;
}

}  // namespace kiln::cli

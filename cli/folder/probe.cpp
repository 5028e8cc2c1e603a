#include "cli/folder/probe.h"

#include "cli/bake/record.h"
#include "cli/system/files.h"

namespace kiln::cli {

StageInterface InterfaceProbe::operator()(const Job& job) {
  const ShaderFile& file = job.files.front();
  try {
    if (file.language != Language::Binary) return probe_source(job);
    return read_interface(frontend::read_binary(read_input(file.path), file.path));
  } catch (const Error&) {
    return {};
  }
}

StageInterface InterfaceProbe::probe_source(const Job& job) {
  // No output's name starts with a dot.
  const std::string name = ".interface/" + job.files.front().path.substr(plan_.root.size());
  const Digest key = job_key(job, plan_.root, digest_of_kiln());
  if (arguments_.writes_folder() && !arguments_.force) {
    if (!journal_) journal_.emplace(arguments_.output, Journal::Access::ReadOnly);
    Digest known_key;
    Translation translation;
    StageInterface known;
    const auto entry = journal_->entries().find(name);
    if (entry != journal_->entries().end() && Decoder(entry->second).take(known_key, translation, known) &&
        known_key == key && still_holds(translation, plan_.root, digests_)) {
      return known;
    }
  }
  if (!process_) process_.emplace();
  std::vector<Input> inputs;
  const LoadedPipeline loaded = load_stages(job, *process_, inputs, nullptr);
  StageInterface found = read_interface(loaded.modules.front());
  const Translation translation = describe_translation(loaded, inputs, job.recipe->settings, plan_.root);
  plan_.findings.emplace_back(name, Encoder().add(key, translation, found).bytes());
  return found;
}

}  // namespace kiln::cli

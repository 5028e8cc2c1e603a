#include "cli/bake/shared_modules.h"

#include <algorithm>

#include "cli/bake/survey.h"
#include "cli/store/encoding.h"

namespace kiln::cli {
namespace {

Digest module_key(const Job& job, const ShaderFile& file, Survey& survey) {
  const Settings& settings = job.recipe->settings;
  Encoder key;
  key.add(survey.texts(), file.language, file.stage ? stage_name(*file.stage) : "", settings.spelled,
          survey.relevant(job.defines()), settings.glsl.debug_info ? file.path : "");
  if (survey.has_includes()) key.add(folder_of(file.path), settings.glsl.include_folders);
  return key.digest();
}

}  // namespace

SharedModules::SharedModules(std::span<const Job* const> jobs) : verdicts_(2 * jobs.size()) {
  if (jobs.size() < 2) return;
  std::unordered_map<std::string, Survey> surveys;  // By path, for the permutations of one pipeline.
  const Job* previous = nullptr;
  for (const Job* job : jobs) {
    if (previous == nullptr || !job->is_sibling_of(*previous)) surveys.clear();
    previous = job;
    for (const ShaderFile& file : job->files) {
      if (file.language == Language::Binary || file.embedded) continue;
      const std::vector<std::string>& folders = job->recipe->settings.glsl.include_folders;
      Survey& survey = surveys.try_emplace(file.path, file.path, folders).first->second;
      if (survey.texts().empty()) continue;
      Entry& entry = entries_[module_key(*job, file, survey)];
      if (++entry.users == 2) entry.texts = survey.texts();
      entry_of_[&file] = &entry;
    }
  }
  std::erase_if(entry_of_, [](const auto& item) { return item.second->users < 2; });
  std::erase_if(entries_, [](const auto& item) { return item.second.users < 2; });
}

Module SharedModules::get(const ShaderFile& file, const Digest& source, const FrontEnd& front_end,
                          const std::function<Module()>& translate) {
  const auto found = entry_of_.find(&file);
  if (found == entry_of_.end() || found->second->texts.front() != source) return translate();
  Entry& entry = *found->second;
  std::exception_ptr failure;
  bool is_own = false;
  std::call_once(entry.tried, [&] {
    is_own = true;
    try {
      entry.module = translate();
    } catch (const FrontEndStopped& stopped) {
      entry.stop = stopped.cause();
      entry.module.reading = front_end.reading();
    } catch (...) {
      failure = std::current_exception();
      return;
    }
    const auto was_surveyed = [&](const Input& input) {
      return input.digest.is_absent() || std::ranges::count(entry.texts, input.digest) != 0;
    };
    if (std::ranges::all_of(entry.module.reading.includes, was_surveyed)) entry.file = &file;
  });
  if (failure) std::rethrow_exception(failure);
  // Warnings name their file.
  const bool fits =
      is_own || (entry.file != nullptr && (entry.module.warnings.empty() || entry.file->path == file.path));
  if (fits && !entry.stop.empty()) throw FrontEndStopped(front_end.name(), entry.stop);
  Module module = fits ? entry.module : translate();
  if (--entry.users == 0) entry.module = {};
  return module;
}

void SharedModules::validate(std::span<const uint32_t> words, FrontEnd& front_end) {
  Verdict& verdict = verdicts_[digest_of(words)];
  std::exception_ptr failure;
  std::call_once(verdict.tried, [&] {
    try {
      front_end.validate(words);
      verdict.is_valid = true;
    } catch (const FrontEndStopped& stopped) {
      verdict.stop = stopped.cause();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (!verdict.stop.empty()) throw FrontEndStopped(front_end.name(), verdict.stop);
  if (!verdict.is_valid) front_end.validate(words);
}

}  // namespace kiln::cli

#include "cli/bake/shared_modules.h"

#include "cli/system/files.h"

namespace kiln::cli {
namespace {

size_t hash_of(const std::string& bytes) { return std::hash<std::string>()(bytes); }

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace

SharedModules::SharedModules(std::span<const Job> jobs, const Arguments& arguments) {
  // Debug information holds the file's name.
  if (jobs.size() < 2 || arguments.glsl.debug_info) return;
  for (const Job& job : jobs) {
    for (const ShaderFile& file : job.files) {
      if (file.language == Language::Binary && !arguments.validate) continue;
      try {
        ++entries_[hash_of(read_input(file.path))].users;
      } catch (const Error&) {
        continue;  // Its own job reports that.
      }
    }
  }
  std::erase_if(entries_, [](const auto& item) { return item.second.users < 2; });
}

SharedModules::Module SharedModules::get(const ShaderFile& file, const std::string& bytes,
                                         const std::function<Module()>& translate) {
  const auto found = entries_.empty() ? entries_.end() : entries_.find(hash_of(bytes));
  if (found == entries_.end()) return translate();
  Entry& entry = found->second;
  std::call_once(entry.tried, [&] {
    try {
      entry.module = translate();
    } catch (const Error&) {
      return;
    }
    entry.bytes = bytes;
    if (entry.module.warnings.empty()) entry.file = &file;
  });
  const bool alike = entry.file != nullptr && entry.bytes == bytes && entry.file->stage == file.stage &&
                     entry.file->language == file.language &&
                     (entry.module.includes.empty() || folder_of(entry.file->path) == folder_of(file.path));
  return alike ? entry.module : translate();
}

}  // namespace kiln::cli

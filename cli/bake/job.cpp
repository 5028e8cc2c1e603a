#include "cli/bake/job.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <system_error>

#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

class FolderWalk {
 public:
  FolderWalk(const std::string& root, bool prefer_spirv) : prefer_spirv_(prefer_spirv) {
    const std::string prefix = root.ends_with('/') ? root : root + "/";
    root_size_ = prefix.size();
    visit(prefix);
  }

  std::vector<Job> take_jobs() {
    std::vector<Job> jobs;
    jobs.reserve(files_.size());
    for (auto& [name, files] : files_) jobs.push_back(make_job(name, files));
    return jobs;
  }

 private:
  struct SizedFile {
    ShaderFile file;
    uint64_t bytes = 0;
  };

  void visit(const std::string& prefix) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(prefix.c_str()), closedir);
    struct stat status {};
    if (!folder || fstat(dirfd(folder.get()), &status) != 0) {
      const std::string reason = std::generic_category().message(errno);
      frontend::fail({prefix.substr(0, std::max<size_t>(prefix.size() - 1, 1))}, "cannot read the folder: " + reason);
    }
    const std::pair identity(status.st_dev, status.st_ino);
    if (std::ranges::count(ancestors_, identity) != 0) return;  // A link back up the tree.
    ancestors_.push_back(identity);
    while (const dirent* entry = readdir(folder.get())) {
      if (entry->d_name[0] != '.') visit_entry(dirfd(folder.get()), prefix, *entry);
    }
    ancestors_.pop_back();
  }

  void visit_entry(int folder, const std::string& prefix, const dirent& entry) {
    ShaderFile file = classify(prefix + entry.d_name);
    if (entry.d_type == DT_REG && !file.is_shader()) return;
    struct stat status {};
    const bool exists = fstatat(folder, entry.d_name, &status, 0) == 0;
    if (S_ISDIR(status.st_mode)) {
      visit(file.path + "/");
    } else if (file.is_shader() && (S_ISREG(status.st_mode) || !exists)) {  // A broken link fails when it is read.
      std::vector<SizedFile>& files = files_[std::string(file.stem().substr(root_size_))];
      files.push_back({std::move(file), static_cast<uint64_t>(status.st_size)});
    }
  }

  [[nodiscard]] bool supersedes(const ShaderFile& winner, const ShaderFile& loser) const {
    return winner.stage == loser.stage && winner.unsupported == loser.unsupported &&
           (prefer_spirv_ ? winner.language > loser.language : winner.language < loser.language);
  }

  Job make_job(const std::string& name, std::vector<SizedFile>& files) const {
    std::ranges::sort(files, {}, [](const SizedFile& each) -> const std::string& { return each.file.path; });
    Job job{name};
    for (const SizedFile& each : files) {
      if (std::ranges::any_of(files, [&](const SizedFile& other) { return supersedes(other.file, each.file); }))
        continue;
      job.files.push_back(each.file);
      job.bytes += each.bytes;
    }
    return job;
  }

  bool prefer_spirv_;
  size_t root_size_ = 0;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
  std::map<std::string, std::vector<SizedFile>> files_;
};

}  // namespace

std::vector<std::string> Job::defines() const {
  std::vector<std::string> all = recipe->settings.glsl.defines;
  recipe->matrix.add_defines(permutation, all);
  return all;
}

std::vector<api::Specialization> Job::constants() const {
  std::vector<api::Specialization> all = recipe->settings.specializations;
  recipe->matrix.add_constants(permutation, all);
  return all;
}

Settings Job::settings() const {
  Settings settings = recipe->settings;
  settings.glsl.defines = defines();
  settings.specializations = constants();
  return settings;
}

std::string Job::subject() const { return files.size() == 1 ? input_name(files.front().path) : name; }

std::vector<Job> jobs_in_folder(const std::string& folder, bool prefer_spirv) {
  std::vector<Job> jobs = FolderWalk(folder, prefer_spirv).take_jobs();
  if (jobs.empty()) frontend::fail({folder}, "the folder holds no shader, such as x.frag, x.comp.glsl or x.spv");
  return jobs;
}

}  // namespace kiln::cli

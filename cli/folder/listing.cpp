#include "cli/folder/listing.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "frontend/source.h"

namespace kiln::cli {
namespace {

bool may_be_shader(const ShaderFile& file) {
  if (file.is_shader()) return true;
  const std::string extension = frontend::extension_of(file.path);
  return extension == "glsl" || extension == "slang";
}

class FolderWalk {
 public:
  FolderWalk(Listing& listing, const Filter& filter) : listing_(listing), filter_(filter) {}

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

 private:
  void visit_entry(int folder, const std::string& prefix, const dirent& entry) {
    ShaderFile file = classify(prefix + entry.d_name);
    if (entry.d_type == DT_REG && !may_be_shader(file)) return;
    struct stat status {};
    const bool exists = fstatat(folder, entry.d_name, &status, 0) == 0;
    if (S_ISDIR(status.st_mode)) {
      if (!filter_.excludes(below_root(file.path))) visit(file.path + "/");
      return;
    }
    if (!may_be_shader(file) || (exists && !S_ISREG(status.st_mode))) return;  // A broken link fails when it is read.
    if (is_taken(file)) {
      listing_.files.push_back({std::move(file), static_cast<uint64_t>(status.st_size)});
    } else {
      listing_.left_out.push_back(std::move(file));
    }
  }

  /// A pattern may name the file, the source that it was compiled from, or its pipeline.
  [[nodiscard]] bool is_taken(const ShaderFile& file) const {
    if (filter_.is_empty()) return true;
    const std::string_view path = below_root(file.path);
    const std::string_view source = file.language == Language::Glsl ? path : path.substr(0, path.rfind('.'));
    const std::string_view pipeline = below_root(file.stem());
    if (filter_.excludes(path) || filter_.excludes(source) || filter_.excludes(pipeline)) return false;
    return filter_.includes(path) || filter_.includes(source) || filter_.includes(pipeline);
  }

  [[nodiscard]] std::string_view below_root(std::string_view path) const { return path.substr(listing_.root.size()); }

  Listing& listing_;
  const Filter& filter_;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
};

}  // namespace

Listing list_folder(const std::string& folder, const Filter& filter) {
  Listing listing{folder.ends_with('/') ? folder : folder + "/"};
  FolderWalk(listing, filter).visit(listing.root);
  std::ranges::sort(listing.files, {}, [](const ListedFile& each) -> const std::string& { return each.file.path; });
  return listing;
}

}  // namespace kiln::cli

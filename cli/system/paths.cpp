#include "cli/system/paths.h"

#include <sys/stat.h>

#include <filesystem>

namespace kiln::cli {
namespace {

constexpr unsigned kMaxLinks = 40;  // As in Linux.

std::optional<FileIdentity> regular_file_at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

}  // namespace

bool names_stream(std::string_view path) { return path == "-" || path == "/dev/stdout" || path == "/dev/stderr"; }

bool is_special_file(const std::string& path) {
  std::error_code ignored;
  // A link in /dev/fd to a pipe leads to a name that does not exist.
  return path.starts_with("/proc/") || std::filesystem::is_other(path, ignored);
}

std::optional<FileIdentity> file_read_from(const std::string& path) {
  return regular_file_at(path == "-" ? "/dev/stdin" : path);
}

std::optional<FileIdentity> file_replaced_by(const std::string& path) {
  // `new/../x` leads nowhere until write_output() has made the folder.
  return regular_file_at(path.find("..") == std::string::npos ? path : PathResolver()(path));
}

std::string PathResolver::operator()(const std::string& path) {
  links_left_ = kMaxLinks;
  return resolve(path);
}

/// The root is the empty string.
std::string PathResolver::resolve(const std::string& path) {
  const size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  std::string folder = slash == 0 ? "" : resolve_folder(slash == std::string::npos ? "" : path.substr(0, slash));
  if (name.empty() || name == ".") return folder;
  if (name == "..") return folder.substr(0, folder.rfind('/'));

  std::string place = folder + "/" + name;
  std::error_code not_a_link;
  const std::filesystem::path target = std::filesystem::read_symlink(place, not_a_link);
  if (not_a_link || links_left_ == 0) return place;
  --links_left_;
  return resolve(target.is_absolute() ? target.string() : folder + "/" + target.string());
}

/// The empty string stands for the working folder.
std::string PathResolver::resolve_folder(const std::string& folder) {
  if (const auto known = folders_.find(folder); known != folders_.end()) return known->second;
  std::error_code ignored;
  std::string resolved = folder.empty() ? std::filesystem::current_path(ignored).string() : resolve(folder);
  if (resolved == "/") resolved.clear();
  return folders_[folder] = std::move(resolved);
}

}  // namespace kiln::cli

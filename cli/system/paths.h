// Which file a path stands for, whatever links and spellings lead to it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace kiln::cli {

using FileIdentity = std::pair<dev_t, ino_t>;

/// Whether write_output() takes this for standard output or standard error.
bool names_stream(std::string_view path);

/// Whether there is a device or a pipe, which any number of outputs may share.
bool is_special_file(const std::string& path);

/// The regular file that read_input() would read, if there is one.
std::optional<FileIdentity> file_read_from(const std::string& path);

/// The regular file that write_output() would replace, if there is one.
std::optional<FileIdentity> file_replaced_by(const std::string& path);

/// Gives the absolute path, free of links and dots, at which write_output() would put a file. Unlike
/// std::filesystem::weakly_canonical(), it follows a link to what does not exist yet, and links that come after
/// `new/..`. It remembers folders, so that it asks the system only once for each further file in them.
class PathResolver {
 public:
  std::string operator()(const std::string& path);

 private:
  std::string resolve(const std::string& path);
  std::string resolve_folder(const std::string& folder);

  std::unordered_map<std::string, std::string> folders_;
  unsigned links_left_ = 0;
};

}  // namespace kiln::cli

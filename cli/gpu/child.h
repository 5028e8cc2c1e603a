// Runs another program in the foreground, and stands in for it towards whoever started Kiln.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace kiln::cli {

/// Variables that differ from this process's. An empty value removes one.
using Environment = std::map<std::string, std::string>;

struct ChildEnding {
  int start_error = 0;  // An errno, if the program never started.
  int signal = 0;       // That ended it, if one did.
  int status = 0;

  [[nodiscard]] std::string describe() const;
};

/// Waits for the program, and hands it the signals that other processes send meanwhile. If there is an `output` file,
/// all that the program prints goes there.
ChildEnding run_child(const std::vector<std::string>& command, const Environment& changes,
                      const std::string& output = "");

/// Ends this process as the program ended; if that never started, with a shell's status for it.
[[noreturn]] void end_likewise(const ChildEnding& ending);

/// A new folder for the files that a child writes, which is removed with them.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace kiln::cli

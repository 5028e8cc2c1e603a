// Data files by their paths: which format each has, and where its decoder runs.
#pragma once

#include <string>
#include <vector>

#include "cli/input/json.h"
#include "cli/isolated/subprocess.h"
#include "cli/run/formats/array.h"
#include "cli/run/formats/mesh.h"

namespace kiln::cli::run {

enum class FileKind : uint8_t { Raw, Json, Npy, Picture };

/// By its extension. Throws a frontend::SourceError for a well-known one that would be misread as raw bytes.
FileKind kind_of_file(const std::string& path);

// For a path whose kind is Picture.
bool can_encode(const std::string& path);
std::string encode_picture(const Array& picture, const std::string& path);

/// Each method throws a frontend::SourceError that names the file. The libraries run in a subprocess, so that even a
/// file that crashes one is only refused.
class DataFiles {
 public:
  explicit DataFiles(Subprocess& process) : process_(process) {}

  std::string read_bytes(const std::string& path);
  JsonFile read_json(const std::string& path);
  /// Any file but a raw one. JSON must hold numbers, in lists that may be nested.
  Array read_array(const std::string& path);
  Mesh read_mesh(const std::string& path);

  /// Of every file that has been read.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  std::string decode(Subprocess::Routine routine, const std::string& path);

  Subprocess& process_;
  std::vector<std::string> paths_;
};

/// Runs `work`, and lays any Error that names no file at this subject's door.
void blame(const std::string& subject, const std::function<void()>& work);

}  // namespace kiln::cli::run

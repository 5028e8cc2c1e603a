// Files that several pipelines of a bake have alike, byte for byte, are translated and validated once.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/arguments.h"
#include "cli/bake/job.h"
#include "frontend/frontend.h"

namespace kiln::cli {

/// The table is fixed before threads start. One of them waits only for a module that another is translating.
class SharedModules {
 public:
  using Module = frontend::GlslResult;

  /// Reads the files, to find those that are alike.
  SharedModules(std::span<const Job> jobs, const Arguments& arguments);

  /// What `translate` gives for this file. Errors and warnings are not shared, since they name their file.
  Module get(const ShaderFile& file, const std::string& bytes, const std::function<Module()>& translate);

 private:
  struct Entry {
    uint32_t users = 0;
    std::once_flag tried;
    const ShaderFile* file = nullptr;  // The one that was translated, if that went without a message.
    std::string bytes;
    Module module;
  };

  std::unordered_map<size_t, Entry> entries_;  // By a hash of the bytes.
};

}  // namespace kiln::cli

// Finds the interfaces of shader files. That of a source takes glslang, so the bake's journal remembers it.
#pragma once

#include <optional>

#include "cli/bake/plan.h"
#include "cli/folder/interface.h"
#include "cli/isolated/subprocess.h"
#include "cli/store/journal.h"

namespace kiln::cli {

class InterfaceProbe {
 public:
  /// What is worth remembering is added to the plan.
  InterfaceProbe(Plan& plan, const Arguments& arguments) : plan_(plan), arguments_(arguments) {}

  /// Of a job with one file. A job with a source must be older than the first call for one. A file with a mistake gets
  /// the interface that fits nothing, and the bake reports it.
  StageInterface operator()(const Job& job);

 private:
  StageInterface probe_source(const Job& job);

  Plan& plan_;
  const Arguments& arguments_;
  FileDigests digests_;
  std::optional<Journal> journal_;
  std::optional<Subprocess> process_;
};

}  // namespace kiln::cli

// A stage that several pipelines of a bake have alike is translated once, and equal SPIR-V is validated once.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/bake/job.h"
#include "cli/isolated/front_end.h"
#include "cli/store/digest_table.h"

namespace kiln::cli {

/// Who shares what is settled before threads start. One of them waits only for a module that another is working on.
class SharedModules {
 public:
  /// Reads the jobs' sources, to find those that are alike but for macros that they do not mention.
  explicit SharedModules(std::span<const Job* const> jobs);

  /// What `translate` gives for a job's file, whose bytes have this digest and which it hands to `front_end`. Of
  /// errors, only FrontEndStopped is shared: the others are quickly found again, with each file's own name in their
  /// messages.
  Module get(const ShaderFile& file, const Digest& source, const FrontEnd& front_end,
             const std::function<Module()>& translate);

  /// As FrontEnd::validate().
  void validate(std::span<const uint32_t> words, FrontEnd& front_end);

 private:
  struct Entry {
    std::vector<Digest> texts;        // As Survey found them.
    std::atomic<uint32_t> users = 0;  // Still to come. The last one frees the module.
    std::once_flag tried;
    const ShaderFile* file = nullptr;  // The one that was translated, if the result can be shared.
    Module module;
    std::string stop;  // The cause, if the front end was stopped.
  };

  struct Verdict {
    std::once_flag tried;
    bool is_valid = false;
    std::string stop;
  };

  std::unordered_map<Digest, Entry, DigestHash> entries_;
  std::unordered_map<const ShaderFile*, Entry*> entry_of_;
  DigestTable<Verdict> verdicts_;
};

}  // namespace kiln::cli

// glslang and SPIRV-Tools, run in a subprocess and within an allowance.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bake/job.h"
#include "cli/isolated/pass_times.h"
#include "cli/isolated/subprocess.h"
#include "frontend/frontend.h"

namespace kiln::cli {

/// A file on which the front end crashed or passed a limit. Trying again would cost as much, and end the same.
class FrontEndStopped : public frontend::SourceError {
 public:
  FrontEndStopped(const std::string& name, std::string cause);
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

/// What the front end has read for one file.
struct Reading {
  size_t bytes = 0;             // Of the file and its includes, each once.
  std::vector<Input> includes;  // And the places where one was looked for in vain.
  bool has_absolute_include = false;
};

/// What one file translates to.
struct Module {
  frontend::Words words;
  std::string warnings;
  Reading reading;
};

/// One file of a job, which must be older than the subprocess. Each method throws a frontend::SourceError.
class FrontEnd {
 public:
  FrontEnd(Subprocess& process, const Job& job, std::string name, std::string_view bytes);

  Module compile_glsl(Stage stage);
  frontend::PreprocessedGlsl preprocess_glsl(Stage stage);
  /// Validates too, if the job says so.
  Module assemble();
  void validate(std::span<const uint32_t> words);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// It is kept up to date even if a method throws.
  [[nodiscard]] const Reading& reading() const { return reading_; }
  /// Of the tools that it has run, if the job asks for times.
  [[nodiscard]] const std::vector<PassTime>& times() const { return times_; }

 private:
  std::string call(Subprocess::Routine routine, std::string_view input, Stage stage = {});
  Module module_of(std::string_view answer) const;

  Subprocess& process_;
  const Job& job_;
  std::string name_;
  std::string_view bytes_;
  Reading reading_;
  std::vector<PassTime> times_;
};

}  // namespace kiln::cli

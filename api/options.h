// The back end's options, and the one table of their spellings for the kiln program and for option strings.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/stage.h"

namespace kiln::isa {
struct CodeOptions;
}

namespace kiln::api {

struct Options {
  std::string target = "gfx1030";
  uint32_t wave_size = 0;  // 0 leaves the choice to the compiler.
  uint32_t max_vgprs = 0;  // 0: the chip's limit.
  uint32_t max_sgprs = 0;
  bool force_spill = false;
  bool optimize = true;
  bool search = false;  // Tries several ways of compiling, and keeps the best. Only if `optimize` is set.
  bool check = false;
  bool check_interfaces = false;  // Without it, an input that the stage before does not output reads as 0.
  bool time_passes = false;
  bool debug_info = false;  // Keeps the source and a trace of the code, which stays the same.
  std::vector<std::string> disabled_passes;
  std::vector<std::string> dumped_passes;  // "all" stands for every pass.
  std::function<void(std::string_view pass, Stage stage, const std::string& text)> on_dump;
  std::function<void(std::string_view pass, uint64_t nanoseconds)> on_timing;
};

/// The options that are the target's to follow.
isa::CodeOptions code_options(const Options& options);

struct OptionSpelling {
  std::string_view name;
  std::string_view value_name;  // Empty for a flag.
  std::string_view help;
  void (*apply)(Options& options, std::string_view value);  // Throws Error for a bad value.
};

std::span<const OptionSpelling> option_spellings();

/// Reads `--name value`, `--name=value` and flags, separated by white space, and checks the result. Throws Error.
Options parse_options(std::string_view text);

/// Throws Error for an unknown target or pass, or a number that the target cannot take.
void check_options(const Options& options);

}  // namespace kiln::api

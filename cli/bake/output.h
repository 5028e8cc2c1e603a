// Where a compiled pipeline goes, and in what form.
#pragma once

#include <string>
#include <string_view>

#include "api/compiled.h"
#include "cli/arguments.h"
#include "cli/bake/job.h"

namespace kiln::cli {

/// What -MD adds to an output's path.
inline constexpr const char* kRuleExtension = ".d";

/// Below a bake's folder: `<target>/<name>.elf`.
std::string output_name(const Arguments& arguments, std::string_view pipeline, std::string_view target);

std::string output_path(const Arguments& arguments, std::string_view pipeline, std::string_view target);

/// What is written for a compiled pipeline, whose ELF file is given.
std::string output_bytes(const object::Pipeline& pipeline, std::string_view elf, const Job& job,
                         std::string_view target);

/// What output_bytes() reads of the job, beyond the options in Settings::spelled. It is part of the product's key.
std::string output_form(const Job& job, std::string_view target);

}  // namespace kiln::cli

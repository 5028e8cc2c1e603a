// A compiled pipeline, and the forms that it can take: its file, its listings and its analysis.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "isa/analysis.h"
#include "isa/object/pipeline.h"

namespace kiln::api {

/// Replaces the contents of `file`, whose capacity is reused.
void store_pipeline(const object::Pipeline& pipeline, std::vector<uint8_t>& file);
/// Takes any bytes. Throws Error unless they are a pipeline's ELF file.
object::Pipeline load_pipeline(std::span<const uint8_t> file);

/// The metadata as indented JSON. Registers have their names if the target is known, and else their addresses.
std::string metadata_listing(const object::Pipeline& pipeline);

// These two throw Error for an unknown target.

/// Text from which the vendor's assembler makes the pipeline's .text. Its first line gives the command.
std::string assembly_listing(const object::Pipeline& pipeline);
/// For one of the executables of a pipeline that was compiled with debug information.
isa::Analysis analyze(const object::Pipeline& pipeline, const object::Executable& executable);

}  // namespace kiln::api

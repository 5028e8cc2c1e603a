// A pipeline as assembly text.
#pragma once

#include <string>

#include "isa/object/pipeline.h"

namespace kiln::api {

/// Text from which llvm-mc makes the pipeline's .text, constant data and padding included. Its first line gives the
/// command. If the pipeline has its sources, their lines stand as comments above their code. Throws Error for an
/// unknown target.
std::string assembly_listing(const object::Pipeline& pipeline);

/// The metadata as indented JSON, with registers by name.
std::string metadata_listing(const object::Pipeline& pipeline);

}  // namespace kiln::api

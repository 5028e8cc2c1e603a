// Images, texel buffers and targets, with their formats, sizes and first contents. Each function throws a
// frontend::SourceError.
#pragma once

#include "cli/run/formats/data_files.h"
#include "cli/run/inputs/cells.h"

namespace kiln::cli::run {

struct MadeImage {
  cts::Buffer buffer;
  std::string default_contents;  // In words, if no file gave them.
};

/// `layers` is what load_layers() gave. A texel buffer that has no size of its own gets `length` texels.
MadeImage make_image(const Cell& cell, const std::optional<Array>& layers, VkExtent2D frame, uint64_t length,
                     DataFiles& files);

cts::Buffer make_target(const Cell& cell, VkExtent2D frame);

}  // namespace kiln::cli::run

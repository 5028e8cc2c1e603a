// An image's texels from its files, as an array of layers, rows, columns and channels. The slices of a volume and the
// faces of a cube count as layers.
#pragma once

#include "cli/run/formats/data_files.h"
#include "cli/run/inputs/cells.h"

namespace kiln::cli::run {

/// Nothing if the image has no file, or a raw one. Throws a frontend::SourceError.
std::optional<Array> load_layers(const Cell& image, DataFiles& files);

inline bool is_cube(VkImageViewType type) {
  return type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
}
inline bool is_line(VkImageViewType type) {
  return type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
}
inline bool has_layers(VkImageViewType type) { return type != VK_IMAGE_VIEW_TYPE_1D && type != VK_IMAGE_VIEW_TYPE_2D; }

}  // namespace kiln::cli::run

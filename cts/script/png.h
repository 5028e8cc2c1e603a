// PNG files, as 8-bit RGBA.
#pragma once

#include <filesystem>

#include "cts/script/layout.h"

namespace kiln::cts {

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  Bytes rgba;
};

Picture read_png(const std::filesystem::path& path);
void write_png(const std::filesystem::path& path, const Picture& picture);

}  // namespace kiln::cts

// Pictures in 8-bit RGBA: their PNG files, and how far apart two are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scene {

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> rgba;
};

Picture read_png(const std::string& path);
void write_png(const std::string& path, const Picture& picture);

/// Prints the differences. True if they are within what Vulkan's rules of precision let two drivers differ by.
bool compare(const Picture& first, const Picture& second);

}  // namespace scene

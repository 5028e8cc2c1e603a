// Pictures in 8-bit RGBA: their PNG files, and how far apart two are.
#include "picture.h"

#include <png.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace scene {
namespace {

// A pixel's difference is that of its most different channel, out of 255. Drivers may approximate the level of detail,
// which shifts many pixels a little, and may snap vertices differently, which moves a few across an edge.
constexpr double kLargestMeanDifference = 1.0;
constexpr int kCloseDifference = 8;
constexpr double kLargestPercentNotClose = 0.5;

}  // namespace

Picture read_png(const std::string& path) {
  png_image file{.version = PNG_IMAGE_VERSION};
  Picture picture;
  bool is_read = png_image_begin_read_from_file(&file, path.c_str());
  if (is_read) {
    file.format = PNG_FORMAT_RGBA;
    picture = {file.width, file.height, std::vector<uint8_t>(size_t{4} * file.width * file.height)};
    is_read = png_image_finish_read(&file, nullptr, picture.rgba.data(), 0, nullptr);
  }
  if (!is_read) throw std::runtime_error(path + ": " + file.message);
  return picture;
}

void write_png(const std::string& path, const Picture& picture) {
  png_image file{nullptr, PNG_IMAGE_VERSION, picture.width, picture.height, PNG_FORMAT_RGBA};
  if (png_image_write_to_file(&file, path.c_str(), 0, picture.rgba.data(), 0, nullptr)) return;
  throw std::runtime_error(path + ": " + file.message);
}

bool compare(const Picture& first, const Picture& second) {
  if (first.width != second.width || first.height != second.height) throw std::runtime_error("the sizes differ");
  double total = 0;
  double not_close = 0;
  for (size_t pixel = 0; pixel < first.rgba.size(); pixel += 4) {
    int difference = 0;
    for (size_t i = pixel; i < pixel + 4; ++i)
      difference = std::max(difference, std::abs(first.rgba[i] - second.rgba[i]));
    total += difference;
    not_close += difference > kCloseDifference;
  }
  const double pixels = 1.0 * first.width * first.height;
  std::printf("mean difference %.3f of 255 (limit %g); %.3f%% of pixels differ by more than %d (limit %g%%)\n",
              total / pixels, kLargestMeanDifference, 100 * not_close / pixels, kCloseDifference,
              kLargestPercentNotClose);
  return total / pixels <= kLargestMeanDifference && 100 * not_close / pixels <= kLargestPercentNotClose;
}

}  // namespace scene

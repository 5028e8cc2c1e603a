// PNG files, through libpng.
#include "cts/script/png.h"

#include <png.h>

#include "cts/script/script.h"
#include "ir/diagnostic.h"

namespace kiln::cts {

Picture read_png(const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, path.c_str())) {
    check_size(4.0 * image.width * image.height);
    image.format = PNG_FORMAT_RGBA;
    Picture picture{image.width, image.height, Bytes(size_t{4} * image.width * image.height)};
    if (png_image_finish_read(&image, nullptr, picture.rgba.data(), 0, nullptr)) return picture;
  }
  bad_input("cannot read " + path.string() + ": " + image.message);
}

void write_png(const std::filesystem::path& path, const Picture& picture) {
  png_image image{
      .version = PNG_IMAGE_VERSION, .width = picture.width, .height = picture.height, .format = PNG_FORMAT_RGBA};
  if (!png_image_write_to_file(&image, path.c_str(), 0, picture.rgba.data(), 0, nullptr)) {
    bad_input("cannot write " + path.string() + ": " + image.message);
  }
}

}  // namespace kiln::cts

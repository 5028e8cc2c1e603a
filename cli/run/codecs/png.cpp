// PNG, through libpng's full interface: the simplified one converts gamma and premultiplies 16-bit alpha.
#include <png.h>

#include <cstring>
#include <memory>

#include "cli/run/codecs/codecs.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

/// Deflate packs no more bytes than this into one.
constexpr double kBestDeflateRatio = 1032;

/// libpng allows this function any way out but a return, and the owner of its structures frees all that it allocated.
[[noreturn]] void fail_png(png_structp, png_const_charp cause) {
  bad_input(std::string("the PNG is damaged: ") + cause);
}

void ignore_png_warning(png_structp, png_const_charp) {}

struct PngReader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_png, ignore_png_warning);
  png_infop info = png_create_info_struct(png);
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct PngWriter {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_png, ignore_png_warning);
  png_infop info = png_create_info_struct(png);
  ~PngWriter() { png_destroy_write_struct(&png, &info); }
};

void take_png_bytes(png_structp png, png_bytep into, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it ends too soon");
  std::memcpy(into, rest.data(), count);
  rest.remove_prefix(count);
}

void give_png_bytes(png_structp png, png_bytep bytes, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
}

std::vector<png_bytep> rows_of(Array& picture) {
  std::vector<png_bytep> rows;
  for (uint64_t row = 0; row < picture.shape[0]; ++row)
    rows.push_back(picture.at(row * picture.shape[1] * picture.shape[2]));
  return rows;
}

}  // namespace

Array decode_png(std::string_view bytes) {
  const auto file_size = static_cast<double>(bytes.size());
  const PngReader reader;
  png_set_read_fn(reader.png, &bytes, take_png_bytes);
  png_read_info(reader.png, reader.info);
  const uint32_t width = png_get_image_width(reader.png, reader.info);
  const uint32_t height = png_get_image_height(reader.png, reader.info);
  const uint32_t bits = png_get_bit_depth(reader.png, reader.info) == 16 ? 16 : 8;
  check_resource_size(0.5 * bits * width * height);
  if (static_cast<double>(png_get_rowbytes(reader.png, reader.info)) * height > file_size * kBestDeflateRatio)
    png_error(reader.png, "it ends too soon");

  png_set_expand(reader.png);
  png_set_gray_to_rgb(reader.png);
  png_set_add_alpha(reader.png, 0xffff, PNG_FILLER_AFTER);
  png_set_swap(reader.png);
  png_set_interlace_handling(reader.png);
  png_read_update_info(reader.png, reader.info);
  Array picture = Array::make({0, bits, Numeric::Unorm}, {height, width, 4});
  png_read_image(reader.png, rows_of(picture).data());
  png_read_end(reader.png, nullptr);
  return picture;
}

std::string encode_png(const Array& source) {
  const uint32_t bits = source.scalar.is_float() || source.scalar.bits == 8 ? 8 : 16;
  const bool is_count = source.scalar.numeric == Numeric::Uint || source.scalar.numeric == Numeric::Sint;
  const uint64_t channels = source.shape[2] == 2 ? 3 : source.shape[2];
  Array picture = convert_picture(source, {0, bits, is_count ? Numeric::Uint : Numeric::Unorm}, channels);
  const int color = channels == 1 ? PNG_COLOR_TYPE_GRAY : channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA;

  std::string bytes;
  const PngWriter writer;
  png_set_write_fn(writer.png, &bytes, give_png_bytes, [](png_structp) {});
  png_set_user_limits(writer.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(writer.png, writer.info, static_cast<uint32_t>(picture.shape[1]),
               static_cast<uint32_t>(picture.shape[0]), static_cast<int>(bits), color, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(writer.png, writer.info);
  png_set_swap(writer.png);
  png_write_image(writer.png, rows_of(picture).data());
  png_write_end(writer.png, nullptr);
  return bytes;
}

}  // namespace kiln::cli::run

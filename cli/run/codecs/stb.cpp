// Radiance HDR and JPEG, through stb.
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "cli/run/codecs/codecs.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

std::string_view& rest_of(void* source) { return *static_cast<std::string_view*>(source); }

/// Past the end of a file, stb would go on with zeros and say nothing, or in an HDR never stop. What it has allocated
/// by then is lost, in a process that is about to end.
int read_for_stb(void* source, char* into, int count) {
  if (rest_of(source).empty()) bad_input("the picture is damaged: it ends too soon");
  const size_t taken = rest_of(source).copy(into, static_cast<size_t>(count));
  rest_of(source).remove_prefix(taken);
  return static_cast<int>(taken);
}

void skip_for_stb(void* source, int count) {
  rest_of(source).remove_prefix(std::min(static_cast<size_t>(count), rest_of(source).size()));
}

constexpr stbi_io_callbacks kStbCallbacks = {read_for_stb, skip_for_stb,
                                             [](void* source) -> int { return rest_of(source).empty(); }};

[[noreturn]] void fail_in_stb() { bad_input(std::string("the picture is damaged: ") + stbi_failure_reason()); }

Array decode_with_stb(std::string_view bytes, Field scalar, auto load) {
  int width = 0, height = 0, channels = 0;
  const auto* start = reinterpret_cast<const stbi_uc*>(bytes.data());
  if (!stbi_info_from_memory(start, static_cast<int>(bytes.size()), &width, &height, &channels)) fail_in_stb();
  if (width <= 0 || height <= 0) bad_input("the picture is damaged: it has no pixels");
  check_resource_size(0.5 * scalar.bits * width * height);
  const std::unique_ptr<void, void (*)(void*)> pixels(load(&kStbCallbacks, &bytes, &width, &height, &channels, 4),
                                                      stbi_image_free);
  if (!pixels) fail_in_stb();
  Array picture = Array::make(scalar, {static_cast<uint64_t>(height), static_cast<uint64_t>(width), 4});
  std::memcpy(picture.bytes.data(), pixels.get(), picture.bytes.size());
  return picture;
}

}  // namespace

Array decode_jpeg(std::string_view bytes) { return decode_with_stb(bytes, kByte, stbi_load_from_callbacks); }

Array decode_hdr(std::string_view bytes) { return decode_with_stb(bytes, kFloat, stbi_loadf_from_callbacks); }

std::string encode_hdr(const Array& source) {
  const Array picture = convert_picture(source, kFloat, 3);
  std::vector<float> values(picture.count());
  std::memcpy(values.data(), picture.bytes.data(), picture.bytes.size());
  // The format has no negative numbers, infinity or NaN.
  for (float& value : values) value = value > 0 ? std::min(value, 1e38F) : 0;
  std::string bytes;
  const auto append = [](void* file, void* piece, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(piece), static_cast<size_t>(size));
  };
  stbi_write_hdr_to_func(append, &bytes, static_cast<int>(picture.shape[1]), static_cast<int>(picture.shape[0]), 3,
                         values.data());
  return bytes;
}

}  // namespace kiln::cli::run

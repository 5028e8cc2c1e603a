#include "cli/run/images/layers.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

constexpr uint64_t kCubeFaces = 6;

using Pixel = std::pair<uint64_t, uint64_t>;  // Row and column.

/// Square layers, each of whose texels is the pixel that `source` gives for its layer, row and column.
Array gather_layers(const Array& picture, uint64_t layers, uint64_t side,
                    const std::function<Pixel(uint64_t, uint64_t, uint64_t)>& source) {
  const uint64_t channels = picture.shape[2];
  Array result = Array::make(picture.scalar, {layers, side, side, channels});
  for (uint64_t texel = 0; texel < layers * side * side; ++texel) {
    const auto [row, column] = source(texel / side / side, texel / side % side, texel % side);
    std::memcpy(result.at(texel * channels), picture.at((row * picture.shape[1] + column) * channels),
                channels * picture.scalar.bits / 8);
  }
  return result;
}

/// The picture has longitude across it and latitude down it, with -z in its middle.
Array cube_from_panorama(const Array& picture) {
  const uint64_t height = picture.shape[0], width = picture.shape[1], side = std::max<uint64_t>(height / 2, 1);
  return gather_layers(picture, kCubeFaces, side, [&](uint64_t face, uint64_t row, uint64_t column) {
    const auto centred = [&](uint64_t index) {
      return (2.0 * static_cast<double>(index) + 1) / static_cast<double>(side) - 1;
    };
    const double s = centred(column), t = centred(row);
    const std::array<std::array<double, 3>, kCubeFaces> directions = {
        {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
    const auto [x, y, z] = directions[face];
    const double u = 0.5 + std::atan2(x, -z) / (2 * std::numbers::pi);
    const double v = std::atan2(std::hypot(x, z), y) / std::numbers::pi;
    const auto index = [](double share, uint64_t count) {
      return std::min(static_cast<uint64_t>(share * static_cast<double>(count)), count - 1);
    };
    return Pixel(index(v, height), index(u, width));
  });
}

/// A cube or a volume may lie in one picture, as a strip of squares.
Array layers_of_picture(Array picture, VkImageViewType type) {
  const uint64_t height = picture.shape[0], width = picture.shape[1], channels = picture.shape[2];
  const uint64_t side = std::min(width, height), longer = std::max(width, height);
  const bool is_strip =
      is_cube(type) ? longer % (kCubeFaces * side) == 0 : type == VK_IMAGE_VIEW_TYPE_3D && longer == side * side;
  if (is_strip) {
    return gather_layers(picture, longer / side, side, [&](uint64_t layer, uint64_t row, uint64_t column) {
      return width > height ? Pixel(row, layer * side + column) : Pixel(layer * side + row, column);
    });
  }
  if (is_cube(type) && width == 2 * height) return cube_from_panorama(picture);
  if (is_cube(type) && width == height)
    return gather_layers(picture, kCubeFaces, side,
                         [](uint64_t, uint64_t row, uint64_t column) { return Pixel(row, column); });
  picture.shape = {1, height, width, channels};
  if (type == VK_IMAGE_VIEW_TYPE_1D_ARRAY) std::swap(picture.shape[0], picture.shape[1]);
  return picture;
}

/// The array has an axis for each of the image's, and may have one more for channels.
Array layers_of_array(Array array, VkImageViewType type) {
  std::vector<uint64_t> shape = array.shape;
  const size_t axes = (is_line(type) ? 1 : 2) + (has_layers(type) ? 1 : 0);
  if (shape.size() == axes) shape.push_back(1);
  if (shape.size() != axes + 1 || shape.back() > 4 || array.count() == 0) {
    bad_input(fmt::format("the shape is {}, and this image takes ({}{}columns), with up to 4 channels as a last axis",
                          spell_shape(array), has_layers(type) ? "layers, " : "", is_line(type) ? "" : "rows, "));
  }
  if (is_line(type)) shape.insert(shape.end() - 2, 1);
  if (!has_layers(type)) shape.insert(shape.begin(), 1);
  array.shape = shape;
  return array;
}

Array read_layers(const std::string& path, VkImageViewType type, const ImageKind& kind, DataFiles& files) {
  if (kind_of_file(path) == FileKind::Raw) bad_input("a layer cannot be a raw file");
  Array array = files.read_array(path);
  // For an image of floats, bytes and shorts are fractions, as they are in a picture. Otherwise all are counts.
  const bool is_small_unsigned = !array.scalar.is_float() && !array.scalar.is_signed() && array.scalar.bits <= 16;
  if (is_small_unsigned) array.scalar.numeric = is_integer(kind.numeric) ? Numeric::Uint : Numeric::Unorm;
  return (kind_of_file(path) == FileKind::Picture ? layers_of_picture : layers_of_array)(std::move(array), type);
}

void append_layer(std::optional<Array>& layers, Array layer) {
  if (!layers) {
    layers = std::move(layer);
    return;
  }
  if (layer.scalar != layers->scalar || !std::equal(layer.shape.begin() + 1, layer.shape.end(), &layers->shape[1]))
    bad_input("this layer differs from the first in its size, its channels or their type");
  check_resource_size(static_cast<double>(layers->bytes.size() + layer.bytes.size()));
  layers->bytes.insert(layers->bytes.end(), layer.bytes.begin(), layer.bytes.end());
  ++layers->shape[0];
}

}  // namespace

std::optional<Array> load_layers(const Cell& image, DataFiles& files) {
  const ImageKind& kind = image.variable->image;
  std::optional<Array> layers;
  if (const Request* whole = image.find(Action::Load)) {
    if (kind_of_file(whole->value) != FileKind::Raw)
      whole->blame([&] { layers = read_layers(whole->value, kind.view_type, kind, files); });
    return layers;
  }
  const VkImageViewType flat = is_line(kind.view_type) ? VK_IMAGE_VIEW_TYPE_1D : VK_IMAGE_VIEW_TYPE_2D;
  for (const Request* request : image.requests) {
    if (request->action == Action::Layer)
      request->blame([&] { append_layer(layers, read_layers(request->value, flat, kind, files)); });
  }
  return layers;
}

}  // namespace kiln::cli::run

#include "cli/run/images/images.h"

#include <fmt/core.h>

#include "cli/run/formats/numbers.h"
#include "cli/run/images/layers.h"
#include "cli/run/images/texels.h"
#include "cli/run/option_values.h"
#include "cli/run/shader/image_formats.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

constexpr uint32_t kMaxImageSide = 16384;
constexpr uint32_t kMaxImageLayers = 2048;
constexpr uint32_t kMaxBufferTexels = 1 << 27;
constexpr uint32_t kDefaultSide = 32;  // Of a cube or a volume.
constexpr uint32_t kDefaultLayers = 4;
constexpr uint32_t kDefaultSamples = 4;
constexpr uint64_t kCheckers = 8;

bool is_sampled(const Variable& image) {
  return image.descriptor == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ||
         image.descriptor == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

std::optional<cts::Layout> requested_format(const Cell& cell) {
  const Request* request = cell.find(Action::Format);
  if (request == nullptr) return std::nullopt;
  cts::Layout format;
  request->blame([&] {
    format = find_format(request->value);
    const Numeric wanted = cell.variable->image.numeric, given = format.channels[0].numeric;
    if (format.aspects != VK_IMAGE_ASPECT_COLOR_BIT) bad_input("only a colour format can be chosen");
    if ((is_integer(wanted) || is_integer(given)) && wanted != given)
      bad_input(fmt::format("the shader takes its texels for the type {}", glsl_name({.scalar = {0, 32, wanted}})));
  });
  return format;
}

/// What is saved as a PNG has 8 bits, as a window would. Any other file gets all that the shader computes.
cts::Layout format_for_output(const Cell& cell, bool is_precise_if_unsaved) {
  const Numeric numeric = cell.variable->image.numeric;
  const auto is_precise = [](const Request* request) {
    return request->action == Action::Print ||
           (request->action == Action::Save && frontend::extension_of(request->value) != "png");
  };
  const bool is_float = cell.is_output() ? std::ranges::any_of(cell.requests, is_precise) : is_precise_if_unsaved;
  return plain_format(is_integer(numeric) || is_float ? Field{0, 32, numeric} : kByte, 4);
}

cts::Layout format_of_image(const Cell& cell, const std::optional<Array>& layers) {
  const ImageKind& kind = cell.variable->image;
  if (const std::optional<cts::Layout> requested = requested_format(cell)) return *requested;
  if (!declared_format(kind).empty()) return find_format(declared_format(kind));
  if (cell.access.compares) return find_format("D32_SFLOAT");
  if (cell.access.writes || is_integer(kind.numeric)) return format_for_output(cell, true);
  const Field given = layers ? layers->scalar : kByte;
  const bool is_kept = given.numeric == Numeric::Unorm || (given.is_float() && given.bits == 16);
  return plain_format(is_kept ? given : kFloat, 4);
}

Extent default_extent(const Cell& cell, VkExtent2D frame, uint64_t length) {
  const VkImageViewType type = cell.variable->image.view_type;
  if (!cell.access.is_used && cell.requests.empty()) return {1, 1, is_cube(type) ? 6U : 1U};
  if (cell.variable->kind == Variable::Kind::TexelBuffer)
    return {static_cast<uint32_t>(std::min<uint64_t>(length, kMaxBufferTexels)), 1, 1};
  if (is_cube(type)) return {kDefaultSide, kDefaultSide, 6};
  if (type == VK_IMAGE_VIEW_TYPE_3D) return {kDefaultSide, kDefaultSide, kDefaultSide};
  return {frame.width, is_line(type) ? 1 : frame.height, has_layers(type) ? kDefaultLayers : 1};
}

std::optional<Extent> requested_extent(const Cell& cell) {
  const Request* request = cell.find(Action::Size);
  if (request == nullptr) return std::nullopt;
  Extent extent;
  request->blame([&] { extent = parse_extent("it", request->value, kMaxBufferTexels); });
  const VkImageViewType type = cell.variable->image.view_type;
  if (is_cube(type) && extent[2] == 1) extent[2] = 6;
  if (type == VK_IMAGE_VIEW_TYPE_1D_ARRAY && extent[2] == 1) std::swap(extent[1], extent[2]);
  return extent;
}

void check_extent(const Variable& image, Extent extent) {
  const auto [width, height, layers] = extent;
  const VkImageViewType type = image.image.view_type;
  const uint32_t most = image.kind == Variable::Kind::TexelBuffer ? kMaxBufferTexels
                        : type == VK_IMAGE_VIEW_TYPE_3D           ? kMaxImageLayers
                                                                  : kMaxImageSide;
  std::string rule;
  if (std::max(width, height) > most) rule = fmt::format("at most {} texels on a side", most);
  if (layers > kMaxImageLayers) rule = fmt::format("at most {} layers", kMaxImageLayers);
  if (is_line(type) && height != 1) rule = "a single row";
  if (!has_layers(type) && layers != 1) rule = "a single layer";
  if (is_cube(type) && (width != height || layers % 6 != 0 || (type == VK_IMAGE_VIEW_TYPE_CUBE && layers != 6)))
    rule = "six square faces for a cube: give a strip of them, a 2:1 panorama, or --layer for each";
  if (!rule.empty()) bad_input(fmt::format("the size is {}x{}x{}, and this image has {}", width, height, layers, rule));
}

/// Checkers over a gradient, which shows both orientation and scale. No channel is 0, which shaders often divide by.
Array test_pattern(Extent extent) {
  const auto [width, height, layers] = extent;
  Array pattern = Array::make(kByte, {layers, height, width, 4});
  for (uint64_t texel = 0; texel < pattern.count() / 4; ++texel) {
    const uint64_t x = texel % width, y = texel / width % height;
    const bool is_light = (x * kCheckers / width + y * kCheckers / height) % 2 == 0;
    const std::array<uint64_t, 4> colour = {64 + 128 * x / width, 64 + 128 * y / height, is_light ? 255U : 160U, 255};
    std::ranges::copy(colour, pattern.at(4 * texel));
  }
  return pattern;
}

/// Returns what it has made up, in words.
std::string fill_default(const Cell& cell, Extent extent, cts::Buffer& image) {
  if (cell.access.writes || image.samples > 1) return "zeros";
  if (!cell.access.compares && !is_integer(cell.variable->image.numeric)) {
    image.data = pack_texels(test_pattern(extent), image.layout);
    return "a test pattern";
  }
  const Bytes one = pack_texels({{0, 8, Numeric::Uint}, {1, 1, 1, 1}, {1}}, image.layout);
  for (size_t i = 0; i < image.elements; ++i) image.data.insert(image.data.end(), one.begin(), one.end());
  return cell.access.compares ? "depth 1" : "ones";
}

void set_shape(const Variable& variable, Extent extent, cts::Buffer& image) {
  check_extent(variable, extent);
  const VkImageViewType type = variable.image.view_type;
  const bool is_volume = type == VK_IMAGE_VIEW_TYPE_3D;
  image.view_type = type;
  image.image_type = is_volume ? VK_IMAGE_TYPE_3D : is_line(type) ? VK_IMAGE_TYPE_1D : VK_IMAGE_TYPE_2D;
  image.samples = variable.image.is_multisampled ? kDefaultSamples : 1;
  image.layers = is_volume ? 1 : extent[2];
  image.set_extent({extent[0], extent[1], is_volume ? extent[2] : 1});
  check_resource_size(static_cast<double>(image.size()) * image.samples);
}

MadeImage build_image(const Cell& cell, const std::optional<Array>& layers, Extent extent, const std::string* raw) {
  const Variable& variable = *cell.variable;
  MadeImage made{{.name = cell.name, .layout = format_of_image(cell, layers)}};
  cts::Buffer& image = made.buffer;
  const std::optional<Extent> requested = requested_extent(cell);
  const auto clamped = [](uint64_t size) { return static_cast<uint32_t>(std::clamp<uint64_t>(size, 1, UINT32_MAX)); };
  if (raw && variable.kind == Variable::Kind::TexelBuffer) extent[0] = clamped(raw->size() / image.layout.size);
  extent = requested.value_or(extent);
  if (layers) extent = {clamped(layers->shape[2]), clamped(layers->shape[1]), clamped(layers->shape[0])};
  if (requested && *requested != extent)
    bad_input(fmt::format("the size is {}x{}x{}, and --size gives another", extent[0], extent[1], extent[2]));
  set_shape(variable, extent, image);

  if (image.samples > 1 && (layers || raw || cell.is_output())) unsupported("a file for a multisampled image");
  if (raw && raw->size() != image.size()) {
    bad_input(fmt::format("there are {} bytes, and {}x{}x{} texels of {} take {}; see --size and --format", raw->size(),
                          extent[0], extent[1], extent[2], image.layout.format_name, image.size()));
  }
  if (raw) image.data.assign(raw->begin(), raw->end());
  if (layers) image.data = pack_texels(*layers, image.layout);
  if (!raw && !layers) made.default_contents = fill_default(cell, extent, image);
  if (is_sampled(variable) && !cell.access.compares && image.samples == 1) add_mip_levels(image);
  return made;
}

}  // namespace

MadeImage make_image(const Cell& cell, const std::optional<Array>& layers, VkExtent2D frame, uint64_t length,
                     DataFiles& files) {
  const Request* file = cell.find(Action::Load) ? cell.find(Action::Load) : cell.find(Action::Layer);
  const bool is_raw = file != nullptr && !layers;
  const std::string raw = is_raw ? files.read_bytes(file->value) : "";
  MadeImage made;
  const Request subject{{Action::Size, "the image", cell.name}};
  (file ? *file : subject).blame([&] {
    made = build_image(cell, layers, default_extent(cell, frame, length), is_raw ? &raw : nullptr);
  });
  return made;
}

cts::Buffer make_target(const Cell& cell, VkExtent2D frame) {
  cts::Buffer target{.name = cell.name, .layout = find_format("D32_SFLOAT")};
  if (cell.variable->kind == Variable::Kind::Output)
    target.layout = requested_format(cell).value_or(format_for_output(cell, false));
  target.set_extent({frame.width, frame.height, 1});
  Request{{Action::Size, "the frame of", cell.name}}.blame(
      [&] { check_resource_size(static_cast<double>(target.size())); });
  return target;
}

}  // namespace kiln::cli::run

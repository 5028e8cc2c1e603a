#include "cli/run/outputs.h"

#include <cstring>

#include "cli/run/codecs/codecs.h"
#include "cli/run/formats/data_files.h"
#include "cli/run/formats/typed_data.h"
#include "cli/run/images/layers.h"
#include "cli/run/images/texels.h"
#include "cli/system/files.h"
#include "cli/system/paths.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

/// With the channels that the shader has. Floats are linear, as they are when an sRGB image is loaded from them.
Array layers_of(const Output& output, const cts::Buffer& image, std::span<const uint8_t> bytes, bool as_floats) {
  const Array layers = unpack_texels(image, bytes, as_floats);
  return convert_picture(layers, layers.scalar, output.type.rows);
}

/// One layer below the other.
Array as_picture(Array layers) {
  layers.shape = {layers.shape[0] * layers.shape[1], layers.shape[2], layers.shape[3]};
  return layers;
}

/// With only the axes that the image has, so that it can be bound again.
Array as_array(Array layers, const cts::Buffer& image) {
  const VkImageViewType type = image.view_type.value_or(VK_IMAGE_VIEW_TYPE_2D);
  if (layers.shape[3] == 1) layers.shape.pop_back();
  if (is_line(type)) layers.shape.erase(layers.shape.begin() + 1);
  if (!has_layers(type)) layers.shape.erase(layers.shape.begin());
  return layers;
}

std::string encode_typed(const Output& output, const TypedData& data) {
  if (output.path.empty()) return print_data(output.name, data);
  if (kind_of_file(output.path) == FileKind::Json) return data_as_json(data);
  return encode_npy(data_as_array(data));
}

std::string encode_image(const Output& output, const cts::Buffer& image, std::span<const uint8_t> bytes) {
  const FileKind kind = output.path.empty() ? FileKind::Json : kind_of_file(output.path);
  if (kind == FileKind::Raw) {
    const size_t texels = size_t{image.extent.width} * image.extent.height * image.extent.depth * image.layers;
    return {bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(texels * image.layout.size)};
  }
  const bool as_floats = kind != FileKind::Npy && frontend::extension_of(output.path) != "png";
  const Array layers = layers_of(output, image, bytes, as_floats);
  if (kind == FileKind::Picture) return encode_picture(as_picture(layers), output.path);
  if (kind == FileKind::Npy) return encode_npy(as_array(layers, image));

  // As text, the image is nested arrays of what the shader would load.
  Type type = output.type;
  const Array texels = as_array(convert_picture(layers, type.scalar, type.rows), image);
  uint32_t stride = type.rows * type.scalar.bits / 8;
  for (size_t axis = texels.shape.size() - (type.rows == 1 ? 0 : 1); axis-- > 0;) {
    const auto length = static_cast<uint32_t>(texels.shape[axis]);
    type = {.kind = Type::Kind::Array, .length = length, .stride = stride, .members = {{.type = type}}};
    stride *= length;
  }
  return encode_typed(output, {{&type}, texels.bytes});
}

std::string encode_block(const Output& output, std::span<const uint8_t> bytes) {
  const TypedData data{{&output.type, output.offset}, bytes};
  if (output.path.empty() || kind_of_file(output.path) != FileKind::Raw) return encode_typed(output, data);
  const uint64_t end = open_array_of(data.place).type ? bytes.size() : end_of(data.place, 0);
  return {bytes.begin() + static_cast<ptrdiff_t>(output.offset), bytes.begin() + static_cast<ptrdiff_t>(end)};
}

/// Raw texels under a mistyped extension would pass for a damaged picture.
void check_format(const Output& output) {
  const FileKind kind = kind_of_file(output.path);
  if (!output.is_image && kind == FileKind::Picture)
    frontend::fail({output.path}, "a buffer is written as .npy, .json or raw bytes");
  const std::string extension = frontend::extension_of(output.path);
  const bool is_raw = extension.empty() || extension == "bin" || extension == "raw";
  if (output.is_image && (kind == FileKind::Raw ? !is_raw : kind == FileKind::Picture && !can_encode(output.path)))
    frontend::fail({output.path}, "an image is written as .png, .hdr, .exr, .npy, .json, or .bin for raw texels");
}

}  // namespace

void check_outputs(const Workload& workload, std::span<const std::string> other_outputs,
                   std::span<const std::string> inputs) {
  std::vector<std::string> paths(other_outputs.begin(), other_outputs.end());
  for (const Output& output : workload.outputs) paths.push_back(output.path);
  PathResolver resolve;
  std::set<std::string> taken;
  for (const std::string& path : paths) {
    if (path.empty() || names_stream(path) || is_special_file(path)) continue;
    const std::optional<FileIdentity> replaced = file_replaced_by(path);
    if (replaced && std::ranges::count(inputs, replaced, file_read_from) != 0)
      frontend::fail({path}, "this output is also an input");
    if (!taken.insert(resolve(path)).second) frontend::fail({path}, "two outputs are both this file");
  }
  std::ranges::for_each(workload.outputs, check_format);
}

void write_outputs(const Workload& workload, Execution& execution) {
  for (const Output& output : workload.outputs) {
    const cts::Buffer& buffer = workload.script.buffers[output.buffer];
    const std::span<const uint8_t> bytes = execution.read(output.buffer);
    write_output(output.path.empty() ? "-" : output.path,
                 output.is_image ? encode_image(output, buffer, bytes) : encode_block(output, bytes));
  }
}

bool shows_only_background(const Workload& workload, Execution& execution) {
  if (!workload.picture || workload.pipeline().is_compute) return false;
  const cts::BufferId id = workload.picture->buffer;
  Array colour = Array::make(kFloat, {1, 1, 1, 4});
  std::memcpy(colour.bytes.data(), workload.clear.color.data(), colour.bytes.size());
  const Bytes background = pack_texels(colour, workload.script.buffers[id].layout);
  const std::span<const uint8_t> texels = execution.read(id).first(workload.script.buffers[id].size());
  for (size_t at = 0; at < texels.size(); at += background.size()) {
    if (!std::ranges::equal(texels.subspan(at, background.size()), background)) return false;
  }
  return true;
}

std::string preview_png(const Workload& workload, Execution& execution) {
  if (!workload.picture) return "";
  const cts::BufferId id = workload.picture->buffer;
  return encode_png(as_picture(layers_of(*workload.picture, workload.script.buffers[id], execution.read(id), false)));
}

}  // namespace kiln::cli::run

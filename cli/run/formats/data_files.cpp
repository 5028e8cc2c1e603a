#include "cli/run/formats/data_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cli/run/codecs/codecs.h"
#include "cli/run/formats/numbers.h"
#include "cli/store/encoding.h"
#include "cli/system/files.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

/// Each takes some 200 bytes once it is parsed.
constexpr ptrdiff_t kMaxJsonValues = 1 << 22;

struct PictureFormat {
  std::string_view extension;
  std::string_view magic;
  Array (*decode)(std::string_view bytes);
  std::string (*encode)(const Array& picture);
};

constexpr auto kPictureFormats = std::to_array<PictureFormat>({
    {"png", "\x89PNG", decode_png, encode_png},
    {"exr", "\x76\x2f\x31\x01", decode_exr, encode_exr},
    {"hdr", "#?", decode_hdr, encode_hdr},
    {"jpg", "\xff\xd8", decode_jpeg, nullptr},
    {"jpeg", "\xff\xd8", decode_jpeg, nullptr},
});

constexpr auto kForeignExtensions =
    std::to_array<std::string_view>({"bmp", "csv", "dds", "gif", "glb", "gltf", "ktx", "ktx2", "npz", "obj", "ppm",
                                     "tga", "tif", "tiff", "txt", "webp"});

const PictureFormat* format_by_name(const std::string& path) {
  const auto* found = std::ranges::find(kPictureFormats, frontend::extension_of(path), &PictureFormat::extension);
  return found == kPictureFormats.end() ? nullptr : found;
}

template <class Item>
std::string_view view_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

template <class Item>
void copy_items(std::string_view bytes, std::vector<Item>& items) {
  items.resize(bytes.size() / sizeof(Item));
  std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
}

/// A picture's first bytes say what it is, since files are often saved under the wrong extension.
std::string answer_with_picture(std::string_view path, const Subprocess::Notify&) {
  const std::string bytes = frontend::read_file(std::string(path));
  const auto* format =
      std::ranges::find_if(kPictureFormats, [&](const PictureFormat& each) { return bytes.starts_with(each.magic); });
  if (format == kPictureFormats.end()) bad_input("the file holds no PNG, JPEG, HDR or EXR picture");
  const Array picture = format->decode(bytes);
  return Encoder().add(picture.scalar.bits, picture.scalar.numeric, picture.shape, view_of(picture.bytes)).bytes();
}

std::string answer_with_mesh(std::string_view name, const Subprocess::Notify&) {
  const std::string path(name);
  const std::string extension = frontend::extension_of(path);
  if (extension != "obj" && extension != "gltf" && extension != "glb")
    bad_input("a mesh is a .gltf, .glb or .obj file");
  Mesh mesh = (extension == "obj" ? decode_obj : decode_gltf)(frontend::read_file(path), path);
  complete_mesh(mesh);
  return Encoder().add(view_of(mesh.vertices), view_of(mesh.indices), mesh.files).bytes();
}

void copy_json_numbers(const JsonValue& value, std::span<const uint64_t> shape, Array& array, uint64_t& next) {
  if (shape.empty()) return value.blame([&] { store_number(kDouble, array.at(next++), parse_number(value.scalar())); });
  if (value.elements().size() != shape[0]) value.fail(fmt::format("expected {} elements, as the first has", shape[0]));
  for (const JsonValue& element : value.elements()) copy_json_numbers(element, shape.subspan(1), array, next);
}

Array decode_json_array(const JsonFile& file) {
  const JsonValue root = JsonValue::parse(file);
  std::vector<uint64_t> shape = {root.elements().size()};
  for (const JsonValue* list = &root; shape.back() != 0 && (list = list->elements().data())->is_array();)
    shape.push_back(list->elements().size());
  Array array = Array::make(kDouble, shape);
  uint64_t next = 0;
  copy_json_numbers(root, shape, array, next);
  return array;
}

}  // namespace

FileKind kind_of_file(const std::string& path) {
  const std::string extension = frontend::extension_of(path);
  if (extension == "json") return FileKind::Json;
  if (extension == "npy") return FileKind::Npy;
  if (format_by_name(path) != nullptr) return FileKind::Picture;
  if (std::ranges::count(kForeignExtensions, extension) != 0) {
    frontend::fail({path}, fmt::format("a resource cannot be a .{} file; use .png, .hdr, .exr, .npy, .json, or .bin "
                                       "for raw bytes, and --mesh for a mesh",
                                       extension));
  }
  return FileKind::Raw;
}

bool can_encode(const std::string& path) { return format_by_name(path)->encode != nullptr; }

std::string encode_picture(const Array& picture, const std::string& path) {
  return format_by_name(path)->encode(picture);
}

std::string DataFiles::read_bytes(const std::string& path) { return read_input(paths_.emplace_back(path)); }

JsonFile DataFiles::read_json(const std::string& path) {
  JsonFile file{path, frontend::decode_text(read_bytes(path), path)};
  if (std::ranges::count(file.text, ',') >= kMaxJsonValues)
    frontend::fail({path}, fmt::format("JSON may hold {} values, and this has more; use a .npy file", kMaxJsonValues));
  return file;
}

std::string DataFiles::decode(Subprocess::Routine routine, const std::string& path) try {
  const std::string_view request = paths_.emplace_back(path);
  return process_.call(routine, {&request, 1}, path);
} catch (const SubprocessDied& death) {
  frontend::fail({path}, "the file is damaged or too large: its reader " + describe_death(death));
}

Array DataFiles::read_array(const std::string& path) {
  Array array;
  if (kind_of_file(path) == FileKind::Picture) {
    const std::string answer = decode(answer_with_picture, path);
    std::string_view bytes;
    Decoder(answer).take(array.scalar.bits, array.scalar.numeric, array.shape, bytes);
    copy_items(bytes, array.bytes);
    return array;
  }
  const bool is_json = kind_of_file(path) == FileKind::Json;
  blame(path, [&] { array = is_json ? decode_json_array(read_json(path)) : decode_npy(read_bytes(path)); });
  return array;
}

Mesh DataFiles::read_mesh(const std::string& path) {
  const std::string answer = decode(answer_with_mesh, path);
  Mesh mesh;
  std::string_view vertices, indices;
  Decoder(answer).take(vertices, indices, mesh.files);
  copy_items(vertices, mesh.vertices);
  copy_items(indices, mesh.indices);
  paths_.insert(paths_.end(), mesh.files.begin(), mesh.files.end());
  return mesh;
}

void blame(const std::string& subject, const std::function<void()>& work) {
  try {
    work();
  } catch (const frontend::SourceError&) {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    frontend::fail({subject}, error.what());
  }
}

}  // namespace kiln::cli::run

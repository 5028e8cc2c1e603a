// Unpacks the metadata, into a pipeline or into JSON. Keys that this version does not know are ignored.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <msgpack/unpack.hpp>
#include <nlohmann/json.hpp>

#include "isa/object/elf.h"
#include "isa/object/metadata.h"
#include "isa/object/schema.h"

namespace kiln::object {
namespace {

using Node = msgpack::object;
using Json = nlohmann::json;

msgpack::object_handle unpack(std::span<const uint8_t> bytes) {
  constexpr size_t kMaxDepth = 16;
  // An item takes at least a byte, so a count beyond the size cannot be met and must not be allocated.
  const size_t most = bytes.size();
  try {
    return msgpack::unpack(reinterpret_cast<const char*>(bytes.data()), bytes.size(), nullptr, nullptr,
                           msgpack::unpack_limit(most, most, most, most, most, kMaxDepth));
  } catch (const msgpack::unpack_error& error) {
    throw Malformed(fmt::format("the metadata is not MessagePack: {}", error.what()));
  }
}

void require(bool condition, std::string_view key) {
  if (!condition) throw Malformed(fmt::format("the metadata has a bad value for {}", key));
}

std::string_view string_of(const Node& node) { return {node.via.str.ptr, node.via.str.size}; }

std::span<const Node> items(const Node& node, std::string_view key) {
  require(node.type == msgpack::type::ARRAY, key);
  return {node.via.array.ptr, node.via.array.size};
}

std::span<const msgpack::object_kv> entries(const Node& node, std::string_view key) {
  require(node.type == msgpack::type::MAP, key);
  return {node.via.map.ptr, node.via.map.size};
}

const Node& member(const Node& map, std::string_view key) {
  for (const auto& entry : entries(map, "a map"))
    if (entry.key.type == msgpack::type::STR && string_of(entry.key) == key) return entry.val;
  throw Malformed(fmt::format("the metadata lacks {}", key));
}

template <class T>
void take(const Node& node, std::string_view key, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    require(node.type == msgpack::type::BOOLEAN, key);
    value = node.via.boolean;
  } else if constexpr (std::is_integral_v<T>) {
    require(node.type == msgpack::type::POSITIVE_INTEGER && node.via.u64 <= std::numeric_limits<T>::max(), key);
    value = static_cast<T>(node.via.u64);
  } else if constexpr (std::is_enum_v<T>) {
    require(node.type == msgpack::type::STR, key);
    const auto found = std::ranges::find(schema::kNames<T>, string_of(node));
    require(found != schema::kNames<T>.end(), key);
    value = static_cast<T>(found - schema::kNames<T>.begin());
  } else if constexpr (std::is_same_v<T, std::string>) {
    require(node.type == msgpack::type::STR, key);
    value = string_of(node);
  } else if constexpr (std::ranges::range<T>) {
    const std::span<const Node> list = items(node, key);
    if constexpr (requires { value.resize(0); }) value.resize(list.size());
    require(value.size() == list.size(), key);
    for (size_t i = 0; i < list.size(); ++i) take(list[i], key, value[i]);
  } else {
    require(node.type == msgpack::type::MAP, key);
    schema::fields(value, [&](std::string_view name, auto& field) { take(member(node, name), name, field); });
  }
}

uint32_t number(const Node& node, std::string_view key) {
  uint32_t value = 0;
  take(node, key, value);
  return value;
}

Executable parse_executable(const msgpack::object_kv& entry, size_t text_bytes) {
  Executable executable;
  take(entry.key, schema::kHardwareStages, executable.stage);
  take(entry.val, schema::kHardwareStages, executable);
  require(executable.wave_size == 32 || executable.wave_size == 64, ".wavefront_size");
  const uint32_t constant_bytes = number(member(entry.val, schema::kConstantDataBytes), schema::kConstantDataBytes);
  require(constant_bytes <= text_bytes && constant_bytes % 4 == 0, schema::kConstantDataBytes);
  executable.constant_data.resize(constant_bytes / 4);
  return executable;
}

std::string quoted_json(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The library's own arrays and objects will not do: destroying them allocates, and a failure there ends the process.
void append_json(const Node& node, const std::string& new_line, const RegisterNamer& register_name, std::string& out) {
  const std::string inner = new_line + "  ";
  const auto append_list = [&](auto list, char open, char close, auto append_item) {
    out += open;
    for (const auto& item : list) {
      out.append(&item == list.data() ? "" : ",").append(inner);
      append_item(item);
    }
    out.append(list.empty() ? "" : new_line) += close;
  };
  switch (node.type) {
    case msgpack::type::BOOLEAN: out += node.via.boolean ? "true" : "false"; break;
    case msgpack::type::POSITIVE_INTEGER: out += std::to_string(node.via.u64); break;
    case msgpack::type::STR: out += quoted_json(string_of(node)); break;
    case msgpack::type::ARRAY:
      return append_list(items(node, ""), '[', ']',
                         [&](const Node& item) { append_json(item, inner, register_name, out); });
    default:
      return append_list(entries(node, ""), '{', '}', [&](const msgpack::object_kv& entry) {
        const bool is_named = entry.key.type == msgpack::type::STR;
        out += quoted_json(is_named ? std::string(string_of(entry.key)) : register_name(entry.key.via.u64 * 4));
        append_json(entry.val, inner, register_name, out += ": ");
      });
  }
}

}  // namespace

Pipeline parse_metadata(std::span<const uint8_t> note, size_t text_bytes) {
  const msgpack::object_handle document = unpack(note);
  const std::span<const Node> pipelines = items(member(document.get(), schema::kPipelines), schema::kPipelines);
  require(pipelines.size() == 1, schema::kPipelines);
  const Node& root = pipelines[0];
  if (const uint32_t version = number(member(root, schema::kVersion), schema::kVersion); version != kFormatVersion)
    throw Malformed(fmt::format("the format version is {}, and this Kiln reads {}", version, kFormatVersion));

  Pipeline pipeline;
  take(root, schema::kPipelines, pipeline);
  for (const auto& [key, value] : entries(root, schema::kPipelines)) {
    if (key.type == msgpack::type::STR && string_of(key) == schema::kSeal) take(value, schema::kSeal, pipeline.seal);
  }
  for (const auto& [key, value] : entries(member(root, schema::kRegisters), schema::kRegisters))
    pipeline.registers.push_back({number(key, schema::kRegisters) * 4, number(value, schema::kRegisters)});
  for (const auto& entry : entries(member(root, schema::kHardwareStages), schema::kHardwareStages)) {
    Executable executable = parse_executable(entry, text_bytes);
    require(!pipeline.find(executable.stage), schema::kHardwareStages);
    pipeline.executables.push_back(std::move(executable));
  }
  return pipeline;
}

std::string metadata_json(const Pipeline& pipeline, const RegisterNamer& register_name) {
  std::vector<uint8_t> note;
  append_metadata(pipeline, note);
  std::string json;
  append_json(unpack(note).get(), "\n", register_name, json);
  return json;
}

}  // namespace kiln::object

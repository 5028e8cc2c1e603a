// AmberScript's STRUCT, BUFFER and IMAGE.
#include <algorithm>

#include "cts/script/amber_reader.h"
#include "cts/script/enumerants.h"
#include "cts/script/png.h"
#include "frontend/source.h"

namespace kiln::cts {
namespace {

/// Bounds the lengths, offsets and strides within one element.
constexpr uint32_t kLargestInElement = 4096;

DataType read_type(AmberReader& reader) {
  const std::string_view word = reader.tokens.word();
  const std::string_view name = word.substr(0, word.find('['));
  const DataType* declared = reader.structs.find(name);
  std::optional<DataType> type = declared ? *declared : amber_type(name);
  if (!type) reader.tokens.fail_unknown("data type", word);
  if (name != word) {
    Tokens length(word.substr(name.size()), reader.tokens.line(), "[]");
    length.expect("[");
    type->array_length = length.at_number() ? length.integer() : 1;
    length.expect("]");
    if (type->array_length > kLargestInElement) reader.tokens.fail("the array is too long");
  }
  return *type;
}

Layout read_data_layout(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const bool is_format = format_layout(tokens.peek()).has_value();
  const Layout format = is_format ? read_format(tokens) : Layout();
  const DataType type = is_format ? DataType() : read_type(reader);
  const Packing packing = tokens.accept("STD140") ? Packing::Std140 : Packing::Std430;
  tokens.accept("STD430");
  return is_format ? format : type_layout(type, packing);
}

void store_values(const Tokens& tokens, Buffer& buffer, std::span<const Number> values) {
  const std::vector<Field>& fields = buffer.layout.fields;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i].is_integer && !fields[i % fields.size()].is_float()) {
      tokens.fail("value " + std::to_string(i) + " of '" + buffer.name + "' must be an integer");
    }
  }
  buffer.data = buffer.layout.pack(values);
}

void read_fill(Tokens& tokens, Buffer& buffer) {
  const Bytes element = buffer.layout.pack(std::vector(buffer.layout.fields.size(), tokens.number()));
  if (std::ranges::count(element, 0) == std::ssize(element)) return;
  for (size_t i = 0; i < buffer.elements; ++i) buffer.data.insert(buffer.data.end(), element.begin(), element.end());
}

void read_series(Tokens& tokens, Buffer& buffer) {
  Number value = tokens.number();
  tokens.expect("INC_BY");
  const Number step = tokens.number();
  std::vector<Number> values(buffer.elements * buffer.layout.fields.size());
  for (Number& next : values) {
    next = value;
    value = {value.real + step.real, value.integer + step.integer, value.is_integer && step.is_integer};
  }
  store_values(tokens, buffer, values);
}

void read_file_contents(AmberReader& reader, Buffer& buffer) {
  if (reader.tokens.accept("TEXT")) {
    const std::string text = frontend::read_text(reader.read_path());
    std::vector<Number> values;
    for (Tokens numbers(text); numbers.skip_lines();) values.push_back(numbers.number());
    store_values(reader.tokens, buffer, values);
  } else if (reader.tokens.accept("BINARY")) {
    const std::string bytes = frontend::read_file(reader.read_path());
    buffer.data.assign(bytes.begin(), bytes.end());
  } else {
    reader.tokens.accept("PNG");
    Picture picture = read_png(reader.read_path());
    buffer.set_extent({picture.width, picture.height, 1});
    buffer.data = std::move(picture.rgba);
  }
}

void read_contents(AmberReader& reader, Buffer& buffer) {
  Tokens& tokens = reader.tokens;
  if (tokens.accept("FILL")) return read_fill(tokens, buffer);
  if (tokens.accept("SERIES_FROM")) return read_series(tokens, buffer);
  if (tokens.accept("FILE")) {
    read_file_contents(reader, buffer);
  } else if (tokens.accept("DATA")) {
    std::vector<Number> values;
    while (tokens.in_block()) values.push_back(tokens.number());
    store_values(tokens, buffer, values);
  } else {
    return;
  }
  // Listed data decides the size, though an image keeps all of its texels.
  const size_t listed = (buffer.data.size() + buffer.layout.size - 1) / buffer.layout.size;
  buffer.elements = std::max(listed, size_t{buffer.extent.width} * buffer.extent.height * buffer.extent.depth);
}

bool read_dimension(Tokens& tokens, VkImageType& type) {
  constexpr std::string_view kNames[] = {"DIM_1D", "DIM_2D", "DIM_3D"};
  const auto* found = std::ranges::find(kNames, tokens.peek());
  if (found == std::end(kNames)) return false;
  type = static_cast<VkImageType>(found - kNames);
  return tokens.accept(*found);
}

bool read_layout_option(AmberReader& reader, Layout& layout) {
  if (reader.tokens.accept("FORMAT")) {
    layout = read_format(reader.tokens);
  } else if (reader.tokens.accept("DATA_TYPE")) {
    layout = read_data_layout(reader);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void read_struct(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const std::string_view name = tokens.word();
  DataType type;
  read_option(tokens, "STRIDE", type.struct_stride);
  while (tokens.in_block()) {
    Member member{read_type(reader)};
    tokens.word();
    while (tokens.peek() == "OFFSET" ? read_option(tokens, "OFFSET", member.offset.emplace())
                                     : read_option(tokens, "ARRAY_STRIDE", member.type.array_stride) ||
                                           read_option(tokens, "MATRIX_STRIDE", member.type.matrix_stride)) {
    }
    tokens.expect_line_end();
    if (std::max({member.offset.value_or(0), member.type.array_stride, member.type.matrix_stride, type.struct_stride}) >
        kLargestInElement) {
      tokens.fail("the offset or stride is too large");
    }
    type.members.push_back(std::move(member));
  }
  if (type.members.empty()) tokens.fail("the structure has no members");
  reader.structs.declare(tokens, name, std::move(type));
}

void read_buffer(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const std::string_view name = tokens.word();
  Buffer buffer{std::string(name)};
  VkExtent3D extent = {0, 1, 1};
  uint32_t elements = 0;
  while (read_layout_option(reader, buffer.layout) || read_dimension(tokens, buffer.image_type) ||
         read_option(tokens, "SIZE", elements) || read_option(tokens, "WIDTH", extent.width) ||
         read_option(tokens, "HEIGHT", extent.height) || read_option(tokens, "DEPTH", extent.depth) ||
         read_option(tokens, "MIP_LEVELS", buffer.mip_levels) || read_option(tokens, "SAMPLES", buffer.samples)) {
  }
  if (buffer.layout.fields.empty()) tokens.fail("expected FORMAT or DATA_TYPE");
  check_size(1.0 * elements * buffer.layout.size);
  buffer.elements = elements;
  if (extent.width != 0) buffer.set_extent(extent);
  read_contents(reader, buffer);
  reader.buffers.declare(tokens, name, reader.script.add(std::move(buffer)));
}

}  // namespace kiln::cts

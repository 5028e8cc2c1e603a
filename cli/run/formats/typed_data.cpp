#include "cli/run/formats/typed_data.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "cli/input/json.h"
#include "cli/run/formats/numbers.h"

namespace kiln::cli::run {
namespace {

uint64_t open_length_of(const TypedData& data) {
  const Place array = open_array_of(data.place);
  if (array.type == nullptr || array.offset > data.buffer.size()) return 0;
  return (data.buffer.size() - array.offset) / array.type->stride;
}

class DataWriter {
 public:
  explicit DataWriter(const TypedData& data) : buffer_(data.buffer), open_length_(open_length_of(data)) {}

  void print(const std::string& name, Place place) {
    const Type& type = *place.type;
    if (type.kind == Type::Kind::Array) {
      for (uint64_t i = 0; i < length(type); ++i) print(fmt::format("{}[{}]", name, i), place.at(i));
    } else if (type.kind == Type::Kind::Struct) {
      for (const Member& member : type.members) print(name + "." + member.name, place.of(member));
    } else if (type.rows == 1) {
      text += fmt::format("{} = {}\n", name, numbers(place, false));
    } else {
      text += fmt::format("{} = {}({})\n", name, glsl_name(type), numbers(place, false));
    }
  }

  void write_json(Place place, const std::string& indent) {
    const Type& type = *place.type;
    if (type.kind != Type::Kind::Array && type.kind != Type::Kind::Struct) {
      text += type.rows == 1 ? numbers(place, true) : "[" + numbers(place, true) + "]";
      return;
    }
    const bool is_array = type.kind == Type::Kind::Array;
    const std::string inner = indent + "  ";
    text += is_array ? '[' : '{';
    for (uint64_t i = 0; i < (is_array ? length(type) : type.members.size()); ++i) {
      text += (i == 0 ? "\n" : ",\n") + inner;
      if (!is_array) text += json_string(type.members[i].name) + ": ";
      write_json(is_array ? place.at(i) : place.of(type.members[i]), inner);
    }
    text += "\n" + indent + (is_array ? ']' : '}');
  }

  std::string text;

 private:
  [[nodiscard]] uint64_t length(const Type& array) const { return array.length != 0 ? array.length : open_length_; }

  [[nodiscard]] std::string numbers(Place place, bool is_json) const {
    std::string list;
    visit_scalars(place, 0, [&](const Scalar& scalar) {
      const uint8_t* bytes = &buffer_[scalar.offset];
      const std::string number = spell_number(scalar.whole.scalar, bytes);
      const bool is_quoted = is_json && !std::isfinite(scalar.whole.scalar.load(bytes).real);
      list += (list.empty() ? "" : ", ") + (is_quoted ? json_string(number) : number);
    });
    return list;
  }

  std::span<const uint8_t> buffer_;
  uint64_t open_length_;
};

std::vector<uint64_t> shape_of(const Type& whole, uint64_t open_length) {
  std::vector<uint64_t> shape;
  const Type* type = &whole;
  while (type->kind == Type::Kind::Array || (type->kind == Type::Kind::Struct && type->members.size() == 1)) {
    if (type->kind == Type::Kind::Array) shape.push_back(type->length != 0 ? type->length : open_length);
    type = &type->element();
  }
  if (type->kind == Type::Kind::Struct) shape.push_back(count_scalars(*type, open_length));
  if (type->columns > 1) shape.push_back(type->columns);
  if (type->rows > 1) shape.push_back(type->rows);
  return shape;
}

}  // namespace

std::string print_data(const std::string& name, const TypedData& data) {
  DataWriter writer(data);
  writer.print(name, data.place);
  return std::move(writer.text);
}

std::string data_as_json(const TypedData& data) {
  DataWriter writer(data);
  writer.write_json(data.place, "");
  return writer.text + "\n";
}

Array data_as_array(const TypedData& data) {
  std::optional<Field> common;
  visit_scalars(data.place, 1, [&](const Scalar& scalar) {
    common = !common || *common == scalar.whole.scalar ? scalar.whole.scalar : kDouble;
  });
  const uint64_t open_length = open_length_of(data);
  Array array = Array::make(common.value_or(kDouble), shape_of(*data.place.type, open_length));
  uint64_t next = 0;
  visit_scalars(data.place, open_length, [&](const Scalar& scalar) {
    const Field& field = scalar.whole.scalar;
    const uint8_t* bytes = &data.buffer[scalar.offset];
    if (field == array.scalar) {
      std::memcpy(array.at(next++), bytes, field.bits / 8);
    } else {
      store_number(kDouble, array.at(next++), field.load(bytes));
    }
  });
  return array;
}

}  // namespace kiln::cli::run

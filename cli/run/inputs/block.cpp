#include "cli/run/inputs/block.h"

#include <fmt/core.h>

#include "api/spelling.h"
#include "cli/run/formats/numbers.h"

namespace kiln::cli::run {
namespace {

constexpr uint64_t kBlockAlignment = 16;

/// As in "4 and then 7 for each element of Particle[]".
std::string describe_need(uint64_t head, uint64_t each, const Type* array) {
  if (array == nullptr) return fmt::format("{}", head);
  const std::string elements = fmt::format("{} for each element of {}", each, glsl_name(*array));
  return head == 0 ? elements : fmt::format("{} and then {}", head, elements);
}

/// False, with some numbers gathered, if there is an object among the lists.
bool gather_numbers(const JsonValue& value, std::vector<Number>& numbers) {
  if (value.is_object()) return false;
  if (value.is_array())
    return std::ranges::all_of(value.elements(), [&](const JsonValue& each) { return gather_numbers(each, numbers); });
  value.blame([&] { numbers.push_back(parse_number(value.scalar())); });
  return true;
}

/// A block that has a single member may be given as that member.
Place unwrap(Place place) {
  while (place.type->kind == Type::Kind::Struct && place.type->members.size() == 1)
    place = place.of(place.type->members.front());
  return place;
}

/// Rows of three numbers may add up to a whole number of vec4s, and are wrong for them all the same. The last axes must
/// make one element of the array, or the last alone a row of elements. A flat list or a column fits anything.
void check_shape(const Array& given, Place place) {
  const Type& type = *unwrap(place).type;
  if (type.kind != Type::Kind::Array) return;
  const uint64_t each = count_scalars(type.element(), 0);
  std::vector<uint64_t> axes = given.shape;
  std::erase(axes, 1);
  if (axes.size() < 2 || each == 0 || axes.back() % each == 0) return;
  uint64_t row = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend() && row < each; ++axis) row *= *axis;
  if (row == each) return;
  bad_input(fmt::format("the shape is {}, and each element of a {} takes {} numbers, without padding",
                        spell_shape(given), glsl_name(type), each));
}

/// Lists within a matrix's list are its columns.
void check_columns(const JsonValue& matrix, const Type& type) {
  for (const JsonValue& column : matrix.elements()) {
    if (!column.is_array() || column.elements().size() != type.rows)
      column.fail(fmt::format("expected a column of a {}, which has {} numbers", glsl_name(type), type.rows));
  }
}

}  // namespace

void Block::apply(const Request& request, DataFiles& files) {
  request.blame([&] {
    if (request.action == Action::Set) return assign_text(request.place, request.option, request.value);
    assign_file(request.place, request.value, files);
  });
}

void Block::reach(uint64_t size) {
  if (size <= bytes_.size()) return;
  check_resource_size(static_cast<double>(size));
  bytes_.resize(size);
  is_given_.resize(size);
}

void Block::store(const Scalar& scalar, const Number& value) {
  reach(scalar.offset + scalar.whole.scalar.bits / 8);
  store_number(scalar.whole.scalar, &bytes_[scalar.offset], value);
  is_given_[scalar.offset] = true;
}

/// A later value of the array replaces an earlier one, and may be shorter.
void Block::set_length(Place array, uint64_t length) {
  const uint64_t size = array.offset + length * array.type->stride;
  if (size == 0) bad_input("there is no element, and a buffer cannot be empty");
  reach(size);
  bytes_.resize(size);
  is_given_.resize(size);
  is_sized_ = true;
}

void Block::assign_text(Place place, const std::string& option, const std::string& text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return assign_list(place, parse_numbers(text));
  const JsonFile file{option, text};
  assign_json(place, JsonValue::parse(file));
}

void Block::assign_file(Place place, const std::string& path, DataFiles& files) {
  const FileKind kind = kind_of_file(path);
  if (kind == FileKind::Picture) bad_input("a buffer takes a .npy, .json or raw file, and not a picture");
  if (kind == FileKind::Raw) return assign_bytes(place, files.read_bytes(path));
  if (kind == FileKind::Json) {
    const JsonFile file = files.read_json(path);
    return assign_json(place, JsonValue::parse(file));
  }
  const Array array = files.read_array(path);
  check_shape(array, place);
  assign_numbers(place, array.count(), [&](uint64_t index) { return array.scalar.load(array.at(index)); });
}

void Block::assign_json(Place place, const JsonValue& value) {
  if (value.is_object()) {
    const Type& type = *place.type;
    if (type.kind != Type::Kind::Struct) value.fail(fmt::format("expected a {}, and not an object", glsl_name(type)));
    value.allow_keys(api::names_of(type.members));
    for (const JsonValue& member : value.members())
      assign_json(place.of(*std::ranges::find(type.members, member.key(), &Member::name)), member);
    return;
  }
  place = unwrap(place);
  const Type& type = *place.type;
  const bool has_parts = value.is_array() && !value.elements().empty() &&
                         (value.elements().front().is_array() || value.elements().front().is_object());
  if (type.columns > 1 && has_parts) check_columns(value, type);
  if (type.kind != Type::Kind::Array || !has_parts) {
    std::vector<Number> numbers;
    if (!gather_numbers(value, numbers)) value.fail(fmt::format("expected the numbers of a {}", glsl_name(type)));
    return value.blame([&] { assign_list(place, numbers); });
  }
  const size_t length = value.elements().size();
  if (type.is_open_array()) value.blame([&] { set_length(place, length); });
  if (!type.is_open_array() && length > type.length)
    value.fail(fmt::format("there are {} elements, which is too many for a {}", length, glsl_name(type)));
  for (size_t i = 0; i < length; ++i) assign_json(place.at(i), value.elements()[i]);
}

/// What is typed may be short: as in GLSL, one number fills a vector or a matrix's diagonal, and an array may be begun.
void Block::assign_list(Place place, std::span<const Number> numbers) {
  place = unwrap(place);
  Type type = *place.type;
  if (type.kind == Type::Kind::Numbers && numbers.size() == 1) {
    return visit_scalars(place, 0, [&](const Scalar& scalar) {
      store(scalar, type.columns == 1 || scalar.column == scalar.row ? numbers[0] : Number());
    });
  }
  if (type.kind == Type::Kind::Array && !type.is_open_array()) {
    const uint64_t each = std::max<uint64_t>(count_scalars(type.element(), 0), 1);
    const uint64_t begun = numbers.size() / each;
    if (numbers.size() % each == 0 && begun != 0 && begun < type.length) type.length = static_cast<uint32_t>(begun);
  }
  assign_numbers({&type, place.offset}, numbers.size(), [&](uint64_t index) { return numbers[index]; });
}

void Block::assign_numbers(Place place, uint64_t count, const std::function<Number(uint64_t)>& number) {
  const Place array = open_array_of(place);
  const uint64_t head = count_scalars(*place.type, 0);
  const uint64_t each = count_scalars(*place.type, 1) - head;
  if (count < head || (each == 0 ? count != head : (count - head) % each != 0)) {
    bad_input(fmt::format("there are {} numbers, and a {} takes {}", count, glsl_name(*place.type),
                          describe_need(head, each, array.type)));
  }
  const uint64_t length = each == 0 ? 0 : (count - head) / each;
  if (each != 0) set_length(array, length);
  uint64_t next = 0;
  visit_scalars(place, length, [&](const Scalar& scalar) { store(scalar, number(next++)); });
}

void Block::assign_bytes(Place place, std::string_view bytes) {
  const Place array = open_array_of(place);
  const uint64_t head = (array.type ? array.offset : end_of(place, 0)) - place.offset;
  const uint64_t stride = array.type ? array.type->stride : 0;
  // A C struct has padding at its end.
  const uint64_t padded = (head + kBlockAlignment - 1) / kBlockAlignment * kBlockAlignment;
  if (bytes.size() < head || (array.type ? (bytes.size() - head) % stride != 0 : bytes.size() > padded)) {
    bad_input(fmt::format("there are {} bytes, and a {} takes {}", bytes.size(), glsl_name(*place.type),
                          describe_need(head, stride, array.type)));
  }
  if (array.type) set_length(array, (bytes.size() - head) / stride);
  if (!array.type) bytes = bytes.substr(0, head);
  reach(place.offset + bytes.size());
  const auto start = static_cast<ptrdiff_t>(place.offset);
  std::ranges::copy(bytes, bytes_.begin() + start);
  std::fill_n(is_given_.begin() + start, bytes.size(), true);
}

}  // namespace kiln::cli::run

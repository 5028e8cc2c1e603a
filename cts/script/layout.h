// How the elements of a buffer lie in memory: image formats, and GLSL types under std140 and std430.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cts/script/tokens.h"

namespace kiln::cts {

using Bytes = std::vector<uint8_t>;

enum class Numeric : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb, Sfloat, Ufloat };

/// One value within an element.
struct Field {
  uint32_t bit_offset = 0;
  uint32_t bits = 0;
  Numeric numeric = Numeric::Uint;
  uint32_t component = 0;  // The colour channel, or the row of a vector or matrix.

  [[nodiscard]] bool is_float() const { return numeric == Numeric::Sfloat || numeric == Numeric::Ufloat; }
  [[nodiscard]] bool is_signed() const;
  /// The value as stored: a normalised field gives its integer.
  [[nodiscard]] Number load(const uint8_t* element) const;
  /// The value that a shader would read.
  [[nodiscard]] double load_scaled(const uint8_t* element) const;
  /// For fields of whole bytes.
  void store(uint8_t* element, const Number& value) const;
  bool operator==(const Field&) const = default;
};

struct Layout {
  std::vector<Field> fields;    // What a script lists for each element: one word for a packed format.
  std::vector<Field> channels;  // What a texel holds.
  uint32_t size = 0;            // With padding. Of a depth and stencil format, that of the depth alone.
  VkFormat format = VK_FORMAT_UNDEFINED;
  std::string format_name;
  VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT;

  /// Lays out `values`, element after element.
  [[nodiscard]] Bytes pack(std::span<const Number> values) const;
};

/// By its Vulkan name without `VK_FORMAT_`.
std::optional<Layout> format_layout(std::string_view name);
Layout read_format(Tokens& tokens);

enum class Packing : uint8_t { Std140, Std430 };

struct Member;

/// A scalar, vector, matrix or structure, or an array of one of these.
struct DataType {
  Numeric numeric = Numeric::Sfloat;
  uint32_t bits = 32;
  uint32_t rows = 1;
  uint32_t columns = 1;
  std::vector<Member> members;
  uint32_t array_length = 0;  // Zero: not an array.
  // Zero leaves a stride to the packing rules.
  uint32_t array_stride = 0;
  uint32_t matrix_stride = 0;
  uint32_t struct_stride = 0;
};

struct Member {
  DataType type;
  std::optional<uint32_t> offset;
};

/// As AmberScript spells it: `uint8`, `vec3<float>`, `mat2x3<double>`.
std::optional<DataType> amber_type(std::string_view name);
/// As GLSL spells it: `uint8_t`, `vec3`, `dmat2x3`. A boolean is a 32-bit unsigned integer.
std::optional<DataType> glsl_type(std::string_view name);
Layout type_layout(const DataType& type, Packing packing);

}  // namespace kiln::cts

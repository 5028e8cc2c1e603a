// The forms in which an ELF file can be written: as it is, or as C source.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::cli {

/// All but the header are glslc's, and hold 32-bit little-endian words.
enum class Container : uint8_t { Binary, Header, Initializer, Numbers };
inline constexpr std::array<std::string_view, 4> kContainerNames = {"bin", "header", "c", "num"};

/// With its dot.
std::string_view extension_of(Container container);

/// What a header defines: `gfx1030/pbr` gives the array `kiln_gfx1030_pbr`, and the string `kiln_gfx1030_pbr_name`.
std::array<std::string, 2> header_identifiers(std::string_view name);

/// Whether the text starts as wrap() starts a header.
bool is_kilns_header(std::string_view text);

/// `name` is for header_identifiers().
std::string wrap(std::string_view elf, Container container, std::string_view name);

}  // namespace kiln::cli

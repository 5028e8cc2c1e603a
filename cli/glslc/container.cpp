#include "cli/glslc/container.h"

#include <fmt/core.h>

namespace kiln::cli {
namespace {

constexpr size_t kBytesPerLine = 16;
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kHeaderComment = "/* A pipeline's ELF file, for kiln_pipeline_load(). Written by Kiln. */";

bool is_alphanumeric(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
}

void append_hex(std::string& text, char byte) {
  text += kHexDigits[static_cast<uint8_t>(byte) >> 4];
  text += kHexDigits[byte & 0xf];
}

/// Octal escapes end after three digits, whatever follows. Question marks could start a trigraph.
std::string c_string(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    const bool plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    text += plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<uint8_t>(letter));
  }
  return '"' + text + '"';
}

/// Numbers of `width` bytes, with commas between them. The last is filled with zeros.
std::string numbers(std::string_view bytes, size_t width) {
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += width) {
    if (start != 0) text += start % kBytesPerLine == 0 ? ",\n" : ",";
    text += "0x";
    for (size_t i = start + width; i-- > start;) append_hex(text, i < bytes.size() ? bytes[i] : '\0');
  }
  return text;
}

std::string header(std::string_view elf, std::string_view name) {
  const auto [array, string] = header_identifiers(name);
  return fmt::format(
      "{}\n#pragma once\n\n"
      "static const char {}[] = {};\n"
      "static const unsigned char {}[{}] = {{\n{}\n}};\n",
      kHeaderComment, string, c_string(name), array, elf.size(), numbers(elf, 1));
}

}  // namespace

std::string_view extension_of(Container container) {
  constexpr std::array<std::string_view, kContainerNames.size()> kExtensions = {".elf", ".h", ".inc", ".inc"};
  return kExtensions[static_cast<size_t>(container)];
}

std::array<std::string, 2> header_identifiers(std::string_view name) {
  std::string identifier = "kiln_";
  for (const char letter : name) {
    // C++ reserves names with two underscores in a row, and `x--1` is not `x-1`.
    const bool is_separator = std::string_view("/_.- ").find(letter) != std::string_view::npos;
    if (is_alphanumeric(letter)) {
      identifier += letter;
    } else if (is_separator && !identifier.ends_with('_')) {
      identifier += '_';
    } else {
      identifier += 'x';
      append_hex(identifier, letter);
    }
  }
  return {identifier, identifier + (identifier.ends_with('_') ? "name" : "_name")};
}

bool is_kilns_header(std::string_view text) { return text.starts_with(kHeaderComment); }

std::string wrap(std::string_view elf, Container container, std::string_view name) {
  if (container == Container::Binary) return std::string(elf);
  if (container == Container::Header) return header(elf, name);
  const std::string words = numbers(elf, sizeof(uint32_t));
  return container == Container::Initializer ? "{" + words + "}\n" : words + "\n";
}

}  // namespace kiln::cli

#include "cli/run/shader/listing.h"

#include <fmt/core.h>

#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

using Kind = Variable::Kind;

/// By VkImageViewType.
constexpr std::array kShapeNames = {"1D", "2D", "3D", "Cube", "1DArray", "2DArray", "CubeArray"};

std::string image_type_name(const Variable& variable) {
  const ImageKind& image = variable.image;
  const char* prefix = image.numeric == Numeric::Uint ? "u" : image.numeric == Numeric::Sint ? "i" : "";
  const std::string shape = kShapeNames.at(image.view_type) + std::string(image.is_multisampled ? "MS" : "");
  const std::string format = image.format == 0 ? "" : fmt::format("{} ", declared_format(image));
  switch (variable.descriptor) {
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      return fmt::format("{}sampler{}{}", prefix, shape, variable.access.compares ? "Shadow" : "");
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: return fmt::format("{}texture{}", prefix, shape);
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return fmt::format("{}{}image{}", format, prefix, shape);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER: return fmt::format("{}samplerBuffer", prefix);
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return fmt::format("{}{}imageBuffer", format, prefix);
    default: return fmt::format("{}subpassInput", prefix);
  }
}

std::string declaration_of(const Variable& variable) {
  const std::string type = glsl_name(variable.type);
  switch (variable.kind) {
    case Kind::Block: return (variable.descriptor == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ? "uniform " : "buffer ") + type;
    case Kind::PushConstants: return "uniform " + type;
    case Kind::Pointee: return "buffer_reference " + type;
    case Kind::Image:
    case Kind::TexelBuffer: return image_type_name(variable);
    case Kind::Sampler: return variable.access.compares ? "samplerShadow" : "sampler";
    case Kind::Input: return "in " + type;
    case Kind::Output:
    case Kind::Depth: return "out " + type;
    case Kind::Constant: return "const " + type;
  }
  return type;
}

std::string_view use_of(const Variable& variable) {
  if (!variable.has_descriptor() || variable.kind == Kind::Sampler) return "";
  if (variable.access.writes) return variable.access.reads ? ", read and written" : ", written";
  return variable.access.is_used ? ", read" : ", unused";
}

}  // namespace

std::string list_interface(const Interface& interface) {
  std::vector<std::string> entries;
  for (const Variable& variable : interface.variables) {
    const std::string count = !variable.is_array ? "" : variable.count ? fmt::format("[{}]", variable.count) : "[]";
    std::string entry = fmt::format("  {:<26} {:<16} {}{}\n", variable.name() + count, variable.names.back(),
                                    declaration_of(variable), use_of(variable));
    for (const Member& member : variable.has_members() ? variable.type.members : std::vector<Member>())
      entry += fmt::format("    {:<41} {}\n", member.name, glsl_name(member.type));
    // Stages often declare the same block.
    if (std::ranges::count(entries, entry) == 0) entries.push_back(std::move(entry));
  }
  std::string text;
  for (const std::string& entry : entries) text += entry;
  return text.empty() ? "  nothing\n" : text;
}

}  // namespace kiln::cli::run

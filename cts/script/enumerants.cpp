// Names are listed in the order of their values, in lower case and without underscores; `/` separates synonyms.
#include "cts/script/enumerants.h"

#include <cctype>

namespace kiln::cts {
namespace {

std::string simplify(std::string_view word, std::string_view prefix) {
  if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  for (std::string_view suffix : {"_EXT", "_BIT"}) {
    if (word.ends_with(suffix)) word.remove_suffix(suffix.size());
  }
  std::string simple;
  for (unsigned char character : word) {
    if (character != '_') simple += static_cast<char>(std::tolower(character));
  }
  return simple;
}

uint32_t look_up(const Tokens& tokens, std::string_view word, std::string_view prefix, std::string_view names) {
  const std::string wanted = '/' + simplify(word, prefix) + '/';
  uint32_t value = 0;
  for (Tokens list(names); list.skip_lines(); ++value) {
    if (('/' + std::string(list.word()) + '/').find(wanted) != std::string::npos) return value;
  }
  tokens.fail_unknown("value", word);
}

template <typename Enum>
void read_named(Tokens& tokens, Enum& value, std::string_view prefix, std::string_view names) {
  value = static_cast<Enum>(look_up(tokens, tokens.word(), prefix, names));
}

/// Reads names joined by `|`, with or without spaces, or a number. `bits` gives the flags of one name.
template <typename Bits>
uint32_t read_flags(Tokens& tokens, Bits bits) {
  if (tokens.at_number()) return tokens.integer();
  uint32_t flags = 0;
  do {
    for (Tokens parts(tokens.word(), tokens.line(), "|"); parts.skip_lines();) {
      if (!parts.accept("|")) flags |= bits(parts.word());
    }
  } while (!tokens.peek().empty());
  return flags;
}

}  // namespace

void read_into(Tokens& tokens, VkBlendFactor& value) {
  read_named(tokens, value, "VK_BLEND_FACTOR_",
             "zero one srccolor oneminussrccolor dstcolor oneminusdstcolor srcalpha oneminussrcalpha dstalpha "
             "oneminusdstalpha constantcolor oneminusconstantcolor constantalpha oneminusconstantalpha "
             "srcalphasaturate src1color oneminussrc1color src1alpha oneminussrc1alpha");
}

void read_into(Tokens& tokens, VkBlendOp& value) {
  const uint32_t index = look_up(
      tokens, tokens.word(), "VK_BLEND_OP_",
      "add subtract/substract reversesubtract/reversesubstract min max "
      "zero src dst srcover dstover srcin dstin srcout dstout srcatop dstatop xor multiply screen overlay darken "
      "lighten colordodge colorburn hardlight softlight difference exclusion invert invertrgb lineardodge linearburn "
      "vividlight linearlight pinlight hardmix hslhue hslsaturation hslcolor hslluminosity plus plusclamped "
      "plusclampedalpha plusdarker minus minusclamped contrast invertovg/invertorg red green blue");
  constexpr uint32_t kCoreCount = VK_BLEND_OP_MAX + 1;
  value = static_cast<VkBlendOp>(index < kCoreCount ? index : index - kCoreCount + VK_BLEND_OP_ZERO_EXT);
}

void read_into(Tokens& tokens, VkBorderColor& value) {
  read_named(tokens, value, "VK_BORDER_COLOR_",
             "floattransparentblack inttransparentblack floatopaqueblack intopaqueblack floatopaquewhite "
             "intopaquewhite");
}

void read_into(Tokens& tokens, VkCompareOp& value) {
  read_named(tokens, value, "VK_COMPARE_OP_", "never less equal lessorequal greater notequal greaterorequal always");
}

void read_into(Tokens& tokens, VkFilter& value) { read_named(tokens, value, "VK_FILTER_", "nearest linear"); }

void read_into(Tokens& tokens, VkFrontFace& value) {
  read_named(tokens, value, "VK_FRONT_FACE_", "counterclockwise clockwise");
}

void read_into(Tokens& tokens, VkLogicOp& value) {
  read_named(tokens, value, "VK_LOGIC_OP_",
             "clear and andreverse copy andinverted noop xor or nor equivalent invert orreverse copyinverted "
             "orinverted nand set");
}

void read_into(Tokens& tokens, VkPolygonMode& value) {
  read_named(tokens, value, "VK_POLYGON_MODE_", "fill line point");
}

void read_into(Tokens& tokens, VkPrimitiveTopology& value) {
  read_named(tokens, value, "VK_PRIMITIVE_TOPOLOGY_",
             "pointlist/glpoints linelist/gllines linestrip/gllinestrip trianglelist/gltriangles "
             "trianglestrip/gltrianglestrip trianglefan/gltrianglefan linelistwithadjacency/gllinesadjacency "
             "linestripwithadjacency/gllinestripadjacency trianglelistwithadjacency/gltrianglesadjacency "
             "trianglestripwithadjacency/gltrianglestripadjacency patchlist/glpatches");
}

void read_into(Tokens& tokens, VkSamplerAddressMode& value) {
  read_named(tokens, value, "VK_SAMPLER_ADDRESS_MODE_",
             "repeat mirroredrepeat clamptoedge clamptoborder mirrorclamptoedge/mirroredclamptoedge");
}

void read_into(Tokens& tokens, VkStencilOp& value) {
  read_named(tokens, value, "VK_STENCIL_OP_",
             "keep zero replace incrementandclamp decrementandclamp invert incrementandwrap decrementandwrap");
}

void read_into(Tokens& tokens, VkVertexInputRate& value) {
  read_named(tokens, value, "VK_VERTEX_INPUT_RATE_", "vertex instance");
}

bool read_switch(Tokens& tokens) { return look_up(tokens, tokens.word(), "VK_", "off/false/0 on/true/1") != 0; }

VkCullModeFlags read_cull_mode(Tokens& tokens) {
  return read_flags(tokens, [&](std::string_view word) {
    return look_up(tokens, word, "VK_CULL_MODE_", "none front back frontandback");
  });
}

VkColorComponentFlags read_color_mask(Tokens& tokens) {
  return read_flags(
      tokens, [&](std::string_view word) { return 1u << look_up(tokens, word, "VK_COLOR_COMPONENT_", "r g b a"); });
}

}  // namespace kiln::cts

// Vulkan's enumerants as scripts spell them: `less_or_equal` in AmberScript, `VK_COMPARE_OP_LESS_OR_EQUAL` in VkScript.
#pragma once

#include <vulkan/vulkan_core.h>

#include "cts/script/tokens.h"

namespace kiln::cts {

void read_into(Tokens& tokens, VkBlendFactor& value);
void read_into(Tokens& tokens, VkBlendOp& value);
void read_into(Tokens& tokens, VkBorderColor& value);
void read_into(Tokens& tokens, VkCompareOp& value);
void read_into(Tokens& tokens, VkFilter& value);
void read_into(Tokens& tokens, VkFrontFace& value);
void read_into(Tokens& tokens, VkLogicOp& value);
void read_into(Tokens& tokens, VkPolygonMode& value);
void read_into(Tokens& tokens, VkPrimitiveTopology& value);
void read_into(Tokens& tokens, VkSamplerAddressMode& value);
void read_into(Tokens& tokens, VkStencilOp& value);
void read_into(Tokens& tokens, VkVertexInputRate& value);
inline void read_into(Tokens& tokens, float& value) { value = tokens.real(); }
inline void read_into(Tokens& tokens, uint32_t& value) { value = tokens.integer(); }

/// `on` or `true`, `off` or `false`.
bool read_switch(Tokens& tokens);
VkCullModeFlags read_cull_mode(Tokens& tokens);
VkColorComponentFlags read_color_mask(Tokens& tokens);

/// If the next word is `key`, reads the value after it.
template <typename Value>
bool read_option(Tokens& tokens, std::string_view key, Value& value) {
  if (!tokens.accept(key)) return false;
  read_into(tokens, value);
  return true;
}

inline bool read_switch_option(Tokens& tokens, std::string_view key, VkBool32& value) {
  if (!tokens.accept(key)) return false;
  value = read_switch(tokens);
  return true;
}

}  // namespace kiln::cts

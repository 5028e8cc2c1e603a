// The state that the parts of the VkScript reader share.
#pragma once

#include "cts/script/script.h"

namespace kiln::cts {

/// VkScript has one pipeline that commands change. Each draw or dispatch gets a copy of it as it then is.
struct VkScriptReader {
  Script script;
  Pipeline pipeline;
};

/// Reads the `[test]` section.
void read_vk_commands(VkScriptReader& reader, Tokens& tokens);
/// `tessellation control`, for example.
std::optional<VkShaderStageFlagBits> accept_vk_stage(Tokens& tokens);

}  // namespace kiln::cts

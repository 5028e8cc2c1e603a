// The three formats of test cases. A mistake is a BadInput error; ray tracing, HLSL and OpenCL are Unsupported.
#pragma once

#include <functional>

#include "cts/script/script.h"

namespace kiln::cts {

/// Files that the script names are relative to `folder`.
Script read_amber_script(std::string_view text, const std::filesystem::path& folder);
Script read_vk_script(std::string_view text);

struct LibraryTest {
  std::string name;  // `group.case`, with `_vertex` or `_fragment` for a source that serves both stages.
  std::function<Script()> build;
};

/// A `.test` file of the Vulkan CTS's shader library.
std::vector<LibraryTest> read_shader_library(std::string_view text);

}  // namespace kiln::cts

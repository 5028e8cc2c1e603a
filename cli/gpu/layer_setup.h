// The environment in which a Vulkan program loads Kiln's layer.
#pragma once

#include "cli/gpu/child.h"

namespace kiln::cli {

/// The layer's variables. Each may be empty.
struct LayerSettings {
  std::string log;
  std::string capture;
  std::string baked;
  std::string pipelines;
};

/// The path of something that is installed or built with this program, given from the folder above the program's.
/// Throws if it is missing.
std::string installed_path(const std::string& relative);

Environment with_layer(const LayerSettings& settings);

/// For a run that must not have the layer, even if this process's environment asks for it.
Environment without_layer();

}  // namespace kiln::cli

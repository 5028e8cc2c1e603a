// What `kiln run` is told beyond the options that it shares with `kiln compile`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/input/budget.h"

namespace kiln::cli::run {

/// Width, height and depth or layers; or a length, and then two ones.
using Extent = std::array<uint32_t, 3>;

enum class Action : uint8_t { Bind, Load, Layer, Save, Print, Set, Push, Size, Format, Sampler, Attribute };

/// An option of the form `--bind NAME=VALUE`.
struct Assignment {
  Action action = Action::Bind;
  std::string option;  // For messages.
  std::string name;
  std::string value;
  bool is_from_run_file = false;  // Then the command line overrules it.

  bool operator==(const Assignment&) const = default;
};

struct RunSettings {
  std::vector<Assignment> assignments;
  std::optional<Extent> size;
  std::optional<Extent> groups;

  std::string mesh;
  std::string indices;
  std::optional<uint32_t> vertices;
  uint32_t instances = 1;
  std::optional<uint32_t> topology;  // A VkPrimitiveTopology.
  std::optional<uint32_t> patch_points;
  std::array<float, 4> background = {0, 0, 0, 1};

  bool checks = true;
  bool list = false;
  bool system_driver = false;

  std::string profile;
  std::string statistics;
  std::vector<Limit> limits;
  /// For a workgroup or a pixel wave. A GPU would take milliseconds for so many, and the simulator a few seconds.
  uint32_t instruction_limit = 10'000'000;

  [[nodiscard]] bool needs_profile() const { return !profile.empty() || !statistics.empty() || !limits.empty(); }

  /// The files to write that hold no resource of the shader's. They too are kept off the inputs and off each other.
  [[nodiscard]] std::vector<std::string> other_outputs() const {
    std::vector<std::string> paths = {profile, statistics};
    std::erase(paths, "");
    return paths;
  }
};

}  // namespace kiln::cli::run

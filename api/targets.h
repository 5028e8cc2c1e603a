// The chips that the compiler writes code for, under every name that users know them by.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::isa {
class Target;
}

namespace kiln::api {

/// Every spelling that --target takes.
std::vector<std::string_view> target_names();

// These three take any of target_names(), and throw Error for the rest.
const isa::Target& find_target(std::string_view name);
/// The name that a pipeline's file has for the target.
std::string_view chip_name(std::string_view name);
bool has_wave_size(std::string_view name, uint32_t size);

/// Takes the name in a pipeline's file, and gives null for a chip that no back end knows.
const isa::Target* find_chip(std::string_view chip);

/// A vendor's chips have the same passes, so these stand for all.
std::vector<const isa::Target*> one_target_of_each_vendor();

/// The wave sizes that any target has, rising.
std::vector<uint32_t> all_wave_sizes();

/// What `kiln targets` prints.
std::string describe_targets();

}  // namespace kiln::api

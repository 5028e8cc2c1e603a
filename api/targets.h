// The chips that the compiler writes code for, under every name that users know them by.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::enc {
struct Chip;
}

namespace kiln::api {

struct Target {
  std::string_view name;  // LLVM's, which is also that of its enc::Chip.
  std::string_view code_name;
  std::string_view product_name;  // Empty unless one product is what people build for.
  std::string_view products;
};

std::span<const Target> all_targets();

/// Every spelling that --target takes.
std::vector<std::string_view> target_names();

/// Takes any of target_names(), and throws Error for the rest, chips that only the simulator knows included.
const enc::Chip& target_chip(std::string_view name);

/// What `kiln targets` prints.
std::string describe_targets();

}  // namespace kiln::api

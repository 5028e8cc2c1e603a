// The words of IR text that the opcode table does not give, shared by the printer and the parser.
#pragma once

#include <array>
#include <string_view>

#include "ir/shader.h"

namespace kiln::ir::spelling {

/// By bit number.
inline constexpr auto kFlags = std::to_array<std::string_view>({"exact", "read_only", "non_uniform", "divergent"});
inline constexpr auto kLevels = std::to_array<std::string_view>({"high", "low"});
inline constexpr auto kNumberKinds = std::to_array<std::string_view>({"float", "signed", "unsigned"});
inline constexpr auto kImageArgs =
    std::to_array<std::string_view>({"image", "sampler", "coord", "lod", "bias", "compare", "ddx", "ddy", "offset",
                                     "min_lod", "sample", "data", "comparand"});
static_assert(kImageArgs.size() == static_cast<size_t>(ImageArg::Count));
inline constexpr auto kDescriptorTypes = std::to_array<std::string_view>(
    {"sampler", "combined_image_sampler", "sampled_image", "storage_image", "uniform_texel_buffer",
     "storage_texel_buffer", "uniform_buffer", "storage_buffer", "uniform_buffer_dynamic", "storage_buffer_dynamic",
     "input_attachment", "inline_uniform_block"});

template <typename T>
struct Property {
  std::string_view name;
  T Shader::*member;
};

inline constexpr auto kNumbers = std::to_array<Property<uint32_t>>({
    {"shared_bytes", &Shader::shared_bytes},
    {"push_constant_bytes", &Shader::push_constant_bytes},
    {"clip_distances", &Shader::clip_distances},
    {"cull_distances", &Shader::cull_distances},
    {"modes", &Shader::modes},
    {"output_vertices", &Shader::output_vertices},
    {"invocations", &Shader::invocations},
});
inline constexpr auto kSwitches = std::to_array<Property<bool>>({
    {"keeps_helpers", &Shader::keeps_helpers},
    {"early_fragment_tests", &Shader::early_fragment_tests},
    {"runs_per_sample", &Shader::runs_per_sample},
});
inline constexpr auto kFloatModes = std::to_array<std::pair<std::string_view, uint8_t FloatMode::*>>({
    {"keeps_denormals", &FloatMode::keeps_denormals},
    {"flushes_denormals", &FloatMode::flushes_denormals},
    {"rounds_to_even", &FloatMode::rounds_to_even},
    {"rounds_to_zero", &FloatMode::rounds_to_zero},
});
inline constexpr auto kFloatSizes = std::to_array<std::string_view>({"16", "32", "64"});
inline constexpr auto kInterfaces = std::to_array<Property<Interface>>({
    {"input", &Shader::inputs},
    {"output", &Shader::outputs},
});

}  // namespace kiln::ir::spelling

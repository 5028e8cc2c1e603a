// Random structured GLSL without undefined behaviour, for the harness's shader().
#pragma once

#include <cstdint>
#include <string>

namespace kiln::isa::test {

/// The words of `d` that each lane owns. After those of all lanes come as many that they change atomically.
inline constexpr uint32_t kWordsPerLane = 4;

/// The same seed gives the same text everywhere.
std::string random_shader(uint32_t seed);

}  // namespace kiln::isa::test

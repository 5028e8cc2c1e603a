// A pipeline with resources of the kinds that it declares, and one draw or dispatch.
#pragma once

#include "cts/compare/reflect.h"
#include "cts/run/shaders.h"

namespace kiln::cts {

enum class Use : uint8_t { Parameters, Data, Heap, Texture, Vertices, Target };

struct Memory {
  Use use;
  Block block;
  bool is_output = false;
};

struct Workload {
  Script script;                 // With one pipeline and no commands.
  std::vector<Words> modules;    // By ShaderId.
  std::vector<Memory> memory;    // By BufferId.
  std::optional<BufferId> heap;  // What buffer addresses point into.
  Draw draw{};

  [[nodiscard]] const Pipeline& pipeline() const { return script.pipelines[0]; }
};

inline constexpr uint32_t kWorkgroups = 2;
inline constexpr uint32_t kHeapRegions = 8;

/// Throws Unsupported for a resource that cannot be made up.
Workload make_workload(const Interface& interface);

}  // namespace kiln::cts

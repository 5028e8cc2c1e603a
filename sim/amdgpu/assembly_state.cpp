// How vertices become primitives: the VGT registers.
#include <fmt/core.h>

#include "sim/amdgpu/draw_state.h"

namespace kiln::sim::amdgpu {
namespace {

constexpr RegisterField kPrimitiveType{0x30908, {0, 6}};  // VGT_PRIMITIVE_TYPE
constexpr RegisterField kIndexType{0x3090c, {0, 2}};      // VGT_INDEX_TYPE
constexpr RegisterField kRestarts{0x3092c, {0, 1}};       // VGT_MULTI_PRIM_IB_RESET_EN
constexpr RegisterField kRestartIndex{0x2840c};           // VGT_MULTI_PRIM_IB_RESET_INDX

constexpr uint32_t kRectangleList = 17;

constexpr std::pair<uint32_t, Topology> kTopologies[] = {
    {1, Topology::PointList},
    {2, Topology::LineList},
    {3, Topology::LineStrip},
    {4, Topology::TriangleList},
    {5, Topology::TriangleFan},
    {6, Topology::TriangleStrip},
    {9, Topology::PatchList},
    {10, Topology::LineListWithAdjacency},
    {11, Topology::LineStripWithAdjacency},
    {12, Topology::TriangleListWithAdjacency},
    {13, Topology::TriangleStripWithAdjacency},
    {kRectangleList, Topology::TriangleList},
};

}  // namespace

Topology decode_topology(const RegisterFile& registers) {
  for (const auto& [number, topology] : kTopologies)
    if (number == kPrimitiveType.get(registers)) return topology;
  throw Fault(fmt::format("VGT_PRIMITIVE_TYPE {} is not modelled", kPrimitiveType.get(registers)));
}

bool draws_rectangles(const RegisterFile& registers) { return kPrimitiveType.get(registers) == kRectangleList; }

uint32_t decode_index_bytes(const RegisterFile& registers) {
  constexpr uint32_t kBytes[] = {2, 4, 1};
  require_modelled(kIndexType.get(registers) < std::size(kBytes), "VGT_INDEX_TYPE 3");
  return kBytes[kIndexType.get(registers)];
}

bool decode_primitive_restart(const RegisterFile& registers) {
  if (!kRestarts.get(registers)) return false;
  const uint32_t largest = ~0u >> (32 - 8 * decode_index_bytes(registers));
  require_modelled((kRestartIndex.get(registers) & largest) == largest,
                   "VGT_MULTI_PRIM_IB_RESET_INDX other than the largest index");
  return true;
}

}  // namespace kiln::sim::amdgpu

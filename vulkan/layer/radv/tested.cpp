#include "vulkan/layer/radv/tested.h"

#include <string>

#include "vulkan/layer/fallback.h"

namespace kiln::layer {
namespace {

constexpr Chip kVega10 = {"VEGA10", "gfx900", false};
constexpr Chip kNavi21 = {"NAVI21", "gfx1030", true};
constexpr Chip kVanGogh = {"VANGOGH", "gfx1033", true};
constexpr Chip kNavi31 = {"NAVI31", "gfx1100", true, true};
constexpr Chip kNavi33 = {"NAVI33", "gfx1102", true, true};
constexpr Chip kPhoenix = {"PHOENIX", "gfx1103", true, true};
constexpr Chip kStrix1 = {"STRIX1", "gfx1150", true, true};
constexpr Chip kNavi48 = {"GFX1201", "gfx1201", true, true, &reg::kRdna4Moves};

constexpr uint32_t k25_0_7 = VK_MAKE_API_VERSION(0, 25, 0, 7);
constexpr uint32_t k26_1_6 = VK_MAKE_API_VERSION(0, 26, 1, 6);

/// Each row has a configuration in scripts/run-suites. A sibling chip cannot be taken on trust: on gfx1035, RADV sets
/// PRIMGEN_PASSTHRU_NO_MSG, under which Kiln's vertex shaders for that chip are wrong.
constexpr TestedDriver kTested[] = {
    {k25_0_7, &kRecordsOf25_0, kNavi21}, {k25_0_7, &kRecordsOf25_0, kVanGogh}, {k26_1_6, &kRecordsOf26_1, kVega10},
    {k26_1_6, &kRecordsOf26_1, kNavi21}, {k26_1_6, &kRecordsOf26_1, kVanGogh}, {k26_1_6, &kRecordsOf26_1, kNavi31},
    {k26_1_6, &kRecordsOf26_1, kNavi33}, {k26_1_6, &kRecordsOf26_1, kPhoenix}, {k26_1_6, &kRecordsOf26_1, kStrix1},
    {k26_1_6, &kRecordsOf26_1, kNavi48},
};

}  // namespace

const TestedDriver& find_tested(const VkPhysicalDeviceProperties& device, VkDriverId driver) {
  fall_back_if(driver != VK_DRIVER_ID_MESA_RADV, "the driver is not RADV");
  bool knows_version = false;
  for (const TestedDriver& row : kTested) {
    if (row.version != device.driverVersion) continue;
    knows_version = true;
    // With LLVM as RADV's compiler, the name has that after the chip, and so matches no row.
    if (std::string_view(device.deviceName).ends_with("(RADV " + std::string(row.chip.radv_name) + ")")) return row;
  }
  throw Fallback(knows_version ? "this chip was not tested with this version of RADV"
                               : "this version of RADV was not tested");
}

}  // namespace kiln::layer

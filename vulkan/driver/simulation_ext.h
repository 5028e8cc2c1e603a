// VK_KILN_simulation: what a test runner may ask of Kiln's driver beyond Vulkan. Both commands come from
// vkGetDeviceProcAddr, which gives null on any other driver, and need no enabling. This header links nothing.
#pragma once

#include <vulkan/vulkan_core.h>

typedef struct VkSimulationOptionsKILN {
  VkBool32 undefinedOutputIsWarning;  // An undefined value that reaches memory or an export does not lose the device.
  VkBool32 quiet;                     // Messages go to the report alone, and not to standard error too.
  VkBool32 roundingNoise;      // Inexact float results move by about 1 ULP, which shows what depends on rounding.
  uint64_t seed;               // Of that noise and of the order of waves. Zero keeps the default.
  uint64_t instructionBudget;  // For each draw or dispatch. Zero keeps the default.
} VkSimulationOptionsKILN;

/// All that happened since the last report. The strings are never null, and last until the next report.
typedef struct VkSimulationReportKILN {
  uint64_t executedInstructions;
  uint64_t executedAluCycles;         // Of the vector ALU.
  uint64_t executedRoundTrips;        // To memory, that waves waited for.
  uint64_t executedVectorRoundTrips;  // The same without scalar loads.
  uint64_t executedSpills;
  uint64_t executedFills;
  uint64_t compiledSpills;  // Instructions in the pipelines that were created.
  uint64_t compiledFills;
  const char* pError;    // Why a pipeline was refused or the device was lost.
  const char* pWarning;  // The first one.
} VkSimulationReportKILN;

typedef void(VKAPI_PTR* PFN_vkSetSimulationOptionsKILN)(VkDevice device, const VkSimulationOptionsKILN* pOptions);
typedef void(VKAPI_PTR* PFN_vkGetSimulationReportKILN)(VkDevice device, VkSimulationReportKILN* pReport);

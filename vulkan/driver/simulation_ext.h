// VK_KILN_simulation: what a program may ask of Kiln's driver beyond Vulkan. The commands come from
// vkGetDeviceProcAddr, which gives null on any other driver, and need no enabling. This header links nothing.
#pragma once

#include <vulkan/vulkan_core.h>

typedef struct VkSimulationOptionsKILN {
  VkBool32 undefinedOutputIsWarning;  // An undefined value that reaches memory or an export does not lose the device.
  VkBool32 quiet;                     // Messages go to the report alone, and not to standard error too.
  VkBool32 roundingNoise;           // Inexact float results move by about 1 ULP, which shows what depends on rounding.
  uint64_t seed;                    // Of that noise and of the order of waves. Zero keeps the default.
  uint64_t instructionBudget;       // For each draw or dispatch. Zero keeps the default.
  uint64_t groupInstructionBudget;  // For a workgroup's waves together. If not zero, it replaces that for one wave.
  uint32_t threads;                 // The most that a draw or dispatch uses. No result depends on it. Zero is one.
  VkBool32 profile;                 // Keeps a profile of all that runs from now on.
  // If not null, it hears often what share of the current draw or dispatch is done, on the thread that submitted that.
  // The share falls back where work that threads have tried must be done again by one.
  void (*pfnProgress)(void* pUserData, double share);
  void* pUserData;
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
  const char* pError;               // Why a pipeline was refused or the device was lost.
  const char* pWarning;             // The first one.
  uint64_t sideBySideInstructions;  // Those of the executed ones that ran on several threads.
} VkSimulationReportKILN;

/// Sums over the times that a wave executed one instruction.
typedef struct VkInstructionProfileKILN {
  uint64_t executions;
  uint64_t activeLanes;
  uint64_t cycles;     // For which it kept its unit busy.
  uint64_t bytesRead;  // Both between registers and memory or LDS.
  uint64_t bytesWritten;
} VkInstructionProfileKILN;

typedef struct VkExecutableProfileKILN {
  uint32_t wordCount;
  const uint32_t* pCode;
  const VkInstructionProfileKILN* pInstructions;  // One for each word, and zeros where no instruction starts.
  uint64_t waves;
  uint32_t faultWord;  // The instruction at which the device was lost, or UINT32_MAX.
  uint32_t loopWord;   // If that is the branch of a loop that used up a budget, where the loop begins; else UINT32_MAX.
} VkExecutableProfileKILN;

/// What a pipeline has done since the options were set. Without `profile`, all counts are zero. The pointers last until
/// the next profile is asked for, or the pipeline is destroyed.
typedef struct VkSimulationProfileKILN {
  const struct KilnPipelineState* pState;  // With this, kiln_compile() makes the same code, and can tell its lines.
  uint32_t executableCount;
  const VkExecutableProfileKILN* pExecutables;  // In the order of the ELF file.
  // The cycles of each workgroup, or those in which each pixel's lanes were active, with x varying fastest. They are of
  // the last draws or dispatches that had this extent, whatever their pipeline. Cells from heatCount on are zero.
  VkExtent3D heatExtent;
  size_t heatCount;
  const uint64_t* pHeat;
} VkSimulationProfileKILN;

typedef void(VKAPI_PTR* PFN_vkGetSimulationProfileKILN)(VkDevice device, VkPipeline pipeline,
                                                        VkSimulationProfileKILN* pProfile);
typedef void(VKAPI_PTR* PFN_vkSetSimulationOptionsKILN)(VkDevice device, const VkSimulationOptionsKILN* pOptions);
typedef void(VKAPI_PTR* PFN_vkGetSimulationReportKILN)(VkDevice device, VkSimulationReportKILN* pReport);

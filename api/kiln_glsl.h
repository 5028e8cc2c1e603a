/* Kiln's second library: GLSL and SPIR-V assembly to SPIR-V, and validation, through glslang and SPIRV-Tools.
 *
 * The conventions are those of kiln.h. Any function may run on many threads at once. The first GLSL shader starts
 * glslang, which then keeps its tables of built-ins until the process ends.
 *
 * Each function sets *output, also when it fails, and the caller frees that with kiln_spirv_destroy(). It is NULL only
 * if memory has run out.
 */
#ifndef KILN_GLSL_H
#define KILN_GLSL_H

#include "kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KilnSourceInfo {
  size_t struct_size;
  const char* text;
  size_t text_size; /* 0: the text ends with a zero byte. */
  const char* name; /* Its path: messages give it, and #include "x" looks beside it first. May be NULL. */
  /* "vulkan1.0" to "vulkan1.4", or "spv1.0" to "spv1.6". NULL: Vulkan 1.3 for GLSL; for assembly, the version that it
   * declares, or else the lowest at which it is valid. */
  const char* environment;
  bool no_validate;

  /* For GLSL only. */
  bool debug_info;
  uint32_t stage;             /* A KilnStage. */
  const char* const* defines; /* "NAME" or "NAME=VALUE". */
  size_t define_count;
  const char* const* include_folders;
  size_t include_folder_count;
} KilnSourceInfo;

typedef struct KilnSpirv {
  size_t struct_size;
  const char* message;   /* Errors or warnings as `file:line: error: cause`, or "". */
  const uint32_t* words; /* None after a failure. */
  size_t word_count;
  const char* const* includes; /* The files that were read. */
  size_t include_count;
} KilnSpirv;

KILN_API KilnResult kiln_spirv_from_glsl(const KilnSourceInfo* source, KilnSpirv** output);
KILN_API KilnResult kiln_spirv_from_assembly(const KilnSourceInfo* source, KilnSpirv** output);

/* Validates a SPIR-V binary of either byte order by Vulkan's rules, and gives it in the host's. `name` may be NULL. */
KILN_API KilnResult kiln_spirv_validate(const void* bytes, size_t size, const char* name, KilnSpirv** output);

KILN_API void kiln_spirv_destroy(KilnSpirv* spirv);

#ifdef __cplusplus
}
#endif

#endif

/* Kiln's core library: SPIR-V and pipeline state in; AMD machine code, register values and statistics out.
 *
 * Threads. There is no global state. A compiler serves one thread at a time, and any number of compilers may run at
 * once. A pipeline never changes, so any thread may read it, and it may outlive its compiler.
 *
 * Errors. No function throws, aborts or prints. After a result other than KILN_SUCCESS, kiln_compiler_message() gives
 * the cause, and the compiler remains usable.
 *
 * Growth. A struct that starts with `struct_size` may gain members at its end. Set `struct_size` to its sizeof, in
 * every element of an array, and zero the rest before filling it in: zero is each member's default.
 *
 *     KilnStageInfo stage = {.struct_size = sizeof stage, .stage = KILN_STAGE_COMPUTE, ...};
 *
 * No pointer that the caller passes is kept after the call.
 */
#ifndef KILN_H
#define KILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_API __attribute__((visibility("default")))

typedef enum KilnResult {
  KILN_SUCCESS = 0,
  KILN_ERROR_BAD_INPUT = 1,   /* A shader, the state or an argument breaks a rule. */
  KILN_ERROR_UNSUPPORTED = 2, /* The input is legal; the message names the feature that Kiln lacks. */
  KILN_ERROR_OUT_OF_MEMORY = 3,
  KILN_ERROR_INTERNAL = 4 /* A fault of Kiln's own. */
} KilnResult;

/* The library's version, as "major.minor.patch". */
KILN_API const char* kiln_version(void);

/* ---- Compilers ---- */

/* Keeps its memory from one compile to the next, so that reusing one is faster than making another. */
typedef struct KilnCompiler KilnCompiler;

/* NULL if memory has run out. */
KILN_API KilnCompiler* kiln_compiler_create(void);
KILN_API void kiln_compiler_destroy(KilnCompiler* compiler);

/* Why the compiler's latest call failed, or "". Valid until its next call. */
KILN_API const char* kiln_compiler_message(const KilnCompiler* compiler);

/* ---- Shaders ---- */

typedef enum KilnStage {
  KILN_STAGE_VERTEX = 0,
  KILN_STAGE_TESS_CONTROL = 1,
  KILN_STAGE_TESS_EVAL = 2,
  KILN_STAGE_GEOMETRY = 3,
  KILN_STAGE_FRAGMENT = 4,
  KILN_STAGE_COMPUTE = 5
} KilnStage;

/* Laid out as VkSpecializationMapEntry. */
typedef struct KilnSpecializationEntry {
  uint32_t id;
  uint32_t offset; /* Into specialization_data. */
  size_t size;     /* 1, 2, 4 or 8; a bool takes 4. Any size will do for an id that the module lacks. */
} KilnSpecializationEntry;

typedef struct KilnStageInfo {
  size_t struct_size;
  uint32_t stage;                  /* A KilnStage. */
  uint32_t required_subgroup_size; /* 32 or 64; 0 leaves the choice to the options. */
  const uint32_t* spirv;           /* In the host's byte order. kiln_glsl.h can validate it. */
  size_t spirv_word_count;
  const char* entry_point; /* NULL: the module's only entry point of this stage. */
  const char* name;        /* What messages call this shader, or NULL. */
  const KilnSpecializationEntry* specialization_entries;
  size_t specialization_count;
  const void* specialization_data;
  size_t specialization_data_size;
} KilnStageInfo;

/* ---- Pipeline state ---- */

/* Numbered as VkDescriptorType. */
typedef enum KilnDescriptorType {
  KILN_DESCRIPTOR_SAMPLER = 0,
  KILN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER = 1,
  KILN_DESCRIPTOR_SAMPLED_IMAGE = 2,
  KILN_DESCRIPTOR_STORAGE_IMAGE = 3,
  KILN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER = 4,
  KILN_DESCRIPTOR_STORAGE_TEXEL_BUFFER = 5,
  KILN_DESCRIPTOR_UNIFORM_BUFFER = 6,
  KILN_DESCRIPTOR_STORAGE_BUFFER = 7,
  KILN_DESCRIPTOR_UNIFORM_BUFFER_DYNAMIC = 8,
  KILN_DESCRIPTOR_STORAGE_BUFFER_DYNAMIC = 9,
  KILN_DESCRIPTOR_INPUT_ATTACHMENT = 10,
  KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK = 1000138000 /* Its data lies in the set: `count` bytes, with a stride of 1. */
} KilnDescriptorType;

typedef struct KilnDescriptorBinding {
  size_t struct_size;
  uint32_t set;
  uint32_t binding;
  uint32_t type; /* A KilnDescriptorType. */
  uint32_t count;
  /* The driver's own placement, in bytes, for all bindings of a set or for none. Without it, Kiln places them as in
   * docs/abi.md. A dynamic buffer's offset counts from the push constant pointer, any other from the set's start. */
  bool has_placement;
  uint32_t offset;
  uint32_t stride;
  uint32_t sampler_offset; /* Of a combined image sampler's sampler, from the start of the element. */
  /* The descriptor of the sampler that every element has. It is compiled in, so the set need not hold it. */
  bool has_immutable_sampler;
  uint32_t immutable_sampler[4];
} KilnDescriptorBinding;

typedef struct KilnVertexAttribute {
  size_t struct_size;
  uint32_t location;
  uint32_t binding;
  uint32_t format; /* A VkFormat. */
  uint32_t offset;
  bool per_instance;
} KilnVertexAttribute;

typedef struct KilnColorTarget {
  size_t struct_size;
  uint32_t format;     /* A VkFormat; 0 if this location has no attachment. */
  uint32_t write_mask; /* VkColorComponentFlags: 0xf writes every channel, 0 none. */
  bool blend;
} KilnColorTarget;

/* The kind of primitive that is assembled from the vertices. */
typedef enum KilnTopology {
  KILN_TOPOLOGY_TRIANGLES = 0,
  KILN_TOPOLOGY_POINTS = 1,
  KILN_TOPOLOGY_LINES = 2
} KilnTopology;

/* What RADV's descriptors may hold, and shaders must then allow for. */
typedef enum KilnDescriptorFeature {
  KILN_FMASK_DESCRIPTORS = 1,   /* 32 bytes after a multisampled image's descriptor lies that of its FMASK, or zeros. */
  KILN_TRUNCATING_SAMPLERS = 2, /* A sampler may have TRUNC_COORD set. */
  KILN_COMPRESSED_STORAGE_IMAGES = 4 /* A storage image may have WRITE_COMPRESS_ENABLE set. */
} KilnDescriptorFeature;

/* For a driver that cannot fill user SGPRs freely. */
typedef enum KilnConvention {
  KILN_ALL_GROUP_COUNTS = 1,    /* A shader that reads one group count gets all three, in a row. */
  KILN_GROUP_COUNT_POINTER = 2, /* It gets their address instead. */
  KILN_DYNAMIC_BUFFER_TABLE = 4 /* Dynamic buffers lie behind a pointer of their own, from which their offsets count. */
} KilnConvention;

/* What the code must allow for besides `robust_buffer_access`, by Vulkan's features. */
typedef enum KilnRobustness {
  KILN_ROBUST_BUFFER_ACCESS_2 = 1, /* It implies `robust_buffer_access`. */
  KILN_ROBUST_IMAGE_ACCESS = 2,    /* Of either version. */
  KILN_NULL_DESCRIPTORS = 4        /* A descriptor may be all zeros. */
} KilnRobustness;

/* A part whose `has_` member is false is inferred from the shaders. */
typedef struct KilnPipelineState {
  size_t struct_size;

  bool has_layout;
  uint32_t push_constant_bytes;
  const KilnDescriptorBinding* bindings;
  size_t binding_count;

  bool has_vertex_attributes;
  const KilnVertexAttribute* vertex_attributes;
  size_t vertex_attribute_count;

  bool has_color_targets;
  const KilnColorTarget* color_targets; /* By location. */
  size_t color_target_count;

  uint32_t topology; /* A KilnTopology. */
  uint32_t samples;  /* 0 stands for 1. */
  bool sample_shading;
  bool alpha_to_coverage;
  bool dual_source_blend;

  bool has_pointer_high; /* If false, 0xffff8000. */
  uint32_t pointer_high; /* The upper half of every 32-bit pointer in a user SGPR. */

  uint32_t patch_control_points; /* 0: as many as the tessellation control shader outputs. */
  bool lower_left_domain_origin;

  bool multiview; /* Input attachments are read at the layer of the view. The driver draws once for each view. */
  bool robust_buffer_access; /* All code has this property anyway, but for scalar loads on gfx900 and gfx902. */

  uint32_t absent_descriptor_features; /* KilnDescriptorFeature bits that the driver never uses. Each saves code. */

  uint64_t conventions; /* KilnConvention bits. */
  bool sealed;          /* The pipeline gets a digest of its inputs and its contents, for kiln_pipeline_check(). */

  uint64_t robustness; /* KilnRobustness bits. */
} KilnPipelineState;

/* ---- Options ---- */

typedef void (*KilnDumpCallback)(void* user_data, const char* pass, uint32_t stage, const char* ir_text);
typedef void (*KilnTimingCallback)(void* user_data, const char* pass, uint64_t nanoseconds);

typedef struct KilnOptions {
  size_t struct_size;
  const char* target; /* NULL: "gfx1030". */
  uint32_t wave_size; /* 32 or 64; 0 lets Kiln choose. */
  uint32_t max_vgprs; /* 0: the chip's limit. */
  uint32_t max_sgprs;
  bool force_spill; /* Spill all that can be, whatever the pressure. */
  bool no_optimize; /* Run only the lowerings. */
  bool check;       /* Validate the IR after each pass, and check the register allocation. */
  bool time_passes; /* Call on_timing each time a pass has run. */
  const char* const* disabled_passes;
  size_t disabled_pass_count;
  const char* const* dumped_passes; /* Call on_dump after each of these; "all" stands for every pass. */
  size_t dumped_pass_count;
  KilnDumpCallback on_dump; /* Callbacks run on the compiling thread, and must not use its compiler. */
  KilnTimingCallback on_timing;
  void* user_data;
  uint64_t search; /* 1 tries several budgets and keeps the best code, in several times the time. */
} KilnOptions;

/* Reads options as the kiln program spells them, separated by white space: --target NAME, --wave N, --max-vgprs N,
 * --max-sgprs N, --force-spill, -O0, --search, --check, --disable-pass NAME, --dump-ir NAME and --time-passes. NULL
 * reads as "". The caller may change any member of the result, and frees it with kiln_options_destroy(). Its
 * `struct_size` covers `search` only if the text has --search, so set both to turn that on afterwards. */
KILN_API KilnResult kiln_options_parse(KilnCompiler* compiler, const char* text, KilnOptions** options);
KILN_API void kiln_options_destroy(KilnOptions* options);

/* ---- Pipelines ---- */

typedef struct KilnPipeline KilnPipeline;

typedef struct KilnPipelineInfo {
  size_t struct_size;
  const KilnStageInfo* stages; /* In any order. */
  size_t stage_count;
  const KilnPipelineState* state; /* NULL: all is inferred. */
  const KilnOptions* options;     /* NULL: the defaults. */
} KilnPipelineInfo;

/* On failure, *pipeline is NULL. The same input gives the same bytes on every machine. */
KILN_API KilnResult kiln_compile(KilnCompiler* compiler, const KilnPipelineInfo* info, KilnPipeline** pipeline);

/* The pipeline that an ELF file holds, as from a pipeline cache. */
KILN_API KilnResult kiln_pipeline_load(KilnCompiler* compiler, const void* elf, size_t size, KilnPipeline** pipeline);

/* Succeeds if the pipeline is undamaged, and was compiled from these shaders and this state, which must be `sealed`,
 * for this target and wave size. Other options do not count. It compiles nothing. The digest guards against accidents,
 * not against forgery. */
KILN_API KilnResult kiln_pipeline_check(KilnCompiler* compiler, const KilnPipeline* pipeline,
                                        const KilnPipelineInfo* info);

KILN_API void kiln_pipeline_destroy(KilnPipeline* pipeline);

/* The pipeline as an ELF file, which alone is enough to run it. Valid as long as the pipeline. */
KILN_API const void* kiln_pipeline_elf(const KilnPipeline* pipeline, size_t* size);

/* Assembly in LLVM's syntax, and the metadata as JSON. The text is valid until the compiler's next call. */
KILN_API KilnResult kiln_pipeline_disassemble(KilnCompiler* compiler, const KilnPipeline* pipeline, const char** text);
KILN_API KilnResult kiln_pipeline_inspect(KilnCompiler* compiler, const KilnPipeline* pipeline, const char** json);

/* ---- What a driver needs to run a pipeline ---- */

/* An NGG vertex shader runs as GS. */
typedef enum KilnHardwareStage {
  KILN_HARDWARE_HS = 0,
  KILN_HARDWARE_GS = 1,
  KILN_HARDWARE_VS = 2,
  KILN_HARDWARE_PS = 3,
  KILN_HARDWARE_CS = 4
} KilnHardwareStage;

/* What a driver puts into a user SGPR. A pointer is the low half of an address, unless it comes in two halves. */
typedef enum KilnUserData {
  KILN_USER_SCRATCH_BASE = 0,          /* Half `index` of the scratch ring's address, with bit 63 set. */
  KILN_USER_RING_TABLE = 1,            /* Half `index` of the address of a table that starts with the scratch base. */
  KILN_USER_DESCRIPTOR_SET = 2,        /* Points to set `index`. */
  KILN_USER_DESCRIPTOR_SET_TABLE = 3,  /* Points to an array of pointers, by set number. */
  KILN_USER_PUSH_CONSTANT_POINTER = 4, /* Points to the push constants; the dynamic buffers' descriptors follow. */
  KILN_USER_PUSH_CONSTANT = 5,         /* Dword `index` of the push constants. */
  KILN_USER_VERTEX_BUFFER_TABLE = 6,   /* Points to a buffer descriptor for each of `vertex_buffers`. */
  KILN_USER_BASE_VERTEX = 7,
  KILN_USER_BASE_INSTANCE = 8,
  KILN_USER_DRAW_ID = 9,
  KILN_USER_GROUP_COUNT = 10, /* Along axis `index`. */
  KILN_USER_VIEW_INDEX = 11,
  KILN_USER_CONSTANT = 12,            /* `index` itself. */
  KILN_USER_GROUP_COUNT_POINTER = 13, /* Half `index` of the address of the three group counts. */
  KILN_USER_DYNAMIC_BUFFER_TABLE = 14 /* Points to the dynamic buffers' descriptors. */
} KilnUserData;

typedef struct KilnUserSgpr {
  uint32_t sgpr;    /* As the wave numbers it. */
  uint32_t content; /* A KilnUserData. */
  uint32_t index;
} KilnUserSgpr;

typedef struct KilnRegisterValue {
  uint32_t address; /* In bytes. */
  uint32_t value;
} KilnRegisterValue;

typedef struct KilnStatistics {
  size_t struct_size;
  uint32_t instructions;
  uint32_t cycles; /* An estimate. */
  uint32_t spilled_sgprs;
  uint32_t spilled_vgprs;
  uint32_t spills; /* Instructions, as are fills. */
  uint32_t fills;
  uint32_t max_waves; /* On one SIMD. */
  uint32_t wait_states;
} KilnStatistics;

/* The program of one hardware stage. */
typedef struct KilnExecutable {
  size_t struct_size;
  uint32_t hardware_stage; /* A KilnHardwareStage. */
  uint32_t stage_mask;     /* Bit 1 << KilnStage for each shader that runs in it. */
  const char* symbol;
  uint32_t entry_offset; /* In bytes from the start of the pipeline's code. */
  uint32_t code_bytes;   /* Without constant data and padding. */
  uint32_t wave_size;
  uint32_t sgprs;
  uint32_t vgprs;
  uint32_t lds_bytes;
  uint32_t scratch_bytes; /* Of one lane. */
  const KilnUserSgpr* user_sgprs;
  size_t user_sgpr_count;
  const KilnStatistics* statistics;
} KilnExecutable;

/* Lists of structs that can grow are lists of pointers, so that no caller depends on their size. */
typedef struct KilnPipelineProperties {
  size_t struct_size;
  const char* target;
  const uint32_t* code; /* All stages, with constant data and padding. Copy it to a multiple of 256 bytes. */
  size_t code_bytes;
  const KilnExecutable* const* executables;
  size_t executable_count;
  const KilnRegisterValue* registers; /* All but program addresses, user data and the scratch ring's size. */
  size_t register_count;
  const KilnDescriptorBinding* const* bindings; /* Where the code looks for each binding. */
  size_t binding_count;
  const uint32_t* vertex_buffers; /* The vertex binding of each descriptor in the vertex buffer table. */
  size_t vertex_buffer_count;
  const uint32_t* color_exports; /* The location of each colour export; a second blend source repeats 0. */
  size_t color_export_count;
  uint32_t push_constant_bytes;
  uint32_t pointer_high;
  uint32_t workgroup_size[3]; /* Zeros in a graphics pipeline. */
  bool per_sample;            /* The pixel shader must run once for each sample. */
} KilnPipelineProperties;

/* Valid, with all that it points to, as long as the pipeline. */
KILN_API const KilnPipelineProperties* kiln_pipeline_properties(const KilnPipeline* pipeline);

#ifdef __cplusplus
}
#endif

#endif

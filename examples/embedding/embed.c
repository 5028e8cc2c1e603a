/* Compiles a compute shader through Kiln's libraries, and prints what a driver would need to dispatch it. */
#include <kiln.h>
#include <kiln_glsl.h>
#include <stdio.h>

static const char kSource[] =
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(constant_id = 0) const float kScale = 1.0;\n"
    "layout(binding = 0) buffer Data { float values[]; };\n"
    "void main() { values[gl_GlobalInvocationID.x] *= kScale; }\n";

static KilnResult compile(KilnCompiler* compiler, const KilnSpirv* spirv, KilnPipeline** pipeline) {
  const float scale = 2.5F;
  const KilnSpecializationEntry entry = {.id = 0, .offset = 0, .size = sizeof scale};
  const KilnStageInfo stage = {.struct_size = sizeof stage,
                               .stage = KILN_STAGE_COMPUTE,
                               .spirv = spirv->words,
                               .spirv_word_count = spirv->word_count,
                               .specialization_entries = &entry,
                               .specialization_count = 1,
                               .specialization_data = &scale,
                               .specialization_data_size = sizeof scale};
  /* This driver keeps the buffer's descriptor 64 bytes into set 0. */
  const KilnDescriptorBinding binding = {.struct_size = sizeof binding,
                                         .type = KILN_DESCRIPTOR_STORAGE_BUFFER,
                                         .count = 1,
                                         .has_placement = true,
                                         .offset = 64,
                                         .stride = 16};
  const KilnPipelineState state = {
      .struct_size = sizeof state, .has_layout = true, .bindings = &binding, .binding_count = 1};
  const KilnPipelineInfo info = {.struct_size = sizeof info, .stages = &stage, .stage_count = 1, .state = &state};
  return kiln_compile(compiler, &info, pipeline);
}

static void describe(const KilnPipelineProperties* pipeline) {
  const KilnExecutable* program = pipeline->executables[0];
  printf("%s: %u instructions, %u VGPRs, wave%u\n", program->symbol, program->statistics->instructions, program->vgprs,
         program->wave_size);
  for (size_t i = 0; i < pipeline->register_count; ++i) {
    printf("register %#x = %#x\n", pipeline->registers[i].address, pipeline->registers[i].value);
  }
  for (size_t i = 0; i < program->user_sgpr_count; ++i) {
    const KilnUserSgpr entry = program->user_sgprs[i];
    if (entry.content == KILN_USER_DESCRIPTOR_SET) printf("s%u points to set %u\n", entry.sgpr, entry.index);
  }
}

int main(void) {
  const KilnSourceInfo source = {
      .struct_size = sizeof source, .text = kSource, .name = "scale.comp", .stage = KILN_STAGE_COMPUTE};
  KilnCompiler* compiler = kiln_compiler_create();
  KilnSpirv* spirv = NULL;
  KilnPipeline* pipeline = NULL;
  const char* assembly = NULL;

  if (kiln_spirv_from_glsl(&source, &spirv) != KILN_SUCCESS) {
    fprintf(stderr, "%s\n", spirv != NULL ? spirv->message : "out of memory");
  } else if (compile(compiler, spirv, &pipeline) != KILN_SUCCESS ||
             kiln_pipeline_disassemble(compiler, pipeline, &assembly) != KILN_SUCCESS) {
    fprintf(stderr, "%s\n", kiln_compiler_message(compiler));
  } else {
    describe(kiln_pipeline_properties(pipeline));
    fputs(assembly, stdout);
  }

  const int status = assembly != NULL ? 0 : 1;
  kiln_pipeline_destroy(pipeline);
  kiln_spirv_destroy(spirv);
  kiln_compiler_destroy(compiler);
  return status;
}

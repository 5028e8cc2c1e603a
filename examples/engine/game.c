/* Loads pipelines as an engine would: the one that is built in, and then each file that is named. */
#include <kiln.h>
#include <stdio.h>

#include "gfx1030/loading.h"

static bool load(KilnCompiler* compiler, const char* name, const void* elf, size_t size) {
  KilnPipeline* pipeline = NULL;
  if (kiln_pipeline_load(compiler, elf, size, &pipeline) != KILN_SUCCESS) {
    fprintf(stderr, "%s: %s\n", name, kiln_compiler_message(compiler));
    return false;
  }
  const KilnPipelineProperties* properties = kiln_pipeline_properties(pipeline);
  for (size_t i = 0; i < properties->executable_count; ++i) {
    const KilnExecutable* program = properties->executables[i];
    printf("%s: %s for %s, %u VGPRs\n", name, program->symbol, properties->target, program->vgprs);
  }
  kiln_pipeline_destroy(pipeline);
  return true;
}

static bool load_file(KilnCompiler* compiler, const char* path) {
  static unsigned char bytes[1 << 20];
  FILE* file = fopen(path, "rb");
  if (file == NULL) {
    perror(path);
    return false;
  }
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return load(compiler, path, bytes, size);
}

int main(int count, char** words) {
  KilnCompiler* compiler = kiln_compiler_create();
  bool loaded = load(compiler, "loading", kiln_gfx1030_loading, sizeof kiln_gfx1030_loading);
  for (int i = 1; loaded && i < count; ++i) loaded = load_file(compiler, words[i]);
  kiln_compiler_destroy(compiler);
  return loaded ? 0 : 1;
}

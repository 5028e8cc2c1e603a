// A step of the build: `embed_runtime SOURCE OUTPUT` writes the SPIR-V of runtime.glsl as a list of numbers.
#include <fstream>
#include <iostream>

#include "frontend/frontend.h"
#include "frontend/source.h"

int main(int argc, char** argv) try {
  using namespace kiln::frontend;
  if (argc != 3) return 2;
  const GlslResult result =
      compile_glsl(read_text(argv[1]), argv[1], kiln::Stage::Compute, {.environment = spirv_environment(3)});
  std::ofstream output(argv[2]);
  for (uint32_t word : result.words) output << word << "u,\n";
  return output.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

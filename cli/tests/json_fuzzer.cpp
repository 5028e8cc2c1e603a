// Any bytes are read or refused, as a state file and as a manifest.
#include "cli/input/manifest.h"
#include "cli/input/state_file.h"
#include "ir/tests/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  const std::string_view bytes = fuzzing::as_text(data, size);
  fuzzing::accepts([&] { cli::parse_state(bytes, "state.json"); });
  fuzzing::accepts([&] {
    for (const cli::ManifestPipeline& pipeline : cli::parse_manifest(bytes, "project/kiln.json")) {
      for (const cli::Permutation& permutation : pipeline.permutations) {
        const std::string path = "/" + permutation.name + "/";
        fuzzing::expect(path.find("//") == std::string::npos && path.find("/../") == std::string::npos,
                        "a pipeline's name leads out of the output folder");
        std::vector<std::string> defines;
        std::vector<api::Specialization> constants;
        pipeline.matrix.add_defines(permutation.number, defines);
        pipeline.matrix.add_constants(permutation.number, constants);
      }
    }
  });
  return 0;
}

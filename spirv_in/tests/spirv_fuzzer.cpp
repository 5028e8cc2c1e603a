// SPIR-V that nothing has validated compiles or is refused, with every check of the compiler's own switched on.
// An input is one module for each stage, one after another. The first one's reserved header word picks the options.
#include <cstring>

#include "api/pipeline.h"
#include "ir/tests/fuzzing.h"
#include "isa/object/elf.h"
#include "spirv_in/instruction.h"

namespace kiln::spirv_in {
namespace {

api::Options options_from(uint32_t bits) {
  api::Options options;
  options.check = true;
  options.optimize = (bits & 1) == 0;
  options.wave_size = (bits & 2) == 0 ? 0 : (bits & 4) == 0 ? 32 : 64;
  options.force_spill = (bits & 8) != 0;
  return options;
}

void compile_modules(Words words) {
  std::vector<api::StageInput> stages;
  for (Words rest = words; !rest.empty();) {
    const Words module(rest.begin(), std::find(rest.begin() + 1, rest.end(), spv::MagicNumber));
    for (const EntryPoint& entry : list_entry_points(module)) stages.push_back({entry.stage, module, entry.name});
    rest = rest.subspan(module.size());
  }
  api::arrange_stages(stages);
  // One compiler for all inputs, so that whatever a refusal leaves behind is found too.
  static api::Compiler compiler;
  object::write_elf(compiler.compile(stages, {}, options_from(words[kHeaderWords - 1])));
}

}  // namespace
}  // namespace kiln::spirv_in

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<uint32_t> words(size / 4);
  if (words.empty()) return 0;
  std::memcpy(words.data(), data, words.size() * 4);
  kiln::fuzzing::accepts([&] { kiln::spirv_in::compile_modules(words); });
  return 0;
}

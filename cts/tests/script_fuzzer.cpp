// Each of the three readers of test scripts reads any text or refuses it.
#include "cts/script/readers.h"
#include "ir/tests/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  const std::string_view text = fuzzing::as_text(data, size);
  // The fuzzer is to read no files, and an absolute path would lead out of any folder.
  const bool names_a_file = text.find(" FILE") != std::string_view::npos;
  if (!names_a_file) fuzzing::accepts([&] { cts::read_amber_script(text, "no-such-folder"); });
  fuzzing::accepts([&] { cts::read_vk_script(text); });
  fuzzing::accepts([&] {
    for (const cts::LibraryTest& test : cts::read_shader_library(text)) fuzzing::accepts(test.build);
  });
  return 0;
}

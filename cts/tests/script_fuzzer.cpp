// Each of the three readers of test scripts reads any text or refuses it.
#include "cts/script/readers.h"
#include "ir/tests/fuzzing.h"

/// The fuzzer is to read no files, and an absolute path would lead out of any folder. VIRTUAL_FILE reads none.
static bool names_a_file(std::string_view text) {
  for (size_t at = 0; (at = text.find("FILE", at + 1)) != std::string_view::npos;)
    if (text[at - 1] != '_') return true;
  return false;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  const std::string_view text = fuzzing::as_text(data, size);
  if (!names_a_file(text)) fuzzing::accepts([&] { cts::read_amber_script(text, "no-such-folder"); });
  fuzzing::accepts([&] { cts::read_vk_script(text); });
  fuzzing::accepts([&] {
    for (const cts::LibraryTest& test : cts::read_shader_library(text)) fuzzing::accepts(test.build);
  });
  return 0;
}

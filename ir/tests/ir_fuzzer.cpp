// Any text is parsed or refused, whatever parses can be validated and printed, and valid IR prints as it reads back.
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/tests/fuzzing.h"
#include "ir/validator.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  ir::Shader shader;
  if (!fuzzing::accepts([&] { shader = ir::parse(fuzzing::as_text(data, size)); })) return 0;
  const std::string printed = ir::print(shader);
  if (ir::validate(shader)) return 0;
  fuzzing::expect(ir::print(ir::parse(printed)) == printed, "printed IR reads back as something else");
  return 0;
}

// Any bytes are loaded or refused, and what loads can be inspected, disassembled, written and loaded again.
#include "api/c_pipeline.h"
#include "api/compiled.h"
#include "ir/tests/fuzzing.h"
#include "isa/object/elf.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  object::ReadResult read = object::read_elf({data, size});
  if (!read.pipeline) return 0;
  const std::string metadata = api::metadata_listing(*read.pipeline);
  fuzzing::accepts([&] { api::assembly_listing(*read.pipeline); });

  const object::ReadResult again = object::read_elf(object::write_elf(*read.pipeline));
  fuzzing::expect(again.pipeline.has_value(), again.error);
  fuzzing::expect(api::metadata_listing(*again.pipeline) == metadata, "the metadata reads back as something else");
  fuzzing::accepts([&] { const KilnPipeline with_properties(std::move(*read.pipeline), {}); });
  return 0;
}

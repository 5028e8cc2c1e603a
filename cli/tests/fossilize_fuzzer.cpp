// Any bytes are read or refused as a Fossilize archive, and so is each shader of the pipelines that it gives.
#include <algorithm>

#include "api/targets.h"
#include "cli/folder/interface.h"
#include "cli/fossilize/capture.h"
#include "cli/input/embedded_shader.h"
#include "cli/isolated/words.h"
#include "ir/tests/fuzzing.h"

namespace kiln::cli::fossilize {
namespace {

/// Nearly every change to an entry breaks its sizes or its checksum. So the input is also taken as entries that have
/// only their name and their payload, between these marks, and is given the rest.
std::string as_archive(std::string_view entries) {
  constexpr std::string_view kMark = "\n----\n";
  constexpr size_t kNameBytes = 40;
  std::string archive(
      "\x81"
      "FOSSILIZEDB\0\0\0\x06",
      16);
  while (!entries.empty()) {
    const std::string_view entry = entries.substr(0, entries.find(kMark));
    entries.remove_prefix(std::min(entries.size(), entry.size() + kMark.size()));
    if (entry.size() < kNameBytes) continue;
    const auto size = static_cast<uint32_t>(entry.size() - kNameBytes);
    archive.append(entry.substr(0, kNameBytes)).append(bytes_of(std::array{size, 1U, 0U, size}));
    archive.append(entry.substr(kNameBytes));
  }
  return archive;
}

void check(const CapturedPipeline& pipeline) {
  fuzzing::expect(pipeline.files.empty() != pipeline.refusal.empty(), "a pipeline has neither shaders nor a refusal");
  api::with_samplers(pipeline.captured.state, pipeline.captured.samplers, api::target_names().front());
  for (const ShaderFile& file : pipeline.files)
    fuzzing::accepts([&] { read_interface(words_of(file.embedded->read())); });
}

void read_all(const std::string& bytes) {
  const auto read = [&](uint64_t offset, size_t count) {
    fuzzing::expect(offset + count <= bytes.size(), "a read goes beyond the file");
    return bytes.substr(offset, count);
  };
  Remarks remarks;
  fuzzing::accepts([&] { read_capture(std::make_shared<Archive>(bytes.size(), read), "game.foz", remarks, check); });
}

}  // namespace
}  // namespace kiln::cli::fossilize

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln::cli::fossilize;
  const std::string_view bytes = kiln::fuzzing::as_text(data, size);
  read_all(std::string(bytes));
  read_all(as_archive(bytes));
  return 0;
}

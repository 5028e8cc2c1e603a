// Runs cases on the loader's driver, as written and with one thing altered, which must change the verdict.
#include <gmock/gmock.h>

#include "cts/run/execute.h"
#include "cts/script/readers.h"
#include "frontend/source.h"

namespace kiln::cts {
namespace {

struct Alteration {
  std::string file;
  std::string from;
  std::string to;
  Verdict verdict;
  std::string message;
};

Script read_case(const std::string& file, const std::string& text) {
  if (file.ends_with(".amber")) return read_amber_script(text, ".");
  if (file.ends_with(".vkscript")) return read_vk_script(text);
  return read_shader_library(text).front().build();
}

TEST(Execute, NoticesEachAlteration) {
  using enum Verdict;
  const Alteration alterations[] = {
      {"buffers.amber", "EQ 1043.5 3441.5", "EQ 1043.5 3441.75", Fail, "expected 3441.75, found 3441.5"},
      {"buffers.amber", "  COPY sums TO saved\n", "", Fail, "'saved' differs from 'sums'"},
      {"buffers.amber", "TOLERANCE 1.5", "TOLERANCE 1.4", Fail, "over the limit of 1.4"},
      {"buffers.amber", "+ step;", "+ missing;", Fail, "undeclared identifier"},
      {"buffers.amber", "SET ENGINE", "DEVICE_FEATURE madeUp\nSET ENGINE", Skip, "the feature madeUp"},
      {"buffers.amber", "SET ENGINE", "DEVICE_EXTENSION VK_made_up\nSET ENGINE", Skip, "the extension VK_made_up"},
      {"stencil_and_blend.amber", "204 153 102", "204 154 102", Fail, "64 of 64 pixels"},
      {"state.vkscript", "3.5, 24)", "3.5, 24.01)", Fail, "128 of 128 pixels"},
      {"library.test", "80.0", "85.0", Fail, "4096 of 4096 pixels"},
      {"library.test", "80.0", "84.0", Pass, ""},
      {"library.test", "false | true", "false | false", Fail, "4096 of 4096 pixels"}};
  Instance instance({});
  for (const Alteration& alteration : alterations) {
    SCOPED_TRACE(alteration.to);
    std::string text = frontend::read_file("cases/commands/" + alteration.file);
    const auto run = [&] { return execute(instance, [&] { return read_case(alteration.file, text); }, {}); };
    const Outcome original = run();
    EXPECT_EQ(original.verdict, Pass) << original.message;
    text.replace(text.find(alteration.from), alteration.from.size(), alteration.to);
    const Outcome altered = run();
    EXPECT_EQ(altered.verdict, alteration.verdict);
    EXPECT_THAT(altered.message, ::testing::HasSubstr(alteration.message));
  }
}

}  // namespace
}  // namespace kiln::cts

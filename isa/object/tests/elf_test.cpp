#include "isa/object/elf.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace kiln::object {
namespace {

using testing::HasSubstr;

constexpr uint32_t kEndProgram = 0xbf810000;

Pipeline sample() {
  Pipeline pipeline;
  pipeline.executables = {{HardwareStage::Gs,
                           std::vector<uint32_t>(60, kEndProgram),
                           {1, 2, 3},
                           32,
                           24,
                           16,
                           512,
                           8,
                           {60, 70, 1, 2, 3, 4, 16, 5},
                           {{0, UserData::RingTable, 0}, {8, UserData::DescriptorSet, 3}}},
                          {HardwareStage::Ps, {kEndProgram}}};
  pipeline.registers = {{0xb028, 0xf0000001}, {0x2864c, 2}};
  pipeline.descriptor_layout = {{3, 1, DescriptorKind::CombinedImageSampler, 4, 32, 96, 80}};
  pipeline.vertex_buffers = {2, 0};
  pipeline.color_exports = {1};
  pipeline.per_sample = true;
  pipeline.reflection = {{{ApiStage::Vertex, HardwareStage::Gs, "main"}},         {},
                         {{3, 1, DescriptorKind::SampledImage, 0, "maps"}},       16,
                         {{ApiStage::Vertex, 1, 2, ScalarType::Int, 2, "bones"}}, {{ApiStage::Pixel}},
                         {{7, ScalarType::Float, 0x3ff0000000000000, "gain"}}};
  return pipeline;
}

TEST(Elf, ReadsBackWhatWasWritten) {
  const ReadResult result = read_elf(write_elf(sample()));
  ASSERT_EQ(result.error, "");
  EXPECT_TRUE(*result.pipeline == sample());
}

TEST(Elf, AlignsEntriesAndPadsText) {
  const std::vector<uint32_t> text = text_section(sample());
  EXPECT_EQ(entry_offset(sample(), 1), 512u);
  EXPECT_THAT(std::vector(text.begin() + 59, text.begin() + 69),
              testing::ElementsAre(kEndProgram, kCodeEnd, kCodeEnd, kCodeEnd, kCodeEnd, kCodeEnd, 1, 2, 3, kCodeEnd));
  EXPECT_EQ(text[128], kEndProgram);
  EXPECT_EQ(std::count(text.begin() + 129, text.end(), kCodeEnd), 127);
}

TEST(Elf, RefusesEveryTruncation) {
  const std::vector<uint8_t> file = write_elf(sample());
  for (size_t size = 0; size < file.size(); ++size) EXPECT_NE(read_elf(std::span(file).first(size)).error, "") << size;
}

TEST(Elf, AnswersForEveryCorruptByte) {
  std::vector<uint8_t> file = write_elf(sample());
  for (uint8_t& byte : file) {
    byte ^= 0xff;
    const ReadResult result = read_elf(file);
    EXPECT_EQ(result.pipeline.has_value(), result.error.empty());
    byte ^= 0xff;
  }
}

TEST(Elf, RefusesAnotherVersion) {
  std::vector<uint8_t> file = write_elf(sample());
  const std::string_view key = ".kiln.version";
  std::search(file.begin(), file.end(), key.begin(), key.end())[std::ssize(key)] = 9;
  EXPECT_THAT(read_elf(file).error, HasSubstr("format version is 9"));
}

TEST(Elf, JsonNamesRegistersAndEnumerators) {
  const std::string json = metadata_json(sample(), [](uint32_t address) { return std::to_string(address) + "th"; });
  for (const char* part : {R"("45096th": 4026531841)", R"("165452th": 2)", R"(".type": "Ngg")",
                           R"(".content": "descriptor_set")", R"(".entry_point": "_amdgpu_ps_main")"})
    EXPECT_THAT(json, HasSubstr(part));
}

}  // namespace
}  // namespace kiln::object

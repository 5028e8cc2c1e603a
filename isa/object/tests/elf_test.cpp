#include "isa/object/elf.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "isa/object/chip_layout.h"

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
  pipeline.registers = {{reg::kSpiShaderPgmRsrc1Ps, 0xf0000001}, {reg::kSpiPsInputCntl0 + 8, 2}};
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
  const std::string json = metadata_json(sample());
  for (const char* part :
       {R"("SPI_SHADER_PGM_RSRC1_PS": 4026531841)", R"("SPI_PS_INPUT_CNTL_2": 2)", R"(".type": "Ngg")",
        R"(".content": "descriptor_set")", R"(".entry_point": "_amdgpu_ps_main")"})
    EXPECT_THAT(json, HasSubstr(part));
}

TEST(Descriptors, RawBufferWordHasItsFields) {
  reg::BufferDescriptor words = {};
  for (uint32_t channel = 0; channel < 4; ++channel) reg::dst_sel(channel).set(words, 4 + channel);
  reg::buffer::kFormat.set(words, reg::DataFormat::F32Float);
  reg::buffer::kResourceLevel.set(words, 1);
  reg::buffer::kOobSelect.set(words, reg::buffer::OobSelect::Raw);
  EXPECT_EQ(words[3], reg::buffer::kRawWord3);
}

TEST(ChipLayout, DescribesARawBufferForEachFamily) {
  for (const auto& [chip, word3] :
       {std::pair("gfx900", 0x27facu), {"gfx1030", reg::buffer::kRawWord3}, {"gfx1100", 0x30016facu}})
    EXPECT_THAT(reg::layout_for(chip).buffer_descriptor(0x1234567000, 0, 1004),
                testing::ElementsAre(0x34567000, 0x12, 1004, word3));
}

TEST(ChipLayout, NumbersFormatsAsItsFamilyDoes) {
  using enum reg::DataFormat;
  const std::tuple<const char*, reg::DataFormat, uint32_t> cases[] = {
      {"gfx900", F8_8_8_8Sint, 10 | 5 << 6}, {"gfx900", F16_16Float, 5 | 7 << 6}, {"gfx900", F8_8_8_8Srgb, 10 | 9 << 6},
      {"gfx1030", F32_32Float, 64},          {"gfx1100", F32_32Float, 50},        {"gfx1100", F4_4Unorm, 72},
      {"gfx1100", F11_11_10Uint, 0}};
  for (const auto& [chip, format, code] : cases) {
    const reg::ChipLayout& layout = reg::layout_for(chip);
    reg::ImageDescriptor words = {};
    layout.set_format(layout.image.format, words, format);
    EXPECT_EQ(words[1] >> 20, code) << chip;
    EXPECT_EQ(layout.format(layout.image.format, words), code ? format : Invalid) << chip;
  }
}

}  // namespace
}  // namespace kiln::object

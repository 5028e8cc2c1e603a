#include <gmock/gmock.h>

#include <map>

#include "isa/amd/encoding/chip.h"
#include "isa/amd/registers/chip_layout.h"
#include "isa/amd/registers/moved_registers.h"

namespace kiln::reg {
namespace {

TEST(Registers, HaveTheirVendorsNames) {
  EXPECT_EQ(register_name(kSpiShaderPgmRsrc1Ps), "SPI_SHADER_PGM_RSRC1_PS");
  EXPECT_EQ(register_name(kSpiPsInputCntl0 + 8), "SPI_PS_INPUT_CNTL_2");
  EXPECT_EQ(register_name(4), "0x4");
}

TEST(Descriptors, RawBufferWordHasItsFields) {
  BufferDescriptor words = {};
  for (uint32_t channel = 0; channel < 4; ++channel) dst_sel(channel).set(words, 4 + channel);
  buffer::kFormat.set(words, DataFormat::F32Float);
  buffer::kResourceLevel.set(words, 1);
  buffer::kOobSelect.set(words, buffer::OobSelect::Raw);
  EXPECT_EQ(words[3], buffer::kRawWord3);
}

TEST(ChipLayout, DescribesARawBufferForEachFamily) {
  for (const auto& [chip, word3] : {std::pair("gfx900", 0x27facu),
                                    {"gfx1030", buffer::kRawWord3},
                                    {"gfx1100", 0x30016facu},
                                    {"gfx1201", 0x30016facu}})
    EXPECT_THAT(enc::find_chip(chip)->registers.buffer_descriptor(0x1234567000, 0, 1004),
                testing::ElementsAre(0x34567000, 0x12, 1004, word3));
}

TEST(ChipLayout, NumbersFormatsAsItsFamilyDoes) {
  using enum DataFormat;
  const std::tuple<const char*, DataFormat, uint32_t> cases[] = {
      {"gfx900", F8_8_8_8Sint, 10 | 5 << 6}, {"gfx900", F16_16Float, 5 | 7 << 6}, {"gfx900", F8_8_8_8Srgb, 10 | 9 << 6},
      {"gfx1030", F32_32Float, 64},          {"gfx1100", F32_32Float, 50},        {"gfx1100", F4_4Unorm, 72},
      {"gfx1100", F11_11_10Uint, 0}};
  for (const auto& [chip, format, code] : cases) {
    const ChipLayout& layout = enc::find_chip(chip)->registers;
    ImageDescriptor words = {};
    layout.set_format(layout.image.format, words, format);
    EXPECT_EQ(words[1] >> 20, code) << chip;
    EXPECT_EQ(layout.format(layout.image.format, words), code ? format : Invalid) << chip;
  }
}

TEST(MovedRegisters, FieldsPartAndJoin) {
  const RegisterValues named = {{kSpiVsOutConfig, 2 << 1}, {kSpiPsInControl, 3 | 1 << 15}, {kGeCntl, 7}};
  const RegisterValues on_chip = {{0xb0c4, 2 | 3 << 11}, {0x28640, 1 << 15}, {kGeCntl, 7}};
  EXPECT_EQ(to_chip_places(kRdna4Moves, named), on_chip);
  EXPECT_EQ(to_named_places(kRdna4Moves, on_chip), named);
}

TEST(MovedRegisters, HaveTheNamesOfTheirChip) {
  const auto name = [](uint32_t address) { return register_name(named_address(kRdna4Moves, address)); };
  EXPECT_EQ(name(0x286c4), "SPI_PS_INPUT_CNTL_24");
  EXPECT_EQ(name(0x2864c), "SPI_SHADER_POS_FORMAT");
  EXPECT_EQ(name(0xb0c4), "SPI_SHADER_GS_OUT_CONFIG_PS");
  EXPECT_EQ(name(0x30908), "VGT_PRIMITIVE_TYPE");
}

TEST(MovedRegisters, NoBitHasTwoPlaces) {
  for (const auto side : {&MovedField::named, &MovedField::on_chip}) {
    std::map<uint32_t, uint32_t> taken;
    for (const MovedField& move : kRdna4Moves) {
      const auto& [address, bits, stride] = move.*side;
      for (uint32_t i = 0; i < move.count; ++i) {
        EXPECT_EQ(taken[address + i * stride] & bits.mask(), 0u) << std::hex << address;
        taken[address + i * stride] |= bits.mask();
      }
    }
  }
}

}  // namespace
}  // namespace kiln::reg

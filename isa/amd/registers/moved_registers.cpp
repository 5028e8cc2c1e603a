// The source is Mesa's gfx11.json and gfx12.json. Registers that nothing in the project reads are left out.
#include "isa/amd/registers/moved_registers.h"

#include <algorithm>

namespace kiln::reg {
namespace {

constexpr MovedField color(uint32_t named, Field named_bits, uint32_t on_chip, Field bits) {
  const auto stride = [](uint32_t address, uint32_t wide) { return address < 0x28e40 ? wide : 4; };
  return {{named, named_bits, stride(named, 0x3c)}, {on_chip, bits, stride(on_chip, 0x24)}, 8};
}

constexpr MovedField viewport(uint32_t named, uint32_t stride, uint32_t on_chip) {
  return {{named, {0, 32}, stride}, {on_chip, {0, 32}, 32}, 16};
}

constexpr MovedField stencil(Field named_bits, uint32_t on_chip, uint8_t face) {
  return {{0x28430 + 4u * face, named_bits}, {on_chip, {static_cast<uint8_t>(8 * face), 8}}};
}

constexpr MovedField kMoves[] = {
    // Programs.
    {{0xb220}, {0xb210}, 2},  // SPI_SHADER_PGM_LO_GS and _HI_GS
    {{kSpiShaderPgmLoEs}, {0xb224}},
    {{kSpiShaderPgmHiEs}, {0xb218}},
    {{0xb420}, {0xb410}, 2},  // SPI_SHADER_PGM_LO_HS and _HI_HS
    {{kSpiShaderPgmLoLs}, {0xb424}},
    {{kSpiShaderPgmHiLs}, {0xb418}},

    // The stages before the rasteriser.
    {{kVgtShaderStagesEn}, {0x28a98}},
    {{0x28a98}, {0x28aa0}},  // VGT_DRAW_PAYLOAD_CNTL
    {{kVgtTfParam}, {0x28aa4}},
    {{kVgtGsInstanceCnt}, {0x28b3c}},
    {{kVgtPrimitiveidEn}, {0x30988}},
    {{0x30984}, {0x3099c}},  // VGT_TF_MEMORY_BASE_HI
    {{kVgtPrimitiveType, {0, 6}}, {kVgtPrimitiveType, {0, 6}}},
    {{kVgtLsHsConfig, ls_hs_config::kHsNumInputCp}, {kVgtPrimitiveType, {6, 6}}},
    {{kVgtLsHsConfig, ls_hs_config::kNumPatches}, {kVgtLsHsConfig, ls_hs_config::kNumPatches}},
    {{kVgtLsHsConfig, ls_hs_config::kHsNumOutputCp}, {kVgtLsHsConfig, ls_hs_config::kHsNumOutputCp}},
    {{kPaClVsOutCntl}, {0x28818}},
    {{kSpiShaderIdxFormat}, {0x28648}, 4},  // And the formats of positions, depth and colours.

    // One register counts parameters for both sides.
    {{kSpiVsOutConfig, vs_out_config::kVsExportCount}, {kSpiShaderGsOutConfigPs, {0, 5}}},
    {{kSpiVsOutConfig, vs_out_config::kPrimExportCount}, {kSpiShaderGsOutConfigPs, {5, 5}}},
    {{kSpiVsOutConfig, vs_out_config::kNoPcExport}, {kSpiShaderGsOutConfigPs, {10, 1}}},
    {{kSpiPsInControl, ps_in_control::kNumInterp}, {kSpiShaderGsOutConfigPs, {11, 6}}},

    // The pixel shader.
    {{kSpiPsInControl, {6, 26}}, {0x28640, {6, 26}}},
    {{0x286d4}, {0x28644}},  // SPI_INTERP_CONTROL_0
    {{kSpiBarycCntl}, {0x28658}},
    {{kSpiPsInputEna, {0, 16}}, {0x2865c, {0, 16}}},
    {{0x28be0, {26, 2}}, {0x2865c, {16, 2}}},  // COVERAGE_TO_SHADER_SELECT
    {{kSpiPsInputAddr}, {0x28660}},
    {{kSpiPsInputCntl0}, {0x28664}, kPsInputCount},
    {{kDbShaderControl}, {0x2806c}},
    {{0x28238}, {0x28850}, 2},  // CB_TARGET_MASK, CB_SHADER_MASK

    // The rasteriser.
    {{0x28030}, {0x28180}, 2},                // PA_SC_SCREEN_SCISSOR_*
    {{0x28814}, {0x2881c}},                   // PA_SU_SC_MODE_CNTL
    {{0x28818}, {0x28814}},                   // PA_CL_VTE_CNTL
    {{0x28c4c}, {0x28c54}},                   // PA_SC_CONSERVATIVE_RASTERIZATION_CNTL
    {{0x28be0, {0, 3}}, {0x28be0, {0, 3}}},   // PA_SC_AA_CONFIG.MSAA_NUM_SAMPLES
    {{0x28804, {4, 3}}, {0x28be0, {30, 2}}},  // PS_ITER_SAMPLES
    {{0x2800c, {16, 1}}, {0x28064, {0, 1}}},  // DISABLE_VIEWPORT_CLAMP
    viewport(0x2843c, 24, 0x2843c),           // PA_CL_VPORT_XSCALE to _ZOFFSET
    viewport(0x28440, 24, 0x28440),
    viewport(0x28444, 24, 0x28444),
    viewport(0x28448, 24, 0x28448),
    viewport(0x2844c, 24, 0x2844c),
    viewport(0x28450, 24, 0x28450),
    viewport(0x282d0, 8, 0x28454),  // PA_SC_VPORT_ZMIN_n and _ZMAX_n
    viewport(0x282d4, 8, 0x28458),

    // Depth and stencil.
    {{0x28004}, {0x28060}},                    // DB_COUNT_CONTROL
    {{0x28008, {0, 13}}, {0x28004, {0, 14}}},  // DB_DEPTH_VIEW
    {{0x28008, {13, 11}}, {0x28004, {16, 11}}},
    {{0x28008, {30, 2}}, {0x28004, {27, 3}}},
    {{0x28008, {24, 6}}, {0x28008, {24, 7}}},  // DB_DEPTH_VIEW1
    {{0x2801c, {0, 14}}, {0x28014, {0, 16}}},  // DB_DEPTH_SIZE_XY
    {{0x2801c, {16, 14}}, {0x28014, {16, 16}}},
    {{0x28040, {0, 9}}, {0x28018, {0, 9}}},  // DB_Z_INFO
    {{0x28040, {16, 4}}, {0x28018, {15, 5}}},
    {{0x28044}, {0x2801c}},  // DB_STENCIL_INFO
    {{0x28048}, {0x28020}},  // DB_Z_READ_BASE, _HI
    {{0x28068}, {0x28024}},
    {{0x2804c}, {0x28030}},  // DB_STENCIL_READ_BASE, _HI
    {{0x2806c}, {0x28034}},
    {{0x28020}, {0x28050}, 2},    // DB_DEPTH_BOUNDS_*
    {{0x28800}, {0x28070}},       // DB_DEPTH_CONTROL
    {{0x2842c}, {0x28074}},       // DB_STENCIL_CONTROL
    {{0x28b70}, {0x2807c}},       // DB_ALPHA_TO_MASK
    stencil({0, 8}, 0x28088, 0),  // DB_STENCIL_REF
    stencil({0, 8}, 0x28088, 1),
    stencil({24, 8}, 0x2808c, 0),  // DB_STENCIL_OPVAL
    stencil({24, 8}, 0x2808c, 1),
    stencil({8, 8}, 0x28090, 0),  // DB_STENCIL_READ_MASK
    stencil({8, 8}, 0x28090, 1),
    stencil({16, 8}, 0x28094, 0),  // DB_STENCIL_WRITE_MASK
    stencil({16, 8}, 0x28094, 1),

    // Colour targets.
    {{0x28808}, {0x28858}},                     // CB_COLOR_CONTROL
    color(0x28c60, {0, 32}, 0x28c60, {0, 32}),  // CB_COLORn_BASE
    color(0x28c6c, {0, 13}, 0x28c64, {0, 14}),  // CB_COLORn_VIEW, _VIEW2
    color(0x28c6c, {13, 13}, 0x28c64, {14, 14}),
    color(0x28c6c, {26, 4}, 0x28c68, {0, 5}),
    color(0x28c70, {0, 32}, 0x28ec0, {0, 32}),  // CB_COLORn_INFO
    color(0x28c74, {0, 32}, 0x28c6c, {0, 32}),  // CB_COLORn_ATTRIB
    color(0x28ec0, {0, 14}, 0x28c78, {0, 16}),  // CB_COLORn_ATTRIB2
    color(0x28ec0, {14, 14}, 0x28c78, {16, 16}),
    color(0x28ee0, {0, 13}, 0x28c7c, {0, 14}),  // CB_COLORn_ATTRIB3
    color(0x28ee0, {14, 5}, 0x28c7c, {15, 3}),
    color(0x28ec0, {28, 4}, 0x28c7c, {19, 5}),
    color(0x28ee0, {24, 2}, 0x28c7c, {24, 2}),
};

RegisterValues move_fields(std::span<const MovedField> moves, const RegisterValues& values, Place MovedField::*from,
                           Place MovedField::*to) {
  if (moves.empty()) return values;
  RegisterValues moved;
  const auto add = [&](uint32_t address, uint32_t bits) {
    const auto earlier = std::ranges::find(moved, address, &object::RegisterValue::address);
    (earlier != moved.end() ? *earlier : moved.emplace_back(object::RegisterValue{address})).value |= bits;
  };
  for (const auto& [address, value] : values) {
    bool has_row = false;
    for (const MovedField& move : moves) {
      const Place &source = move.*from, &target = move.*to;
      const std::optional<uint32_t> index = source.index_of(address, move.count);
      if (!index) continue;
      add(target.address + *index * target.stride, target.bits(source.bits.get(value)));
      has_row = true;
    }
    if (!has_row) add(address, value);
  }
  return moved;
}

}  // namespace

constexpr std::span<const MovedField> kRdna4Moves = kMoves;

RegisterValues to_chip_places(std::span<const MovedField> moves, const RegisterValues& named) {
  return move_fields(moves, named, &MovedField::named, &MovedField::on_chip);
}

RegisterValues to_named_places(std::span<const MovedField> moves, const RegisterValues& on_chip) {
  return move_fields(moves, on_chip, &MovedField::on_chip, &MovedField::named);
}

uint32_t named_address(std::span<const MovedField> moves, uint32_t on_chip) {
  for (const MovedField& move : moves) {
    const std::optional<uint32_t> index = move.on_chip.index_of(on_chip, move.count);
    if (index && move.on_chip.bits.mask() == move.named.bits.mask())
      return move.named.address + *index * move.named.stride;
  }
  return on_chip;
}

}  // namespace kiln::reg

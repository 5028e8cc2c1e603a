// The encoder's refusals, and the helpers around it.
#include <gmock/gmock.h>

#include "isa/amd/encoding/dual.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/print.h"

namespace kiln::enc {
namespace {

using enum Opcode;
const Chip& kTestedChip = kGfx1030;

TEST(Encode, RefusesWhatTheChipCannotDo) {
  const std::pair<Instruction, const char*> cases[] = {
      {{v_fma_f32, {vgpr(0)}, {sgpr(0), sgpr(1), sgpr(2)}}, "constant bus"},
      {{v_fma_f32, {vgpr(0)}, {sgpr(0), sgpr(1), literal(100)}}, "constant bus"},
      {{v_div_fmas_f32, {vgpr(0)}, {sgpr(0), sgpr(1), vgpr(0), kVcc}}, "constant bus"},
      {{v_lshlrev_b64, {vgpr(0)}, {sgpr(0), sgpr(2)}}, "constant bus"},
      {{v_fma_f32, {vgpr(0)}, {literal(100), literal(101), vgpr(0)}}, "two different literals"},
      {{v_add_f32, {vgpr(0)}, {vgpr(0), sgpr(0)}}, "must be a VGPR"},
      {{v_add_f32, {vgpr(0)}, {vgpr(0)}}, "missing"},
      {{v_add_f32, {vgpr(0)}, {literal(1), vgpr(0)}}, "inline code"},
      {{v_add_f32, {vgpr(0)}, {literal(100), vgpr(0)}, 0, Form::Sdwa}, "no literal"},
      {{v_mov_b32, {vgpr(0)}, {sgpr(0)}, 0, Form::Dpp16}, "must be a VGPR"},
      {{v_and_b32, {vgpr(0)}, {vgpr(0), vgpr(1)}, 0, Form::Vop3, {.neg = 1}}, "no float"},
      {{v_add_f16, {vgpr(0)}, {vgpr(0), vgpr(1)}, 0, Form::Vop3, {.op_sel = 1}}, "op_sel"},
      {{v_fmac_f32, {vgpr(0)}, {vgpr(1), vgpr(2), vgpr(3)}}, "tied"},
      {{v_cmp_lt_f32, {sgpr(4)}, {vgpr(0), vgpr(1)}}, "must be VCC"},
      {{v_cmp_lt_f32, {sgpr(4)}, {vgpr(0), sgpr(5)}, 0, Form::Vop3}, "overlap"},
      {{v_mqsad_u32_u8, {vgpr(0)}, {vgpr(3), vgpr(8), vgpr(12)}}, "overlap"},
      {{v_add_f64, {vgpr(255)}, {vgpr(0), vgpr(2)}}, "out of range"},
      {{s_mov_b64, {sgpr(1)}, {sgpr(2)}}, "misaligned"},
      {{s_load_dwordx4, {sgpr(2)}, {sgpr(0), kNull}}, "misaligned"},
      {{s_load_dwordx4, {sgpr(104)}, {sgpr(0), kNull}}, "end in VCC"},
      {{s_load_dwordx8, {sgpr(104)}, {sgpr(0), kNull}}, "out of range"},
      {{s_mov_b32, {sgpr(0)}, {vgpr(0)}}, "wrong kind"},
      {{s_branch, {}, {}, 32768}, "does not fit"},
      {{s_movk_i32, {sgpr(0)}, {}, 40000}, "does not fit"},
      {{.opcode = buffer_load_dword, .dst = {vgpr(0)}, .src = {Operand{}, sgpr(0), kNull}, .memory = {.offset = 4096}},
       "offset"},
      {{.opcode = global_load_dword, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.offset = 2048}}, "offset"},
      {{.opcode = ds_read2_b32, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.offset = 256}}, "does not fit"},
      {{.opcode = global_store_dword, .src = {vgpr(0), Operand{}, vgpr(2)}, .memory = {.dlc = true}}, "dlc"},
      {{.opcode = image_load, .dst = {vgpr(0)}, .src = {Operand{}, sgpr(0)}, .image = {.address_count = 3}},
       "addresses"},
  };
  for (const auto& [instruction, reason] : cases) {
    const Encoded encoded = encode(kTestedChip, 64, instruction);
    EXPECT_THAT(encoded.error ? encoded.error : "accepted", testing::HasSubstr(reason))
        << print(kTestedChip, 64, instruction);
    EXPECT_EQ(encoded.size, 0u);
  }
}

TEST(Encode, EachChipRefusesSomethingThatAnotherTakes) {
  struct Case {
    Instruction instruction;
    const Chip &refuses, &takes;
    const char* reason;
  };
  const Operand off;
  const Case cases[] = {
      {{v_fmac_f32, {vgpr(0)}, {vgpr(1), vgpr(2), vgpr(0)}}, kGfx900, kGfx1030, "lacks this opcode"},
      {{v_fma_f32, {vgpr(0)}, {sgpr(0), sgpr(1), vgpr(0)}}, kGfx900, kGfx1030, "constant bus"},
      {{v_fma_f32, {vgpr(0)}, {literal(100), vgpr(1), vgpr(0)}}, kGfx900, kGfx1030, "no literal"},
      {{s_mov_b32, {sgpr(104)}, {sgpr(0)}}, kGfx900, kGfx1030, "out of range"},
      {{s_mov_b32, {kNull}, {sgpr(0)}}, kGfx900, kGfx1100, "null register"},
      {{v_cmpx_eq_u32, {kVcc}, {vgpr(0), vgpr(1)}}, kGfx1030, kGfx900, "writes EXEC"},
      {{.opcode = scratch_load_dword, .dst = {vgpr(0)}, .src = {off, sgpr(0)}, .memory = {.offset = -4}},
       kGfx900,
       kGfx1030,
       "negative offset"},
      {{scratch_load_dword, {vgpr(0)}, {vgpr(0), sgpr(0)}}, kGfx1030, kGfx1100, "address operands"},
      {{.opcode = global_load_dword, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.dlc = true}},
       kGfx900,
       kGfx1030,
       "this chip lacks"},
      {{v_add_f16, {vgpr(128)}, {vgpr(0), vgpr(1)}}, kGfx1100, kGfx1030, "v0-v127"},
      {{v_mov_b32, {vgpr(0)}, {vgpr(1)}, 0, Form::Sdwa}, kGfx1100, kGfx900, "lacks this form"},
      {{.opcode = Opcode::exp, .exp = {target::kParameter0}}, kGfx1100, kGfx900, "export target"},
      {{.opcode = image_load,
        .dst = {vgpr(0)},
        .src = {off, sgpr(0)},
        .image = {.addresses = {1, 3}, .address_count = 2}},
       kGfx900,
       kGfx1100,
       "scattered"},
      {{s_add_f32, {sgpr(0)}, {sgpr(1), sgpr(2)}}, kGfx1100, kGfx1151, "lacks this opcode"},
      {{v_add_f32, {vgpr(0)}, {vgpr(1), sgpr(2)}, 0, Form::Vop3Dpp16}, kGfx1100, kGfx1151, "must be a VGPR"},
      {{s_mov_b32, {sgpr(0)}, {trap_register(9)}}, kGfx1151, kGfx1201, "out of range"},
      {{buffer_load_dword, {vgpr(0)}, {off, sgpr(0), constant(0)}}, kGfx1201, kGfx1100, "must be a register"},
      {{.opcode = global_load_dword, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.glc = true}},
       kGfx1201,
       kGfx1100,
       "this chip lacks"},
      {{.opcode = global_load_dword, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.scope = Scope::Device}},
       kGfx1100,
       kGfx1201,
       "this chip lacks"},
      {{.opcode = flat_load_dword, .dst = {vgpr(0)}, .src = {vgpr(0)}, .memory = {.offset = -4}},
       kGfx1100,
       kGfx1201,
       "offset"},
  };
  for (const auto& [instruction, refuses, takes, reason] : cases) {
    const char* error = encode(refuses, 64, instruction).error;
    EXPECT_THAT(error ? error : "accepted", testing::HasSubstr(reason));
    EXPECT_STREQ(encode(takes, 64, instruction).error, nullptr) << reason;
  }
}

TEST(Encode, PairsObeyTheRulesOfDualIssue) {
  const Instruction first = {v_fmac_f32, {vgpr(0)}, {literal(100), vgpr(2), vgpr(0)}};
  const std::pair<Instruction, const char*> cases[] = {
      {{v_and_b32, {vgpr(1)}, {literal(100), vgpr(3)}}, "accepted"},
      {{v_and_b32, {vgpr(2)}, {sgpr(0), vgpr(3)}}, "one even and one odd"},
      {{v_and_b32, {vgpr(1)}, {sgpr(0), vgpr(6)}}, "bank"},
      {{v_fmamk_f32, {vgpr(1)}, {vgpr(1), literal(100), vgpr(2)}}, "bank"},
      {{v_and_b32, {vgpr(1)}, {literal(101), vgpr(3)}}, "two different literals"},
      {{v_cndmask_b32, {vgpr(1)}, {vgpr(5), vgpr(3), kVcc}}, "accepted"},
      {{v_cndmask_b32, {vgpr(1)}, {sgpr(0), vgpr(3), kVcc}}, "two scalar values"},
      {{v_cndmask_b32, {vgpr(1)}, {literal(100), vgpr(3), kVcc}}, "two scalar values"},
      {{v_fmaak_f32, {vgpr(1)}, {sgpr(0), vgpr(3), literal(100)}}, "two scalar values"},
      {{v_or_b32, {vgpr(1)}, {sgpr(0), vgpr(3)}}, "cannot be paired"},
  };
  for (const auto& [second, reason] : cases) {
    const char* error = check_dual(kGfx1100, 32, first, second);
    EXPECT_THAT(error ? error : "accepted", testing::HasSubstr(reason));
  }
  EXPECT_THAT(check_dual(kGfx1100, 64, first, cases[0].first), testing::HasSubstr("wave32"));
}

TEST(Encode, Rdna4PairsMayShareASourceButNotOverwriteOne) {
  const Instruction first = {v_mul_f32, {vgpr(0)}, {vgpr(4), vgpr(2)}};
  const Instruction sharing = {v_add_f32, {vgpr(1)}, {vgpr(4), vgpr(2)}};
  EXPECT_THAT(check_dual(kGfx1100, 32, first, sharing), testing::HasSubstr("bank"));
  EXPECT_STREQ(check_dual(kGfx1201, 32, first, sharing), nullptr);
  EXPECT_THAT(check_dual(kGfx1201, 32, first, {v_add_f32, {vgpr(1)}, {vgpr(8), vgpr(3)}}), testing::HasSubstr("bank"));

  const Instruction reader = {v_add_f32, {vgpr(1)}, {vgpr(5), vgpr(0)}};
  EXPECT_STREQ(check_dual(kGfx1100, 32, first, reader), nullptr);
  EXPECT_THAT(check_dual(kGfx1201, 32, first, reader), testing::HasSubstr("overwrites"));
  EXPECT_STREQ(check_dual(kGfx1201, 32, reader, first), nullptr);
}

TEST(Encode, RefusesWhatOnlyATrapHandlerMayDo) {
  EXPECT_THAT(check(kGfx1201, 32, {s_mov_b32, {trap_register(9)}, {sgpr(0)}}), testing::HasSubstr("trap handler"));
  EXPECT_THAT(check(kGfx1201, 32, {s_barrier_signal, {}, {constant(-2)}}), testing::HasSubstr("barrier"));
}

TEST(Disassemble, GivesTheWordsOfWhatEncodesButLlvmRefuses) {
  const Encoded rotation = encode(kGfx1100, 32, {v_alignbit_b32, {vgpr(0)}, {vgpr(1), vgpr(1), literal(100000)}});
  EXPECT_THAT(disassemble(kGfx1100, 32, rotation.span()).text, testing::StartsWith("\t.long"));
}

TEST(Print, NamesHalvesOnlyWhereOpSelCannotSayThem) {
  const auto text = [](const Instruction& instruction) { return print(kGfx1201, 32, instruction); };
  EXPECT_EQ(text({v_add_f16, {vgpr(0)}, {vgpr(1), vgpr(2)}}), "v_add_f16_e32 v0, v1, v2");
  EXPECT_EQ(text({v_add_f16, {vgpr(0)}, {vgpr(1), vgpr(2)}, 0, Form::Native, {.op_sel = 9}}),
            "v_add_f16_e32 v0.h, v1.h, v2.l");
}

TEST(Print, SpellsAnOpcodeAsItsChipDoes) {
  EXPECT_EQ(mnemonic(kGfx900, v_add_co_ci_u32), "v_addc_co_u32");
  EXPECT_EQ(mnemonic(kGfx1100, buffer_load_short_d16_hi), "buffer_load_d16_hi_b16");
  EXPECT_EQ(mnemonic(kGfx1100, image_atomic_smin), "image_atomic_smin");
  EXPECT_EQ(print(kGfx1100, 64, {ds_cmpst_b32, {}, {vgpr(0), vgpr(1), vgpr(2)}}), "ds_cmpstore_b32 v0, v2, v1");
}

TEST(Encode, ChoosesTheShortestForm) {
  const std::pair<Instruction, const char*> cases[] = {
      {{v_add_f32, {vgpr(0)}, {vgpr(1), sgpr(2)}}, "v_add_f32_e32 v0, s2, v1"},
      {{v_sub_f32, {vgpr(0)}, {vgpr(1), sgpr(2)}}, "v_subrev_f32_e32 v0, s2, v1"},
      {{v_cmp_nle_f32, {kVcc}, {vgpr(1), constant(0)}}, "v_cmp_nge_f32_e32 vcc, 0, v1"},
      {{v_cmp_lt_f32, {sgpr(4)}, {vgpr(1), vgpr(2)}}, "v_cmp_lt_f32_e64 s[4:5], v1, v2"},
      {{v_lshlrev_b32, {vgpr(0)}, {vgpr(1), sgpr(2)}}, "v_lshlrev_b32_e64 v0, v1, s2"},
      {{v_cndmask_b32, {vgpr(0)}, {vgpr(1), vgpr(2), kVcc}, 0, Form::Vop3}, "v_cndmask_b32_e32 v0, v1, v2, vcc"},
      {{v_mul_f32, {vgpr(0)}, {vgpr(1), vgpr(2)}, 0, Form::Native, {.neg = 2}}, "v_mul_f32_e64 v0, v1, -v2"},
  };
  for (auto [instruction, text] : cases) {
    choose_shortest_form(kTestedChip, instruction);
    EXPECT_EQ(print(kTestedChip, 64, instruction), text);
    EXPECT_STREQ(encode(kTestedChip, 64, instruction).error, nullptr);
  }
}

TEST(Constants, HaveInlineCodesByType) {
  EXPECT_EQ(inline_constant(64), 192);
  EXPECT_EQ(inline_constant(0xfffffff0), 208);
  EXPECT_EQ(inline_constant(0x3f800000), 242);
  EXPECT_EQ(inline_constant(0x3c00, OperandType::F16), 242);
  EXPECT_EQ(inline_constant(0x3c00, OperandType::B16), std::nullopt);
  EXPECT_EQ(inline_constant(0xffffffff, OperandType::B64), std::nullopt);
  EXPECT_EQ(constant64(0x3ff8000000000000, OperandType::F64), literal(0x3ff80000));
  EXPECT_EQ(constant64(0x3ff8000000000001, OperandType::F64), std::nullopt);
  EXPECT_EQ(constant64(-100, OperandType::I64), literal(-100));
  EXPECT_EQ(constant64(-100, OperandType::B64), std::nullopt);
}

TEST(Waitcnt, PacksTheThreeCounters) {
  EXPECT_EQ(pack_waitcnt(kTestedChip, {.lgkm = 0}), 0xc07f);
  EXPECT_EQ(pack_waitcnt(kTestedChip, {.vm = 17}), 0x7f71);
  EXPECT_EQ(unpack_waitcnt(kTestedChip, 0x7f71), WaitCounts{.vm = 17});
}

TEST(Occupancy, FollowsRegistersLdsAndWorkgroups) {
  EXPECT_EQ(occupancy(kTestedChip, {.wave_size = 64, .vgprs = 32}), 16u);
  EXPECT_EQ(occupancy(kTestedChip, {.wave_size = 64, .vgprs = 33}), 12u);
  EXPECT_EQ(occupancy(kTestedChip, {.wave_size = 32, .vgprs = 256}), 4u);
  EXPECT_EQ(occupancy(kTestedChip, {.lds_bytes = 32768, .workgroup_size = 256, .wgp_mode = true}), 4u);
  EXPECT_EQ(occupancy(kTestedChip, {.vgprs = 64, .workgroup_size = 1024}), 8u);
  EXPECT_EQ(occupancy(kTestedChip, {.vgprs = 65, .workgroup_size = 1024}), 0u);
  EXPECT_EQ(max_vgprs_for_waves(kTestedChip, 64, 12), 40u);
  EXPECT_EQ(max_vgprs_for_waves(kTestedChip, 64, 4, 8), 120u);
  EXPECT_EQ(max_vgprs_for_waves(kTestedChip, 64, 1, 8), 248u);
  EXPECT_EQ(occupancy(kTestedChip, {.vgprs = 128, .workgroup_size = 1024, .wgp_mode = true, .shared_vgprs = 8}), 0u);
  EXPECT_EQ(occupancy(kGfx1100, {.wave_size = 32, .vgprs = 96}), 16u);
  EXPECT_EQ(occupancy(kGfx1100, {.wave_size = 32, .vgprs = 97}), 12u);
  EXPECT_EQ(occupancy(*find_chip("gfx1102"), {.wave_size = 32, .vgprs = 96}), 10u);
  EXPECT_EQ(occupancy(kGfx900, {.vgprs = 24, .sgprs = 80}), 10u);
  EXPECT_EQ(occupancy(kGfx900, {.vgprs = 24, .sgprs = 81}), 8u);
}

TEST(Disassemble, LabelsBranchesAndKeepsUnknownWords) {
  const uint32_t words[] = {0xbf880001, 0xffffffff, 0xbf82fffd};
  const Disassembly disassembly = disassemble(kTestedChip, 64, words);
  EXPECT_EQ(disassembly.text, ".L0:\n\ts_cbranch_execz .L1\n\t.long 0xffffffff ; undecodable\n.L1:\n\ts_branch .L0\n");
  EXPECT_EQ(disassembly.undecodable_words, 1u);
}

}  // namespace
}  // namespace kiln::enc

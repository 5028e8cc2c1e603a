// The rules that hold on some chips only. Each test has code that breaks one, and a near miss or a chip on which it
// runs.
#include "isa/amd/encoding/dual.h"
#include "sim/compute.h"
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

Machine on(std::string_view chip, unsigned wave_size = 64) {
  Machine machine;
  machine.chip = enc::find_chip(chip);
  machine.config.wave_size = wave_size;
  machine.config.scratch_bytes = 1024;
  return machine;
}

Instruction scalar_load(enc::Opcode opcode, Operand to, Operand base, int32_t offset = 0) {
  return with({opcode, {to}, {base, kNull}}, {.offset = offset});
}

TEST(Hardware, KnowsEveryChipOfTheCompiler) {
  for (const enc::Chip* chip : enc::all_chips()) EXPECT_EQ(find_hardware(chip->name).name, chip->name);
  EXPECT_THROW(find_hardware("gfx803"), Fault);
}

TEST(Hardware, ChecksAHazardThatTheCompilerHasForgotten) {
  enc::Chip forgetful = enc::kGfx1100;
  forgetful.features[static_cast<size_t>(enc::Feature::DependencyHazards)] = false;
  Machine machine;
  machine.chip = &forgetful;
  expect_fault({{v_sqrt_f32, {v(2)}, {v(0)}}, move(v(3), v(2))}, "transcendental", machine);

  forgetful.constant_bus_limit = 3;
  expect_fault({{v_fma_f32, {v(2)}, {s(0), s(1), s(2)}}}, "constant bus", machine);
}

// What the second wave of a workgroup finds in that field of its group info.
uint32_t group_info_field(const enc::Chip& chip, uint32_t shift, uint32_t width) {
  Gpu gpu({}, chip);
  const Program program = {{s_bfe_u32, {s(4)}, {s(4), c(shift | width << 16)}},
                           move(v(2), s(4)),
                           {v_lshlrev_b32, {v(1)}, {c(2), v(0)}},
                           store(v(2))};
  std::vector<uint32_t> code = assemble(program, 64, chip), results(128, ~0u);
  code.resize(128, enc::kCodeEndWord);
  const auto map = [&](std::vector<uint32_t>& words) {
    return gpu.memory.map({reinterpret_cast<uint8_t*>(words.data()), words.size() * 4});
  };
  gpu.registers.set(reg::kComputePgmLo, static_cast<uint32_t>(map(code) >> 8));
  gpu.registers.set(reg::kComputePgmRsrc1, reg::rsrc1_cs::kMemOrdered(1));
  gpu.registers.set(reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(4) | reg::rsrc2_cs::kTgSizeEn(1));
  for (uint32_t axis = 0; axis < 3; ++axis) gpu.registers.set(reg::kComputeNumThreadX + 4 * axis, axis ? 1 : 128);
  const reg::BufferDescriptor descriptor = gpu.layout.buffer_descriptor(map(results), 0, 512);
  for (uint32_t i = 0; i < 4; ++i) gpu.registers.set(reg::kComputeUserData0 + 4 * i, descriptor[i]);
  dispatch(gpu, {1, 1, 1});
  return results[64];
}

TEST(Errata, VegaHasNoWaveIdInItsGroupInfo) {
  EXPECT_EQ(group_info_field(enc::kGfx900, 20, 5), 0u);
  EXPECT_EQ(group_info_field(enc::kGfx900, 6, 6), 1u);
  EXPECT_EQ(group_info_field(enc::kGfx1030, 20, 5), 1u);
}

TEST(Errata, SharedVgprsCountTowardsResidency) {
  Machine machine = on("gfx1030");
  machine.waves = 16;
  machine.config.rsrc1 = reg::rsrc1::kVgprs(128 / 4 - 1);
  expect_runs({}, machine);
  machine.config.shared_vgprs = 8;
  expect_fault({}, "cannot all be resident", machine);
  machine.config.rsrc1 = reg::rsrc1::kVgprs(120 / 4 - 1);
  expect_runs({}, machine);
}

TEST(Errata, OnlyTheLargerRdna3ChipsHaveMoreVgprs) {
  for (const std::string_view chip : {"gfx1100", "gfx1101", "gfx1102", "gfx1103"}) {
    Machine machine = on(chip);
    machine.waves = 16;
    machine.config.rsrc1 = reg::rsrc1::kVgprs(192 / 4 - 1);
    EXPECT_EQ(machine.run({}).empty(), chip <= "gfx1101") << chip;
  }
}

TEST(Errata, ASharedVgprCannotBeExported) {
  Machine machine = on("gfx1030");
  machine.config.shared_vgprs = 8;
  expect_fault({{enc::Opcode::exp, {}, {v(16)}}}, "shared VGPR", machine);
  expect_runs({{enc::Opcode::exp, {}, {v(15)}}}, machine);
}

TEST(Errata, AHalfOfADualIssueReadsOneSgpr) {
  const Instruction select = {v_cndmask_b32, {v(2)}, {v(0), v(0), kVcc}};
  const enc::Encoded pair = enc::encode_dual(enc::kGfx1100, 32, select, move(v(3), v(1)));
  ASSERT_STREQ(pair.error, nullptr);
  std::vector<uint32_t> code = {pair.words[0], pair.words[1], assemble({}, 32, enc::kGfx1100)[0]};
  EXPECT_EQ(on("gfx1100", 32).run_words(code), "");
  code[0] = (code[0] & ~0x1ffu) | s(6).code;  // The first source of the selection.
  EXPECT_THAT(on("gfx1100", 32).run_words(code), HasSubstr("may read one SGPR"));
}

TEST(Errata, XnackReplaysScalarClauses) {
  const Instruction first = scalar_load(s_load_dwordx2, s(10), s(4));
  const Instruction over_address = scalar_load(s_load_dwordx4, s(4), s(4));
  const Instruction over_earlier = scalar_load(s_buffer_load_dword, s(4), s(0));
  for (const char* chip : {"gfx902", "gfx909", "gfx90c"}) {
    expect_fault({first, over_address}, "XNACK", on(chip));
    expect_fault({over_address}, "XNACK", on(chip));
    expect_needed({first}, {{s_nop}}, {over_earlier}, "XNACK", on(chip));
  }
  expect_runs({first, over_address}, on("gfx900"));
}

TEST(Errata, XnackReplaysVectorClauses) {
  expect_needed({load(v(2))}, {{s_nop}}, {load(v(1))}, "XNACK", on("gfx902"));
  expect_runs({load(v(2)), load(v(3))}, on("gfx902"));
  expect_runs({load(v(2)), load(v(1))}, on("gfx900"));
}

TEST(Errata, XnackMaskTakesSgprs) {
  const auto with_vcc = [](unsigned last) { return Program{{s_mov_b32, {s(last)}, {kVcc}}}; };
  expect_fault(with_vcc(13), "XNACK_MASK", on("gfx902"));
  expect_runs(with_vcc(11), on("gfx902"));
  expect_runs(with_vcc(13), on("gfx900"));
}

TEST(Errata, InvalidatingVolatileLinesLeavesTheOthers) {
  Machine machine = on("gfx900");
  machine.groups = 2;
  const Instruction drain = {s_waitcnt};
  const Instruction acquire = with({buffer_atomic_add, {v(3)}, {kOff, s(0), c(0), v(3)}}, {.offset = 512, .glc = true});
  // Each group acquires, and then reads and changes what the one before it has written.
  const auto program = [&](enc::Opcode invalidate) {
    return Program{move(v(3), c(1)), acquire, drain, {invalidate}, load(v(2)), drain, {v_or_b32, {v(2)}, {c(1), v(2)}},
                   store(v(2)),      drain};
  };
  expect_fault(program(buffer_wbinvl1_vol), "drops only volatile", machine);
  expect_runs(program(buffer_wbinvl1), machine);
}

TEST(Errata, AScalarLoadPartlyOutOfBounds) {
  const Program widened = {scalar_load(s_buffer_load_dwordx4, s(8), s(0), 1024 - 12)};
  for (const char* chip : {"gfx900", "gfx902"}) expect_fault(widened, "partly out of bounds", on(chip));
  for (const char* chip : {"gfx909", "gfx90c", "gfx1030"}) expect_runs(widened, on(chip));
  expect_runs({scalar_load(s_buffer_load_dwordx4, s(8), s(0), 1024 - 16)}, on("gfx900"));
  expect_runs({scalar_load(s_buffer_load_dwordx4, s(8), s(0), 1024)}, on("gfx900"));
  const Program shorter_range = {{s_mov_b32, {s(2)}, {c(12)}}, scalar_load(s_buffer_load_dwordx4, s(8), s(0))};
  expect_runs(shorter_range, on("gfx900"));
}

// s[8:15] become a null image descriptor, and s[8:11] a sampler.
Program null_image() {
  Program program;
  for (unsigned i = 8; i < 16; ++i) program.push_back({s_mov_b32, {s(i)}, {c(0)}});
  return program;
}

TEST(Errata, ScatteredAddressesAfterExecComesOn) {
  const auto set_exec = [](uint32_t lanes) { return Instruction{s_mov_b64, {kExec}, {c(lanes)}}; };
  const Instruction sample = {.opcode = image_sample_d,
                              .dst = {v(4)},
                              .src = {kOff, s(8), s(8)},
                              .image = {.addresses = {0, 1, 0, 1, 0, 1}, .address_count = 6}};
  expect_needed(null_image() + Program{set_exec(0), set_exec(1)}, {{s_nop}}, {sample}, "NSA", on("gfx1033"));
  expect_runs(null_image() + Program{set_exec(3), set_exec(1), sample}, on("gfx1033"));
}

TEST(Errata, AGatherOfHalvesCountsFourRegisters) {
  const auto gather = [](Operand to) {
    return null_image() + Program{{.opcode = image_gather4_lz,
                                   .dst = {to},
                                   .src = {kOff, s(8), s(8)},
                                   .image = {.addresses = {0, 1}, .address_count = 2, .dmask = 1, .d16 = true}}};
  };
  expect_fault(gather(v(14)), "d16 gather", on("gfx900"));
  expect_runs(gather(v(12)), on("gfx900"));
  expect_runs(gather(v(14)), on("gfx1030"));
}

TEST(Errata, LoadsMustClearWriteCompression) {
  const Program compressed = null_image() + Program{{s_mov_b32, {s(14)}, {c(1 << 20)}}};
  const enc::ImageFields texel = {.addresses = {0, 1}, .address_count = 2, .dmask = 1};
  const Program read = {{.opcode = image_load, .dst = {v(4)}, .src = {kOff, s(8)}, .image = texel}};
  const Program write = {{.opcode = image_store, .src = {kOff, s(8), kOff, v(0)}, .image = texel}};
  const Program clear = {{s_and_b32, {s(14)}, {s(14), c(~(1u << 20))}}};
  for (const char* chip : {"gfx1032", "gfx1033", "gfx1035"}) {
    expect_needed(compressed, clear, read, "WRITE_COMPRESS_ENABLE", on(chip));
    expect_runs(compressed + write, on(chip));
  }
  for (const char* chip : {"gfx1030", "gfx1031", "gfx1034", "gfx1036"}) expect_runs(compressed + read, on(chip));
}

TEST(Errata, ScratchSwizzleWithTwoAddresses) {
  const auto access = [](uint32_t in_sgpr) {
    return Program{{s_mov_b32, {s(10)}, {c(in_sgpr)}}, move(v(2), c(2)), {scratch_store_byte, {}, {v(2), s(10), v(0)}}};
  };
  expect_fault(access(2), "swizzled wrongly", on("gfx1100"));
  expect_runs(access(1), on("gfx1100"));
}

Instruction with_dpp(enc::Opcode opcode, Operand second) {
  return {.opcode = opcode, .dst = {v(2)}, .src = {v(0), second}, .form = Form::Dpp16, .dpp = {.bound_ctrl = true}};
}

TEST(Errata, DppWithReversedSources) {
  expect_fault({with_dpp(v_lshlrev_b32, v(1))}, "second source", on("gfx1030"));
  expect_fault({with_dpp(v_subrev_nc_u32, v(1))}, "second source", on("gfx1030"));
  expect_runs({with_dpp(v_subrev_f32, v(1)), with_dpp(v_sub_nc_u32, v(1))}, on("gfx1030"));
}

TEST(Errata, DppWaitsForEachOfItsSourcesOnVega) {
  expect_needed({move(v(3), v(0))}, {{s_nop, {}, {}, 1}}, {with_dpp(v_add_f32, v(3))}, "2 wait states", on("gfx900"));
}

TEST(Errata, ADelayMayNotBeginAClause) {
  const Program loads = {load(v(2)), load(v(3))};
  expect_fault(Program{{s_clause, {}, {}, 2}, {s_delay_alu}} + loads, "before s_clause", on("gfx1100"));
  expect_runs(Program{{s_delay_alu}, {s_clause, {}, {}, 1}} + loads, on("gfx1100"));
}

}  // namespace
}  // namespace kiln::sim::test

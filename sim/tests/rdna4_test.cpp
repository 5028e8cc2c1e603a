// What RDNA3.5 and RDNA4 do differently: each rule with its near miss, and the instructions of their own.
#include <numeric>

#include "sim/compute.h"
#include "sim/execute/operand_rules.h"
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

using enc::Scope;

Machine newer_machine(std::string_view chip, unsigned wave_size = 64, unsigned waves = 1) {
  Machine machine;
  machine.chip = enc::find_chip(chip);
  machine.config.wave_size = wave_size;
  machine.waves = waves;
  return machine;
}

Machine as_for_mesa(Machine machine) {
  machine.options.unconfirmed_errata = false;
  return machine;
}

const Machine kNavi31 = newer_machine("gfx1100"), kStrix = newer_machine("gfx1151"), kNavi48 = newer_machine("gfx1201");
const Machine kTwoWaves = newer_machine("gfx1201", 64, 2);

Instruction sopp(enc::Opcode opcode, int32_t immediate = 0) { return {opcode, {}, {}, immediate}; }
Instruction copy(Operand to, Operand from) { return {s_mov_b32, {to}, {from}}; }
Instruction wait_alu(int32_t immediate) { return sopp(s_waitcnt_depctr, immediate); }

const Instruction kSignal = {s_barrier_signal, {}, {c(enc::kWorkgroupBarrier)}}, kAwait = sopp(s_barrier_wait, 0xffff);
const Instruction kToOtherWave = {v_xor_b32, {v(1)}, {c(256), v(1)}};

// With no active lane nothing is fetched, but the result is pending all the same.
const Instruction kNoLanes = {s_mov_b64, {kExec}, {c(0)}}, kAllLanes = {s_mov_b64, {kExec}, {c(-1)}};
Instruction sample_to(Operand to, enc::Opcode opcode = image_sample_lz) {
  return {.opcode = opcode,
          .dst = {to},
          .src = {kOff, s(16), s(24)},
          .image = {.addresses = {0}, .address_count = 1, .dmask = 1, .dim = enc::ImageDim::D1}};
}

// What the program leaves in that register.
uint32_t value_of(Operand result, const Program& program, Machine machine = kNavi48) {
  const bool is_rdna4 = machine.chip->has(s_wait_kmcnt);
  const Program waits = is_rdna4 ? Program{sopp(s_wait_kmcnt), sopp(s_wait_loadcnt_dscnt)} : Program{sopp(s_waitcnt)};
  EXPECT_EQ(machine.run(program + waits + Program{wait_alu(0), move(v(9), result), store(v(9))}), "");
  return machine.buffer[1];
}

TEST(Rdna35, TranscendentalResultsAreForwardedButLaneMasksAreNot) {
  const Program program = {{v_sqrt_f32, {v(2)}, {v(0)}}, move(v(3), v(2))};
  expect_fault(program, "transcendental", kNavi31);
  expect_runs(program, kStrix);
  const Program overwrite = {{v_cndmask_b32, {v(2)}, {v(0), v(1), s(10)}}, copy(s(10), c(0))};
  expect_needed(overwrite, {wait_alu(0xfffe)}, {copy(s(12), s(10))}, "lane mask", kStrix);
  expect_runs({{v_mad_u64_u32, {v(1), kNull}, {v(0), v(2), c(0)}}}, kStrix);
}

TEST(Rdna35, ExportsNeedAPriorityAndThenGiveWay) {
  const Instruction send = {exp, {}, {v(0)}}, raise = sopp(s_setprio, 2), lower = sopp(s_setprio), nop = sopp(s_nop);
  expect_needed({}, {raise}, {send, send, lower, nop, nop}, "s_setprio 2", kStrix);
  expect_needed({raise, send}, {lower}, {nop, nop}, "s_setprio 0 directly", kStrix);
  expect_needed({raise, send, lower, nop}, {nop}, {}, "two s_nop", kStrix);
  const Instruction finish = {s_waitcnt_expcnt, {}, {kNull}};
  expect_needed({raise, send, lower}, {finish}, {nop, nop, raise}, "expcnt(0)", kStrix);
  expect_needed({raise, send, lower, finish, nop, nop}, {raise}, {send, lower, nop, nop}, "s_setprio 2", kStrix);
  expect_runs({send}, kNavi31);
  expect_runs({send}, kNavi48);
}

TEST(Rdna35, APointSampleMayOvertakeAnother) {
  Machine machine = kStrix;
  const Program unbound =
      Program(1, {s_mov_b64, {s(16)}, {c(0)}}) + Program{{s_mov_b64, {s(18)}, {c(0)}}, {s_mov_b64, {s(20)}, {c(0)}},
                                                         {s_mov_b64, {s(22)}, {c(0)}}, {s_mov_b64, {s(24)}, {c(0)}},
                                                         {s_mov_b64, {s(26)}, {c(0)}}, move(v(0), c(0))};
  expect_needed(unbound + Program{sample_to(v(2))}, {sopp(s_waitcnt)}, {sample_to(v(2))}, "vmcnt", machine);
  expect_runs(unbound + Program{sample_to(v(2)), sample_to(v(2))}, newer_machine("gfx1153"));
}

TEST(ScalarFloats, ComputeAsTheVectorUnitDoes) {
  const auto result = [](enc::Opcode opcode, Operand a, Operand b = kOff, Operand third = kOff) {
    return value_of(s(10), {copy(s(10), c(f(3))), {opcode, {s(10)}, {a, b, third}}}, kStrix);
  };
  EXPECT_EQ(result(s_sub_f32, c(f(0.5)), c(f(2))), f(-1.5));
  EXPECT_EQ(result(s_fmac_f32, c(f(2)), c(f(4)), s(10)), f(11));
  EXPECT_EQ(result(s_fmamk_f32, c(f(2)), enc::literal(f(5)), s(10)), f(13));
  EXPECT_EQ(result(s_rndne_f32, c(f(2.5))), f(2));
  EXPECT_EQ(result(s_cvt_i32_f32, c(f(-7.5))), -7u);
  EXPECT_EQ(result(s_cvt_f16_f32, s(10)), 0x4200u);
  EXPECT_EQ(result(s_cvt_hi_f32_f16, c(0x42003c00)), f(3));
  EXPECT_EQ(result(s_cvt_pkrtz_f16_f32, c(f(1)), s(10)), 0x42003c00u);
  EXPECT_EQ(result(s_mul_f32, c(1), c(f(1))), 0u) << "denormals are flushed, as MODE says";
}

TEST(ScalarFloats, FollowTheRoundingModeSetSccAndKeepUndefinedValues) {
  const Instruction sum = {s_add_f32, {s(10)}, {c(f(1)), c(f(0x1p-30))}};
  EXPECT_EQ(value_of(s(10), {sum}), f(1));
  EXPECT_EQ(value_of(s(10), {sopp(s_round_mode, 1), sum}), f(1) + 1);
  const Instruction choose = {s_cselect_b32, {s(10)}, {c(1), c(2)}};
  EXPECT_EQ(value_of(s(10), {{s_cmp_lt_f32, {}, {c(0x7fc00000), c(0)}}, choose}), 2u);
  EXPECT_EQ(value_of(s(10), {{s_cmp_nge_f32, {}, {c(0x7fc00000), c(0)}}, choose}), 1u);
  expect_fault({{s_cmp_lt_f32, {}, {s(20), c(0)}}, sopp(s_cbranch_scc0)}, "undefined", kNavi48);
}

TEST(Rdna4, Arithmetic) {
  const Operand nan = c(0x7fc00000);
  EXPECT_EQ(value_of(s(10), {kNoLanes, {v_s_rcp_f32, {s(10)}, {c(f(4))}}, kAllLanes}), f(0.25));
  EXPECT_EQ(value_of(s(11), {{s_mul_u64, {s(10)}, {c(0x30000000), c(32)}}}), 6u);
  EXPECT_EQ(value_of(s(11), {{s_sub_nc_u64, {s(10)}, {c(1), c(2)}}}), ~0u);
  EXPECT_EQ(value_of(v(2), {{v_min_f32, {v(2)}, {nan, c(f(1))}}}), f(1));
  EXPECT_GT(value_of(v(2), {{v_minimum_f32, {v(2)}, {nan, c(f(1))}}}) & 0x7fffffff, 0x7f800000u);
  EXPECT_EQ(value_of(v(2), {{v_maximumminimum_f32, {v(2)}, {c(f(1)), c(f(4)), c(f(2))}}}), f(2));
  EXPECT_EQ(value_of(v(2), {{ds_bpermute_b32, {v(2)}, {v(1), v(0)}, 0, Form::Native, {}, {}, {}, {.offset = 160}}}),
            41u);
}

TEST(Rdna4, OutputModifiersIgnoreTheMode) {
  Machine machine = kNavi48, older = kNavi31;
  machine.config.rsrc1 = older.config.rsrc1 = reg::rsrc1::kVgprs(3) | reg::rsrc1::kFloatMode(0xf0);
  const Instruction doubled = {v_add_f32, {v(2)},     {c(f(1)), c(f(2))},
                               0,         Form::Vop3, {.omod = enc::OutputModifier::Times2}};
  EXPECT_EQ(value_of(v(2), {doubled}, machine), f(6));
  EXPECT_EQ(value_of(v(2), {doubled}, older), f(3));
  const Instruction clamped = {v_add_f32, {v(2)}, {c(0x7fc00000), c(0)}, 0, Form::Vop3, {.clamp = true}};
  EXPECT_EQ(value_of(v(2), {clamped}, machine), 0u);
  EXPECT_NE(value_of(v(2), {clamped}, older), 0u);
}

TEST(Rdna4, APackedFmacSeesAnInlineConstantInBothHalves) {
  const Program program = {move(v(2), c(0)),
                           move(v(3), c(0x3c003c00)),
                           {v_pk_fmac_f16, {v(2)}, {enc::constant(0x4000, enc::OperandType::F16), v(3), v(2)}}};
  EXPECT_EQ(value_of(v(2), program), 0x40004000u);
  EXPECT_EQ(value_of(v(2), program, kNavi31), 0x40004000u);
}

TEST(Rdna4, NarrowScalarLoads) {
  Machine machine = kNavi48;
  machine.buffer[100] = 0x8281807f;
  const auto loaded = [&](enc::Opcode opcode, int32_t offset) {
    return value_of(s(12), {with({opcode, {s(12)}, {s(0), kNull}}, {.offset = offset})}, machine);
  };
  EXPECT_EQ(loaded(s_buffer_load_ubyte, 401), 0x80u);
  EXPECT_EQ(loaded(s_buffer_load_sbyte, 401), -128u);
  EXPECT_EQ(loaded(s_buffer_load_sshort, 403), 0xffff8281u);
  EXPECT_EQ(loaded(s_buffer_load_ushort, 1024), 0u);
  const Instruction last_dword = with({s_buffer_load_dword, {s(12)}, {s(0), kNull}}, {.offset = 400});
  EXPECT_EQ(value_of(s(12), {copy(s(2), c(402)), last_dword}, machine), 0u);
  EXPECT_EQ(value_of(s(12), {copy(s(2), c(404)), last_dword}, machine), 0x8281807fu);
}

TEST(Rdna4, EachKindOfLoadHasItsOwnCounter) {
  const Instruction use = move(v(3), v(2));
  expect_needed({load(v(2)), sopp(s_wait_samplecnt)}, {sopp(s_wait_loadcnt)}, {use}, "loadcnt", kNavi48);
  expect_needed({kNoLanes, sample_to(v(2)), kAllLanes, sopp(s_wait_loadcnt)}, {sopp(s_wait_samplecnt)}, {use},
                "samplecnt", kNavi48);
  const Instruction scalar = {s_load_dword, {s(12)}, {s(4), kNull}}, shared = {ds_read_b32, {v(2)}, {v(1)}};
  expect_needed({scalar, sopp(s_wait_dscnt)}, {sopp(s_wait_kmcnt)}, {copy(s(13), s(12))}, "kmcnt", kNavi48);
  const Instruction for_loads = sopp(s_wait_loadcnt_dscnt, enc::pack_wait_pair(0, 1));
  expect_needed({shared, sopp(s_wait_kmcnt), for_loads}, {sopp(s_wait_storecnt_dscnt, enc::pack_wait_pair(1, 0))},
                {use}, "dscnt", kNavi48);
  // A sample is no longer among the operations that a wait for loads may leave outstanding, but an invalidation is.
  const Program sampled = {load(v(2)), kNoLanes, sample_to(v(4)), kAllLanes};
  expect_needed(sampled, {{global_inv}}, {sopp(s_wait_loadcnt, 1), use}, "loadcnt", kNavi48);
}

TEST(Rdna4, LoadsMayWriteOneRegisterInAnyOrder) {
  expect_needed({load(v(2))}, {sopp(s_wait_loadcnt)}, {load(v(2))}, "overwrites v2", kNavi48);
  expect_runs({load(v(2)), load(v(2))}, kNavi31);
  const auto half = [](enc::Opcode opcode) { return with({opcode, {v(2)}, {v(1), s(0), kNull}}, {.offen = true}); };
  expect_runs({half(buffer_load_short_d16), half(buffer_load_short_d16_hi)}, kNavi48);
  expect_fault({half(buffer_load_short_d16), half(buffer_load_ubyte_d16)}, "overwrites v2", kNavi48);
  const auto only = [](uint32_t lanes) { return Instruction{s_mov_b64, {kExec}, {c(lanes)}}; };
  expect_runs({only(1), load(v(2)), only(2), load(v(2))}, kNavi48);
}

TEST(Rdna4, PrimitivesAndPositionsLeaveInAnyOrder) {
  const auto send = [](uint8_t target, Operand from) {
    return Instruction{.opcode = exp, .src = {from}, .exp = {target}};
  };
  const Program after = {send(enc::target::kPosition0, v(1)), sopp(s_wait_expcnt, 1), move(v(0), c(0))};
  expect_fault(Program{send(enc::target::kPrimitive, v(0))} + after, "expcnt", kNavi48);
  expect_runs(Program{send(enc::target::kPosition0 + 1, v(0))} + after, kNavi48);
}

TEST(Rdna4, ABarrierIsASignalAndThenAWait) {
  expect_needed({}, {kSignal}, {kAwait}, "for ever", kTwoWaves);
  expect_needed({kSignal}, {kAwait}, {kSignal, kAwait}, "twice", kTwoWaves);
  expect_needed({kSignal}, {kAwait}, {}, "ends between", kTwoWaves);
  expect_runs({kAwait, kSignal}, kNavi48);
}

TEST(Rdna4, WritesMustFinishBeforeTheSignal) {
  const Instruction write = {ds_write_b32, {}, {v(1), v(0)}}, finish = sopp(s_wait_dscnt);
  const Program read = {kAwait, kToOtherWave, {ds_read_b32, {v(2)}, {v(1)}}};
  expect_needed({write}, {finish}, Program{kSignal, finish} + read, "dscnt(0)", kTwoWaves);
  expect_fault(Program{kSignal, write, finish} + read, "dscnt(0)", kTwoWaves);
  const Program fetch = {kSignal, sopp(s_wait_storecnt), kAwait, kToOtherWave, load(v(2))};
  expect_needed({store(v(0))}, {sopp(s_wait_storecnt)}, fetch, "storecnt(0)", kTwoWaves);
}

TEST(Rdna4, AScopeSaysWhichCachesALoadPassesBy) {
  const Program shared = {load(v(2)), store(v(1)), sopp(s_wait_storecnt), kSignal, kAwait, kToOtherWave};
  const auto invalidate = [](Scope scope) { return with({global_inv}, {.scope = scope}); };
  expect_needed(shared + Program{invalidate(Scope::ComputeUnit)}, {invalidate(Scope::ShaderEngine)}, {load(v(3))},
                "SCOPE_SE", kTwoWaves);
  expect_runs(shared + Program{load(v(3), {.offen = true, .scope = Scope::ShaderEngine})}, kTwoWaves);

  // The second group reads what the first has written, after an atomic that may have told it so.
  Machine machine = kNavi48;
  machine.groups = 2;
  const Instruction acquire = with({buffer_atomic_add, {v(4)}, {kOff, s(0), kNull, v(4)}},
                                   {.offset = 1000, .glc = true, .scope = Scope::Device});
  const auto program = [&](Scope scope) {
    return Program{move(v(4), c(1)), acquire, load(v(2), {.offen = true, .scope = scope}), store(v(1)),
                   sopp(s_wait_storecnt)};
  };
  expect_fault(program(Scope::ShaderEngine), "SCOPE_DEV", machine);
  expect_runs(program(Scope::Device), machine);
}

TEST(Rdna4, AnAtomicNeedsTheScopeOfTheDeviceAndKeepsDenormals) {
  const auto add = [](Scope scope) {
    return Program{move(v(2), c(1)),
                   with({buffer_atomic_add_f32, {}, {v(1), s(0), kNull, v(2)}}, {.offen = true, .scope = scope})};
  };
  expect_fault(add(Scope::ShaderEngine), "SCOPE_DEV", kNavi48);
  expect_runs(add(Scope::ComputeUnit), as_for_mesa(kNavi48));
  EXPECT_EQ(value_of(v(3), add(Scope::Device) + Program{load(v(3))}), 1u);
  EXPECT_EQ(value_of(v(3), add(Scope::ComputeUnit) + Program{load(v(3))}, kNavi31), 0u);
}

TEST(Rdna4, APairOfSgprsThatTheValuHasReadNeedsWaits) {
  const Instruction write = copy(s(6), c(0)), read = copy(s(12), s(6));
  expect_needed({move(v(2), s(7)), write}, {wait_alu(0xfffe)}, {read}, "0xfffe", kNavi48);
  expect_needed({move(v(2), s(7)), wait_alu(0), write}, {load(v(3))}, {move(v(2), s(6))}, "0xfffe", kNavi48);
  expect_runs({move(v(2), s(5)), write, read}, kNavi48);
  expect_runs({move(v(2), s(7)), write, read}, kStrix);

  const Instruction from_lane = {v_readfirstlane_b32, {s(6)}, {v(0)}};
  expect_needed({move(v(2), s(6)), from_lane, wait_alu(0xfffd)}, {wait_alu(0xf1ff)}, {move(v(2), s(6))}, "0xf1ff",
                kNavi48);
  expect_runs({move(v(2), s(6)), from_lane, read}, kNavi48);
  const Program choose = {{v_cmp_eq_u32, {kVcc}, {v(0), v(1)}}}, use = {{v_cndmask_b32, {v(2)}, {v(0), v(1), kVcc}}};
  expect_needed(choose + use + choose, {wait_alu(0xfffd)}, use, "0xfffd", kNavi48);
}

TEST(Rdna4, ThatTheSaluCatchesUpByItselfIsUnconfirmed) {
  const Program before = Program{move(v(2), s(7)), copy(s(6), c(0))} + Program(9, copy(s(20), c(0)));
  const Program one_more = {copy(s(20), c(0))}, read = {copy(s(12), s(6))};
  expect_needed(before, one_more, read, "0xfffe", as_for_mesa(kNavi48));
  expect_fault(before + one_more + read, "0xfffe", kNavi48);
}

TEST(Rdna4, AParameterLoadWaitsForMemorySourcesByAField) {
  const auto program = [](bool waits) {
    return Program{copy(enc::kM0, c(0)),
                   store(v(0)),
                   {.opcode = lds_param_load, .dst = {v(0)}, .interpolation = {.waits_for_memory_sources = waits}}};
  };
  expect_fault(program(false), "memory instruction", kNavi48);
  expect_runs(program(true), kNavi48);
}

TEST(Rdna4, DualIssue) {
  const auto check = [](const char* chip, const Instruction& first, const Instruction& second) {
    return [=] { check_pair(find_hardware(chip), 32, first, second); };
  };
  const auto stops = [](const char* reason) { return testing::ThrowsMessage<Fault>(HasSubstr(reason)); };
  EXPECT_THAT(check("gfx1201", move(v(0), v(3)), move(v(1), v(0))), stops("overwrites"));
  EXPECT_NO_THROW(check("gfx1201", move(v(1), v(0)), move(v(0), v(4)))());
  EXPECT_THAT(check("gfx1151", move(v(1), v(0)), move(v(0), v(4))), stops("bank"));
  const Instruction sum = {v_add_f32, {v(1)}, {v(4), v(5)}};
  EXPECT_NO_THROW(check("gfx1201", sum, move(v(0), v(4)))());
  EXPECT_THAT(check("gfx1201", sum, move(v(0), v(8))), stops("bank"));
}

TEST(Rdna4, RegisterFiles) {
  const auto with_vgprs = [](const char* chip, unsigned vgprs) {
    Machine machine = newer_machine(chip, 64, 16);
    machine.config.rsrc1 = reg::rsrc1::kVgprs(vgprs / 4 - 1);
    return machine;
  };
  expect_runs({}, with_vgprs("gfx1200", 192));
  expect_runs({}, with_vgprs("gfx1151", 192));
  expect_fault({}, "resident", with_vgprs("gfx1150", 136));
  Machine sharing = kNavi48;
  sharing.config.shared_vgprs = 8;
  expect_fault({}, "no shared VGPRs", sharing);
}

// What each lane of the group at (5, 6, 7) has in v2 after the program, which must leave its own number in v1.
std::vector<uint32_t> launch_group(const Program& program, uint32_t enables, std::array<uint32_t, 3> size,
                                   const enc::Chip& chip = enc::kGfx1201) {
  Gpu gpu({}, chip);
  std::vector<uint32_t> code =
      assemble(program + Program{{v_lshlrev_b32, {v(1)}, {c(2), v(1)}}, store(v(2))}, 32, chip);
  std::vector<uint32_t> results(64);
  code.resize(128, enc::kCodeEndWord);
  const auto map = [&](std::vector<uint32_t>& words) {
    return gpu.memory.map({reinterpret_cast<uint8_t*>(words.data()), words.size() * 4});
  };
  gpu.registers.set(reg::kComputePgmLo, static_cast<uint32_t>(map(code) >> 8));
  gpu.registers.set(reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(4) | enables);
  gpu.registers.set(reg::kComputeDispatchInitiator, reg::dispatch_initiator::kCsW32En(1));
  const reg::BufferDescriptor descriptor = gpu.layout.buffer_descriptor(map(results), 0, 256);
  for (uint32_t i = 0; i < 4; ++i) gpu.registers.set(reg::kComputeUserData0 + 4 * i, descriptor[i]);
  for (uint32_t axis = 0; axis < 3; ++axis) {
    gpu.registers.set(reg::kComputeNumThreadX + 4 * axis, size[axis]);
    gpu.registers.set(reg::kComputeStartX + 4 * axis, 5 + axis);
  }
  dispatch(gpu, {1, 1, 1});
  return results;
}

TEST(Rdna4, LanesMayComeInSquares) {
  const auto local_ids = [](uint32_t width, uint32_t height, const enc::Chip& chip = enc::kGfx1201) {
    const Program program = {move(v(2), v(0)), {v_mbcnt_lo_u32_b32, {v(1)}, {c(-1), c(0)}}};
    std::vector<uint32_t> ids = launch_group(program, reg::rsrc2_cs::kTidigCompCnt(1), {width, height, 1}, chip);
    ids.resize(8);
    return ids;
  };
  constexpr uint32_t kInterleaved = 1 << 13, kY = 1 << 10;
  using testing::ElementsAre;
  EXPECT_THAT(local_ids(4, 2), ElementsAre(0, 1, 2, 3, kY, kY + 1, kY + 2, kY + 3));
  EXPECT_THAT(local_ids(4 | kInterleaved, 2 | kInterleaved), ElementsAre(0, 1, kY, kY + 1, 2, 3, kY + 2, kY + 3));
  EXPECT_THROW(local_ids(3 | kInterleaved, 2 | kInterleaved), Fault);
  EXPECT_THROW(local_ids(4 | kInterleaved, 2 | kInterleaved, enc::kGfx1151), Fault);
}

TEST(Rdna4, AStrideMayBeScaledAndASwizzleNeedsAnIndex) {
  const auto loaded = [](uint32_t word1, uint32_t word3, enc::MemoryFields memory) {
    Machine machine = kNavi48;
    std::iota(machine.buffer.begin(), machine.buffer.end(), 0);
    const Instruction fetch = with({buffer_load_dword, {v(2)}, {v(3), s(12), kNull}}, memory);
    return value_of(v(2),
                    {copy(s(12), s(0)),
                     {s_or_b32, {s(13)}, {s(1), c(word1)}},
                     copy(s(14), s(2)),
                     {s_or_b32, {s(15)}, {s(3), c(word3)}},
                     move(v(3), c(memory.idxen ? 1 : 20)),
                     fetch},
                    machine);
  };
  EXPECT_EQ(loaded(8 << 16, 0, {.idxen = true}), 2u);
  EXPECT_EQ(loaded(8 << 16, 2 << 18, {.idxen = true}), 16u);
  EXPECT_EQ(loaded(0xffff0000, 0, {.offen = true}), 5u);
  EXPECT_EQ(loaded(0xffff0000, 0, {.idxen = true}), 4u);
}

TEST(Rdna4, WorkgroupIdsComeInTrapRegisters) {
  // What the second wave makes of the register.
  const auto launched = [](const Instruction& read, uint32_t enables) {
    return launch_group({read, move(v(2), s(10)), move(v(1), v(0))}, enables, {64, 1, 1})[32];
  };
  using namespace reg::rsrc2_cs;
  using enc::trap_register;
  EXPECT_EQ(launched(copy(s(10), trap_register(9)), kTgidXEn(1)), 5u);
  EXPECT_EQ(launched(copy(s(10), trap_register(7)), kTgidZEn(1)), 0x70006u);
  EXPECT_EQ(launched(copy(s(10), trap_register(7)), kTgidYEn(1)), 6u);
  EXPECT_EQ(launched({s_bfe_u32, {s(10)}, {trap_register(8), c(25 | 5 << 16)}}, 0), 1u);
  EXPECT_THROW(launched(copy(s(10), trap_register(7)), kTgidXEn(1)), Fault);
  EXPECT_THROW(launched(copy(s(10), s(4)), kTgidXEn(1)), Fault);
}

}  // namespace
}  // namespace kiln::sim::test

// Each rule of the chip: code that breaks it must stop, and the same code put right must run.
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

Instruction set_exec(Operand lanes) { return {s_mov_b64, {kExec}, {lanes}}; }
Instruction scalar_load(Operand to) { return {s_load_dword, {to}, {s(4), kNull}}; }
Instruction lds_read(Operand to, Operand address = v(1)) { return {ds_read_b32, {to}, {address}}; }
Instruction export_to(uint8_t target, Operand from) {
  return {.opcode = enc::Opcode::exp, .src = {from}, .exp = {target}};
}
const Instruction kLdsWrite = {ds_write_b32, {}, {v(1), v(0)}}, kWaitForStores = {s_waitcnt_vscnt, {}, {kNull}};
const Instruction kUseV2 = move(v(9), v(2)), kWaitVm = wait({.vm = 0}), kWaitLgkm = wait({.lgkm = 0});

Machine two_waves() {
  Machine machine;
  machine.waves = 2;
  return machine;
}

TEST(Waits, AFaultNamesTheInstructionAndTheRule) {
  expect_fault({load(v(2)), kUseV2},
               "(entry+0x8) `v_mov_b32_e32 v9, v2`: reads v2 while a load to it is pending: needs a wait for vmcnt");
}

TEST(Waits, VectorLoadsFinishInOrder) {
  expect_needed({load(v(2)), load(v(3)), wait({.vm = 2})}, {wait({.vm = 1})}, {kUseV2}, "vmcnt");
  expect_needed({load(v(3)), load(v(2)), wait({.vm = 1})}, {kWaitVm}, {kUseV2}, "vmcnt");
  expect_needed({load(v(2)), store(v(0)), wait({.vm = 1}), kWaitForStores}, {kWaitVm}, {kUseV2}, "vmcnt");
  expect_needed(Program{load(v(2))} + Program(62, load(v(3))), {load(v(3))}, {kUseV2}, "vmcnt");
}

TEST(Waits, ScalarLoadsFinishInAnyOrder) {
  expect_needed({scalar_load(s(20)), scalar_load(s(21)), wait({.lgkm = 1})}, {kWaitLgkm}, {move(v(2), s(20))},
                "reads s20");
  expect_needed({lds_read(v(2)), scalar_load(s(20)), wait({.lgkm = 1})}, {lds_read(v(3)), wait({.lgkm = 1})}, {kUseV2},
                "lgkmcnt");
  expect_needed({scalar_load(kVcc), scalar_load(enc::kVccHi)}, {kWaitLgkm}, {{s_cbranch_vccz}}, "reads VCC");
}

TEST(Waits, FlatLoadsNeedBothCountersAtZero) {
  const Program flat = {move(v(4), s(4)), move(v(5), s(5)), {flat_load_dword, {v(2)}, {v(4)}}};
  expect_needed(flat + Program{kWaitVm}, {kWaitLgkm}, {kUseV2}, "lgkmcnt");
  expect_needed(flat + Program{load(v(3)), wait({.vm = 1, .lgkm = 0})}, {kWaitVm}, {kUseV2}, "vmcnt");
}

TEST(Waits, OverwritingNeedsOneToo) {
  expect_needed({load(v(2))}, {kWaitVm}, {move(v(2), c(0))}, "overwrites v2");
  expect_needed({load(v(2))}, {kWaitVm}, {lds_read(v(2))}, "overwrites v2");
  expect_needed({scalar_load(s(20))}, {kWaitLgkm}, {scalar_load(s(20))}, "overwrites s20");
  expect_needed({load(v(2))}, {kWaitVm}, {{v_writelane_b32, {v(2)}, {s(6), c(5)}}}, "overwrites v2");
  expect_runs(
      {load(v(2)), load(v(2)), lds_read(v(3)), lds_read(v(3)), store(v(0)), move(v(0), c(0)), move(v(1), c(0))});
}

TEST(Waits, ALoadHoldsOnlyItsLanes) {
  expect_needed({set_exec(c(3)), load(v(2))}, {set_exec(c(12))}, {move(v(2), c(0))}, "overwrites v2");
  expect_needed({load(v(2)), set_exec(c(0))}, {kWaitVm}, {{v_readlane_b32, {s(20)}, {v(2), c(7)}}}, "reads v2");
}

TEST(Waits, ExportsReadTheirRegistersAndExecLate) {
  expect_needed({export_to(0, v(0))}, {wait({.exp = 0})}, {move(v(0), c(0))}, "expcnt");
  expect_needed({export_to(0, v(0))}, {wait({.exp = 0})}, {set_exec(c(1))}, "overwrites EXEC");
  expect_needed({export_to(12, v(0)), export_to(32, v(1)), wait({.exp = 1})}, {export_to(13, v(1)), wait({.exp = 1})},
                {move(v(0), c(0))}, "expcnt");
}

TEST(Hazards, PermlaneAfterCmpx) {
  expect_needed({{v_cmpx_eq_u32, {kExec}, {v(0), v(0)}}, {v_nop}}, {kUseV2},
                {{v_permlane16_b32, {v(2)}, {v(0), c(0), c(0)}}}, "after v_cmpx");
}

TEST(Hazards, DenormModeAfterFloatAtomic) {
  expect_needed({{buffer_atomic_fmin, {}, {kOff, s(0), kNull, v(0)}}, {s_nop, {}, {}, 1}}, {{s_nop}}, {{s_denorm_mode}},
                "3 wait states");
}

TEST(Hazards, Clauses) {
  const Program start = {{s_clause, {}, {}, 1}, load(v(2))};
  expect_needed(start, {load(v(3))}, {store(v(0))}, "one kind");
  expect_needed(start, {load(v(3))}, {scalar_load(s(20))}, "one kind");
  expect_needed(start, {load(v(3))}, {set_exec(c(1))}, "inside an s_clause");
  expect_fault({{s_clause}}, "2 to 63");
}

TEST(Encodings, WordsThatOurEncoderWouldRefuse) {
  const std::pair<std::vector<uint32_t>, const char*> cases[] = {
      {{0xd54b0000, 0x00080200}, "constant bus"},  // v_fma_f32 v0, s0, s1, s2
      {{0xd4c20000, 0x00020000}, "overlap"},       // v_cmp_eq_u32 s[0:1], s0, v0
      {{0xd5750000, 0x04120501}, "overlap"},       // v_mqsad_u32_u8 v[0:3], v[1:2], v2, v[4:7]
      {{0xbe810402}, "misaligned"},                // s_mov_b64 s[1:2], s[2:3]
      {{0xe0708000, 0x7d000000}, "dlc"},           // buffer_store_dword v0, off, s[0:3], null dlc
      {{0xd5320800, 0x00020100}, "op_sel"},        // v_add_f16_e64 with op_sel
      {{0xffffffff}, "unknown format"},
      {{0xbf800000}, "run off the end"},
  };
  for (const auto& [words, reason] : cases) EXPECT_THAT(Machine().run_words(words), HasSubstr(reason));
}

TEST(Encodings, ATupleMayEndInVcc) {
  // s_load_dwordx4 s[104:107], s[4:5], 0; s_waitcnt 0; s_cbranch_vccnz 1; s_endpgm
  EXPECT_EQ(Machine().run_words({0xf4081a02, 0xfa000000, 0xbf8c0000, 0xbf870001, 0xbf810000}), "");
}

TEST(Limits, RegistersLdsAndScratch) {
  expect_runs({move(v(15), c(0))});
  expect_fault({move(v(16), c(0))}, "v16 is beyond the 16 allocated VGPRs");
  expect_fault({load(v(15), {.tfe = true})}, "v16 is beyond");
  expect_fault({with(lds_read(v(2)), {.offset = 772})}, "beyond the 1024 bytes");
  expect_fault({{ds_read_b64, {v(2)}, {v(1)}}}, "misaligned for 8");
  expect_fault({move(v(2), c(8)), {ds_read_b96, {v(4)}, {v(2)}}}, "misaligned for 12");

  Machine machine;
  machine.config.scratch_bytes = 1024;
  const Instruction spill = {scratch_store_dword, {}, {kOff, kOff, v(0)}};
  expect_needed({}, kSetUpScratch, {spill}, "FLAT_SCRATCH", machine);
  expect_fault(kSetUpScratch + Program{with(spill, {.offset = 16})}, "outside the wave's 1024 bytes", machine);
  expect_fault(Program{{s_mov_b32, {s(7)}, {c(0)}}} + kSetUpScratch + Program{spill}, "outside the wave's", machine);
}

TEST(Limits, MoreSharedVgprsMayBeAllocatedThanHaveNumbers) {
  Machine machine;
  machine.config.rsrc1 = reg::rsrc1::kVgprs(61);
  machine.config.shared_vgprs = 16;
  expect_runs({move(v(255), c(0))}, machine);
}

TEST(Limits, AWorkgroupMustBeResident) {
  Machine machine;
  machine.waves = 16;
  machine.config.rsrc1 = reg::rsrc1::kVgprs(16);
  expect_runs({}, machine);
  machine.config.wgp_mode = false;
  expect_fault({}, "cannot all be resident", machine);
}

TEST(Limits, CodeNeedsPaddingAndLoopsABudget) {
  Machine machine;
  machine.options.wave_instruction_budget = 1000;
  expect_fault({{s_branch, {}, {}, -1}}, "budget", machine);
  machine.padding_words = 5;
  expect_fault({}, "prefetch", machine);
}

TEST(Addresses, MustBeMappedAndAligned) {
  expect_fault({with({global_load_dword, {v(2)}, {v(1), s(4)}}, {.offset = 772})}, "are not mapped");
  expect_fault({load(v(2), {.offset = 2})}, "misaligned");
  expect_fault({with(scalar_load(s(20)), {.offset = -4})}, "negative");
  expect_fault({{s_mov_b32, {s(3)}, {c(0)}}, load(v(2))}, "RESOURCE_LEVEL");
  expect_needed({set_exec(c(0))}, {{s_cbranch_execz, {}, {}, 2}}, {{s_load_dword, {s(20)}, {s(30), kNull}}},
                "decides an address");
}

TEST(Helpers, MayWriteScratchOnly) {
  Machine machine;
  machine.helper_lanes = 2;
  machine.config.scratch_bytes = 1024;
  expect_needed(kSetUpScratch + Program{{scratch_store_dword, {}, {kOff, kOff, v(0)}}}, {set_exec(c(1))}, {store(v(0))},
                "helper lane 1", machine);
  expect_fault({{buffer_atomic_add, {}, {kOff, s(0), kNull, v(0)}}}, "helper lane 1", machine);
}

// v2 is the address of the same lane in the other wave.
const Instruction kOtherWave = {v_xor_b32, {v(2)}, {c(256), v(1)}};
Instruction load_other(bool glc) {
  return with({buffer_load_dword, {v(3)}, {v(2), s(0), kNull}}, {.glc = glc, .offen = true});
}

TEST(Sharing, ABarrierOrdersNoMemory) {
  expect_needed({kOtherWave, kLdsWrite}, {kWaitLgkm}, {{s_barrier}, kWaitLgkm, lds_read(v(3), v(2))}, "lgkmcnt(0)",
                two_waves());
  expect_needed({kOtherWave, store(v(0))}, {kWaitForStores}, {{s_barrier}, load_other(true)}, "vscnt(0)", two_waves());
  Machine cu_mode = two_waves();
  cu_mode.config.wgp_mode = false;
  expect_runs({kOtherWave, load_other(false), {s_barrier}, store(v(0)), {s_barrier}, load_other(false)}, cu_mode);
}

TEST(Sharing, InCuModeAnLdsWriteNeedOnlyHaveReadItsSources) {
  const Instruction sources_are_read = {s_waitcnt_depctr, {}, {}, 0xffe3};
  const Program before = {kOtherWave, kLdsWrite}, after = {{s_barrier}, kWaitLgkm, lds_read(v(3), v(2))};
  Machine machine = two_waves();
  expect_fault(before + Program{sources_are_read} + after, "lgkmcnt(0)", machine);
  machine.config.wgp_mode = false;
  expect_needed(before, {sources_are_read}, after, "lgkmcnt(0)", machine);
}

TEST(Sharing, AWorkgroupSpansTwoCaches) {
  const Program before = {kOtherWave, load_other(false), {s_barrier}, store(v(0)), kWaitForStores, {s_barrier}};
  expect_needed(before, {{buffer_gl0_inv}}, {load_other(false)}, "may be stale", two_waves());
  expect_runs(before + Program{load_other(true)}, two_waves());
}

TEST(Code, IsDecodedAgainOnlyIfItHasChanged) {
  Gpu gpu;
  std::vector<uint32_t> code = assemble({{s_mov_b32, {s(0)}, {c(0x1234)}}}, 64);
  code.resize(code.size() + 64, enc::kCodeEndWord);
  const std::span bytes(reinterpret_cast<uint8_t*>(code.data()), 4 * code.size());
  const ShaderConfig config = {.address = gpu.memory.map(bytes)};
  const auto run = [&] {
    Shader shader(gpu, config);
    Workgroup group(shader);
    group.reset(1);
    group.run();
    return std::pair(group.wave(0).scalars[0].value, &shader.entry());
  };
  const auto first = run();
  EXPECT_EQ(first.first, 0x1234u);
  EXPECT_EQ(run(), first);
  code[1] = 0x5678;
  EXPECT_EQ(run().first, 0x5678u);
  gpu.memory.release(config.address);
  gpu.memory.map_at(config.address, bytes.first(32));
  EXPECT_THAT(run, testing::ThrowsMessage<Fault>(HasSubstr("needs padding")));
}

TEST(Sharing, AStoreIsRememberedAmongManyLaterOnes) {
  const Program many_stores = {{s_mov_b32, {s(10)}, {c(20000)}},
                               store(v(0), {.offset = 1020}),
                               {s_sub_u32, {s(10)}, {s(10), c(1)}},
                               {s_cbranch_scc0, {}, {}, -4}};
  const Program before = Program{kOtherWave, load_other(false), {s_barrier}, store(v(0))} + many_stores +
                         Program{kWaitForStores, {s_barrier}};
  expect_needed(before, {{buffer_gl0_inv}}, {load_other(false)}, "may be stale", two_waves());
  Machine machine = two_waves();
  EXPECT_EQ(machine.run(before), "");
  EXPECT_GT(machine.counters.vmem, 40000u);
}

TEST(Sharing, WorkgroupsShareOnlyTheLastCache) {
  Machine machine;
  machine.groups = 2;
  const Program acquire = {move(v(4), c(1)),
                           with({buffer_atomic_add, {v(4)}, {kOff, s(0), kNull, v(4)}}, {.offset = 512, .glc = true}),
                           kWaitVm};
  expect_needed(acquire + Program{{buffer_gl0_inv}}, {{buffer_gl1_inv}}, {load(v(2)), store(v(0))}, "another workgroup",
                machine);
  expect_runs(acquire + Program{load(v(2), {.glc = true, .dlc = true, .offen = true}), store(v(0))}, machine);
}

TEST(Sharing, AStoreMustFinishBeforeTheAtomicThatPublishesIt) {
  Machine machine;
  machine.groups = 2;
  const Instruction signal = with({buffer_atomic_add, {v(4)}, {kOff, s(0), kNull, v(4)}}, {.offset = 512, .glc = true});
  expect_needed({move(v(4), c(1)), signal, kWaitVm, load(v(2), {.glc = true, .dlc = true, .offen = true}), store(v(0))},
                {kWaitForStores}, {signal}, "before its atomic", machine);
}

TEST(Sharing, TheScalarCacheSeesNoStores) {
  expect_fault({store(v(0)), kWaitForStores, scalar_load(s(20))}, "scalar cache");
}

// v8 and s[30:31] are never written.
TEST(Undefined, StopsWhereItMatters) {
  expect_fault({{v_add_f32, {v(2)}, {v(0), v(8)}}, store(v(2))}, "reaches memory from lane 0");
  expect_fault({set_exec(c(1)), move(v(2), c(0)), set_exec(c(3)), store(v(2))}, "reaches memory from lane 1");
  expect_fault({lds_read(v(2), v(8))}, "decides an LDS address");
  expect_fault({{s_cbranch_scc0}}, "decides a branch");
  expect_fault({{v_cmpx_eq_u32, {kExec}, {v(0), v(8)}}, {s_cbranch_execz}}, "decides a branch");
  expect_fault({set_exec(s(30)), store(v(0))}, "which lanes write");
  expect_fault({set_exec(s(30)), move(v(0), c(0)), set_exec(c(1)), store(v(0))}, "reaches memory");
  expect_fault({{buffer_load_dword, {v(2)}, {kOff, s(28), kNull}}}, "a descriptor");
  expect_fault({{v_interp_mov_f32, {v(2)}}}, "M0");
}

TEST(Undefined, TravelsThroughLdsScratchAndLanes) {
  Machine machine;
  machine.config.scratch_bytes = 1024;
  const Program defined = {move(v(8), c(0))}, use = {wait({0, 0, 0}), store(v(2))};
  expect_needed({}, {kLdsWrite}, Program{lds_read(v(2))} + use, "reaches memory");
  expect_needed({}, defined, Program{{ds_write_b32, {}, {v(1), v(8)}}, lds_read(v(2))} + use, "reaches memory");
  expect_needed(kSetUpScratch, defined,
                Program{{scratch_store_dword, {}, {kOff, kOff, v(8)}}, {scratch_load_dword, {v(2)}}} + use,
                "reaches memory", machine);
  expect_needed({}, {{v_writelane_b32, {v(8)}, {s(6), c(9)}}},
                Program{{v_readlane_b32, {s(20)}, {v(8), c(9)}}, move(v(2), s(20))} + use, "reaches memory");
}

TEST(Undefined, IsHarmlessWhereItsBitsAreDiscarded) {
  const Program harmless[] = {
      {{v_and_b32, {v(2)}, {c(0), v(8)}}},
      {{v_or_b32, {v(2)}, {c(-1), v(8)}}},
      {{s_mov_b64, {kVcc}, {c(0)}}, {v_cndmask_b32, {v(2)}, {v(0), v(8), kVcc}}},
      {{v_cndmask_b32, {v(2)}, {v(0), v(0), s(30)}}},
      {set_exec(c(3)), {s_or_b64, {kVcc}, {s(30), kExec}}, {v_cndmask_b32, {v(2)}, {v(8), v(0), kVcc}}},
      {{s_or_b64, {s(20)}, {s(30), c(1)}},
       {s_cbranch_scc0},
       {s_cmp_eq_u64, {}, {s(20), c(0)}},
       {s_cbranch_scc0},
       move(v(2), c(0))},
      {{v_cvt_f16_u16, {v(8)}, {v(0)}}, {v_cvt_f32_f16, {v(2)}, {v(8)}}},
      {{v_cvt_f16_u16, {v(8)}, {v(0)}}, {v_add_nc_u32, {v(2)}, {v(0), v(8)}}, {v_lshlrev_b32, {v(2)}, {c(16), v(2)}}},
      {{v_cvt_pkrtz_f16_f32, {v(2)}, {v(8), v(0)}}, {v_bfe_u32, {v(2)}, {v(2), c(16), c(16)}}},
      {{s_lshl_b32, {s(20)}, {s(30), c(6)}}, {s_bfm_b64, {s(20)}, {s(20), c(0)}}, move(v(2), s(20))},
      {{v_lshlrev_b32, {v(2)}, {c(24), v(8)}}, {v_dot4_u32_u8, {v(2)}, {v(2), c(0x010101), c(0)}}},
      {{s_lshl_b32, {s(20)}, {s(30), c(23)}}, {s_bfe_u32, {s(20)}, {s(6), s(20)}}, move(v(2), s(20))},
  };
  for (const Program& program : harmless) expect_runs(program + Program{store(v(2))});
  expect_fault({{v_and_b32, {v(2)}, {c(1), v(8)}}, store(v(2))}, "reaches memory");
  expect_fault({{v_cndmask_b32, {v(2)}, {c(0), c(1), s(30)}}, store(v(2))}, "reaches memory");
  expect_fault({{v_cvt_f16_u16, {v(2)}, {v(0)}}, store(v(2))}, "reaches memory");
  expect_fault({{v_dot4_u32_u8, {v(2)}, {v(8), c(1), c(0)}}, store(v(2))}, "reaches memory");
  expect_fault({{s_lshl_b32, {s(20)}, {s(30), c(22)}}, {s_bfe_u32, {s(20)}, {c(1), s(20)}}, {s_cbranch_scc0}},
               "decides a branch");
  expect_fault({{s_and_b64, {s(20)}, {s(30), c(1)}}, {s_cbranch_scc0}}, "decides a branch");
}

TEST(Undefined, APackedByteReplacesOnlyItself) {
  const Instruction pack = {v_cvt_pk_u8_f32, {v(2)}, {c(0), c(0), v(2)}};
  expect_runs({pack, {v_and_b32, {v(2)}, {c(255), v(2)}}, store(v(2))});
  expect_fault({pack, store(v(2))}, "undefined");
}

TEST(Undefined, TheOptionSoftensOnlyOutput) {
  Machine machine;
  machine.options.undefined_output_is_warning = true;
  EXPECT_EQ(machine.run({store(v(8))}), "");
  EXPECT_EQ(machine.counters.undefined_outputs, 64u);
  expect_fault({lds_read(v(2), v(8))}, "decides an LDS address", machine);
}

}  // namespace
}  // namespace kiln::sim::test

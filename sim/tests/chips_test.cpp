// What gfx900 and gfx1100 do differently: each hazard with its near miss, and the instructions of their own.
#include "isa/amd/encoding/dual.h"
#include "sim/compute.h"
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

using enc::kGfx1100;
using enc::kGfx900;
using enc::kM0;

Machine machine_of(const enc::Chip& chip, unsigned wave_size = 64) {
  Machine machine;
  machine.chip = &chip;
  machine.config.wave_size = wave_size;
  machine.config.wgp_mode = false;
  machine.config.scratch_bytes = 1024;
  return machine;
}

const Machine kVega = machine_of(kGfx900), kRdna3 = machine_of(kGfx1100);

Instruction nops(int count) { return {s_nop, {}, {}, count - 1}; }
Instruction depctr(int immediate) { return {s_waitcnt_depctr, {}, {}, immediate}; }
Instruction scalar_move(Operand to, Operand from) { return {s_mov_b32, {to}, {from}}; }
Instruction dpp_move(Operand from, uint32_t control = 0) {
  return {.opcode = v_mov_b32,
          .dst = {v(2)},
          .src = {from},
          .form = Form::Dpp16,
          .dpp = {.control = control, .bound_ctrl = true}};
}
Instruction load_parameter(Operand to, uint8_t wait) {
  return {.opcode = lds_param_load, .dst = {to}, .interpolation = {.wait = wait}};
}
Program others(size_t count) { return Program(count, move(v(9), c(0))); }

// What the program leaves in v2.
std::vector<uint32_t> results(Machine machine, const Program& program) {
  EXPECT_EQ(machine.run(program + Program{{s_waitcnt}, store(v(2))}), "");
  return machine.buffer;
}

TEST(Vega, WaitStates) {
  const Instruction to_sgpr = {v_readfirstlane_b32, {s(10)}, {v(0)}}, compare = {v_cmp_eq_u32, {kVcc}, {v(0), v(0)}};
  const Instruction compare_to_exec = {v_cmpx_eq_u32, {kVcc}, {v(0), v(0)}};
  const Instruction set_mode = {s_setreg_imm32_b32, {}, {enc::literal(0)}, enc::hwreg::field(enc::hwreg::kMode, 0, 4)};
  const Program data = {move(v(2), c(0)), move(v(3), c(0)), move(v(4), c(0))};
  const Instruction wide_store = {buffer_store_dwordx3, {}, {kOff, s(0), c(0), v(2)}};
  const std::tuple<Program, int, Instruction> cases[] = {
      {{to_sgpr}, 5, {buffer_load_dword, {v(2)}, {kOff, s(0), s(10)}}},
      {{to_sgpr}, 4, {v_readlane_b32, {s(11)}, {v(0), s(10)}}},
      {{compare_to_exec}, 5, dpp_move(v(0))},
      {{move(v(3), v(0))}, 2, dpp_move(v(3))},
      {{compare}, 5, move(v(2), {enc::code::kVccz})},
      {{compare_to_exec}, 5, move(v(2), {enc::code::kExecz})},
      {{scalar_move(kM0, c(0))}, 1, {s_sendmsg}},
      {{scalar_move(kM0, c(0))}, 1, {s_movrels_b32, {s(10)}, {s(0)}}},
      {{scalar_move(kM0, c(0))}, 1, {v_interp_mov_f32, {v(2)}}},
      {{set_mode}, 2, {s_getreg_b32, {s(10)}, {}, enc::hwreg::field(enc::hwreg::kMode)}},
      {data + Program{wide_store}, 1, move(v(4), c(1))},
  };
  for (const auto& [first, states, second] : cases) {
    SCOPED_TRACE(enc::print(kGfx900, 64, second));
    expect_needed(states > 1 ? first + Program{nops(states - 1)} : first, others(1), {second}, "wait states", kVega);
  }
  expect_runs(data + Program{{buffer_store_dwordx3, {}, {kOff, s(0), s(6), v(2)}}, move(v(4), c(1))}, kVega);
  const Instruction divide = {v_div_fmas_f32, {v(2)}, {v(0), v(0), v(0), kVcc}};
  expect_fault({compare, nops(3), divide}, "4 wait states", kVega);
  expect_fault({compare, nops(4), divide}, "not simulated", kVega);
}

TEST(Vega, SgprsAreAllocated) {
  expect_runs({scalar_move(s(15), c(0))}, kVega);
  expect_fault({scalar_move(s(16), c(0))}, "beyond the 16 allocated", kVega);
  expect_runs({scalar_move(s(13), c(0)), scalar_move(kVcc, c(0))}, kVega);
  expect_fault({scalar_move(s(14), c(0)), scalar_move(kVcc, c(0))}, "beyond the 16 allocated", kVega);
}

TEST(Vega, StoresCountWithLoads) {
  expect_runs({load(v(2)), store(v(0)), wait({.vm = 1}, kGfx900), move(v(3), v(2))}, kVega);
  expect_fault({store(v(0)), load(v(2)), wait({.vm = 1}, kGfx900), move(v(3), v(2))}, "vmcnt", kVega);
}

TEST(Vega, ScratchBaseIsInSgprs) {
  const Program base = {scalar_move(s(enc::code::kFlatScratch), s(7)),
                        scalar_move(s(enc::code::kFlatScratch + 1), c(kScratchRing >> 32))};
  expect_needed({}, base, {{scratch_store_dword, {}, {kOff, s(6), v(0)}}}, "FLAT_SCRATCH", kVega);
}

TEST(Vega, Instructions) {
  EXPECT_EQ(results(kVega, {dpp_move(v(0), enc::dpp::kWaveShiftRight)})[32], 31u);
  EXPECT_EQ(results(kVega, {dpp_move(v(0), enc::dpp::kRowBroadcast15)})[50], 47u);
  EXPECT_EQ(results(kVega, {with({ds_bpermute_b32, {v(2)}, {v(1), v(0)}}, {.offset = 128})})[1], 33u);
  EXPECT_EQ(results(kVega, {move(v(2), c(~0u)), {v_add_nc_u16, {v(2)}, {c(1), v(0)}}})[3], 4u);
  EXPECT_EQ(results(kVega, {{v_cmpx_gt_u32, {kVcc}, {c(3), v(0)}}, move(v(2), kVcc)})[2], 7u);
  // The product is 1 + 2^-11 + 2^-24, whose last bit only a fused operation keeps.
  const Program operands = {move(v(3), c(f(1 + 0x1p-12f))), move(v(4), c(f(-1)))};
  EXPECT_EQ(results(kVega, operands + Program{{v_mad_f32, {v(2)}, {v(3), v(3), v(4)}}})[0], f(0x1p-11f));
  EXPECT_EQ(results(kVega, operands + Program{{v_fma_f32, {v(2)}, {v(3), v(3), v(4)}}})[0], f(0x1p-11f + 0x1p-24f));
}

TEST(Rdna3, TranscendentalResults) {
  const Instruction root = {v_sqrt_f32, {v(2)}, {v(0)}}, another = {v_sqrt_f32, {v(4)}, {v(0)}}, use = move(v(3), v(2));
  expect_needed({root}, {depctr(0x0fff)}, {use}, "transcendental", kRdna3);
  expect_needed(Program{root} + others(5), others(1), {use}, "transcendental", kRdna3);
  expect_needed({root, another}, {another}, {use}, "transcendental", kRdna3);
}

TEST(Rdna3, ForwardingAcrossAChangeOfExec) {
  const Program first = {move(v(2), v(0))}, second = {scalar_move(kExec, c(~0u)), move(v(3), v(0))};
  const Program use = {{v_add_f32, {v(4)}, {v(2), v(3)}}};
  expect_needed(first + second, {depctr(0x0fff)}, use, "change of EXEC", kRdna3);
  expect_needed(first + others(2), others(1), second + use, "change of EXEC", kRdna3);
  expect_needed(first + second + others(4), others(1), use, "change of EXEC", kRdna3);
  expect_runs(first + second + use, machine_of(kGfx1100, 32));
}

TEST(Rdna3, OverwrittenLaneMasks) {
  const auto select = [](Operand mask) { return Instruction{v_cndmask_b32, {v(2)}, {v(0), v(1), mask}}; };
  const auto compare = [](Operand mask) { return Instruction{v_cmp_eq_u32, {mask}, {v(0), v(1)}}; };
  const Instruction write = scalar_move(s(10), c(0)), read = scalar_move(s(12), s(10));
  expect_needed({select(s(10)), write}, {depctr(0xfffe)}, {read}, "the SALU has overwritten", kRdna3);
  expect_needed({select(s(10))}, {move(v(3), s(0))}, {write, read}, "the SALU has overwritten", kRdna3);
  expect_needed({select(s(10)), compare(s(10)), depctr(0xfffd)}, {depctr(0xf1ff)}, {read}, "the VALU has overwritten",
                kRdna3);
  expect_needed({select(kVcc), compare(kVcc), depctr(0xf1ff)}, {depctr(0xfffd)}, {select(kVcc)},
                "the VALU has overwritten", kRdna3);
  expect_runs({select(s(10)), write, read}, machine_of(kGfx1100, 32));
}

TEST(Rdna3, WhetherOtherInstructionsWaitForALaneMaskIsUnconfirmed) {
  const Instruction select = {v_cndmask_b32, {v(2)}, {v(0), v(1), s(10)}}, read = scalar_move(s(12), s(10));
  const Program by_salu = {select, scalar_move(s(10), c(0))}, by_valu = {select, {v_cmp_eq_u32, {s(10)}, {v(0), v(1)}}};
  Machine machine = kRdna3;
  expect_fault(by_salu + Program{store(v(0)), read}, "the SALU has overwritten", machine);
  expect_fault(by_valu + Program{read}, "the VALU has overwritten", machine);
  machine.options.unconfirmed_errata = false;
  expect_needed(by_salu, {store(v(0))}, {read}, "the SALU has overwritten", machine);
  expect_runs(by_valu + Program{read}, machine);
}

TEST(Rdna3, PermlaneAfterCmpx) {
  expect_needed({{v_cmpx_eq_u32, {kExec}, {v(0), v(0)}}}, {{v_nop}}, {{v_permlane64_b32, {v(2)}, {v(0)}}},
                "after v_cmpx", kRdna3);
}

TEST(Rdna3, ParameterLoads) {
  const Program start = {scalar_move(kM0, c(0))}, use = start + Program{move(v(3), v(2))};
  expect_needed(use + others(1), others(1), {load_parameter(v(2), 2)}, "wait_vdst", kRdna3);
  const Program out_of_order = use + Program{{v_sqrt_f32, {v(4)}, {v(0)}}} + others(3);
  expect_fault(out_of_order + Program{load_parameter(v(2), 1)}, "wait_vdst", kRdna3);
  expect_runs(out_of_order + Program{load_parameter(v(2), 0)}, kRdna3);
  expect_needed(start + Program{store(v(0))}, {depctr(0xffe3)}, {load_parameter(v(0), 0)}, "memory instruction",
                kRdna3);
  const Instruction interpolate = {
      .opcode = v_interp_p10_f32, .dst = {v(4)}, .src = {v(2), v(0), v(2)}, .interpolation = {.wait = 1}};
  expect_needed(start + Program{load_parameter(v(2), 0)}, {load_parameter(v(3), 0)}, {interpolate}, "expcnt", kRdna3);
}

TEST(Rdna3, GivingUpTheVgprs) {
  const Instruction deallocate = {s_sendmsg, {}, {}, enc::message::kDeallocateVgprs};
  expect_needed({}, {nops(1)}, {deallocate}, "s_nop", kRdna3);
  expect_needed({{scratch_store_dword, {}, {kOff, kOff, v(0)}}}, {{s_waitcnt_vscnt, {}, {kNull}}},
                {nops(1), deallocate}, "scratch stores", kRdna3);
}

TEST(Rdna3, APendingLoadHoldsInactiveLanes) {
  const auto set_exec = [](uint32_t lanes) { return Instruction{s_mov_b64, {kExec}, {c(lanes)}}; };
  const Program before = {set_exec(1), load(v(2)), set_exec(2)};
  expect_needed(before, {{s_waitcnt}}, {move(v(2), c(0))}, "vmcnt", kRdna3);
  expect_runs(before + Program{move(v(2), c(0))});
}

TEST(Rdna3, StoresNeedAWaitBeforeABarrierInCuModeToo) {
  Machine machine = kRdna3;
  machine.waves = 2;
  const Program after = {{s_barrier}, {v_xor_b32, {v(1)}, {c(256), v(1)}}, load(v(2))};
  expect_needed({store(v(0))}, {{s_waitcnt_vscnt, {}, {kNull}}}, after, "vscnt(0)", machine);
  machine.config.wgp_mode = false;
  expect_needed({store(v(0))}, {{s_waitcnt_depctr, {}, {}, 0xffe3}}, after, "vscnt(0)", machine);
}

TEST(Rdna3, WideMultiplyOverlap) {
  expect_fault({{v_mad_u64_u32, {v(1), kNull}, {v(0), v(2), c(0)}}}, "overlap a multiplicand", kRdna3);
  expect_runs({{v_mad_u64_u32, {v(3), kNull}, {v(0), v(2), v(3)}}}, kRdna3);
}

TEST(Rdna3, AComputeWave32NeedsSixteenSgprs) {
  Gpu gpu({}, kGfx1100);
  std::vector<uint32_t> code = assemble({}, 32, kGfx1100);
  code.resize(64, enc::kCodeEndWord);
  const uint64_t address = gpu.memory.map({reinterpret_cast<uint8_t*>(code.data()), code.size() * 4});
  gpu.registers.set(reg::kComputePgmLo, static_cast<uint32_t>(address >> 8));
  gpu.registers.set(reg::kComputePgmRsrc1, reg::rsrc1_cs::kMemOrdered(1));
  gpu.registers.set(reg::kComputeDispatchInitiator, reg::dispatch_initiator::kCsW32En(1));
  for (uint32_t axis = 0; axis < 3; ++axis) gpu.registers.set(reg::kComputeNumThreadX + 4 * axis, 1);
  gpu.registers.set(reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(15));
  EXPECT_THAT([&] { dispatch(gpu, {1, 1, 1}); }, testing::ThrowsMessage<Fault>(HasSubstr("at least 16")));
  gpu.registers.set(reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(15) | reg::rsrc2_cs::kTgidXEn(1));
  EXPECT_NO_THROW(dispatch(gpu, {1, 1, 1}));
}

TEST(Rdna3, Instructions) {
  EXPECT_EQ(results(kRdna3, {{v_permlane64_b32, {v(2)}, {v(0)}}})[3], 35u);
  EXPECT_EQ(results(kRdna3, {{v_minmax_u32, {v(2)}, {v(0), c(9), c(4)}}})[20], 9u);
  EXPECT_EQ(
      results(kRdna3,
              {{v_dot4_i32_iu8, {v(2)}, {c(0xff), c(0xff), v(0)}, 0, Form::Native, {.neg = 1, .op_sel_hi = 7}}})[0],
      -255u);
  Instruction to_high_half = {v_mov_b16, {v(2)}, {v(0)}, 0, Form::Dpp16, {.op_sel = 8}};
  to_high_half.dpp.control = enc::dpp::kRowXorMask | 1;
  EXPECT_EQ(results(kRdna3, {move(v(2), c(7)), to_high_half})[4], 0x50007u);
  const Instruction sum = {.opcode = v_add3_u32,
                           .dst = {v(2)},
                           .src = {v(0), v(1), c(1)},
                           .form = Form::Vop3Dpp16,
                           .dpp = {enc::dpp::kRowShare | 2}};
  EXPECT_EQ(results(kRdna3, {sum})[5], 2 + 20 + 1u);
}

TEST(Rdna3, APairReadsBeforeItWrites) {
  const enc::Encoded exchange = enc::encode_dual(kGfx1100, 32, move(v(0), v(1)), move(v(1), v(0)));
  std::vector<uint32_t> code(exchange.span().begin(), exchange.span().end());
  const Instruction store_v1_at_v0 = with({buffer_store_dword, {}, {v(0), s(0), kNull, v(1)}}, {.offen = true});
  for (const uint32_t word : assemble({store_v1_at_v0}, 32, kGfx1100)) code.push_back(word);
  Machine machine = machine_of(kGfx1100, 32);
  ASSERT_EQ(machine.run_words(code), "");
  EXPECT_EQ(machine.buffer[5], 5u);
  EXPECT_THAT(Machine(kRdna3).run_words(code), HasSubstr("needs wave32"));
}

}  // namespace
}  // namespace kiln::sim::test

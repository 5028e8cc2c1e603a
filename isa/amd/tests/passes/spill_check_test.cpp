// Faults that a spiller could make and that leave valid SSA form with all slots in order.
#include <gmock/gmock.h>

#include <algorithm>

#include "ir/diagnostic.h"
#include "isa/amd/machine_passes.h"
#include "isa/amd/spill/check.h"

namespace kiln::amd {
namespace {

struct Spilled {
  explicit Spilled(std::string_view text) {
    parse_machine(text, state);
    before = state.program;
    run_machine_pass("spill", state);
  }

  /// The last of its kind.
  Instr& last(auto kind) {
    const std::span code = std::span(state.program.code);
    const auto found = std::find_if(code.rbegin(), code.rend(), [&](const Instr& instr) { return instr.is(kind); });
    if (found == code.rend()) throw std::out_of_range("no such instruction");
    return *found;
  }
  std::span<Operand> sources(auto kind) { return state.program.sources(last(kind)); }

  void expect_found(const char* message) {
    EXPECT_NO_THROW(check(state)) << "the other checks were meant to miss this";
    EXPECT_THAT([&] { check_spilling(before, state.program); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }

  MachineState state;
  Program before;
};

constexpr std::string_view kTwoValues = R"(machine gfx1030 force_spill
  %v0 = v_mov_b32 0
  %v1 = v_mov_b32 1
  ds_write_b32 %v0, %v1
)";

TEST(SpillChecker, FindsAReadOfAnotherFill) {
  Spilled spilled(kTwoValues);
  std::swap(spilled.sources(Opcode::ds_write_b32)[0], spilled.sources(Opcode::ds_write_b32)[1]);
  spilled.expect_found("it reads another value");
}

TEST(SpillChecker, FindsOneFillThatStandsForTwoValues) {
  Spilled spilled(kTwoValues);
  spilled.sources(Opcode::ds_write_b32)[1] = spilled.sources(Opcode::ds_write_b32)[0];
  spilled.expect_found("it reads another value");
}

TEST(SpillChecker, FindsAnotherConstant) {
  Spilled spilled(R"(machine gfx1030 force_spill
  %v0 = copy 7
  ds_write_b32 %v0, %v0
)");
  spilled.sources(Pseudo::Copy)[0].id = 8;
  spilled.expect_found("it reads another value");
}

TEST(SpillChecker, FindsALoadOfTheNeighbouringDescriptor) {
  Spilled spilled(R"(machine gfx1030 force_spill
  %s0:s0, %s1:s1 = launch
  %s3x4 = s_load_dwordx4 %s0+%s1, null offset=32 read_only
  %v4 = buffer_load_dword _, %s3x4, 0
  ds_write_b32 %v4, %v4
)");
  ASSERT_EQ(spilled.last(Opcode::s_load_dwordx4).immediate, 32);
  spilled.last(Opcode::s_load_dwordx4).immediate = 48;
  spilled.expect_found("it makes another value");
}

TEST(SpillChecker, FindsAPhiThatJoinsTwoValues) {
  Spilled spilled(R"(machine gfx1030 max_vgprs=4
  %v0 = v_mov_b32 0
  %v1 = v_mov_b32 1
  ds_write_b32 %v1, %v1
  -> b1, s_cbranch_execz b2
b1:
  %v2+%v3+%v4 = scratch_load_dwordx3 _, _
  ds_write2_b32 %v2, %v3, %v4
  -> b3
b2:
b3:
  ds_write_b32 %v0, %v0
)");
  spilled.sources(Pseudo::Phi)[1].id = 1;
  spilled.expect_found("it reads another value");
}

}  // namespace
}  // namespace kiln::amd

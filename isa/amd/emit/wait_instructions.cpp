#include "isa/amd/emit/wait_instructions.h"

#include <utility>

namespace kiln::amd {
namespace {

struct SplitWait {
  enc::WaitCounter counter;
  Opcode alone;
  Opcode with_lds = Opcode::s_nop;
};

/// LDS comes after the counters that can take its wait along.
constexpr auto kSplitWaits = std::to_array<SplitWait>({
    {enc::WaitCounter::Vm, Opcode::s_wait_loadcnt, Opcode::s_wait_loadcnt_dscnt},
    {enc::WaitCounter::Vs, Opcode::s_wait_storecnt, Opcode::s_wait_storecnt_dscnt},
    {enc::WaitCounter::Lgkm, Opcode::s_wait_dscnt},
    {enc::WaitCounter::Sample, Opcode::s_wait_samplecnt},
    {enc::WaitCounter::Km, Opcode::s_wait_kmcnt},
    {enc::WaitCounter::Exp, Opcode::s_wait_expcnt},
});

}  // namespace

void CounterWaits::append_to(Buffer<Instr>& code, Program& program, ir::SourceLine line) const {
  using enum enc::WaitCounter;
  const auto append = [&](Opcode opcode, int32_t immediate) {
    code.push_back({.opcode = opcode, .line = line, .immediate = immediate});
  };
  if (program.chip->has(Opcode::s_waitcnt)) {
    const enc::WaitCounts counts{.vm = of(Vm), .exp = of(Exp), .lgkm = of(Lgkm)};
    if (counts != enc::WaitCounts{}) append(Opcode::s_waitcnt, enc::pack_waitcnt(*program.chip, counts));
    if (of(Vs) == kNoWait) return;
    const Operand null = Operand::fixed(enc::code::kNull);
    Instr& stores = code.push_back(program.make(Opcode::s_waitcnt_vscnt, Pseudo::None, {}, {&null, 1}));
    stores.line = line;
    stores.immediate = of(Vs);
    return;
  }
  uint8_t lds = of(Lgkm);
  for (const auto& [counter, alone, with_lds] : kSplitWaits) {
    const uint8_t count = counter == Lgkm ? lds : of(counter);
    if (count == kNoWait) continue;
    if (with_lds != Opcode::s_nop && lds != kNoWait) {
      append(with_lds, enc::pack_wait_pair(count, std::exchange(lds, kNoWait)));
    } else {
      append(alone, count);
    }
  }
}

}  // namespace kiln::amd

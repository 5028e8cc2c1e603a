// Runs programs that tests write instruction by instruction.
#pragma once

#include <gmock/gmock.h>

#include <bit>
#include <string>
#include <vector>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/print.h"
#include "isa/amd/registers/descriptors.h"
#include "sim/workgroup.h"

namespace kiln::sim::test {

using enum enc::Opcode;
using enc::Form;
using enc::Instruction;
using enc::kExec;
using enc::kNull;
using enc::kVcc;
using enc::Operand;
using testing::HasSubstr;
using Program = std::vector<Instruction>;

inline constexpr Operand kOff;
constexpr Operand s(unsigned number) { return enc::sgpr(number); }
constexpr Operand v(unsigned number) { return enc::vgpr(number); }
inline Operand c(uint32_t bits) { return enc::constant(bits); }
constexpr uint32_t f(float value) { return std::bit_cast<uint32_t>(value); }

inline Instruction wait(enc::WaitCounts counts, const enc::Chip& chip = enc::kGfx1030) {
  return {s_waitcnt, {}, {}, enc::pack_waitcnt(chip, counts)};
}
inline Instruction with(Instruction instruction, enc::MemoryFields memory) {
  instruction.memory = memory;
  return instruction;
}
// To and from the machine's buffer, by default each lane's own dword.
inline Instruction load(Operand to, enc::MemoryFields memory = {.offen = true}) {
  return with({buffer_load_dword, {to}, {memory.offen ? v(1) : kOff, s(0), c(0)}}, memory);
}
inline Instruction store(Operand from, enc::MemoryFields memory = {.offen = true}) {
  return with({buffer_store_dword, {}, {memory.offen ? v(1) : kOff, s(0), c(0), from}}, memory);
}
inline Program operator+(Program first, const Program& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Adds s_endpgm.
inline std::vector<uint32_t> assemble(const Program& program, unsigned wave_size,
                                      const enc::Chip& chip = enc::kGfx1030) {
  std::vector<uint32_t> words;
  for (Instruction instruction : program + Program{{s_endpgm}}) {
    enc::choose_shortest_form(chip, instruction);
    const bool lacks_zero =
        chip.format(instruction.opcode) == enc::Format::Mubuf && !chip.has(enc::Feature::ConstantBufferOffsets);
    if (lacks_zero && instruction.src[2] == c(0)) instruction.src[2] = kNull;
    const enc::Encoded encoded = enc::encode(chip, wave_size, instruction);
    EXPECT_STREQ(encoded.error, nullptr) << enc::print(chip, wave_size, instruction);
    words.insert(words.end(), encoded.span().begin(), encoded.span().end());
  }
  return words;
}

// Waves start with all lanes on, and with:
//   s[0:3] a descriptor of `buffer`   s[4:5] its address   s6 the wave's index   s7 its scratch offset   s8 the group's
//   index v0 the lane's index in the group  v1 four times that
class Machine final : StageHooks {
 public:
  ShaderConfig config = {.rsrc1 = reg::rsrc1::kVgprs(3) | reg::rsrc1::kFloatMode(0xc0) | reg::rsrc1::kDx10Clamp(1),
                         .wgp_mode = true,
                         .lds_bytes = 1024};
  const enc::Chip* chip = &enc::kGfx1030;
  Options options;
  unsigned waves = 1;
  unsigned groups = 1;  // One after another.
  LaneMask helper_lanes = 0;
  unsigned padding_words = 64;
  std::vector<uint32_t> buffer = std::vector<uint32_t>(256);
  Counters counters;

  // Both give the fault, or nothing.
  std::string run(const Program& program) { return run_words(assemble(program, config.wave_size, *chip)); }
  std::string run_words(std::vector<uint32_t> code) {
    Gpu gpu(options, *chip);
    code.resize(code.size() + padding_words, enc::kCodeEndWord);
    config.address = map(gpu, code);
    const uint64_t address = map(gpu, buffer);
    try {
      Shader shader(gpu, config);
      Workgroup group(shader, this);
      for (unsigned index = 0; index < groups; ++index) {
        group.reset(waves);
        for (unsigned i = 0; i < waves; ++i) launch(group.wave(i), address, index);
        group.run();
      }
    } catch (const Fault& fault) {
      return fault.what();
    }
    counters = gpu.counters;
    return "";
  }

 private:
  static uint64_t map(Gpu& gpu, std::vector<uint32_t>& words) {
    return gpu.memory.map({reinterpret_cast<uint8_t*>(words.data()), words.size() * 4});
  }

  void launch(Wave& wave, uint64_t address, uint32_t group) const {
    const auto [low, high, bytes, format] = wave.gpu.layout.buffer_descriptor(address, 0, buffer.size() * 4);
    const uint32_t sgprs[] = {low, high, bytes, format, low, high, wave.index, wave.scratch_offset(), group};
    for (unsigned i = 0; i < std::size(sgprs); ++i) wave.set_sgpr(i, sgprs[i]);
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      wave.vgpr(0).set(lane, {wave.index * wave.size + lane});
      wave.vgpr(1).set(lane, {4 * (wave.index * wave.size + lane)});
    }
    wave.set_exec(wave.all_lanes());
    wave.helper_lanes = helper_lanes;
  }

  void on_export(Wave&, const Export&) override {}
  void on_message(Wave&, uint16_t, Word) override {}
  void on_end(Wave&) override {}
};

// The program is `before`, `cure`, `after`; without the cure it must stop for that reason.
inline void expect_needed(const Program& before, const Program& cure, const Program& after, const char* reason,
                          const Machine& machine = {}) {
  EXPECT_THAT(Machine(machine).run(before + after), HasSubstr(reason));
  EXPECT_EQ(Machine(machine).run(before + cure + after), "");
}
inline void expect_fault(const Program& program, const char* reason, Machine machine = {}) {
  EXPECT_THAT(machine.run(program), HasSubstr(reason));
}
inline void expect_runs(const Program& program, Machine machine = {}) { EXPECT_EQ(machine.run(program), ""); }

inline Instruction move(Operand to, Operand from) { return {v_mov_b32, {to}, {from}}; }

inline const Program kSetUpScratch = {
    {s_mov_b32, {s(10)}, {c(kScratchRing >> 32)}},
    {s_setreg_b32, {}, {s(7)}, enc::hwreg::field(enc::hwreg::kFlatScratchLo)},
    {s_setreg_b32, {}, {s(10)}, enc::hwreg::field(enc::hwreg::kFlatScratchHi)},
};

}  // namespace kiln::sim::test

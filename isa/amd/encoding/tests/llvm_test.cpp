// The whole opcode table against LLVM: every opcode in every form, with random operands and fields. Whatever the
// encoder accepts must decode to itself, and llvm-mc must make the same words of our text.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/dual.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/print.h"

namespace kiln::enc {
namespace {

struct Target {
  const Chip* chip;
  unsigned wave_size;
};

std::ostream& operator<<(std::ostream& out, const Target& target) {
  return out << target.chip->name << "_wave" << target.wave_size;
}

// Makes instructions that are often legal.
class Generator {
 public:
  explicit Generator(Target target) : chip_(*target.chip), wave_size_(target.wave_size), random_(wave_size_) {}

  Instruction make(Opcode opcode, Form form) {
    const OpcodeInfo& op = info(opcode);
    Instruction result{.opcode = opcode, .form = form};
    for (unsigned i = 0; i < op.destination_count; ++i) result.dst[i] = operand(op.destinations[i]);
    for (unsigned i = 0; i < op.source_count; ++i) result.src[i] = operand(op.sources[i]);
    if (op.tied_source >= 0) result.src[op.tied_source] = result.dst[0];
    if (op.has(kImmediate)) result.immediate = immediate(opcode);
    if (opcode == Opcode::s_barrier_signal) result.src[0] = constant(kWorkgroupBarrier);
    if (op.unit == Unit::Valu) fill_valu(result);
    if (op.has(kLoad | kStore | kAtomic) || op.unit == Unit::Lds) fill_memory(result);
    if (chip_.has(Feature::CacheScopes) && (op.unit == Unit::Vmem || op.has(kLoad))) fill_scope(result);
    if (op.unit == Unit::Export) result.exp = {byte(64), coin(), coin(), coin()};
    for (Operand& source : result.src) source = op.unit == Unit::Export && coin() ? Operand{} : source;
    return result;
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  uint8_t byte(unsigned limit) { return static_cast<uint8_t>(below(limit)); }
  bool coin() { return below(2); }
  uint8_t rarely(unsigned limit) { return below(5) == 0 ? byte(limit) : 0; }

  int32_t immediate(Opcode opcode) {
    if (opcode == Opcode::s_waitcnt) return pack_waitcnt(chip_, {byte(80), byte(10), byte(80)});
    if (opcode == Opcode::s_barrier_wait) return static_cast<uint16_t>(kWorkgroupBarrier);
    if (opcode == Opcode::s_sendmsg_rtn_b64) return message::kGetRealTime;
    return static_cast<int32_t>(below(65536)) - (info(opcode).has(kSignedImmediate) ? 32768 : 0);
  }

  Operand scalar_register(unsigned dwords) {
    constexpr Operand kSpecial[] = {kVcc, kVccHi, kExec, kExecHi, kM0, kNull, trap_register(7)};
    return below(5) == 0 ? kSpecial[below(7)] : sgpr(below(106) & -std::clamp(dwords, 1u, 4u));
  }

  Operand operand(OperandShape shape) {
    const Operand any_literal = literal(random_() & (shape.is_16_bit() ? 0xffff : ~0u));
    switch (shape.kind) {
      case OperandKind::None: return {};
      case OperandKind::Vgpr: return vgpr(below(256));
      case OperandKind::Literal: return any_literal;
      case OperandKind::Sgpr: return scalar_register(shape.dwords);
      case OperandKind::LaneMask: return below(4) ? kVcc : scalar_register(wave_size_ / 32);
      default: break;
    }
    const Operand choices[] = {scalar_register(shape.dwords), any_literal, sgpr(code::kZero + below(81)),
                               sgpr(code::kFirstFloat + below(9))};
    return shape.kind == OperandKind::Any && coin() ? vgpr(below(256)) : choices[below(4)];
  }

  void fill_valu(Instruction& result) {
    const OpcodeInfo& op = info(result.opcode);
    const Format format = chip_.format(result.opcode);
    if (writes_only_exec(chip_, op)) result.dst[0] = kExec;
    if (is_swap(result.opcode)) result.dst[1] = result.src[0];
    if (op.has(kInterpolates))
      result.interpolation = {byte(33), byte(4), InterpolationParameter(below(3)), format == Format::Vop3 && coin()};
    if (format == Format::Vinterp) result.interpolation.wait = byte(8);
    if (coin())
      result.modifiers = {rarely(8), rarely(8), rarely(16), 0, rarely(8), rarely(2) != 0, OutputModifier(rarely(4))};
    if (format == Format::Vop3p) result.modifiers.op_sel_hi = coin() ? byte(8) : (1 << op.source_count) - 1;
    result.sdwa = {{SdwaSelect(below(7)), SdwaSelect(below(7))},
                   rarely(1 << std::min<int>(op.source_count, 2)),
                   SdwaSelect(below(7)),
                   SdwaUnused(below(3))};
    result.dpp = {below(is_dpp8(result.form) ? 1 << 24 : 0x170), byte(16), byte(16), coin(), coin()};
  }

  void fill_memory(Instruction& result) {
    const OpcodeInfo& op = info(result.opcode);
    const Format format = chip_.format(result.opcode);
    MemoryFields& memory = result.memory;
    if (format == Format::Ldsdir) {
      result.interpolation = {
          .attribute = byte(33), .channel = byte(4), .wait = byte(16), .waits_for_memory_sources = coin()};
      return;
    }
    memory.offset = op.has(kTwoOffsets) ? below(300) : static_cast<int32_t>(below(9000)) - 4300;
    if (below(8) == 0) memory.offset *= 2048;
    memory.second_offset = op.has(kTwoOffsets) ? below(300) : 0;
    if (op.unit == Unit::Lds) return;
    memory.glc = coin();
    memory.dlc = rarely(2);
    if (op.unit == Unit::Smem) return;
    memory.slc = coin();
    memory.tfe = rarely(2);
    if (op.has(kAtomic))
      result.dst[0] = !memory.glc ? Operand{} : format < Format::Global ? result.src[3] : result.dst[0];
    if (coin() || format == Format::Mimg) result.src[0] = {};
    if (format >= Format::Global) {
      if (coin()) result.src[1] = {};
    } else if (format == Format::Mimg) {
      fill_image(result);
    } else {
      memory.offen = coin();
      memory.idxen = coin();
      memory.format = byte(128);
    }
  }

  void fill_scope(Instruction& result) {
    MemoryFields& memory = result.memory;
    memory.glc &= info(result.opcode).has(kAtomic);
    memory.slc = memory.dlc = false;
    memory.scope = Scope(below(4));
    memory.temporal = TemporalHint(coin() ? below(8) : 0);
  }

  void fill_image(Instruction& result) {
    ImageFields& image = result.image;
    image = {.dmask = byte(coin() ? 4 : 16),
             .dim = ImageDim(below(8)),
             .unorm = coin(),
             .a16 = below(4) == 0,
             .d16 = below(4) == 0,
             .lwe = below(8) == 0};
    if (!chip_.has(Feature::ImageDimensions)) image.dim = coin() ? ImageDim::D2 : ImageDim::D2Array;
    image.address_count = image_address_count(result.opcode, image.dim, image.a16);
    const unsigned first = below(240);
    const bool scattered = coin();
    for (unsigned i = 0; i < image.address_count; ++i)
      image.addresses[i] = scattered && i + 1 < chip_.max_scattered_addresses ? byte(256) : first + i;
  }

  const Chip& chip_;
  unsigned wave_size_;
  std::mt19937 random_;
};

bool has_llvm() {
  return std::system("llvm-mc-22 --version >/dev/null 2>&1 && llvm-objcopy-22 --version >/dev/null 2>&1") == 0;
}

// The words that llvm-mc makes of the text; none if it refuses, in which case it has said why.
std::vector<uint32_t> assemble(const std::string& text, Target target) {
  const std::string base = fmt::format("{}kiln-encoding-{}", testing::TempDir(), std::random_device()());
  std::ofstream(base + ".s") << text;
  const std::string command = fmt::format(
      "llvm-mc-22 -triple=amdgcn -mcpu={2} -mattr=+wavefrontsize{1}{3} -filetype=obj {0}.s -o {0}.o && "
      "llvm-objcopy-22 -O binary --only-section=.text {0}.o {0}.bin",
      base, target.wave_size, target.chip->name, target.chip->has(Feature::HalfRegisters) ? ",+real-true16" : "");
  std::vector<uint32_t> words;
  if (std::system(command.c_str()) == 0) {
    words.resize(std::filesystem::file_size(base + ".bin") / 4);
    std::ifstream(base + ".bin", std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
  }
  for (const char* extension : {".s", ".o", ".bin"}) std::filesystem::remove(base + extension);
  return words;
}

struct Sample {
  std::string text;
  Encoded encoded;
  bool assembles;
};

constexpr unsigned kSamplesPerForm = 12, kAttempts = 3000;

// Adds what `attempt` gives when the encoder accepts it, and says whether that ever happened.
bool collect(std::vector<Sample>& samples, unsigned wanted, auto attempt) {
  const size_t before = samples.size();
  for (unsigned i = 0; i < kAttempts && samples.size() < before + wanted; ++i) attempt();
  return samples.size() > before;
}

bool llvm_lacks(const Chip& chip, Opcode opcode, Form form) {
  return is_dpp(form) && chip.format(opcode) == Format::Vopc && !chip.has(Feature::Vop3Dpp);
}

void sample_every_pair(Target target, Generator& generator, std::vector<Sample>& samples) {
  std::vector<Opcode> opcodes;
  for (size_t number = 0; number < kOpcodeCount; ++number) {
    if (can_follow_in_pair(Opcode(number))) opcodes.push_back(Opcode(number));
  }
  for (const Opcode leader : opcodes) {
    for (const Opcode follower : opcodes) {
      if (!can_lead_pair(leader)) continue;
      EXPECT_TRUE(collect(samples, 3,
                          [&] {
                            const Instruction first = generator.make(leader, Form::Native);
                            Instruction second = generator.make(follower, Form::Native);
                            const auto* shared = std::ranges::find_if(first.src, &Operand::is_literal);
                            for (Operand& source : second.src)
                              source = source.is_literal() && shared != first.src.end() ? *shared : source;
                            const Encoded encoded = encode_dual(*target.chip, target.wave_size, first, second);
                            if (!encoded.error)
                              samples.push_back({print_dual(*target.chip, first, second), encoded,
                                                 !assembler_lacks_pair(*target.chip, first, second)});
                          }))
          << name(leader) << " never pairs with " << name(follower);
    }
  }
}

std::vector<Sample> sample_every_opcode(Target target) {
  const Chip& chip = *target.chip;
  Generator generator(target);
  std::vector<Sample> samples;
  for (size_t number = 0; number < kOpcodeCount; ++number) {
    const auto opcode = static_cast<Opcode>(number);
    for (Form form : {Form::Native, Form::Vop3, Form::Sdwa, Form::Dpp16, Form::Dpp8, Form::Vop3Dpp16, Form::Vop3Dpp8}) {
      if (!has_form(chip, opcode, form) || llvm_lacks(chip, opcode, form)) continue;
      EXPECT_TRUE(collect(samples, kSamplesPerForm,
                          [&] {
                            const Instruction instruction = generator.make(opcode, form);
                            const Encoded encoded = encode(chip, target.wave_size, instruction);
                            if (!encoded.error)
                              samples.push_back({print(chip, target.wave_size, instruction), encoded,
                                                 !assembler_lacks(chip, instruction)});
                          }))
          << name(opcode) << " never encodes in form " << static_cast<int>(form);
    }
  }
  if (chip.has(Feature::DualIssue) && target.wave_size == 32) sample_every_pair(target, generator, samples);
  return samples;
}

class EveryOpcode : public testing::TestWithParam<Target> {};
INSTANTIATE_TEST_SUITE_P(Targets, EveryOpcode,
                         testing::Values(Target{&kGfx900, 64}, Target{&kGfx1030, 32}, Target{&kGfx1030, 64},
                                         Target{&kGfx1100, 32}, Target{&kGfx1100, 64}, Target{&kGfx1151, 32},
                                         Target{&kGfx1201, 32}, Target{&kGfx1201, 64}),
                         testing::PrintToStringParamName());

TEST_P(EveryOpcode, DecodesToItself) {
  const Chip& chip = *GetParam().chip;
  const unsigned wave_size = GetParam().wave_size;
  for (const Sample& sample : sample_every_opcode(GetParam())) {
    const Decoded decoded = decode(chip, sample.encoded.span());
    ASSERT_STREQ(decoded.error, nullptr) << sample.text;
    ASSERT_EQ(decoded.size, sample.encoded.size) << sample.text;
    const Instruction& first = decoded.instruction;
    const std::optional<Instruction>& second = decoded.partner;
    ASSERT_EQ(second ? print_dual(chip, first, *second) : print(chip, wave_size, first), sample.text);
    const Encoded again = second ? encode_dual(chip, wave_size, first, *second) : encode(chip, wave_size, first);
    ASSERT_EQ(again.words, sample.encoded.words) << sample.text;
  }
}

TEST_P(EveryOpcode, AssemblesToTheSameWords) {
  if (!has_llvm()) GTEST_SKIP() << "needs llvm-mc-22 and llvm-objcopy-22";
  std::vector<Sample> samples = sample_every_opcode(GetParam());
  const size_t left_out = std::erase_if(samples, [](const Sample& sample) { return !sample.assembles; });
  EXPECT_LT(left_out, samples.size() / 50);
  // Each sample gets a slot of its own, so that one of another size does not shift the rest.
  constexpr size_t kSlotWords = 8;
  std::string text;
  for (const Sample& sample : samples) text += fmt::format("{}\n.balign {}, 0xff\n", sample.text, kSlotWords * 4);
  const std::vector<uint32_t> words = assemble(text, GetParam());
  ASSERT_EQ(words.size(), samples.size() * kSlotWords);
  for (size_t i = 0; i < samples.size(); ++i) {
    std::vector<uint32_t> ours(samples[i].encoded.span().begin(), samples[i].encoded.span().end());
    ours.resize(kSlotWords, ~0u);
    const std::span theirs(&words[i * kSlotWords], kSlotWords);
    EXPECT_TRUE(std::ranges::equal(ours, theirs))
        << fmt::format("{}: ours {:08x}, LLVM's {:08x}", samples[i].text, fmt::join(samples[i].encoded.span(), " "),
                       fmt::join(theirs, " "));
  }
}

TEST_P(EveryOpcode, DisassemblyOfRandomWordsAssemblesToThem) {
  if (!has_llvm()) GTEST_SKIP() << "needs llvm-mc-22 and llvm-objcopy-22";
  std::mt19937 random(GetParam().wave_size);
  std::vector<uint32_t> words(30000);
  const uint32_t branch = encode(*GetParam().chip, 64, {Opcode::s_branch}).words[0];
  for (uint32_t& word : words) word = random() % 50 ? random() : branch | (random() & 0xffff);
  const Disassembly disassembly = disassemble(*GetParam().chip, GetParam().wave_size, words, {.show_words = true});
  EXPECT_GT(disassembly.instructions, 10000u);
  EXPECT_TRUE(assemble(disassembly.text, GetParam()) == words);
}

}  // namespace
}  // namespace kiln::enc

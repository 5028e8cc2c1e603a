// The encoder's short way must give what the full way gives, and accept nothing that the full way refuses.
#include "isa/amd/encoding/plain.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace kiln::enc {
namespace {

/// Mostly of the opcode's shape, but now and then with any operand, form or modifier.
Instruction nearly_plain_instruction(Opcode opcode, std::mt19937& dice) {
  constexpr std::array kOperands{vgpr(0),
                                 vgpr(7),
                                 vgpr(200),
                                 vgpr(255),
                                 sgpr(0),
                                 sgpr(1),
                                 sgpr(100),
                                 sgpr(101),
                                 sgpr(102),
                                 sgpr(105),
                                 kVcc,
                                 kM0,
                                 kNull,
                                 kExec,
                                 kScc,
                                 Operand{},
                                 literal(5),
                                 literal(1000),
                                 literal(12345),
                                 Operand{code::kZero},
                                 Operand{code::kFirstFloat}};
  const auto rarely = [&] { return dice() % 16 == 0; };
  const auto any = [&] { return kOperands[dice() % kOperands.size()]; };
  const OpcodeInfo& op = info(opcode);
  Instruction instruction{opcode};
  const auto usual = [&](OperandShape shape) {
    if (shape.kind == OperandKind::None) return Operand{};
    const bool is_vector = shape.kind == OperandKind::Vgpr || shape.kind == OperandKind::Any;
    return is_vector ? vgpr(dice() % 256) : dice() % 3 == 0 ? kVcc : sgpr(dice() % 104);
  };
  instruction.dst = {dice() % 8 == 0 ? any() : usual(op.destinations[0]), rarely() ? any() : Operand{}};
  for (unsigned n = 0; n < kMaxSources; ++n) {
    if (n < op.source_count) instruction.src[n] = dice() % 2 == 0 ? any() : usual(op.sources[n]);
    if (static_cast<int>(n) == op.tied_source) instruction.src[n] = instruction.dst[0];
    if (rarely()) instruction.src[n] = any();
  }
  instruction.form = static_cast<Form>(dice() % (rarely() ? 7 : 2));
  instruction.immediate = dice() % 2 == 0 ? 0 : static_cast<int32_t>(dice() % 90000) - 10000;
  Modifiers& modifiers = instruction.modifiers;
  for (uint8_t* mask : {&modifiers.neg, &modifiers.abs, &modifiers.op_sel, &modifiers.op_sel_hi, &modifiers.neg_hi})
    *mask = rarely() ? dice() % 9 : 0;
  modifiers.clamp = rarely();
  modifiers.omod = static_cast<OutputModifier>(rarely() ? dice() % 4 : 0);
  instruction.interpolation = {static_cast<uint8_t>(dice() % 36), static_cast<uint8_t>(dice() % 5)};
  return instruction;
}

TEST(PlainEncoding, AgreesWithTheFullWay) {
  std::mt19937 dice(1);
  for (const Chip* chip : {&kGfx900, &kGfx1030, &kGfx1100, &kGfx1201}) {
    unsigned accepted = 0;
    for (size_t number = 0; number < kOpcodeCount; ++number) {
      const auto opcode = static_cast<Opcode>(number);
      for (int trial = 0; trial < (info(opcode).unit <= Unit::Valu ? 600 : 10); ++trial) {
        const Instruction instruction = nearly_plain_instruction(opcode, dice);
        Encoded plain;
        if (!encode_plain(*chip, instruction, plain)) continue;
        ++accepted;
        const Encoded full = encode_in_full(*chip, chip->has(Feature::Wave32) && trial % 2 == 0 ? 32 : 64, instruction);
        ASSERT_EQ(full.error, nullptr) << name(opcode) << " on " << chip->name << ": " << full.error;
        ASSERT_TRUE(std::ranges::equal(plain.span(), full.span())) << name(opcode) << " on " << chip->name;
      }
    }
    EXPECT_GT(accepted, 5000U) << chip->name;
  }
}

}  // namespace
}  // namespace kiln::enc

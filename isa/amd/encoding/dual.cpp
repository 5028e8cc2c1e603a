// The rules and the words of a dual-issue pair.
#include "isa/amd/encoding/dual.h"

#include <algorithm>
#include <utility>

#include "isa/amd/encoding/check.h"

namespace kiln::enc {
namespace {

using enum Opcode;

constexpr uint32_t kDualMask = 0xfc000000, kDualBits = 0xc8000000;
constexpr unsigned kLeadingNumbers = 16;  // The first opcode has a bit less.

struct DualOpcode {
  Opcode opcode;
  uint8_t number;
};

constexpr DualOpcode kDualOpcodes[] = {
    {v_fmac_f32, 0},       {v_fmaak_f32, 1},   {v_fmamk_f32, 2},    {v_mul_f32, 3},
    {v_add_f32, 4},        {v_sub_f32, 5},     {v_subrev_f32, 6},   {v_mul_legacy_f32, 7},
    {v_mov_b32, 8},        {v_cndmask_b32, 9}, {v_max_f32, 10},     {v_min_f32, 11},
    {v_dot2c_f32_f16, 12}, {v_add_nc_u32, 16}, {v_lshlrev_b32, 17}, {v_and_b32, 18}};

template <class Key>
const DualOpcode* find(Key DualOpcode::*member, Key key) {
  const DualOpcode* found = std::ranges::find(kDualOpcodes, key, member);
  return found == std::end(kDualOpcodes) ? nullptr : found;
}

// The source that the second source field holds.
unsigned second_source(Opcode opcode) { return opcode == v_fmamk_f32 ? 2 : 1; }

// Each of the three ports reads one VGPR from a bank. The third has two banks, the others four.
bool share_a_bank(const Instruction& first, const Instruction& second, bool may_share_vgprs) {
  for (unsigned port = 0; port < 3; ++port) {
    const Operand a = first.src[port], b = second.src[port];
    const bool is_one_read =
        may_share_vgprs && a == b && (first.opcode == v_dot2c_f32_f16) == (second.opcode == v_dot2c_f32_f16);
    if (a.is_vgpr() && b.is_vgpr() && (a.code - b.code) % (port == 2 ? 2 : 4) == 0 && !is_one_read) return true;
  }
  return false;
}

bool uses_separate_ports(const Chip& chip, const Instruction& first, const Instruction& second) {
  return chip.has(Feature::DualSharesPorts) && first.opcode == v_mov_b32 && second.opcode == v_mov_b32;
}

// RDNA4 has v_dot2c_f32_f16 only in a pair. Its operands obey the rules of v_fmac_f32's.
const char* check_half(const Chip& chip, Instruction half) {
  if (half.opcode == v_dot2c_f32_f16) half.opcode = v_fmac_f32;
  return check(chip, 32, half);
}

bool is_scalar_value(Operand source) {
  return source.code < code::kFirstVgpr && !source.is_inline_constant() && source != kNull;
}

// The VCC of v_cndmask_b32 counts as one, and so does a literal.
bool reads_two_scalars(const Instruction& half) {
  const auto* one = std::ranges::find_if(half.src, is_scalar_value);
  return std::any_of(one, half.src.end(), [&](Operand other) { return is_scalar_value(other) && other != *one; });
}

const char* check_scalars(const Chip& chip, const Instruction& first, const Instruction& second) {
  std::array<Operand, 2 * kMaxSources> values;
  unsigned count = 0, literals = 0;
  for (const Instruction* half : {&first, &second}) {
    if (reads_two_scalars(*half)) return "one half of a pair reads two scalar values";
    for (const Operand source : half->src) {
      if (!is_scalar_value(source)) continue;
      if (std::count(values.begin(), values.begin() + count, source) != 0) continue;
      values[count++] = source;
      literals += source.is_literal();
    }
  }
  if (literals > 1) return "two different literals";
  return count > chip.constant_bus_limit ? "too many scalar values on the constant bus" : nullptr;
}

uint32_t source_fields(const Chip& chip, const Instruction& half) {
  const Operand second = half.src[second_source(half.opcode)];
  return chip.instruction_set->translate(half.src[0].code) | (second.is_none() ? 0 : second.vgpr_index() << 9);
}

Instruction read_half(const Chip& chip, Opcode opcode, unsigned destination, uint32_t fields) {
  Instruction half{opcode, {vgpr(destination)}, {sgpr(chip.instruction_set->translate(fields & 0x1ff))}};
  if (info(opcode).source_count > 1) half.src[second_source(opcode)] = vgpr(fields >> 9 & 0xff);
  fill_implied_operands(chip, half);
  return half;
}

}  // namespace

bool can_lead_pair(Opcode opcode) {
  const DualOpcode* found = find(&DualOpcode::opcode, opcode);
  return found && found->number < kLeadingNumbers;
}

bool can_follow_in_pair(Opcode opcode) { return find(&DualOpcode::opcode, opcode) != nullptr; }

const char* check_dual(const Chip& chip, unsigned wave_size, const Instruction& first, const Instruction& second) {
  if (!chip.has(Feature::DualIssue) || wave_size != 32) return "dual issue needs wave32, on a chip that has it";
  if (!can_lead_pair(first.opcode) || !can_follow_in_pair(second.opcode)) return "the opcode cannot be paired so";
  for (const Instruction* half : {&first, &second}) {
    if (half->form != Form::Native) return "a pair takes the 32-bit forms only";
    if (const char* error = check_half(chip, *half)) return error;
  }
  if ((first.dst[0].code - second.dst[0].code) % 2 == 0) return "a pair needs one even and one odd destination";
  if (!uses_separate_ports(chip, first, second) && share_a_bank(first, second, chip.has(Feature::DualSharesPorts)))
    return "a pair reads one VGPR bank twice through the same port";
  if (chip.has(Feature::DualOverwriteHazard) && std::ranges::count(second.src, first.dst[0]) != 0)
    return "the first of a pair overwrites a source of the second";
  return check_scalars(chip, first, second);
}

Encoded encode_dual(const Chip& chip, unsigned wave_size, const Instruction& first, const Instruction& second) {
  Encoded out{.error = check_dual(chip, wave_size, first, second)};
  for (const Instruction* half : {&first, &second}) out.error = out.error ? out.error : check_assemblable(chip, *half);
  if (out.error) return out;
  const auto number = [](const Instruction& half) -> uint32_t {
    return find(&DualOpcode::opcode, half.opcode)->number;
  };
  out.words = {kDualBits | number(first) << 22 | number(second) << 17 | source_fields(chip, first),
               first.dst[0].vgpr_index() << 24 | second.dst[0].vgpr_index() / 2 << 17 | source_fields(chip, second)};
  out.size = 2;
  for (const Instruction* half : {&first, &second}) {
    const auto* literal = std::ranges::find_if(half->src, &Operand::is_literal);
    if (literal != half->src.end() && out.size == 2) out.words[out.size++] = literal->literal;
  }
  return out;
}

// LLVM lets no two halves share a VGPR, and counts VCC once more where v_cndmask_b32 implies it.
bool assembler_lacks_pair(const Chip& chip, const Instruction& first, const Instruction& second) {
  const bool implies_vcc = first.opcode == v_cndmask_b32 || second.opcode == v_cndmask_b32;
  if (implies_vcc && (first.src[0] == kVcc || second.src[0] == kVcc)) return true;
  return !uses_separate_ports(chip, first, second) && share_a_bank(first, second, false);
}

bool is_dual(const Chip& chip, uint32_t first_word) {
  return chip.has(Feature::DualIssue) && (first_word & kDualMask) == kDualBits;
}

Decoded decode_dual(const Chip& chip, std::span<const uint32_t> words) {
  const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
  const DualOpcode* first = find<uint8_t>(&DualOpcode::number, word(0) >> 22 & 15);
  const DualOpcode* second = find<uint8_t>(&DualOpcode::number, word(0) >> 17 & 31);
  if (!first || !second) return {.error = "an unknown opcode"};
  const unsigned destination = word(1) >> 24;
  Decoded out{.instruction = read_half(chip, first->opcode, destination, word(0)), .size = 2};
  Instruction& partner =
      out.partner.emplace(read_half(chip, second->opcode, (word(1) >> 16 & 0xfe) | (~destination & 1), word(1)));
  for (Instruction* half : {&out.instruction, &partner}) {
    for (Operand& source : half->src) {
      if (!source.is_literal()) continue;
      source.literal = word(2);
      out.size = 3;
    }
  }
  if (out.size > words.size()) out.error = "the code ends inside an instruction";
  return out;
}

}  // namespace kiln::enc

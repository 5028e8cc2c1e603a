// Turns allocated blocks into one row of the chip's instructions. Phis and launches vanish, since the allocator has put
// their values in place. The moves of an edge go at the end of its block, and those of a taken branch get code of their
// own unless they are harmless on the other path. Every block keeps its label and its branch, for `branches` to thin
// out.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "isa/amd/allocate/parallel_copy.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/forward_words.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"

namespace kiln::amd {
namespace {

using enum Opcode;
using Operands = std::initializer_list<Operand>;

Operand sgpr(uint32_t number, uint8_t size = 1) { return Operand::fixed(static_cast<Location>(number), size); }

class Flattener {
 public:
  Flattener(Program& program, FlatCode& flat) : program_(program), flat_(flat) {}

  /// A block's label is its number.
  void run() {
    flat_.code.clear();
    flat_.spills = flat_.fills = 0;
    flat_.label_count = static_cast<uint32_t>(program_.blocks.size());
    const uint32_t no_pixels = flat_.label_count++;
    no_pixels_label_ = no_pixels;
    emit_prologue();
    for (uint32_t number = 0; number < program_.blocks.size(); ++number) {
      const Block& block = program_.blocks[number];
      label(number);
      for (uint32_t at = block.code.first + block.phi_count; at < block.code.last; ++at) {
        const Instr& instr = program_.code[at];
        if (!instr.is(Pseudo::Word) || !forward_word(program_, instr, slice(program_.code, {at + 1, block.code.last})))
          expand(instr);
      }
      leave(block, number + 1);
    }
    if (!exits_early_) return;
    label(no_pixels);
    emit(masks::kMove.in(program_), {program_.exec()}, {Operand::constant(0, program_.mask_size())});
    Instr& nothing = emit(Opcode::exp, {}, {{}, {}, {}, {}});
    nothing.immediate = program_.empty_export_target;
    nothing.marks = mark::kDone;
    emit(s_endpgm, {}, {});
  }

 private:
  Instr& emit(Opcode opcode, Operands results, Operands sources) {
    return flat_.code.push_back(program_.make(opcode, Pseudo::None, results, sources));
  }
  void label(uint32_t number) {
    flat_.code.push_back({.pseudo = Pseudo::Label, .immediate = static_cast<int32_t>(number)});
    scratch_base_.reset();
  }
  void jump(Opcode opcode, uint32_t to, bool optional = false) {
    flat_.code.push_back(
        {.opcode = opcode, .immediate = static_cast<int32_t>(to), .marks = optional ? uint32_t{mark::kOptional} : 0});
  }

  void emit_prologue() {
    if (program_.scratch_bytes() == 0) return;
    if (!program_.chip->has(enc::Feature::ScratchBaseAtLaunch)) find_scratch();
    // A merged wave starts with no EXEC of its own, and its launch VGPRs may be spilled.
    if (program_.is_merged && program_.use[Bank::Vector].slots != 0) {
      emit(masks::kMove.in(program_), {program_.exec()}, {Operand::constant(UINT32_MAX, program_.mask_size())});
    }
  }

  void find_scratch() {
    // Bit 63 of the base is a descriptor's swizzle flag; this sum turns it into the address's sign extension.
    constexpr uint32_t kToCanonicalAddress = 0x7fff0000;
    const bool by_setreg = program_.chip->has(enc::Feature::ScratchBaseBySetreg);
    const uint32_t base = by_setreg ? program_.idle_sgpr_pair : enc::code::kFlatScratch;
    const uint32_t given = program_.stage == Stage::Compute ? 0 : base;
    if (program_.stage != Stage::Compute) emit(s_load_dwordx2, {sgpr(base, 2)}, {sgpr(0, 2), sgpr(enc::code::kNull)});
    emit(s_add_u32, {sgpr(base)}, {sgpr(given), sgpr(program_.scratch_offset_sgpr)});
    emit(s_addc_u32, {sgpr(base + 1)}, {sgpr(given + 1), Operand::constant(kToCanonicalAddress)});
    reserve_sgpr(program_.scratch_offset_sgpr);
    if (!by_setreg) return;
    reserve_sgpr(base + 1);
    emit(s_setreg_b32, {}, {sgpr(base)}).immediate = enc::hwreg::field(enc::hwreg::kFlatScratchLo);
    emit(s_setreg_b32, {}, {sgpr(base + 1)}).immediate = enc::hwreg::field(enc::hwreg::kFlatScratchHi);
  }

  void reserve_sgpr(uint32_t number) {
    uint32_t& count = program_.use[Bank::Scalar].registers;
    count = std::max(count, number + 1);
  }

  void leave(const Block& block, uint32_t following) {
    const auto& [next, taken] = block.links[Bank::Scalar].successors;
    expand(block.links[Bank::Vector].successors[0]);
    if (taken.target != kNoBlock && (taken.moves.empty() || block.moves_before_branch)) {
      expand(taken);
      jump(block.branch, taken.target, block.branch_is_optional);
    } else if (taken.target != kNoBlock) {
      const uint32_t not_taken = flat_.label_count++;
      jump(inverted(block.branch), not_taken);
      expand(taken);
      jump(s_branch, taken.target);
      label(not_taken);
    }
    expand(next);
    if (next.target != kNoBlock && next.target != following) jump(s_branch, next.target);
  }

  void expand(const Edge& edge) {
    for (const Instr& move : slice(program_.edge_code, edge.moves)) expand(move);
  }

  void expand(const Instr& instr) {
    if (instr.is(Pseudo::None) && !instr.has(mark::kWholeWaveVgprs)) {
      flat_.code.push_back(instr);
    } else {
      expand_special(instr);
    }
  }

  void expand_special(const Instr& instr) {
    switch (instr.pseudo) {
      case Pseudo::Nop:
      case Pseudo::Launch: return;
      case Pseudo::Move:
      case Pseudo::Copy: return expand_move(program_.results(instr)[0], program_.sources(instr)[0]);
      case Pseudo::Spill:
      case Pseudo::Fill: return expand_slot_access(program_.results(instr)[0], program_.sources(instr)[0]);
      case Pseudo::Word:
        return expand_move(program_.results(instr)[0], sgpr(program_.sources(instr)[0].location + instr.immediate));
      case Pseudo::Combine: return expand_combine(instr);
      case Pseudo::ConstantAddress: return expand_constant_address(program_.results(instr)[0]);
      case Pseudo::MaskedExport: return expand_masked_export(instr);
      case Pseudo::ExitIfNoPixels: exits_early_ = true; return jump(s_cbranch_scc0, no_pixels_label_);
      default:
        if (instr.has(mark::kWholeWaveVgprs)) number_whole_wave_vgprs(instr);
        flat_.code.push_back(instr);
    }
  }

  /// Shared VGPRs are numbered after all that the wave is given for itself.
  void number_whole_wave_vgprs(const Instr& instr) {
    const uint32_t end = program_.use[Bank::Vector].registers + program_.reserved_vgprs();
    const uint32_t shared = enc::allocated_vgprs(*program_.chip, program_.wave_size, end);
    for (Operand& operand : std::span(program_.results(instr).data(), instr.result_count + instr.source_count)) {
      if (operand.kind != Operand::Kind::Fixed || operand.bank != Bank::Vector) continue;
      const uint32_t which = operand.location - kWholeWaveVgprs;
      operand.location = static_cast<Location>(first_register(Bank::Vector) + (which < 2 ? end : shared) + which - 2);
    }
  }

  void expand_constant_address(Operand pair) {
    constexpr uint32_t kPlaceholder = 0x12345678;
    const Operand low = sgpr(pair.location);
    const Operand high = sgpr(pair.location + 1);
    emit(s_getpc_b64, {pair}, {});
    if (program_.chip->has(enc::Feature::UnsignedProgramCounter)) emit(s_sext_i32_i16, {high}, {high});
    emit(s_add_u32, {low}, {low, Operand::constant(kPlaceholder)}).marks = mark::kDataAddress;
    emit(s_addc_u32, {high}, {high, Operand::constant(0)});
  }

  /// The marks are those of the second export. The first is never the last of the shader.
  void expand_masked_export(const Instr& both) {
    emit(masks::kMove.in(program_), {program_.exec()}, {program_.sources(both).back()});
    Instr half = both;
    half.pseudo = Pseudo::None;
    half.opcode = Opcode::exp;
    half.source_count = 4;
    half.immediate = enc::target::kDualSource0;
    flat_.code.push_back(half).marks &= ~mark::kDone;
    half.first_operand += 4;
    half.immediate = enc::target::kDualSource1;
    flat_.code.push_back(half);
  }

  /// One instruction makes a pair of constants whose low word is 0 and whose high word is a run of ones.
  bool expand_as_bit_mask(const Instr& combine) {
    const std::span<const Operand> words = program_.sources(combine);
    if (words.size() != 2 || !words[0].same_value(Operand::constant(0)) || !words[1].is_constant()) return false;
    const uint32_t high = words[1].id;
    const int start = std::countr_zero(high);
    if (high == 0 || start + std::popcount(high) + std::countl_zero(high) != 32) return false;
    emit(s_bfm_b64, {program_.results(combine)[0]},
         {Operand::constant(std::popcount(high)), Operand::constant(32 + start)});
    return true;
  }

  void expand_combine(const Instr& instr) {
    if (expand_as_bit_mask(instr)) return;
    Location to = program_.results(instr)[0].location;
    const std::span<const Operand> parts = program_.sources(instr);
    const auto is_overwritten = [&, first = to](const Operand& part) {
      return part.location >= first && part.location < first + (&part - parts.data());
    };
    if (std::ranges::none_of(parts, is_overwritten)) {
      for (uint32_t n = 0; n < instr.source_count; ++n) {
        const Operand part = program_.sources(instr)[n];
        expand_move(sgpr(to + n), part.location == kNowhere ? Operand::constant(part.id) : sgpr(part.location));
      }
      return;
    }
    std::vector<WordMove> moves;
    for (const Operand& part : parts) moves.push_back({to++, part.location, part.id});
    Buffer<Instr> sequence;
    emit_parallel_copy(program_, Bank::Scalar, moves, sequence);
    for (const Instr& move : sequence) expand(move);
  }

  void expand_slot_access(Operand to, Operand from) {
    for (uint32_t n = 0; n < to.size; ++n) {
      const auto word = [&](Operand end) {
        return Operand::fixed(static_cast<Location>(end.location + n), 1, end.bank);
      };
      expand_move(word(to), word(from));
    }
  }

  void expand_move(Operand to, Operand from) {
    if (to.location == from.location) return;
    if (is_slot(to.location) || is_slot(from.location)) {
      access_slot(to, from);
      flat_.code.back().marks |= is_slot(to.location) ? mark::kSpill : mark::kFill;
      return;
    }
    if (to.bank == Bank::Vector) {
      emit(v_mov_b32, {to}, {from});
    } else if (!widen_last_move(to, from)) {
      emit(to.size == 2 ? s_mov_b64 : s_mov_b32, {to}, {from});
    }
    if (to.location == program_.use[Bank::Scalar].spare) scratch_base_.reset();
  }

  /// Two moves of an aligned pair are one.
  bool widen_last_move(Operand to, Operand from) {
    if (to.size != 1 || to.location % 2 != 1 || !flat_.code.back().is(s_mov_b32)) return false;
    const Operand low_to = program_.results(flat_.code.back())[0];
    const Operand low_from = program_.sources(flat_.code.back())[0];
    const bool is_mask = from.is_constant() && low_from.same_value(from) && (from.id == 0 || from.id == UINT32_MAX);
    const bool is_pair = !from.is_constant() && from.location % 2 == 1 && from.location < enc::code::kM0 &&
                         low_from.location + 1 == from.location;
    if (low_to.location + 1 != to.location || !(is_mask || is_pair)) return false;
    flat_.code.pop_back();
    emit(s_mov_b64, {sgpr(low_to.location, 2)}, {is_mask ? Operand::constant(from.id, 2) : sgpr(low_from.location, 2)});
    return true;
  }

  /// An SGPR's slot is a lane of the VGPRs above all others, and a VGPR's is a word of scratch after the variables.
  void access_slot(Operand to, Operand from) {
    const bool stores = is_slot(to.location);
    const uint32_t slot = (stores ? to : from).location - kFirstSlot;
    ++(stores ? flat_.spills : flat_.fills);
    if (to.bank == Bank::Scalar) {
      const uint32_t number = program_.use[Bank::Vector].registers + slot / program_.wave_size;
      const Operand lanes =
          Operand::fixed(static_cast<Location>(first_register(Bank::Vector) + number), 1, Bank::Vector);
      const Operand lane = Operand::constant(slot % program_.wave_size);
      stores ? emit(v_writelane_b32, {lanes}, {from, lane, lanes}) : emit(v_readlane_b32, {to}, {lanes, lane});
      if (to.location == program_.use[Bank::Scalar].spare) scratch_base_.reset();
      return;
    }
    // Where the offset may be negative, one base reaches twice its positive range.
    const int32_t reach = program_.chip->global_offsets.max + 1;
    const auto offset = static_cast<int32_t>(program_.private_bytes + 4 * slot);
    const int32_t below = program_.chip->has(enc::Feature::NegativeScratchOffsetErratum) ? 0 : reach;
    const int32_t base = (offset + below) / (reach + below) * (reach + below);
    const bool needs_base = base != 0 || program_.chip->has(enc::Feature::FlatScratchSgprs);
    const Operand base_register = needs_base ? sgpr(program_.use[Bank::Scalar].spare) : Operand{};
    if (needs_base && base != scratch_base_) {
      emit(s_mov_b32, {base_register}, {Operand::constant(base)});
      reserve_sgpr(base_register.location);
      scratch_base_ = base;
    }
    if (widen_last_access(stores ? from : to, base_register, offset - base, stores)) {
      --(stores ? flat_.spills : flat_.fills);
      return;
    }
    (stores ? emit(scratch_store_dword, {}, {{}, base_register, from})
            : emit(scratch_load_dword, {to}, {{}, base_register}))
        .immediate = offset - base;
  }

  /// Adjacent VGPRs go to adjacent slots in one access. If both have a base, a new one would stand between them.
  bool widen_last_access(Operand vgpr, Operand base, int32_t offset, bool stores) {
    constexpr std::array kStores{scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3,
                                 scratch_store_dwordx4};
    constexpr std::array kLoads{scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4};
    Instr& last = flat_.code.back();
    const auto& opcodes = stores ? kStores : kLoads;
    const auto words = static_cast<int32_t>(std::ranges::find(opcodes, last.opcode) - opcodes.begin()) + 1;
    const bool is_latest = last.first_operand + last.result_count + last.source_count == program_.operands.size();
    if (!is_latest || words >= std::ssize(opcodes) || !last.has(mark::kSpill | mark::kFill) ||
        last.immediate + 4 * words != offset || !program_.sources(last)[1].same_value(base))
      return false;
    // The data ends its results or its sources.
    const size_t data_end = stores ? program_.operands.size() : last.first_operand + words;
    if (program_.operands[data_end - 1].location + 1 != vgpr.location) return false;
    vgpr.continues = true;
    program_.operands.insert(data_end, {&vgpr, 1});
    last.opcode = opcodes[words];
    last.source_count += stores ? 1 : 0;
    last.result_count += stores ? 0 : 1;
    return true;
  }

  Program& program_;
  FlatCode& flat_;
  uint32_t no_pixels_label_ = 0;
  bool exits_early_ = false;
  std::optional<int32_t> scratch_base_;  // What the spare SGPR holds.
};

}  // namespace

void flatten(Program& program, FlatCode& flat) { Flattener(program, flat).run(); }

}  // namespace kiln::amd

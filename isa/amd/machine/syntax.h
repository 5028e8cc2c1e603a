// The words of Machine text, which the printer and the parser share. docs/internals/machine.md describes the language.
#pragma once

#include <array>
#include <string_view>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd::syntax {

/// A word that stands for a number, or for some of its bits.
struct Name {
  std::string_view word;
  uint32_t value;
};

/// In the order of Pseudo.
inline constexpr auto kPseudos = std::to_array<std::string_view>(
    {"", "nop", "launch", "phi", "copy", "combine", "word", "constant_address", "reserve", "barrier", "masked_export",
     "exit_if_no_pixels", "spill", "fill", "move", "label"});
inline constexpr PerBank<std::string_view> kGraphs{{"linear", "logical"}};
inline constexpr PerBank<char> kBankLetters{{'s', 'v'}};
/// For each successor of a block.
inline constexpr std::array<std::string_view, 2> kEdges{"next:", "taken:"};

/// These are as wide as a lane mask.
inline constexpr auto kMaskRegisters = std::to_array<Name>({{"vcc", enc::code::kVccLo}, {"exec", enc::code::kExecLo}});
inline constexpr auto kWordRegisters = std::to_array<Name>({{"vcc_lo", enc::code::kVccLo},
                                                            {"vcc_hi", enc::code::kVccHi},
                                                            {"exec_lo", enc::code::kExecLo},
                                                            {"exec_hi", enc::code::kExecHi},
                                                            {"ttmp7", enc::code::kFirstTrapRegister + 7},
                                                            {"ttmp8", enc::code::kFirstTrapRegister + 8},
                                                            {"ttmp9", enc::code::kFirstTrapRegister + 9},
                                                            {"m0", enc::code::kM0},
                                                            {"null", enc::code::kNull}});

/// mark::kDpp is missing, because `dpp=` implies it.
inline constexpr auto kMarks = std::to_array<Name>({
    {"clamp", mark::kClamp},
    {"offset_in_vgpr", mark::kOffsetInVgpr},
    {"index_in_vgpr", mark::kIndexInVgpr},
    {"read_only", mark::kReadOnly},
    {"done", mark::kDone},
    {"compressed", mark::kCompressed},
    {"scc_used", mark::kSccUsed},
    {"optional", mark::kOptional},
    {"whole_wave", mark::kWholeWaveVgprs},
    {"spill", mark::kSpill},
    {"fill", mark::kFill},
    {"leads_pair", mark::kLeadsPair},
    {"data_address", mark::kDataAddress},
    {"each_descriptor", mark::kEachDescriptor},
    {"fixed_address", mark::kFixedAddress},
    {"within_set", mark::kWithinSet},
});

/// Scope::Invocation is not written.
inline constexpr auto kScopes = std::to_array<Name>(
    {{"device", static_cast<uint32_t>(Scope::Device)}, {"system", static_cast<uint32_t>(Scope::System)}});

inline constexpr auto kBarrierDuties = std::to_array<Name>({{"shared", barrier::kShared},
                                                            {"memory", barrier::kMemory},
                                                            {"workgroup", barrier::kWorkgroup},
                                                            {"stores", barrier::kStores},
                                                            {"shared_sent", barrier::kSharedSent}});

/// What s_waitcnt_depctr waits for, by clearing these bits.
inline constexpr auto kDependencies = std::to_array<Name>({{"valu_results", enc::depctr::kValuResults},
                                                           {"valu_sgprs", enc::depctr::kValuSgprs},
                                                           {"memory_sources", enc::depctr::kMemorySources},
                                                           {"valu_vcc", enc::depctr::kValuVcc},
                                                           {"salu_results", enc::depctr::kSaluResults}});

struct Count {
  std::string_view word;
  uint8_t enc::WaitCounts::*member;
};
inline constexpr auto kWaitCounts = std::to_array<Count>(
    {{"vm", &enc::WaitCounts::vm}, {"exp", &enc::WaitCounts::exp}, {"lgkm", &enc::WaitCounts::lgkm}});

/// A member of Instr that is written as `word=number` unless it is 0. Most are bit-fields, to which nothing can point.
struct Field {
  std::string_view word;
  uint32_t (*get)(const Instr&);
  void (*set)(Instr&, uint32_t);
};
#define KILN_FIELD(word, member)                                       \
  Field {                                                              \
    word, [](const Instr& instr) -> uint32_t { return instr.member; }, \
        [](Instr& instr, uint32_t value) { instr.member = value; }     \
  }
inline constexpr std::array kFields{
    KILN_FIELD("second_offset", second_offset),
    KILN_FIELD("format", buffer_format),
    KILN_FIELD("channels", image_channels),
    KILN_FIELD("dim", image_dim),
    KILN_FIELD("channel", attribute_channel),
    KILN_FIELD("wait", wait_count),
    KILN_FIELD("skipped_rows", skipped_rows),
    KILN_FIELD("neg", negated),
    KILN_FIELD("abs", absolute),
    KILN_FIELD("omod", output_modifier),
    KILN_FIELD("halves", halves),
    KILN_FIELD("high_halves", high_halves),
};
#undef KILN_FIELD

/// What Instr::immediate is called in an instruction.
inline std::string_view immediate_word(const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  if (instr.has(mark::kDpp)) return "dpp";
  if (info.has(enc::kInterpolates) || instr.is(Opcode::lds_param_load)) return "attribute";
  if (info.unit == enc::Unit::Export || instr.is(Pseudo::MaskedExport)) return "target";
  const bool is_memory = info.unit == enc::Unit::Smem || info.unit == enc::Unit::Lds || info.unit == enc::Unit::Vmem;
  return is_memory ? "offset" : "imm";
}

}  // namespace kiln::amd::syntax

// The Machine level: hardware instructions on temporaries, in SSA form until registers are allocated.
//
// Blocks are joined by two control-flow graphs, one for each register bank. The vector one is the logical graph that a
// single lane sees. The scalar one is the linear graph that the wave takes, through both arms of a divergent branch.
// A phi, and the liveness of a temporary, follow the graph of its bank. Some blocks only switch EXEC and are in the
// linear graph alone. The logical graph has no critical edge.
//
// A VGPR temporary is always one register. Where the hardware wants a tuple, several operands form a group that the
// allocator makes adjacent, so there is nothing to split or collect, and an unused channel is free at once.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "ir/source.h"
#include "ir/stage.h"
#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/operand.h"
#include "isa/amd/machine/buffer.h"

namespace kiln::amd {

using enc::Opcode;

enum class Bank : uint8_t { Scalar, Vector };
inline constexpr std::array kBanks{Bank::Scalar, Bank::Vector};

template <typename T>
struct PerBank {
  std::array<T, 2> items{};
  constexpr T& operator[](Bank bank) { return items[static_cast<size_t>(bank)]; }
  constexpr const T& operator[](Bank bank) const { return items[static_cast<size_t>(bank)]; }
};

/// A register, by the encoder's number for it, or a spill slot.
using Location = uint16_t;
inline constexpr Location kNowhere = enc::code::kNone;
inline constexpr Location kFirstSlot = 1024;
/// Stands, with the next three, for VGPRs whose numbers are known only after allocation: two for work on the whole
/// wave, and two that the halves of a wave64 share.
inline constexpr Location kWholeWaveVgprs = kNowhere - 4;
constexpr bool is_slot(Location location) { return location >= kFirstSlot; }
constexpr Location first_register(Bank bank) { return bank == Bank::Vector ? enc::code::kFirstVgpr : 0; }

/// A source or a result.
struct Operand {
  enum class Kind : uint8_t {
    None,  // Absent; in a phi, undefined.
    Temp,
    Constant,  // Sign-extended if it has two words.
    Fixed,     // A location that is not allocated: EXEC, M0, null, and the ends of a Move.
    Slot,      // A temporary's value in the spill slot at `location`. It takes no register.
  };

  uint32_t id = 0;  // The temporary's number, or the constant's bits.
  Location location = kNowhere;
  uint8_t size = 1;  // In words.
  Kind kind : 5;
  Bank bank : 1;
  bool continues : 1 = false;  // Lies right after the operand before it, as one tuple.
  bool dies : 1 = false;       // Nothing reads it later. Set by liveness, on one mention in an instruction.

  // GCC 12 cannot give an aggregate's bit-fields of an enumeration their defaults.
  constexpr Operand() : kind(Kind::None), bank(Bank::Scalar) {}
  constexpr Operand(uint32_t id, Location location, uint8_t size, Kind kind, Bank bank = Bank::Scalar)
      : id(id), location(location), size(size), kind(kind), bank(bank) {}

  static constexpr Operand undefined(uint8_t size) { return {0, kNowhere, size, Kind::None}; }
  static constexpr Operand constant(uint32_t bits, uint8_t size = 1) { return {bits, kNowhere, size, Kind::Constant}; }
  static constexpr Operand fixed(Location location, uint8_t size = 1, Bank bank = Bank::Scalar) {
    return {0, location, size, Kind::Fixed, bank};
  }

  [[nodiscard]] bool is_none() const { return kind == Kind::None; }
  [[nodiscard]] bool is_temp() const { return kind == Kind::Temp; }
  [[nodiscard]] bool is_temp(Bank of) const { return is_temp() && bank == of; }
  [[nodiscard]] bool is_in_slot() const { return kind == Kind::Slot; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::Constant; }
  [[nodiscard]] bool is_fixed(Location at) const { return kind == Kind::Fixed && location == at; }
  [[nodiscard]] bool same_value(const Operand& other) const {
    return kind == other.kind && id == other.id && (kind != Kind::Fixed || location == other.location);
  }
};

static_assert(sizeof(Operand) == 8, "an operand should fit a register of the host");

enum class Pseudo : uint8_t {
  None,  // A hardware instruction.
  Nop,
  Launch,           // Defines the launch registers of one bank, at their locations.
  Phi,              // Has a source for each predecessor in its bank's graph.
  Copy,             // Costs nothing if both ends get one register.
  Combine,          // Makes an SGPR tuple of words.
  Word,             // Takes word `immediate` of an SGPR tuple.
  ConstantAddress,  // Overwrites SCC.
  Reserve,          // Defines SGPRs that hold nothing, for a descriptor loop to work in.
  Barrier,          // `immediate` holds barrier:: bits.
  MaskedExport,     // Leaves whole quads for the lanes of its ninth source, and exports both sources of a blend.
  ExitIfNoPixels,   // Ends the wave with a null export if SCC is 0.
  Spill,            // Stores a temporary in its slot.
  Fill,             // Gives a new temporary the value that is in a slot.
  Move,             // Made by the allocator: one word between registers and spill slots of one bank, or a constant.
  Label,            // Only in flat code, where a branch's immediate is a label's.
};

namespace barrier {
enum : uint8_t {
  kShared = 1,
  kMemory = 2,
  kWorkgroup = 4,
  kStores = 8,
  kSharedSent = 16,  // LDS keeps the order of the workgroup's accesses, so they need only have left the wave.
};
}

namespace mark {
enum : int32_t {
  kClamp = 1 << 0,
  kDpp = 1 << 1,  // `immediate` says which lane each lane reads.
  kOffsetInVgpr = 1 << 2,
  kIndexInVgpr = 1 << 3,
  kReadOnly = 1 << 4,  // Nothing writes what it loads.
  kDone = 1 << 5,
  kCompressed = 1 << 6,
  kSccUsed = 1 << 7,   // The SCC that it writes is read.
  kOptional = 1 << 8,  // A branch that only saves time while EXEC is empty.
  kWholeWaveVgprs = 1 << 9,
  kSpill = 1 << 10,
  kFill = 1 << 11,
  kLeadsPair = 1 << 12,       // It issues together with the next instruction.
  kDataAddress = 1 << 13,     // Its literal is to be the distance from the last s_getpc_b64 to the constant data.
  kWithinSet = 1 << 18,       // It loads a descriptor that is there, if perhaps stale, wherever it runs.
  kEachDescriptor = 1 << 19,  // It stands for a loop over the descriptors of its lanes: see descriptor_loop.h.
  kFixedAddress = 1 << 20,    // A scalar load whose offset register holds a pointer from the driver, and no index.
};
}

/// Those with whom a load or a store is coherent: the load sees their stores, and they see the store, without a
/// barrier. Only the encoder knows which cache bits achieve that on a chip. An atomic is always coherent with the whole
/// device. The system also takes in the units that feed the shader cores, such as the tessellator.
enum class Scope : uint8_t { Invocation, Device, System };

/// Registers that are live, for each bank.
using Pressure = PerBank<int32_t>;

/// The byte or the half of a word that an instruction reads as an integer.
struct Part {
  uint8_t bytes : 2 = 0;  // 0 for the whole word.
  uint8_t first_byte : 2 = 0;
  bool is_signed : 1 = false;
};

/// Sources are in the order of the opcode's signature. An image's are descriptor, sampler, data, then the addresses.
/// In a packed instruction, `high_halves` picks the halves for the low half of the result, and `halves` for the high.
struct Instr {
  Opcode opcode = Opcode::s_nop;
  Pseudo pseudo = Pseudo::None;
  uint8_t result_count = 0;
  uint32_t source_count = 0;
  uint32_t first_operand = 0;
  ir::SourceLine line;
  int32_t immediate = 0;  // Or a memory offset, an attribute, an export target.
  uint32_t marks : 21 = 0;

  // Memory.
  uint8_t image_dim : 3 = 0;  // An enc::ImageDim.
  Scope scope = Scope::Invocation;
  uint8_t buffer_format = 0;       // Of a typed load.
  uint8_t second_offset = 0;       // Of an LDS access to two places.
  uint8_t image_channels : 4 = 0;  // A bit for each.

  // Interpolation.
  uint8_t wait_count : 4 = 0;  // How much may be outstanding, for the opcodes that wait by themselves.
  uint8_t attribute_channel : 2 = 0;

  // Arithmetic. The masks have a bit for each source, and a group counts as one source.
  uint8_t output_modifier : 2 = 0;
  uint8_t skipped_rows : 4 = 0;  // With mark::kDpp, the rows of 16 lanes that keep their old value.
  uint8_t negated : 4 = 0;
  uint8_t absolute : 4 = 0;     // In a packed instruction, `negated` for the upper half of the result.
  uint8_t halves : 4 = 0;       // The sources that are halves in a mixed-precision instruction.
  uint8_t high_halves : 4 = 0;  // Those that are read from the upper 16 bits.
  std::array<Part, 2> parts{};  // Of the first two sources.

  [[nodiscard]] bool is(Pseudo kind) const { return pseudo == kind; }
  [[nodiscard]] bool is(Opcode which) const { return pseudo == Pseudo::None && opcode == which; }
  [[nodiscard]] bool has(uint32_t any_of) const { return (marks & any_of) != 0; }
  /// A pseudo-instruction has that of s_nop.
  [[nodiscard]] const enc::OpcodeInfo& info() const { return enc::info(opcode); }
  [[nodiscard]] bool is_arithmetic() const { return info().unit == enc::Unit::Valu || info().unit == enc::Unit::Salu; }
};

static_assert(sizeof(Instr) == 32, "every pass copies instructions, so a new field should find room in these bytes");

struct Interval {
  uint32_t first = 0;
  uint32_t last = 0;  // One past the end.
  [[nodiscard]] uint32_t size() const { return last - first; }
  [[nodiscard]] bool empty() const { return first == last; }
};

template <typename Vector>
auto slice(Vector& items, Interval interval) {
  return std::span(items.data() + interval.first, interval.size());
}

inline constexpr uint32_t kNoBlock = UINT32_MAX;

struct Edge {
  uint32_t target = kNoBlock;
  uint32_t position = 0;  // Among the target's predecessors.
  Interval moves;         // In Program::edge_code, after allocation.
};

/// A block's edges in one graph. In the linear graph, successor 1 is taken if `Block::branch` says so.
struct Links {
  Interval predecessors;  // In Program::predecessors.
  std::array<Edge, 2> successors;
};

struct Block {
  Interval code;
  uint32_t phi_count = 0;  // The first instructions, some of which may have become Nop.
  PerBank<Links> links;
  Opcode branch = Opcode::s_nop;
  bool branch_is_optional = false;
  bool moves_before_branch = false;  // The taken edge's moves do no harm on the other path.
  bool is_logical = true;
  uint32_t loop = 0;  // The innermost one.

  [[nodiscard]] bool is_in(Bank graph) const { return graph == Bank::Scalar || is_logical; }
};

/// Loop 0 stands for the whole program.
struct Loop {
  Interval blocks;
  uint32_t parent = 0;
  uint32_t trips = 1;  // An estimate for the statistics, and 1 where there is none.
};

struct TempInfo {
  uint8_t size = 1;
  Bank bank = Bank::Scalar;
  bool prefers_vcc = false;
};

/// What allocation found for one bank.
struct RegisterUse {
  uint32_t registers = 0;
  uint32_t slots = 0;
  uint32_t spilled = 0;
  Location spare = kNowhere;  // Holds no temporary, and serves in moves.
  Location spare_slot = kNowhere;
};

struct Program {
  const enc::Chip* chip = nullptr;
  Stage stage = Stage::Compute;
  uint32_t wave_size = 64;
  bool is_merged = false;      // EXEC means nothing at its launch.
  uint32_t private_bytes = 0;  // A lane's scratch before the spill slots.
  uint32_t scratch_offset_sgpr = 0;
  uint32_t idle_sgpr_pair = 0;      // Where the prologue may put the scratch base together.
  uint8_t empty_export_target = 0;  // Where a wave that has no pixel left says so.
  PerBank<uint32_t> launch_registers;

  std::vector<Block> blocks;
  std::vector<Loop> loops;
  Buffer<Instr> code;
  Buffer<Instr> edge_code;
  Buffer<Operand> operands;
  std::vector<uint32_t> predecessors;
  Buffer<TempInfo> temps;
  PerBank<RegisterUse> use;
  bool uses_whole_wave_vgprs = false;
  bool allocated = false;
  ir::SourceLine current_line;  // Of the instructions that are made from now on. Only selection sets it.

  /// Keeps the memory.
  void clear() {
    blocks.clear();
    loops.assign(1, Loop{});
    code.clear();
    edge_code.clear();
    operands.clear();
    predecessors.clear();
    temps.clear();
    use = {};
    current_line = {};
    uses_whole_wave_vgprs = allocated = false;
  }

  [[gnu::always_inline]] Operand new_temp(Bank bank, uint32_t size = 1) {
    temps.push_back({static_cast<uint8_t>(size), bank});
    return {static_cast<uint32_t>(temps.size() - 1), kNowhere, static_cast<uint8_t>(size), Operand::Kind::Temp, bank};
  }
  /// Stores the operands. That invalidates spans of others, so these must not be such spans.
  [[gnu::always_inline]] Instr make(Opcode opcode, Pseudo pseudo, std::span<const Operand> results,
                                    std::span<const Operand> sources) {
    const auto first = static_cast<uint32_t>(operands.size());
    Operand* place = operands.extend(results.size() + sources.size());
    for (const Operand& operand : results) *place++ = operand;
    for (const Operand& operand : sources) *place++ = operand;
    const auto source_count = static_cast<uint32_t>(sources.size());
    return {opcode, pseudo, static_cast<uint8_t>(results.size()), source_count, first, current_line};
  }
  /// The same for an instruction that is made in its place at the end of the code.
  [[gnu::always_inline]] Instr& append(Opcode opcode, Pseudo pseudo, std::span<const Operand> results,
                                       std::span<const Operand> sources) {
    return *new (code.extend(1)) Instr(make(opcode, pseudo, results, sources));
  }

  std::span<Operand> results(const Instr& instr) { return {operands.data() + instr.first_operand, instr.result_count}; }
  std::span<Operand> sources(const Instr& instr) {
    return {results(instr).data() + instr.result_count, instr.source_count};
  }
  [[nodiscard]] std::span<const Operand> results(const Instr& instr) const {
    return {operands.data() + instr.first_operand, instr.result_count};
  }
  [[nodiscard]] std::span<const Operand> sources(const Instr& instr) const {
    return {results(instr).data() + instr.result_count, instr.source_count};
  }
  /// The results, and then the sources.
  [[nodiscard]] std::span<const Operand> operands_of(const Instr& instr) const {
    return {operands.data() + instr.first_operand, size_t{instr.result_count} + instr.source_count};
  }
  [[nodiscard]] std::span<const Instr> phis(const Block& block) const {
    return {code.data() + block.code.first, block.phi_count};
  }
  [[nodiscard]] bool is_phi(const Instr& instr, Bank bank) const {
    return instr.is(Pseudo::Phi) && results(instr)[0].bank == bank;
  }
  [[nodiscard]] std::span<const uint32_t> predecessors_of(const Block& block, Bank graph) const {
    return slice(predecessors, block.links[graph].predecessors);
  }
  [[nodiscard]] bool is_loop_header(uint32_t block) const {
    return blocks[block].loop != 0 && loops[blocks[block].loop].blocks.first == block;
  }

  [[nodiscard]] uint8_t mask_size() const { return wave_size / 32; }
  [[nodiscard]] Operand exec() const { return Operand::fixed(enc::code::kExecLo, mask_size()); }
  [[nodiscard]] bool has_slots() const { return use[Bank::Scalar].slots + use[Bank::Vector].slots != 0; }
  /// The VGPRs whose lanes hold spilled SGPRs.
  [[nodiscard]] uint32_t lane_vgprs() const { return (use[Bank::Scalar].slots + wave_size - 1) / wave_size; }
  /// Those and the whole-wave VGPRs lie above all that the allocator hands out.
  [[nodiscard]] uint32_t reserved_vgprs() const { return lane_vgprs() + (uses_whole_wave_vgprs ? 2 : 0); }
  [[nodiscard]] uint32_t scratch_bytes() const { return private_bytes + 4 * use[Bank::Vector].slots; }
};

/// The operands from `first` on that form one tuple.
inline size_t group_length(std::span<const Operand> operands, size_t first) {
  size_t last = first + 1;
  while (last < operands.size() && operands[last].continues) ++last;
  return last - first;
}

/// The source whose register the first result must take, or -1. A buffer or image atomic returns into its data.
inline int tied_source(const Program& program, const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  if (instr.is(Opcode::v_fma_mixhi_f16)) return 3;
  if (!info.has(enc::kAtomic)) return info.tied_source;
  const enc::Format format = program.chip->format(instr.opcode);
  return format == enc::Format::Mimg ? 2 : format == enc::Format::Mubuf ? 3 : -1;
}

/// An operation on lane masks, which has an opcode for each wave size.
struct MaskOpcode {
  Opcode wave32;
  Opcode wave64;
  [[nodiscard]] constexpr Opcode in(const Program& program) const { return program.wave_size == 64 ? wave64 : wave32; }
};

namespace masks {
inline constexpr MaskOpcode kMove{Opcode::s_mov_b32, Opcode::s_mov_b64};
inline constexpr MaskOpcode kNot{Opcode::s_not_b32, Opcode::s_not_b64};
inline constexpr MaskOpcode kAnd{Opcode::s_and_b32, Opcode::s_and_b64};
inline constexpr MaskOpcode kOr{Opcode::s_or_b32, Opcode::s_or_b64};
inline constexpr MaskOpcode kXor{Opcode::s_xor_b32, Opcode::s_xor_b64};
inline constexpr MaskOpcode kAndNot{Opcode::s_andn2_b32, Opcode::s_andn2_b64};
inline constexpr MaskOpcode kOrNot{Opcode::s_orn2_b32, Opcode::s_orn2_b64};
inline constexpr MaskOpcode kSelect{Opcode::s_cselect_b32, Opcode::s_cselect_b64};
inline constexpr MaskOpcode kDiffers{Opcode::s_cmp_lg_u32, Opcode::s_cmp_lg_u64};
inline constexpr MaskOpcode kWholeQuads{Opcode::s_wqm_b32, Opcode::s_wqm_b64};
inline constexpr MaskOpcode kSaveAnd{Opcode::s_and_saveexec_b32, Opcode::s_and_saveexec_b64};
inline constexpr MaskOpcode kSaveAndNot{Opcode::s_andn1_saveexec_b32, Opcode::s_andn1_saveexec_b64};
inline constexpr MaskOpcode kSaveOr{Opcode::s_or_saveexec_b32, Opcode::s_or_saveexec_b64};
}  // namespace masks

}  // namespace kiln::amd

// Writes out the loop of each access whose lanes name different descriptors. machine/descriptor_loop.h says what such
// an access promises.
//
//     all = exec; waiting = exec
//   again:
//     chosen = v_readfirstlane address
//     descriptor = s_load window, chosen
//     exec = v_cmpx_eq chosen, address
//     s_waitcnt lgkm=0
//     result = image_sample descriptor, coordinates
//     exec = waiting = waiting & ~exec; if any: goto again
//     exec = all
//
// No trip waits for the one before, since they write different lanes and loads of one kind finish in order. A sample
// takes its derivatives from all four lanes of a quad, active or not, and no trip changes their coordinates.
//
// The waits are in place already, and have counted the loop as one access. It makes at least one, and a wait that has
// more accesses after its own than it counted only lasts longer.
//
// Loads that follow each other with the same addresses share a loop, if their registers let them.
#include <algorithm>
#include <vector>

#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/overlap.h"
#include "isa/amd/emit/wait_instructions.h"
#include "isa/amd/lower/descriptor_edits.h"
#include "isa/amd/machine/descriptor_loop.h"

namespace kiln::amd {
namespace {

constexpr MaskOpcode kKeepOthers{Opcode::s_andn2_wrexec_b32, Opcode::s_andn2_wrexec_b64};

Operand part_of(const Operand& tuple, uint32_t first, uint8_t size = 1) {
  return Operand::fixed(static_cast<Location>(tuple.location + first), size);
}

/// A descriptor that a trip loads, and where to.
struct DescriptorLoad {
  LaneDescriptor from;
  Operand registers;

  bool operator==(const DescriptorLoad& other) const {
    return registers.location == other.registers.location && from.address.location == other.from.address.location &&
           from.offset.id == other.from.offset.id && from.edits.id == other.from.edits.id &&
           registers.size == other.registers.size;
  }
};

/// The accesses of one loop, and the descriptors that they need.
class SharedLoop {
 public:
  DescriptorLoop operands;
  Buffer<Instr> accesses;
  std::vector<DescriptorLoad> loads;

  SharedLoop(const Program& program, const Instr& first)
      : operands(DescriptorLoop::of(program, first)), program_(program) {
    add(first);
  }

  /// Takes the access in, if it can run in each trip after the others.
  bool try_add(const Instr& access) {
    const DescriptorLoop other = DescriptorLoop::of(program_, access);
    const bool has_same_registers = other.window.location == operands.window.location &&
                                    other.masks.location == operands.masks.location &&
                                    other.chosen.location == operands.chosen.location;
    const bool only_loads = access.info().has(enc::kLoad) && accesses[0].info().has(enc::kLoad) &&
                            access.scope == Scope::Invocation && accesses[0].scope == Scope::Invocation;
    if (!has_same_registers || !only_loads || !is_independent(access)) return false;
    for (size_t n = 0; n < other.descriptors.size(); ++n) {
      if (!other.descriptors[n].address.is_none() && !has_room_for({other.descriptors[n], program_.sources(access)[n]}))
        return false;
    }
    add(access);
    return true;
  }

  /// Whether the instruction and the accesses leave each other's registers alone.
  [[nodiscard]] bool is_independent(const Instr& instr) const {
    return std::ranges::none_of(accesses, [&](const Instr& access) {
      return overlaps(program_.results(instr), program_.sources(access)) ||
             overlaps(program_.results(instr), program_.results(access)) ||
             overlaps(program_.sources(instr), program_.results(access));
    });
  }

 private:
  [[nodiscard]] bool has_room_for(const DescriptorLoad& load) const {
    const auto has_address = [&](const DescriptorLoad& other) {
      return other.from.address.location == load.from.address.location;
    };
    const auto is_in_the_way = [&](const Instr& access) {
      return overlaps(program_.sources(access), {&load.registers, 1});
    };
    return std::ranges::count(loads, load) != 0 ||
           (std::ranges::any_of(loads, has_address) && std::ranges::none_of(accesses, is_in_the_way));
  }

  void add(const Instr& access) {
    accesses.push_back(access);
    const DescriptorLoop own = DescriptorLoop::of(program_, access);
    for (size_t n = 0; n < own.descriptors.size(); ++n) {
      const DescriptorLoad load{own.descriptors[n], program_.sources(access)[n]};
      if (!load.from.address.is_none() && std::ranges::count(loads, load) == 0) loads.push_back(load);
    }
  }

  const Program& program_;
};

class LoopWriter {
 public:
  LoopWriter(Program& program, FlatCode& flat) : program_(program), flat_(flat), out_(flat.spare) {}

  void run() {
    out_.clear();
    for (size_t at = 0; at < flat_.code.size();) {
      const Instr& instr = flat_.code[at++];
      if (instr.has(mark::kEachDescriptor)) {
        SharedLoop loop(program_, instr);
        at = gather(loop, at);
        write(loop);
      } else if (!instr.is(Pseudo::Reserve)) {
        if (permutes_rows(instr) && follows_comparison()) repeat_source(instr);
        out_.push_back(instr);
      }
    }
    flat_.code.swap(out_);
  }

 private:
  static bool permutes_rows(const Instr& instr) {
    return instr.is(Opcode::v_permlanex16_b32) || instr.is(Opcode::v_permlane64_b32);
  }

  /// Whether the last vector instruction so far has written EXEC, as that of a loop does.
  [[nodiscard]] bool follows_comparison() const {
    for (size_t at = out_.size(); at-- > 0;) {
      if (out_[at].info().unit == enc::Unit::Valu) return out_[at].info().has(enc::kWritesExec);
    }
    return false;
  }

  /// A `v_permlane*` may not follow `v_cmpx`. Selection relies on the instruction that makes its source to part them,
  /// but the scheduler may have put a loop after that.
  void repeat_source(const Instr& permutation) {
    const Operand source = Operand::fixed(program_.sources(permutation)[0].location, 1, Bank::Vector);
    line_ = permutation.line;
    emit(Opcode::v_mov_b32, {source}, {source});
  }

  /// Adds the accesses from `first` on that can share the loop, and puts the arithmetic between them before it. Returns
  /// the position after the last.
  size_t gather(SharedLoop& loop, size_t first) {
    const std::span<const Instr> code = flat_.code;
    for (size_t at = first; at < code.size(); ++at) {
      const Instr& instr = code[at];
      if (instr.has(mark::kEachDescriptor) && loop.try_add(instr)) {
        for (; first < at; ++first) {
          if (!code[first].is(Pseudo::Reserve)) out_.push_back(code[first]);
        }
        ++first;
      } else if (!instr.is(Pseudo::Reserve)) {
        const bool is_arithmetic = instr.info().unit == enc::Unit::Valu && !writes_exec(program_, instr);
        if (!is_arithmetic || !loop.is_independent(instr)) break;
      }
    }
    return first;
  }

  Instr& emit(Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    Instr& instr = out_.push_back(program_.make(opcode, Pseudo::None, results, sources));
    instr.line = line_;
    return instr;
  }

  /// Leaves the lanes active that have the first lane's address, and loads the descriptors there.
  void choose(const SharedLoop& loop, const DescriptorLoad& first) {
    const Operand address = first.from.address;
    const Operand chosen = loop.operands.chosen;
    emit(Opcode::v_readfirstlane_b32, {chosen}, {address});
    // Where the comparison writes a mask too, that goes into the descriptor's registers while they are still free.
    const bool writes_mask = program_.chip->has(enc::Feature::CmpxWritesDestination);
    if (writes_mask) emit(Opcode::v_cmpx_eq_u32, {part_of(first.registers, 0, 2)}, {chosen, address});
    for (const auto& [from, registers] : loop.loads) {
      if (from.address.location != address.location) continue;
      const Opcode opcode = registers.size == 8 ? Opcode::s_load_dwordx8 : Opcode::s_load_dwordx4;
      Instr& load = emit(opcode, {registers}, {loop.operands.window, chosen});
      load.immediate = static_cast<int32_t>(from.offset.id);
      load.marks = mark::kReadOnly;
    }
    if (!writes_mask) emit(Opcode::v_cmpx_eq_u32, {program_.exec()}, {chosen, address});
  }

  void apply_edits(const DescriptorLoad& load) {
    for (const auto& [edit, field, fills] : field_edits(program_.chip->registers)) {
      if ((load.from.edits.id & edit) == 0 || field.word >= load.registers.size) continue;
      const Operand word = part_of(load.registers, field.word);
      const uint32_t mask = field.bits.mask();
      emit(fills ? Opcode::s_or_b32 : Opcode::s_and_b32, {word}, {word, Operand::constant(fills ? mask : ~mask)});
    }
  }

  void wait_before(const Instr& access) {
    const enc::CounterUse& counter_of = program_.chip->counter_of;
    CounterWaits waits;
    waits.limit(counter_of.scalar_load, 0);
    // An atomic returns into its data, and some chips hold all lanes of a register until a result has arrived.
    if (access.info().has(enc::kAtomic) && access.result_count != 0) waits.limit(counter_of.vector_load, 0);
    waits.append_to(out_, program_, line_);
  }

  void write(const SharedLoop& loop) {
    const Instr& first = loop.accesses[0];
    line_ = first.line;
    const Operand all = part_of(loop.operands.masks, 0, program_.mask_size());
    const Operand waiting = part_of(loop.operands.masks, 2, program_.mask_size());
    const auto again = static_cast<int32_t>(flat_.label_count++);
    for (const Operand& mask : {all, waiting}) emit(masks::kMove.in(program_), {mask}, {program_.exec()});
    out_.push_back({.pseudo = Pseudo::Label, .immediate = again});

    // The first access has all the addresses, of which there are at most two.
    choose(loop, loop.loads[0]);
    const auto& [image, sampler] = loop.operands.descriptors;
    if (!image.address.is_none() && !sampler.address.is_none() && image.address.location != sampler.address.location)
      choose(loop, loop.loads[1]);
    wait_before(first);
    for (const DescriptorLoad& load : loop.loads) apply_edits(load);
    for (const Instr& access : loop.accesses) out_.push_back(without_loop(program_, access));

    emit(kKeepOthers.in(program_), {waiting}, {waiting}).marks = mark::kSccUsed;
    emit(Opcode::s_cbranch_scc1, {}, {}).immediate = again;
    emit(masks::kMove.in(program_), {program_.exec()}, {all});
  }

  Program& program_;
  FlatCode& flat_;
  Buffer<Instr>& out_;
  ir::SourceLine line_;
};

}  // namespace

void expand_descriptor_loops(Program& program, FlatCode& flat) {
  const auto has_work = [](const Instr& instr) { return instr.has(mark::kEachDescriptor); };
  if (std::ranges::any_of(flat.code, has_work)) LoopWriter(program, flat).run();
}

}  // namespace kiln::amd

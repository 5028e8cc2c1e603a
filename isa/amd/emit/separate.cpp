// Some memory instructions may not directly follow certain others. Any instruction between the two will do, so a
// taken branch is never the problem, and one walk in the order of the code finds every place that needs an s_nop.
#include <algorithm>
#include <bitset>
#include <utility>

#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/overlap.h"

namespace kiln::amd {
namespace {

/// Feature::ReplaysClauses. A clause is a run of scalar, or of vector, memory instructions. After a page miss all of
/// it runs again, so none of it may overwrite what any of it reads, in registers or in memory. The allocator sees to
/// it that no load overwrites its own sources.
class ReplayedClause {
 public:
  explicit ReplayedClause(const Program& program) : program_(program) {}

  /// Takes in the next instruction, and returns whether it must be kept out of the clause before it.
  bool must_end_before(const Instr& instr) {
    const enc::Unit unit = instr.info().unit;
    const bool continues = std::exchange(unit_, unit) == unit;
    if (unit != enc::Unit::Smem && unit != enc::Unit::Vmem) return false;
    const Registers reads = registers_in(program_.sources(instr));
    const Registers writes = registers_in(program_.results(instr));
    const bool stores_after_load = instr.info().has(enc::kStore | enc::kAtomic) && written_.any();
    const bool conflicts = continues && (stores_after_load || ((read_ | reads) & (written_ | writes)).any());
    if (conflicts || !continues) read_ = written_ = {};
    read_ |= reads;
    written_ |= writes;
    return conflicts;
  }

 private:
  using Registers = std::bitset<enc::code::kNone>;

  static Registers registers_in(std::span<const Operand> operands) {
    Registers registers;
    for (const Operand& operand : operands) {
      for (uint32_t word = 0; operand.location != kNowhere && word < operand.size; ++word)
        registers.set(operand.location + word);
    }
    return registers;
  }

  const Program& program_;
  enc::Unit unit_ = enc::Unit::Control;
  Registers read_;
  Registers written_;
};

/// Whether the instruction takes four words or more: two, and one for each four scattered addresses after the first.
bool is_long_image_instruction(const Program& program, const Instr& instr) {
  constexpr size_t kAddressesInThreeWords = 5;
  if (instr.source_count <= 3 + kAddressesInThreeWords) return false;
  if (program.chip->format(instr.opcode) != enc::Format::Mimg) return false;
  const std::span<const Operand> sources = program.sources(instr);
  const std::span<const Operand> addresses = sources.subspan(2 + group_length(sources, 2));
  const auto are_apart = [](const Operand& one, const Operand& next) { return next.location != one.location + 1; };
  return addresses.size() > kAddressesInThreeWords &&
         std::ranges::adjacent_find(addresses, are_apart) != addresses.end();
}

/// Feature::LongImageAfterExecHazard: the chip can hang if the SALU has only just turned lanes on.
bool follows_exec_write(const Program& program, std::span<const Instr> before) {
  while (!before.empty() && before.back().is(Pseudo::Label)) before = before.first(before.size() - 1);
  return !before.empty() && before.back().info().unit == enc::Unit::Salu && writes_exec(program, before.back());
}

/// Puts an s_nop before each instruction whose position `needs_one` accepts. Most programs need none, nor a copy.
void insert_nops(FlatCode& flat, auto needs_one) {
  const Buffer<Instr>& code = flat.code;
  Buffer<Instr>& out = flat.spare;
  out.clear();
  const Instr* copied = code.begin();
  for (const Instr* instr = code.begin(); instr != code.end(); ++instr) {
    if (instr->is(Pseudo::Label) || !needs_one(instr - code.begin())) continue;
    out.append({std::exchange(copied, instr), instr});
    out.push_back({.opcode = Opcode::s_nop, .line = instr->line});
  }
  if (out.empty()) return;
  out.append({copied, code.end()});
  flat.code.swap(out);
}

}  // namespace

void end_replayed_clauses(const Program& program, FlatCode& flat) {
  ReplayedClause clause(program);
  insert_nops(flat, [&](size_t at) { return clause.must_end_before(flat.code[at]); });
}

void separate_long_images(const Program& program, FlatCode& flat) {
  insert_nops(flat, [&](size_t at) {
    return is_long_image_instruction(program, flat.code[at]) &&
           follows_exec_write(program, std::span(flat.code).first(at));
  });
}

}  // namespace kiln::amd

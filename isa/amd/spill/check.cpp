// An instruction keeps its place among the program's operands, which tells what it was before spilling. Each of its
// reads makes a claim: that the new operand stands for the old one. A claim about a new temporary is traced to its
// definition, which must be a fill of the value, a repetition of the value's own definition, or a phi whose sources all
// stand for the value. Round a loop, the trace comes back to a claim that it has already made, and ends there.
//
// No trace can end at the value of an earlier trip, since in SSA form that takes a phi at the loop's header, and the
// way into the loop has no such value to give it.
#include "isa/amd/spill/check.h"

#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "isa/amd/machine/print.h"

namespace kiln::amd {
namespace {

std::vector<const Instr*> find_definitions(const Program& program) {
  std::vector<const Instr*> definitions(program.temps.size());
  for (const Block& block : program.blocks) {
    for (const Instr& instr : slice(program.code, block.code)) {
      for (const Operand& result : program.results(instr)) {
        if (result.is_temp()) definitions[result.id] = &instr;
      }
    }
  }
  return definitions;
}

bool is_read_only_scalar_load(const Instr& instr) {
  const bool loads =
      instr.is(Opcode::s_load_dwordx4) || instr.is(Opcode::s_load_dwordx8) || instr.is(Opcode::s_load_dwordx16);
  return loads && instr.has(mark::kReadOnly);
}

class SpillChecker {
 public:
  SpillChecker(const Program& before, const Program& after)
      : before_(before),
        after_(after),
        old_definitions_(find_definitions(before)),
        new_definitions_(find_definitions(after)),
        claims_(after.temps.size()) {}

  void run() {
    for (const Block& block : after_.blocks) {
      for (const Instr& instr : slice(after_.code, block.code)) {
        if (instr.first_operand >= before_.operands.size()) continue;
        for (size_t n = 0; n < instr.result_count; ++n)
          require(after_.results(instr)[n].id == before_.results(instr)[n].id, instr, "it defines another value");
        claim_sources(instr, instr);
      }
    }
    while (!untraced_.empty()) {
      const uint32_t name = untraced_.back();
      untraced_.pop_back();
      trace(*new_definitions_[name], claims_[name]);
    }
  }

 private:
  void require(bool holds, const Instr& instr, const char* rule) const {
    if (!holds) internal_error("wrong spilling at `" + print(after_, instr) + "`: " + rule);
  }

  void claim_sources(const Instr& now, const Instr& old) {
    require(now.source_count == old.source_count, now, "it has other sources than the value's definition");
    for (size_t n = 0; n < now.source_count; ++n) claim(now, after_.sources(now)[n], before_.sources(old)[n]);
  }

  void claim(const Instr& reader, const Operand& now, const Operand& old) {
    require(may_stand_for(now, old), reader, "it reads another value");
    if (!is_new_name(now) || claims_[now.id].is_temp()) return;
    claims_[now.id] = old;
    untraced_.push_back(now.id);
  }

  [[nodiscard]] bool is_new_name(const Operand& operand) const {
    return operand.is_temp() && operand.id >= before_.temps.size();
  }

  [[nodiscard]] bool may_stand_for(const Operand& now, const Operand& old) const {
    if (!old.is_temp()) return now.same_value(old) && now.size == old.size;
    const Instr& origin = *old_definitions_[old.id];
    if (now.is_none()) return origin.is(Pseudo::Reserve);
    if (now.size != old.size) return false;
    if (now.is_constant()) return origin.is(Pseudo::Copy) && now.same_value(before_.sources(origin)[0]);
    if (now.bank != old.bank) return false;
    if (is_new_name(now)) return !claims_[now.id].is_temp() || claims_[now.id].id == old.id;
    return (now.is_temp() || now.is_in_slot()) && now.id == old.id;
  }

  void trace(const Instr& definition, const Operand& value) {
    if (definition.is(Pseudo::Fill) || definition.is(Pseudo::Phi)) {
      for (const Operand& source : after_.sources(definition)) claim(definition, source, value);
      return;
    }
    const Instr& origin = *old_definitions_[value.id];
    require(repeats(definition, origin, value), definition, "it makes another value");
    claim_sources(definition, origin);
  }

  /// Given the same sources. A load may fetch only the value, out of several that its origin loaded.
  [[nodiscard]] bool repeats(const Instr& again, const Instr& origin, const Operand& value) const {
    if (again.result_count != 1) return false;
    if (origin.is(Pseudo::Copy) || origin.is(Pseudo::Combine) || origin.is(Pseudo::Reserve))
      return again.pseudo == origin.pseudo;
    int32_t offset = origin.immediate;
    for (const Operand& result : before_.results(origin)) {
      if (result.same_value(value)) break;
      offset += 4 * result.size;
    }
    return is_read_only_scalar_load(origin) && is_read_only_scalar_load(again) && again.marks == origin.marks &&
           again.immediate == offset;
  }

  const Program& before_;
  const Program& after_;
  const std::vector<const Instr*> old_definitions_;
  const std::vector<const Instr*> new_definitions_;
  std::vector<Operand> claims_;  // For each new temporary, the old one that it must stand for, once that is known.
  std::vector<uint32_t> untraced_;
};

}  // namespace

void check_spilling(const Program& before, const Program& after) { SpillChecker(before, after).run(); }

}  // namespace kiln::amd

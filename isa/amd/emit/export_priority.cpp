// Feature::ExportPriorityErratum: a wave must export at a raised priority, and give way to others after each run of
// exports. No guide says why. The sequence is the one that LLVM and Mesa both emit:
//
//   s_setprio 2   ...   exp   exp   s_setprio 0   s_waitcnt_expcnt 0   s_nop   s_nop   s_setprio 2
//
// A wave that ends there needs neither the wait nor its priority back.
#include <algorithm>

#include "isa/amd/emit/emit.h"

namespace kiln::amd {
namespace {

constexpr int32_t kExportPriority = 2;

bool is_export(const Instr& instr) { return instr.is(Opcode::exp); }

bool ends_at_once(std::span<const Instr> rest) {
  const auto next = std::ranges::find_if(rest, [](const Instr& instr) { return !instr.is(Pseudo::Label); });
  return next == rest.end() || next->is(Opcode::s_endpgm);
}

void give_way(Program& program, bool goes_on, Buffer<Instr>& out) {
  const Operand null = Operand::fixed(enc::code::kNull);
  out.push_back({.opcode = Opcode::s_setprio, .immediate = 0});
  if (goes_on) out.push_back(program.make(Opcode::s_waitcnt_expcnt, Pseudo::None, {}, {&null, 1}));
  out.push_back({.opcode = Opcode::s_nop});
  out.push_back({.opcode = Opcode::s_nop});
  if (goes_on) out.push_back({.opcode = Opcode::s_setprio, .immediate = kExportPriority});
}

}  // namespace

void set_export_priority(Program& program, FlatCode& flat) {
  const std::span<const Instr> code = flat.code;
  if (std::ranges::none_of(code, is_export)) return;
  Buffer<Instr>& out = flat.spare;
  out.clear();
  out.push_back({.opcode = Opcode::s_setprio, .immediate = kExportPriority});
  for (size_t at = 0; at < code.size(); ++at) {
    out.push_back(code[at]);
    const std::span<const Instr> rest = code.subspan(at + 1);
    if (is_export(code[at]) && (rest.empty() || !is_export(rest[0]))) give_way(program, !ends_at_once(rest), out);
  }
  flat.code.swap(out);
}

}  // namespace kiln::amd

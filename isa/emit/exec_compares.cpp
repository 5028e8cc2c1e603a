// A comparison whose mask only narrows EXEC can write EXEC itself.
//
//   v_cmp_lt m, a, b; s_and exec, exec, m; s_cbranch_scc0    =>    v_cmpx_lt a, b; s_cbranch_execz
#include <algorithm>
#include <array>

#include "isa/emit/emit.h"

namespace kiln::isa {
namespace {

using enum Opcode;

struct Opposites {
  std::array<Opcode, 2> to_mask;
  std::array<Opcode, 2> to_exec;
};
constexpr auto kComparisons = std::to_array<Opposites>({
    {{v_cmp_eq_u32, v_cmp_ne_u32}, {v_cmpx_eq_u32, v_cmpx_ne_u32}},
    {{v_cmp_lt_u32, v_cmp_ge_u32}, {v_cmpx_lt_u32, v_cmpx_ge_u32}},
    {{v_cmp_lt_i32, v_cmp_ge_i32}, {v_cmpx_lt_i32, v_cmpx_ge_i32}},
    {{v_cmp_eq_f32, v_cmp_neq_f32}, {v_cmpx_eq_f32, v_cmpx_neq_f32}},
    {{v_cmp_lt_f32, v_cmp_nlt_f32}, {v_cmpx_lt_f32, v_cmpx_nlt_f32}},
    {{v_cmp_ge_f32, v_cmp_nge_f32}, {v_cmpx_ge_f32, v_cmpx_nge_f32}},
});

/// s_nop if there is none.
Opcode writing_exec(Opcode comparison, bool negated) {
  for (const auto& [to_mask, to_exec] : kComparisons) {
    if (comparison == to_mask[0] || comparison == to_mask[1])
      return to_exec[(comparison == to_mask[1]) != negated ? 1 : 0];
  }
  return s_nop;
}

/// Returns whether the first instruction now does the work of the second too.
bool fuse(Program& program, Instr& compare, const Instr& narrowing, Instr& following) {
  const bool negated = narrowing.is(masks::kAndNot.in(program));
  if ((!negated && !narrowing.is(masks::kAnd.in(program))) || !compare.is(Pseudo::None)) return false;
  const std::span<const Operand> sources = program.sources(narrowing);
  const Opcode opcode = writing_exec(compare.opcode, negated);
  if (opcode == s_nop || !program.results(narrowing)[0].is_fixed(enc::code::kExecLo) ||
      !sources[0].is_fixed(enc::code::kExecLo) || !sources[1].dies ||
      sources[1].location != program.results(compare)[0].location)
    return false;
  if (narrowing.has(mark::kSccUsed)) {
    if (!following.is(s_cbranch_scc0) && !following.is(s_cbranch_scc1)) return false;
    following.opcode = following.is(s_cbranch_scc0) ? s_cbranch_execz : s_cbranch_execnz;
  }
  compare.opcode = opcode;
  program.results(compare)[0] = program.exec();
  return true;
}

}  // namespace

void compare_into_exec(Program& program, FlatCode& flat) {
  std::vector<Instr>& code = flat.code;
  size_t kept = 1;
  for (size_t n = 1; n < code.size(); ++n) {
    if (n + 1 == code.size() || !fuse(program, code[kept - 1], code[n], code[n + 1])) code[kept++] = code[n];
  }
  code.resize(std::min(kept, code.size()));
}

}  // namespace kiln::isa

// A comparison whose mask only narrows EXEC can write EXEC itself.
//
//   v_cmp_lt m, a, b; s_and exec, exec, m; s_cbranch_scc0    =>    v_cmpx_lt a, b; s_cbranch_execz
//
// Where one if follows another, EXEC need not be restored only to be narrowed again. In a full wave, the logical
// operation that makes the mask can then write EXEC.
//
//   s_mov exec, -1; s_or m, a, b; s_and exec, exec, m    =>    s_or exec, a, b
#include <algorithm>
#include <array>

#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/overlap.h"

namespace kiln::amd {
namespace {

using enum Opcode;

/// How far the scheduler may have taken the comparison from its use.
constexpr size_t kReach = 8;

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

bool narrows_exec(const Program& program, const Instr& instr) {
  if (!instr.is(masks::kAnd.in(program)) && !instr.is(masks::kAndNot.in(program))) return false;
  const std::span<const Operand> sources = program.sources(instr);
  return program.results(instr)[0].is_fixed(enc::code::kExecLo) && sources[0].is_fixed(enc::code::kExecLo) &&
         !sources[1].is_fixed(enc::code::kExecLo);
}

/// The instruction that writes the mask, if it could as well come last and nothing else reads its result; else the end.
size_t find_movable_writer(const Program& program, std::span<const Instr> code, const Operand& mask) {
  for (size_t at = code.size(); at-- > code.size() - std::min(code.size(), kReach);) {
    const Instr& instr = code[at];
    if (orders_everything(program, instr) && !instr.is(Pseudo::Barrier)) break;
    if (overlaps(program.results(instr), {&mask, 1})) {
      const auto disturbs = [&](const Instr& later) {
        return overlaps(program.results(later), program.sources(instr));
      };
      return std::ranges::any_of(code.subspan(at + 1), disturbs) ? code.size() : at;
    }
    if (overlaps(program.sources(instr), {&mask, 1})) break;
  }
  return code.size();
}

/// Returns whether the last instruction of the code now does the work of the narrowing too.
bool fuse_comparison(Program& program, std::span<Instr> code, const Instr& narrowing, Instr& following) {
  if (!program.sources(narrowing)[1].dies) return false;
  const size_t at = find_movable_writer(program, code, program.sources(narrowing)[1]);
  const bool negated = narrowing.is(masks::kAndNot.in(program));
  const Opcode opcode = at == code.size() ? s_nop : writing_exec(code[at].opcode, negated);
  if (opcode == s_nop) return false;
  if (narrowing.has(mark::kSccUsed)) {
    if (!following.is(s_cbranch_scc0) && !following.is(s_cbranch_scc1)) return false;
    following.opcode = following.is(s_cbranch_scc0) ? s_cbranch_execz : s_cbranch_execnz;
  }
  code[at].opcode = opcode;
  if (!program.chip->has(enc::Feature::CmpxWritesDestination)) program.results(code[at])[0] = program.exec();
  const auto rest = code.subspan(at);
  std::rotate(rest.begin(), rest.begin() + 1, rest.end());  // Clang 14 cannot compile the form that takes a range.
  return true;
}

/// Returns whether the narrowing now starts from a saved mask, whose move to EXEC has become the last instruction of
/// the code and can go.
bool absorb_restore(Program& program, std::span<Instr> code, const Instr& narrowing) {
  const Operand exec = program.exec();
  for (size_t at = code.size(); at-- > code.size() - std::min(code.size(), kReach);) {
    const Instr& instr = code[at];
    if (instr.is(masks::kMove.in(program)) && writes_exec(program, instr)) {
      const Operand saved = program.sources(instr)[0];
      const auto rest = code.subspan(at);
      const auto overwrites = [&](const Instr& later) { return overlaps(program.results(later), {&saved, 1}); };
      const bool needs_two_literals = saved.is_constant() && saved.id != UINT32_MAX;
      if (needs_two_literals || std::ranges::any_of(rest, overwrites)) return false;
      program.sources(narrowing)[0] = saved;
      std::rotate(rest.begin(), rest.begin() + 1, rest.end());
      return true;
    }
    // Only the invalidation of caches is a vector instruction.
    if (instr.is(Pseudo::Barrier) && (instr.immediate & barrier::kMemory) == 0) continue;
    const bool is_scalar = instr.info().unit == enc::Unit::Salu || instr.info().unit == enc::Unit::Smem;
    if (!is_scalar || overlaps(program.results(instr), {&exec, 1}) || writes_exec(program, instr)) break;
    if (overlaps(program.sources(instr), {&exec, 1})) break;
  }
  return false;
}

struct LogicalOperation {
  MaskOpcode plain;
  MaskOpcode negated;
};
constexpr auto kLogicalOperations = std::to_array<LogicalOperation>({
    {masks::kAnd, {s_nand_b32, s_nand_b64}},
    {masks::kOr, {s_nor_b32, s_nor_b64}},
    {masks::kXor, {s_xnor_b32, s_xnor_b64}},
});

/// Returns whether the logical operation before a narrowing of all lanes now does its work too.
bool fuse_logical(Program& program, Instr& logical, const Instr& narrowing) {
  const std::span<const Operand> sources = program.sources(narrowing);
  if (!sources[0].is_constant() || !sources[1].dies) return false;
  for (const auto& [plain, negated] : kLogicalOperations) {
    if (!logical.is(plain.in(program)) || program.results(logical)[0].location != sources[1].location) continue;
    if (narrowing.is(masks::kAndNot.in(program))) logical.opcode = negated.in(program);
    logical.marks = narrowing.marks;
    program.results(logical)[0] = program.exec();
    return true;
  }
  return false;
}

}  // namespace

void compare_into_exec(Program& program, FlatCode& flat) {
  Buffer<Instr>& code = flat.code;
  size_t kept = 0;
  for (size_t n = 0; n < code.size(); ++n) {
    if (code[n].info().unit == enc::Unit::Salu && n + 1 < code.size() && narrows_exec(program, code[n])) {
      const std::span before = std::span(code).first(kept);
      if (fuse_comparison(program, before, code[n], code[n + 1])) continue;
      if (absorb_restore(program, before, code[n]) && --kept != 0 && fuse_logical(program, code[kept - 1], code[n]))
        continue;
    }
    code[kept++] = code[n];
  }
  code.resize(kept);
}

}  // namespace kiln::amd

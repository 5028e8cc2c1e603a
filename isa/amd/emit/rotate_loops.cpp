// A short loop that is tested at its top runs two branches in each trip. With a copy of the test at its bottom, it runs
// one.
//
//   again: s_cmp; s_cbranch_scc1 end             s_cmp; s_cbranch_scc1 end
//          A                            =>       again: A
//          s_branch again                        s_cmp; s_cbranch_scc0 again
//   end:                                         end:
//
// The same instructions run in the same order, but for the jump. This is done on registers because before allocation
// the loop would get a second way out, on which each of its results needs a value of its own.
#include <algorithm>
#include <utility>
#include <vector>

#include "isa/amd/emit/emit.h"

namespace kiln::amd {
namespace {

/// In a longer loop, one branch is too small a share to be worth the copy.
constexpr size_t kLongestRotatedLoop = 26;
/// A comparison, and the narrowing of EXEC where the comparison cannot do that itself.
constexpr size_t kLongestTest = 2;

/// Positions in the code.
struct TopTestedLoop {
  size_t header;
  size_t exit;
  size_t back_edge;
};

bool is_label(const Instr& instr, int32_t number) { return instr.is(Pseudo::Label) && instr.immediate == number; }

/// Adds the loop that begins at the label, if it can be rotated.
void find_loop_at(std::span<const Instr> code, size_t header, std::vector<TopTestedLoop>& loops) {
  const size_t reach = std::min(code.size(), header + kLongestRotatedLoop);
  size_t exit = header + 1;
  while (exit < reach && exit <= header + kLongestTest && code[exit].is_arithmetic()) ++exit;
  if (exit == reach || !is_branch(code[exit]) || code[exit].is(Opcode::s_branch)) return;
  size_t end = exit + 1;
  while (end < reach && !is_label(code[end], code[exit].immediate)) ++end;
  if (end == reach) return;
  while (code[end].is(Pseudo::Label)) --end;
  if (code[end].is(Opcode::s_branch) && code[end].immediate == code[header].immediate)
    loops.push_back({header, exit, end});
}

/// Later passes change operands, so a copy has its own.
Instr duplicate(Program& program, Instr instr) {
  const uint32_t first = std::exchange(instr.first_operand, static_cast<uint32_t>(program.operands.size()));
  for (uint32_t n = 0; n < instr.result_count + instr.source_count; ++n)
    program.operands.push_back(program.operands[first + n]);
  return instr;
}

}  // namespace

void rotate_loops(Program& program, FlatCode& flat) {
  const std::span<const Instr> code = flat.code;
  std::vector<TopTestedLoop> loops;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!code[at].is(Pseudo::Label)) continue;
    find_loop_at(code, at, loops);
    // An inner loop takes the place of the one around it.
    if (loops.size() > 1 && loops.end()[-2].back_edge > loops.back().header) loops.erase(loops.end() - 2);
  }
  if (loops.empty()) return;
  std::vector<uint32_t> references(flat.label_count);
  for (const Instr& instr : code) {
    if (is_branch(instr)) ++references[instr.immediate];
  }

  Buffer<Instr>& rotated = flat.spare;
  rotated.clear();
  const auto keep = [&](size_t first, size_t last) { rotated.append(code.subspan(first, last - first)); };
  size_t done = 0;
  for (const auto [header, exit, back_edge] : loops) {
    if (references[code[header].immediate] != 1) continue;
    keep(done, header);
    keep(header + 1, exit + 1);
    rotated.push_back(code[header]);
    keep(exit + 1, back_edge);
    for (size_t at = header + 1; at < exit; ++at) rotated.push_back(duplicate(program, code[at]));
    rotated.push_back({.opcode = inverted(code[exit].opcode), .immediate = code[header].immediate});
    done = back_edge + 1;
  }
  keep(done, code.size());
  flat.code.swap(rotated);
}

}  // namespace kiln::amd

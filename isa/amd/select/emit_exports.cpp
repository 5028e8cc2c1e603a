// Emits exports, among them the pair that carries the two sources of a blend on RDNA3.
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// One export serves the even pixels and one the odd, each with its two sources in a pair of lanes. A lane so carries
/// its neighbour's colour even if it has no pixel itself, and must stay on until the export.
/// Returns the lanes that were active.
Operand interleave_blend_sources(const Emission& e, std::span<Operand> sources) {
  constexpr uint32_t kOddLanes = 0xaaaaaaaa;
  const Operand pixels = e.exec.save();
  e.exec.write(masks::kWholeQuads, {e.exec.lanes()});
  const Operand odd = e.code.new_temp(Bank::Scalar, e.code.program().mask_size());
  const std::array halves{Operand::constant(kOddLanes), Operand::constant(kOddLanes)};
  e.code.emit(Pseudo::Combine, {&odd, 1}, std::span(halves).first(odd.size));
  const auto of_neighbour = [&](Operand x) {
    return e.code.compute_across(v_mov_b32, enc::dpp::quad_perm(1, 0, 3, 2), {x});
  };
  for (size_t channel = 0; channel < 4; ++channel) {
    const Operand first = sources[channel];
    const Operand second = sources[4 + channel];
    if (first.is_none() || second.is_none()) continue;
    sources[channel] = e.code.compute(v_cndmask_b32, {first, of_neighbour(second), odd});
    sources[4 + channel] = e.code.compute(v_cndmask_b32, {of_neighbour(first), second, odd});
  }
  return pixels;
}

}  // namespace

/// An export reads its registers late, so that overwriting one costs a wait. Hence all are filled before the first.
void emit_exports(const Emission& e, std::span<const Value> exports) {
  Buffer<Operand> filled;
  for (Value exported : exports) {
    e.code.program().current_line = e.function[exported].line;
    for (Value channel : e.function.args(exported))
      filled.push_back(channel == kNone ? Operand{} : e.values.in_vgpr(channel));
  }
  for (size_t n = 0; n < exports.size(); ++n) {
    // The two sources of a blend stay one instruction until the code is laid out, so that nothing gets between them.
    const bool is_blend_pair = e.function[exports[n]].get(low_field::kExportTarget) == enc::target::kDualSource0;
    const std::span channels = std::span(filled).subspan(4 * n, is_blend_pair ? 8 : 4);
    Operand pixels;
    if (is_blend_pair) {
      pixels = interleave_blend_sources(e, channels);
      ++n;
    }
    const Inst& inst = e.function[exports[n]];
    OperandList sources;
    sources.append(channels);
    if (!pixels.is_none()) sources.add(pixels);
    Instr& instr = pixels.is_none() ? e.code.emit(Opcode::exp, {}, sources.all())
                                    : e.code.emit(Pseudo::MaskedExport, {}, sources.all());
    instr.immediate = inst.get<int32_t>(low_field::kExportTarget);
    instr.marks = (inst.get<bool>(low_field::kDone) ? mark::kDone : 0) |
                  (inst.get<bool>(low_field::kCompressed) ? mark::kCompressed : 0);
  }
}

}  // namespace kiln::amd

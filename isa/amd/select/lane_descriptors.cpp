// Gives an access whose lanes name different descriptors the operands of its loop (machine/descriptor_loop.h).
//
// Whether loads share a loop is decided only when the registers are known. Here it is made possible: a load that soon
// follows another with the same addresses takes over the other's work registers, keeps its coordinates alive, and gets
// room for its own descriptors before the other has run.
#include <algorithm>
#include <vector>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/machine/descriptor_loop.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// How many instructions may lie between the first and the last load of one loop, which bounds the registers that
/// sharing holds.
constexpr size_t kSharingReach = 32;
constexpr size_t kMostSharers = 4;

bool has_same_addresses(const DescriptorLoop& one, const DescriptorLoop& other) {
  const auto same = [](const LaneDescriptor& a, const LaneDescriptor& b) { return a.address.same_value(b.address); };
  return std::ranges::equal(one.descriptors, other.descriptors, same);
}

/// The positions of the loads before the last instruction that it could share a loop with, the latest first.
std::vector<size_t> find_sharers(const Program& program, const DescriptorLoop& loop) {
  std::vector<size_t> sharers;
  const size_t last = program.code.size() - 1;
  const size_t first = std::max<size_t>(program.blocks.back().code.first, last - std::min(last, kSharingReach));
  for (size_t at = last; at-- > first && program.code[last].info().has(enc::kLoad);) {
    const Instr& instr = program.code[at];
    if (!instr.has(mark::kEachDescriptor) || !instr.info().has(enc::kLoad)) continue;
    const DescriptorLoop other = DescriptorLoop::of(program, instr);
    const bool is_same_loop =
        sharers.empty() || other.masks.same_value(DescriptorLoop::of(program, program.code[sharers[0]]).masks);
    if (is_same_loop && has_same_addresses(loop, other)) sharers.push_back(at);
  }
  if (sharers.size() >= kMostSharers) sharers.clear();
  return sharers;
}

/// The registers in which one of the sharers has that descriptor, or none.
Operand shared_registers(const Program& program, std::span<const size_t> sharers, const LaneDescriptor& wanted,
                         size_t position) {
  for (size_t at : sharers) {
    const LaneDescriptor held = DescriptorLoop::of(program, program.code[at]).descriptors.at(position);
    if (held.offset.same_value(wanted.offset) && held.edits.same_value(wanted.edits))
      return program.sources(program.code[at])[position];
  }
  return {};
}

void keep_vgprs_alive(const Program& program, const Instr& sharer, std::vector<Operand>& sources) {
  for (Operand kept : program.sources(without_loop(program, sharer))) {
    kept.continues = false;
    const auto is_same = [&](const Operand& source) { return source.same_value(kept); };
    if (kept.is_temp(Bank::Vector) && std::ranges::none_of(sources, is_same)) sources.push_back(kept);
  }
}

/// Adds the loop's operands to the last instruction, and reserves the registers that it needs.
void add_loop(Program& program, DescriptorLoop loop) {
  const std::vector<size_t> sharers = find_sharers(program, loop);
  Instr access = program.code.back();
  const std::vector<Operand> results(program.results(access).begin(), program.results(access).end());
  std::vector<Operand> sources(program.sources(access).begin(), program.sources(access).end());
  loop.own_count = Operand::constant(access.source_count);

  Buffer<Instr> reserves;
  const auto reserve = [&](uint32_t size) {
    const Operand registers = program.new_temp(Bank::Scalar, size);
    reserves.push_back(program.make(Opcode::s_nop, Pseudo::Reserve, {&registers, 1}, {}));
    return registers;
  };
  for (size_t n = 0; n < loop.descriptors.size(); ++n) {
    if (loop.descriptors[n].address.is_none()) continue;
    const Operand shared = shared_registers(program, sharers, loop.descriptors[n], n);
    sources[n] = shared.is_temp() && shared.size == sources[n].size ? shared : reserve(sources[n].size);
  }
  const DescriptorLoop before =
      sharers.empty() ? DescriptorLoop{} : DescriptorLoop::of(program, program.code[sharers[0]]);
  loop.masks = sharers.empty() ? reserve(4) : before.masks;
  loop.chosen = sharers.empty() ? reserve(1) : before.chosen;
  for (size_t at : sharers) keep_vgprs_alive(program, program.code[at], sources);
  for (const Operand& source : loop.sources()) sources.push_back(source);

  access.first_operand = program.make(access.opcode, Pseudo::None, results, sources).first_operand;
  access.source_count = static_cast<uint32_t>(sources.size());
  access.marks |= mark::kEachDescriptor;
  program.code.back() = access;
  const size_t start = sharers.empty() ? program.code.size() - 1 : sharers.back();
  program.code.insert(start, reserves);
}

}  // namespace

/// The access replaces this stand-in, which has only a size.
void emit_lane_descriptor(const Emission& e, Value value) {
  e.values.bind_tuple(value, e.code.new_temp(Bank::Scalar, e.function.type(value).components));
  e.values.bind(value, e.values.in_vgpr(e.function.arg(value, 0)));
}

void repeat_for_each_descriptor(const Emission& e, Value access) {
  const bool is_image = e.code.chip().format(e.code.last_in_block()->opcode) == enc::Format::Mimg;
  DescriptorLoop loop;
  for (uint32_t n = 0; n < (is_image ? 2 : 1); ++n) {
    const Value descriptor = e.function.arg(access, n);
    const Inst& inst = e.function[descriptor];
    if (inst.op != LowOp::LaneDescriptor) continue;
    // A buffer's descriptor follows its address.
    loop.descriptors.at(is_image ? n : 1) = {e.values.word(descriptor), Operand::constant(inst.get(field::kOffset)),
                                             Operand::constant(inst.get(low_field::kEdits))};
    loop.window = e.window;
  }
  if (loop.window.is_temp()) add_loop(e.code.program(), loop);
}

}  // namespace kiln::amd

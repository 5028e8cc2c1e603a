// A compute shader takes the wave size in which a workgroup needs fewer issue slots, by a count of its operations.
// Other stages fill their waves whatever the size, and then wave64 needs no more slots than two of wave32.
#include "isa/amd/wave_size.h"

#include "isa/amd/abi/stage_abi.h"

namespace kiln::amd {
namespace {

using namespace ir;

struct Work {
  uint64_t simple = 0;  // Float arithmetic, which a chip with dual issue can do for 64 lanes in one slot.
  uint64_t vector = 0;  // The rest that takes a slot for each 32 lanes.
  uint64_t scalar = 0;  // What takes one for each wave.
  bool reads_subgroup_size = false;
  bool sees_other_lanes = false;
};

Work count_work(const Function& function) {
  Work work;
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    const Builtin builtin = inst.op == Op::LoadBuiltin ? inst.get<Builtin>(field::kBuiltin) : Builtin::WorkgroupId;
    work.reads_subgroup_size |= builtin == Builtin::SubgroupSize;
    work.sees_other_lanes |= has(inst.op, trait::kUniform) || exchanges_values(inst.op) ||
                             builtin == Builtin::SubgroupId || builtin == Builtin::NumSubgroups ||
                             builtin == Builtin::SubgroupInvocationId;
    const bool is_simple = inst.type == k32 && has(inst.op, trait::kFloat) && has(inst.op, trait::kCommutative);
    if (has(inst.op, trait::kControl) || inst.op == Op::Descriptor) {
      ++work.scalar;
    } else if (has(inst.op, trait::kAlu | trait::kMayFault | trait::kLoad | trait::kEffect)) {
      ++(is_simple ? work.simple : work.vector);
    }
  }
  return work;
}

}  // namespace

uint32_t default_wave_size(const enc::Chip& chip, const Shader& shader) {
  if (shader.stage != Stage::Compute || !chip.has(enc::Feature::Wave32)) return 64;
  const Work work = count_work(shader.body);
  const uint64_t halves = (uint64_t{workgroup_lanes(shader)} + 31) / 32;
  // Such a shader must get the subgroup size that the driver reports.
  if (work.reads_subgroup_size || (work.sees_other_lanes && halves > 1)) return 64;
  if (!chip.has(enc::Feature::DualIssue)) return halves == 1 ? 32 : 64;
  // In wave32, about a quarter of the simple operations share the slot of another.
  const uint64_t in_wave32 = halves * (work.simple * 3 / 4 + work.vector + work.scalar);
  const uint64_t in_wave64 = (halves + 1) / 2 * (work.simple + 2 * work.vector + work.scalar);
  return in_wave32 < in_wave64 ? 32 : 64;
}

}  // namespace kiln::amd

#include "isa/amd/abi/usage.h"

#include "ir/op_set.h"
#include "ir/quads.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// What is left out makes up most of a shader, and needs nothing of the ABI.
constexpr OpSet kNotedOps = OpSet::where([](Op op) {
  return !has(op, trait::kAlu | trait::kFloating | trait::kControl) && op != Op::Extract && op != Op::Vec &&
         op != Op::Phi && op != Op::LoadBuffer;
});

void note_push_load(const Function& function, Value load, Usage& usage) {
  const Value offset = function.arg(load, 0);
  const uint64_t first = function[offset].imm + function[load].get(field::kOffset);
  const uint64_t last = first + function.type(load).bytes() - 1;
  if (!function.is_constant(offset) || last / 4 >= 64) {
    usage.needs_push_pointer = true;
    return;
  }
  for (uint64_t word = first / 4; word <= last / 4; ++word) usage.push_words |= uint64_t{1} << word;
}

void note(const Function& function, Value value, const Layout& layout, Usage& usage) {
  const Inst& inst = function[value];
  const uint32_t component = 1U << inst.get(field::kComponent);
  switch (inst.op) {
    case Op::LoadBuiltin: usage.builtins.at(inst.get(field::kBuiltin)) |= component; break;
    case Op::LoadInput: usage.flat_inputs |= uint64_t{1} << inst.get(field::kSlot); [[fallthrough]];
    case Op::Interpolate:
      usage.inputs.at(inst.get(field::kSlot)) |= component;
      usage.last_input = value;
      break;
    case Op::StoreArrayedOutput:
    case Op::StoreOutput: usage.outputs.at(inst.get(field::kSlot)) |= component; break;
    case Op::Barycentric:
    case Op::BarycentricAtOffset:
    case Op::BarycentricAtSample:
      usage.barycentrics |=
          1U << barycentric_input(inst.get<Sampling>(field::kSampling), inst.get<bool>(field::kLinear));
      break;
    case Op::LoadPush: note_push_load(function, value, usage); break;
    case Op::Descriptor: {
      const object::DescriptorSlot& slot = layout.find(inst.get(field::kSet), inst.get(field::kBinding));
      if (is_dynamic(slot.kind)) {
        (layout.has_dynamic_buffer_table ? usage.needs_dynamic_buffer_table : usage.needs_push_pointer) = true;
      } else {
        usage.sets |= 1U << slot.set;
      }
      break;
    }
    case Op::Shuffle: usage.shuffles_across_halves |= inst.get<bool>(field::kOtherHalf); break;
    case Op::Demote:
    case Op::Terminate: usage.discards = true; break;
    default: usage.writes_memory |= has(inst.op, trait::kWritesMemory);
  }
}

}  // namespace

uint32_t barycentric_input(Sampling sampling, bool linear) {
  return (linear ? 4 : 0) + (sampling == Sampling::Sample ? 0 : sampling == Sampling::Center ? 1 : 2);
}

void Usage::add_resources(const Usage& other) {
  sets |= other.sets;
  push_words |= other.push_words;
  needs_push_pointer |= other.needs_push_pointer;
  needs_dynamic_buffer_table |= other.needs_dynamic_buffer_table;
  writes_memory |= other.writes_memory;
  shuffles_across_halves |= other.shuffles_across_halves;
  builtins[static_cast<size_t>(Builtin::ViewIndex)] |= other[Builtin::ViewIndex];
}

Usage find_usage(const Shader& shader, const Liveness& live, const Layout& layout) {
  Usage usage;
  const Function& function = shader.body;
  for (Value value : function.all()) {
    if (!kNotedOps.has(function.op(value)) || !live[value]) continue;
    note(function, value, layout, usage);
    const bool counts_helpers = shader.keeps_helpers && has(function.op(value), trait::kCrossLane);
    if (shader.stage == Stage::Fragment && (counts_helpers || reads_quad(function, value)))
      usage.last_quad_operation = value;
  }
  return usage;
}

}  // namespace kiln::amd

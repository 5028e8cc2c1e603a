#include "isa/amd/lower/group.h"

#include "isa/amd/lower/builtins.h"

namespace kiln::amd::lowering {

using namespace ir;

void in_lanes_of_half(Walk& walk, uint32_t half, const std::function<void()>& body) {
  Builder& b = walk.b;
  const Value wave = walk.argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr);
  if (walk.abi.starts_all_lanes) {
    const Value lanes = walk.bit_field(wave, 8 * half, 8);
    walk.only_if(b.alu(Op::ULt, lower_builtin(walk, Builtin::SubgroupInvocationId, 0), lanes), body);
  } else {
    walk.only_if(b.emit(LowOp::FirstLanes, kBool, {b.alu(Op::Shl, wave, b.word(16 - 8 * half))}), body);
  }
}

Value lane_in_group(Walk& walk, bool spans_waves) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  const Value lane = lower_builtin(walk, Builtin::SubgroupInvocationId, 0);
  if (abi.workgroup_lanes <= abi.wave_size && !spans_waves) return lane;
  const Value wave = walk.bit_field(walk.argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), 24, 4);
  const Value first = b.alu(Op::IMul, wave, b.word(abi.wave_size));
  // Waves that work together compute addresses from it, for which a plain sum shows how small it is.
  return spans_waves ? b.emit(LowOp::LaneIndexFrom, k32, {first}) : b.alu(Op::IAdd, first, lane);
}

void await_stores(Walk& walk) { walk.b.emit(Op::Barrier, kVoid, {}, field::kAwaitsStores(1)); }

void wait_for_group(Walk& walk, bool awaits_stores) {
  walk.b.emit(Op::Barrier, kVoid, {},
              field::kWaitForWorkgroup(1) | field::kOrdersShared(1) | field::kAwaitsStores(awaits_stores));
}

Value patch_in_group(Walk& walk) {
  Builder& b = walk.b;
  if (walk.shader.stage == Stage::TessEval)
    return walk.argument(LowOp::VectorArgument, walk.abi.vertex.first_vgpr + domain::kPatchInGroup);
  return b.alu(Op::And, walk.argument(LowOp::VectorArgument, hull::kIdsVgpr), b.word(0xff));
}

Value corner_vertex(Walk& walk, Value corner) {
  Builder& b = walk.b;
  const ngg::PrimitiveForm& form = ngg::primitive_form(walk.pipeline.chip);
  const uint32_t per_vgpr = form.corners_per_vgpr;
  Value word = walk.argument(LowOp::VectorArgument, form.corner_vgprs[0]);
  Value place = corner;
  for (uint32_t n = 1; per_vgpr * n < walk.abi.primitives.input_corners; ++n) {
    const Value later_word = walk.argument(LowOp::VectorArgument, form.corner_vgprs.at(n));
    const Value is_earlier = b.alu(Op::ULt, corner, b.word(per_vgpr * n));
    word = b.alu(Op::Select, is_earlier, word, later_word);
    if (per_vgpr != 2) place = b.alu(Op::Select, is_earlier, place, b.alu(Op::ISub, corner, b.word(per_vgpr * n)));
  }
  // Of two corners in a word, the lowest bit of the number tells which is meant.
  const Value shift = per_vgpr == 2 ? b.alu(Op::And, b.alu(Op::Shl, corner, b.word(4)), b.word(form.corner_stride))
                                    : b.alu(Op::IMul, place, b.word(form.corner_stride));
  return b.alu(Op::UBitField, word, shift, b.word(form.corner_width));
}

}  // namespace kiln::amd::lowering

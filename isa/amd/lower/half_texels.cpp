#include "isa/amd/lower/half_texels.h"

#include <utility>

namespace kiln::amd::lowering {

using namespace ir;

void HalfTexels::find_wide_readers(const Walk& walk) {
  const Function& function = walk.old;
  is_read_wide_.reset(function.size());
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    const bool narrows = inst.op == Op::FToF && inst.type == k16 && !inst.is(flag::kExact);
    if (narrows || inst.op == Op::Extract || !walk.live[value]) continue;
    for (Value arg : function.args(value)) {
      is_read_wide_[arg] = 1;
      if (function.op(arg) == Op::Extract) is_read_wide_[function.arg(arg, 0)] = 1;
    }
  }
}

bool HalfTexels::suffice_for(const Walk& walk, Value fetch) {
  const Function& function = walk.old;
  const Inst& inst = function[fetch];
  if (!function.may_have_sizes(16)) return false;
  if (inst.op != Op::ImageSample && inst.op != Op::ImageLoad) return false;
  const FloatMode mode = function.float_mode;
  const uint32_t ruled = mode.keeps_denormals | mode.flushes_denormals | mode.rounds_to_even | mode.rounds_to_zero;
  if ((ruled & 16) != 0 || inst.get<bool>(field::kIntegerTexels)) return false;
  if (!std::exchange(has_looked_, true)) find_wide_readers(walk);
  return is_read_wide_[fetch] == 0;
}

}  // namespace kiln::amd::lowering

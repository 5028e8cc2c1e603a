// Carries out a ValuPlan. Values are computed for whole halves of the wave; definedness only where it is in doubt.
#include "sim/execute/valu.h"

#include <algorithm>
#include <cfenv>

#include "sim/execute/half.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using Origin = SourcePlan::Origin;

void read_lane_mask(WideWord mask, LaneMask lanes, Row& row) {
  expand_mask(mask.value, row.values);
  row.undefined = row.partly_defined = mask.undefined & lanes;
  if (row.undefined) row.undefined_bits.fill(1);
}

void spread_in_quads(const Row& from, unsigned quad_lane, LaneMask lanes, Row& row) {
  row.set_undefined_lanes(0);
  for_each_lane(lanes, [&](unsigned lane) { row.set(lane, from.get((lane & ~3u) | quad_lane)); });
}

// `to` may be `from`.
[[gnu::flatten, gnu::noinline]] void apply_modifiers(const SourcePlan& plan, const Row& from, LaneMask lanes,
                                                     FloatMode mode, Row& to) {
  const BitField field = plan.field;
  const uint32_t kept = ~plan.cleared, flipped = plan.flipped;
  for_whole_halves(lanes, [&](size_t lane) { to.values[lane] = (field.extract(from.values[lane]) & kept) ^ flipped; });
  if (from.undefined & lanes) {
    const LaneValues undefined = from.list_undefined_bits(lanes);
    to.set_undefined_bits_by(lanes, [&](size_t lane) { return field.extract(undefined[lane]); });
  } else {
    to.set_undefined_lanes(0);
  }
  if (!plan.widened) return;
  const bool keeps_denormals = !plan.flushes_half && mode.keeps_input_denormals(false);
  for (uint32_t& value : to.values) value = std::bit_cast<uint32_t>(half_to_float(value, keeps_denormals));
}

// Moves a result to a neighbour or leaves it, as its own bits and the seed decide, so that equal inputs still give
// equal results. Powers of two, zeros and the like stay exact.
void add_noise(uint64_t seed, Row& row) {
  for (uint32_t& bits : row.values) {
    const uint32_t exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff;
    if (exponent != 0 && exponent < 0xfe && fraction != 0) bits += ((bits + seed) * 0x9e3779b97f4a7c15 >> 40) % 3 - 1;
  }
}

// One run of the kernel.
class Evaluation {
 public:
  Evaluation(Wave& wave, const Step& step, LaneMask lanes)
      : wave_(wave), step_(step), plan_(step.valu), workspace_(wave.workspace), lanes_(lanes) {}

  // Those that are to be written, which DPP may have narrowed.
  LaneMask lanes() const { return lanes_; }
  // Of a comparison or a carry.
  WideWord mask() const { return mask_; }

  // `results` are kResultRows rows.
  void run(const std::array<SourcePlan, 3>& sources, Row* results) {
    LaneMask undefined = 0;
    for (unsigned i = 0; i < plan_.source_count; ++i) {
      for (unsigned dword = 0; dword < (sources[i].shape.dwords == 2 ? 2 : 1); ++dword) {
        const Row& row = fetch(sources[i], dword, workspace_.sources[i][dword]);
        rows_[i][dword] = &row;
        arguments_.sources[i][dword] = row.values.data();
        undefined |= row.undefined;
      }
    }
    arguments_.lanes = lanes_;
    arguments_.mode = wave_.mode;
    arguments_.condition = plan_.condition;
    undefined &= lanes_;
    mask_.undefined = undefined;
    for (unsigned i = 0; i < kResultRows; ++i) {
      arguments_.results[i] = results[i].values.data();
      results[i].set_undefined_lanes(undefined);
    }
    if (wave_.gpu.options.random_rounding) {
      compute_at_random(results[kLowRow]);
    } else {
      compute(results[kLowRow]);
    }
    if (undefined && plan_.spread.rule != Spread::Rule::Whole) refine(undefined, results);
  }

 private:
  const Row& fetch(const SourcePlan& source, unsigned dword, Row& spare) {
    const Row* row = &spare;
    switch (source.origin) {
      case Origin::Vgpr: row = &wave_.vgprs[source.operand.vgpr_index() + dword]; break;
      case Origin::Scalar: spare.fill(dword_of(source.scalar.read(wave_), dword), lanes_); break;
      case Origin::LaneMask: read_lane_mask(wave_.read_mask(source.operand), lanes_, spare); break;
      case Origin::Parameter:
        read_parameter(wave_, step_.instruction.interpolation, source.parameter, lanes_, spare);
        break;
      case Origin::QuadParameter:
        spread_in_quads(wave_.vgprs[source.operand.vgpr_index()], quad_lane_of(source.parameter), lanes_, spare);
        break;
    }
    if (source.permuted) row = &permute_source(wave_, step_, *row, lanes_);
    if (source.is_plain || dword + 1 < source.shape.dwords) return *row;
    apply_modifiers(source, *row, lanes_, wave_.mode, spare);
    return spare;
  }

  // An f16 result is rounded twice, by the host and then to its size. That does no harm if both go the same way.
  void compute(Row& result) {
    using enum enc::OperandType;
    constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const bool single = plan_.result_type == F32;
    const bool host_rounds = single || plan_.result_type == F64 || plan_.result_type == F16;
    const Rounding rounding = host_rounds ? arguments_.mode.rounding(single) : Rounding::NearestEven;
    if (rounding != Rounding::NearestEven) std::fesetround(kHostModes[static_cast<size_t>(rounding)]);
    mask_.value = plan_.kernel(arguments_);
    if (single && step_.op->has(enc::kTranscendental) && wave_.gpu.options.transcendental_noise)
      add_noise(wave_.gpu.options.seed, result);
    if (plan_.modifies_result) modify_result(plan_.result_type, step_.instruction.modifiers, arguments_);
    if (rounding != Rounding::NearestEven) std::fesetround(FE_TONEAREST);
  }

  // A result that differs between rounding down and up is inexact, and becomes one of those two or a neighbour of
  // theirs. A NaN becomes some number. Their own bits and the seed decide, so equal results move alike.
  [[gnu::noinline]] void compute_at_random(Row& result) {
    const bool single = plan_.result_type == enc::OperandType::F32;
    if (!single && plan_.result_type != enc::OperandType::F16) return compute(result);
    const auto compute_rounding = [&](Rounding rounding) {
      arguments_.mode.bits = (wave_.mode.bits & ~0xfu) | 0b0101 * static_cast<uint32_t>(rounding);
      compute(result);
      return result.values;
    };
    const auto down = compute_rounding(Rounding::Down), up = compute_rounding(Rounding::Up);
    for_each_lane(lanes_, [&](unsigned lane) {
      const auto [low, high] = std::minmax(down[lane], up[lane]);
      const uint64_t mixed = (low + 1) * 0x9e3779b97f4a7c15 ^ wave_.gpu.options.seed * 0xbf58476d1ce4e5b9;
      const auto draw = static_cast<uint32_t>(mixed * 0x94d049bb133111eb >> 32);
      const uint32_t magnitude = low & (single ? 0x7fffffff : 0x7fff);
      if (high - low == 1 && magnitude != 0) result.values[lane] = low - 1 + draw % 4;
      if (single && magnitude > 0x7f800000) result.values[lane] = (draw & 0x83ffffff) + 0x3d000000;
    });
  }

  uint64_t undefined_bits(unsigned source, unsigned lane) const {
    const auto [low, high] = rows_[source];
    return low ? join(low->get(lane), high ? high->get(lane) : Word{}).undefined : 0;
  }

  LaneMask undefined_lanes(unsigned source) const {
    const auto [low, high] = rows_[source];
    return ((low ? low->undefined : 0) | (high ? high->undefined : 0)) & lanes_;
  }

  // The results start wholly undefined in these lanes; finds the bits that are not.
  [[gnu::noinline]] void refine(LaneMask lanes, Row* results) {
    for (unsigned i = 0; i < plan_.source_count; ++i) {
      if (plan_.spread.controls >> i & 1) lanes &= ~undefined_lanes(i);
    }
    if (plan_.spread.rule == Spread::Rule::Select) lanes = refine_select(lanes, results[kLowRow]);
    if (lanes == 0) return;
    std::array<uint64_t, kMaxLanes> varying{};
    if (plan_.spread.rule >= Spread::Rule::Select) probe(lanes, results, varying);
    for_each_lane(lanes, [&](unsigned lane) {
      uint64_t bits = varying[lane];
      if (plan_.spread.rule == Spread::Rule::Halves) {
        bits = (undefined_bits(0, lane) ? 0xffff : 0) | (undefined_bits(1, lane) ? 0xffff0000 : 0);
      } else if (plan_.spread.rule == Spread::Rule::Upward) {
        bits = lowest_bit_and_above(undefined_bits(0, lane) | undefined_bits(1, lane) | undefined_bits(2, lane));
      } else if (plan_.spread.rule == Spread::Rule::ProbeWhole && bits != 0) {
        bits = ~uint64_t{0};
      }
      for (unsigned dword = 0; dword < plan_.result_dwords; ++dword)
        results[dword].set_undefined_bits(lane, dword_of({bits}, dword).value);
    });
  }

  // Gives the lanes that are left in doubt.
  LaneMask refine_select(LaneMask lanes, Row& result) const {
    const Row& first = *rows_[0][0];
    if (plan_.source_count == 1) return lanes & first.partly_defined;
    const Row &second = *rows_[1][0], &choice = *rows_[2][0];
    const LaneMask takes_second = lanes_where(lanes_, [&](size_t lane) { return choice.values[lane]; });
    const LaneMask in_doubt = lanes & (first.partly_defined | second.partly_defined | choice.undefined);
    result.undefined &= in_doubt | (first.undefined & ~takes_second) | (second.undefined & takes_second);
    return in_doubt;
  }

  void probe(LaneMask lanes, const Row* results, std::array<uint64_t, kMaxLanes>& varying) {
    unsigned doubtful = 0;
    for (unsigned i = 0; i < plan_.source_count; ++i) doubtful |= unsigned{(undefined_lanes(i) & lanes) != 0} << i;
    KernelArguments trial = arguments_;
    Row* outcome = &workspace_.probes[6];
    for (unsigned i = 0; i < kResultRows; ++i) trial.results[i] = outcome[i].values.data();
    for (unsigned set = 0; set <= doubtful; ++set) {
      if (set & ~doubtful) continue;
      for_each_lane(doubtful, [&](unsigned source) { force_undefined_bits(source, set >> source & 1, lanes, trial); });
      plan_.kernel(trial);
      for (unsigned dword = 0; dword < plan_.result_dwords; ++dword) {
        for (size_t lane = 0; lane < kMaxLanes; ++lane)
          varying[lane] |= uint64_t{outcome[dword].values[lane] ^ results[dword].values[lane]} << 32 * dword;
      }
    }
  }

  void force_undefined_bits(unsigned source, bool to_one, LaneMask lanes, KernelArguments& trial) {
    for (unsigned dword = 0; dword < 2 && rows_[source][dword]; ++dword) {
      const Row& row = *rows_[source][dword];
      auto& values = workspace_.probes[2 * source + dword].values;
      values = row.values;
      for_each_lane(row.undefined & lanes, [&](unsigned lane) {
        const Word word = row.get(lane);
        values[lane] = to_one ? word.value | word.undefined : word.value & ~word.undefined;
      });
      trial.sources[source][dword] = values.data();
    }
  }

  Wave& wave_;
  const Step& step_;
  const ValuPlan& plan_;
  Workspace& workspace_;
  LaneMask lanes_;
  std::array<std::array<const Row*, 2>, 3> rows_{};
  KernelArguments arguments_;
  WideWord mask_;
};

// Replaces a field of `into` with the low bits of `from`.
void insert_field(BitField field, const Row& from, LaneMask lanes, Row& into) {
  for_whole_halves(
      lanes, [&](size_t lane) { into.values[lane] = field.insert({into.values[lane]}, {from.values[lane]}).value; });
  if (((from.undefined | into.undefined) & lanes) == 0) return;
  const LaneValues old_bits = into.list_undefined_bits(lanes), new_bits = from.list_undefined_bits(lanes);
  into.set_undefined_bits_by(lanes,
                             [&](size_t lane) { return field.insert({old_bits[lane]}, {new_bits[lane]}).value; });
}

// Puts a result of fewer than 32 bits in its place.
void place_in_field(const ValuPlan& plan, const Row& old, LaneMask lanes, Row& result) {
  const BitField field = plan.result_field, low = {0, field.width, field.is_signed};
  const uint32_t kept = plan.keeps_other_bits ? ~field.mask() : 0;
  const auto place = [=](uint32_t bits, uint32_t old_bits) {
    return (low.extract(bits) << field.shift & ~kept) | (old_bits & kept);
  };
  for_whole_halves(lanes, [&](size_t lane) { result.values[lane] = place(result.values[lane], old.values[lane]); });
  if (((result.undefined | (kept ? old.undefined : 0)) & lanes) == 0) return;
  const LaneValues bits = result.list_undefined_bits(lanes), old_bits = old.list_undefined_bits(lanes);
  result.set_undefined_bits_by(lanes, [&](size_t lane) { return place(bits[lane], old_bits[lane]); });
}

}  // namespace

[[gnu::flatten, gnu::noinline]] void execute_valu(Wave& wave, Step& step) {
  const ValuPlan& plan = step.valu;
  Row* results = wave.workspace.results.data();
  Evaluation evaluation(wave, step, wave.exec());
  evaluation.run(plan.sources[0], results);
  const LaneMask lanes = evaluation.lanes();
  if (plan.packed) {
    evaluation.run(plan.sources[1], results + 1);
    insert_field(half_field(true), results[1], lanes, results[0]);
  }

  const unsigned destination = plan.destination;
  if (plan.result_field.width != 32) place_in_field(plan, wave.vgprs[destination], lanes, results[kLowRow]);
  for (unsigned dword = 0; dword < plan.result_dwords; ++dword)
    wave.write_vgpr(destination + dword, results[dword], lanes);
  if (!plan.mask_result.is_none()) {
    const WideWord mask = {evaluation.mask().value, evaluation.mask().undefined | wave.undefined_exec()};
    wave.write_mask(plan.mask_result, mask);
    if (step.op->has(enc::kWritesExec)) wave.write_mask(enc::kExec, mask);
  }
  wave.history.last_valu = &step;
}

void execute_uniform(Wave& wave, Step& step) {
  Row* results = wave.workspace.results.data();
  Evaluation evaluation(wave, step, lane_bit(0));
  evaluation.run(step.valu.sources[0], results);
  if (step.op->has(enc::kWritesScc)) {
    wave.scc = dword_of(evaluation.mask(), 0);
  } else {
    const BitField field = step.op->destinations[0].is_16_bit() ? half_field(false) : BitField{};
    wave.write_scalar(step.instruction.dst[0], 1, join(field.extract(results[kLowRow].get(0))));
  }
  if (step.op->unit == enc::Unit::Valu) wave.history.last_valu = &step;
}

}  // namespace kiln::sim

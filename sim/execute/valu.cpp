// Carries out a ValuPlan. Values are computed for whole halves of the wave; definedness only where it is in doubt.
#include "sim/execute/valu.h"

#include <algorithm>
#include <cfenv>

#include "sim/execute/half.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using Origin = SourcePlan::Origin;

void broadcast(Word word, LaneMask lanes, Row& row) {
  row.values.fill(word.value);
  row.set_undefined_lanes(word.undefined ? lanes : 0);
  if (word.undefined == 0 || word.undefined == ~0u) return;
  row.partly_defined = lanes;
  row.undefined_bits.fill(word.undefined);
}

void expand_mask(WideWord mask, LaneMask lanes, Row& row) {
  for (unsigned half = 0; half < 2; ++half) {
    const uint32_t bits = dword_of(mask, half).value;
    for (size_t i = 0; i < kLanesPerHalf; ++i) row.values[half * kLanesPerHalf + i] = (bits & kHalfLaneBits[i]) != 0;
  }
  row.undefined = row.partly_defined = mask.undefined & lanes;
  if (row.undefined) row.undefined_bits.fill(1);
}

void spread_in_quads(const Row& from, unsigned quad_lane, LaneMask lanes, Row& row) {
  row.set_undefined_lanes(0);
  for_each_lane(lanes, [&](unsigned lane) { row.set(lane, from.get((lane & ~3u) | quad_lane)); });
}

LaneMask gather_mask(const Row& row) {
  LaneMask mask = 0;
  for (size_t first = 0; first < kMaxLanes; first += kLanesPerHalf) {
    uint32_t bits = 0;
    for (size_t i = 0; i < kLanesPerHalf; ++i) bits |= (0 - row.values[first + i]) & kHalfLaneBits[i];
    mask |= LaneMask{bits} << first;
  }
  return mask;
}

// `to` may be `from`.
[[gnu::noinline]] void apply_modifiers(const SourcePlan& plan, const Row& from, LaneMask lanes, Row& to) {
  const BitField field = plan.field;
  const uint32_t kept = ~plan.cleared, flipped = plan.flipped;
  std::array<uint32_t, kMaxLanes> values = from.values;
  if (field.width != 32) {
    for (uint32_t& value : values) value = field.extract(value);
  }
  for (size_t lane = 0; lane < kMaxLanes; ++lane) to.values[lane] = (values[lane] & kept) ^ flipped;
  const LaneMask undefined = from.undefined & lanes;
  if (&to != &from) to.set_undefined_lanes(0);
  for_each_lane(undefined,
                [&](unsigned lane) { to.set_undefined_bits(lane, field.extract(from.get(lane).undefined)); });
  if (!plan.widened) return;
  for_each_lane(lanes, [&](unsigned lane) {
    to.values[lane] = std::bit_cast<uint32_t>(static_cast<float>(from_half(to.values[lane])));
  });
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
      : wave_(wave), step_(step), plan_(step.valu), workspace_(*wave.group.shader.workspace), lanes_(lanes) {}

  // Those that are to be written, which DPP may have narrowed.
  LaneMask lanes() const { return lanes_; }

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
    arguments_.first_lane = static_cast<uint32_t>(lanes_) ? 0 : kLanesPerHalf;
    arguments_.end_lane = lanes_ >> kLanesPerHalf ? kMaxLanes : kLanesPerHalf;
    arguments_.mode = wave_.mode;
    arguments_.condition = plan_.condition;
    undefined &= lanes_;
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
      case Origin::Constant: broadcast(dword_of({source.constant}, dword), lanes_, spare); break;
      case Origin::Scalar:
        broadcast(dword_of(read_scalar(wave_, source.operand, source.shape), dword), lanes_, spare);
        break;
      case Origin::LaneMask: expand_mask(wave_.read_mask(source.operand), lanes_, spare); break;
      case Origin::Parameter:
        read_parameter(wave_, step_.instruction.interpolation, source.parameter, lanes_, spare);
        break;
      case Origin::QuadParameter:
        spread_in_quads(wave_.vgprs[source.operand.vgpr_index()], quad_lane_of(source.parameter), lanes_, spare);
        break;
    }
    if (source.permuted) row = &permute_source(wave_, step_, *row, lanes_);
    if (source.is_plain || dword + 1 < source.shape.dwords) return *row;
    apply_modifiers(source, *row, lanes_, spare);
    return spare;
  }

  void compute(Row& result) {
    constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const bool single = plan_.result_type == enc::OperandType::F32;
    const bool host_rounds = single || plan_.result_type == enc::OperandType::F64;
    const Rounding rounding = host_rounds ? arguments_.mode.rounding(single) : Rounding::NearestEven;
    if (rounding != Rounding::NearestEven) std::fesetround(kHostModes[static_cast<size_t>(rounding)]);
    plan_.kernel(arguments_);
    if (rounding != Rounding::NearestEven) std::fesetround(FE_TONEAREST);
    if (single && step_.op->has(enc::kTranscendental) && wave_.gpu.options.transcendental_noise)
      add_noise(wave_.gpu.options.seed, result);
    if (plan_.modifies_result) modify_result(plan_.result_type, step_.instruction.modifiers, arguments_);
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
    const LaneMask takes_second = gather_mask(choice);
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
};

// Puts a result of fewer than 32 bits in its place.
void place_in_field(const ValuPlan& plan, const Row& old, LaneMask lanes, Row& result) {
  const BitField field = plan.result_field;
  for_each_lane(lanes, [&](unsigned lane) {
    const Word extended = BitField{0, field.width, field.is_signed}.extract(result.get(lane));
    const Word shifted = {extended.value << field.shift, extended.undefined << field.shift};
    result.set(lane, plan.keeps_other_bits ? field.insert(old.get(lane), extended) : shifted);
  });
}

}  // namespace

[[gnu::flatten]] void execute_valu(Wave& wave, Step& step) {
  const ValuPlan& plan = step.valu;
  Row* results = wave.group.shader.workspace->results.data();
  Evaluation evaluation(wave, step, wave.exec());
  evaluation.run(plan.sources[0], results);
  const LaneMask lanes = evaluation.lanes();
  if (plan.packed) {
    evaluation.run(plan.sources[1], results + 1);
    for_each_lane(lanes, [&](unsigned lane) {
      results->set(lane, half_field(true).insert(results->get(lane), results[1].get(lane)));
    });
  }

  const unsigned destination = step.instruction.dst[0].vgpr_index();
  if (plan.result_field.width != 32) place_in_field(plan, wave.vgprs[destination], lanes, results[kLowRow]);
  for (unsigned dword = 0; dword < plan.result_dwords; ++dword)
    wave.write_vgpr(destination + dword, results[dword], lanes);
  if (!plan.mask_result.is_none()) {
    const Row& row = results[kMaskRow];
    const WideWord mask = {gather_mask(row) & lanes, (row.undefined & lanes) | wave.undefined_exec()};
    wave.write_mask(plan.mask_result, mask);
    if (step.op->has(enc::kWritesExec)) wave.write_mask(enc::kExec, mask);
  }
  wave.history.last_valu = &step;
}

}  // namespace kiln::sim

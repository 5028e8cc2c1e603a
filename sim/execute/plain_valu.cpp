// The short way through a ValuPlan, which most instructions take: whole dwords in and out, all of them defined, and
// rounding to even. Whatever else turns up goes to execute_valu, before anything has been written.
#include <algorithm>
#include <span>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using Origin = SourcePlan::Origin;

template <unsigned kLanes>
class PlainSources {
 public:
  PlainSources(const Wave& wave, const Step& step, LaneMask lanes) : wave_(wave), step_(step), lanes_(lanes) {}

  bool are_defined() const { return (undefined_ & lanes_) == 0; }

  // Gives the values of each dword. `spare` are two rows.
  std::array<const uint32_t*, 2> fetch(const SourcePlan& source, Row* spare) {
    const Row* rows = spare;
    const unsigned last = source.shape.dwords == 2;
    if (source.origin == Origin::Vgpr) {
      rows = &wave_.vgprs[source.operand.vgpr_index()];
      undefined_ |= rows[0].undefined | rows[last].undefined;
    } else if (source.origin == Origin::Scalar) {
      const WideWord word = source.scalar.read(wave_);
      undefined_ |= word.undefined ? lanes_ : 0;
      std::fill_n(spare[0].values.begin(), kLanes, dword_of(word, 0).value);
      if (last) std::fill_n(spare[1].values.begin(), kLanes, dword_of(word, 1).value);
    } else if (source.origin == Origin::LaneMask) {
      const WideWord mask = wave_.read_mask(source.operand);
      undefined_ |= mask.undefined;
      expand_mask<kLanes>(mask.value, spare->values);
    } else {
      read_parameter(wave_, step_.instruction.interpolation, source.parameter, lanes_, *spare);
      undefined_ |= spare->undefined;
    }
    std::array values = {rows[0].values.data(), rows[last].values.data()};
    if (!source.is_plain) values[last] = change_signs(source, values[last], wave_.workspace.signed_sources[used_++]);
    return values;
  }

 private:
  static const uint32_t* change_signs(const SourcePlan& source, const uint32_t* from, LaneValues& to) {
    const uint32_t kept = ~source.cleared, flipped = source.flipped;
    KILN_INDEPENDENT_LANES
    for (size_t lane = 0; lane < kLanes; ++lane) to[lane] = (from[lane] & kept) ^ flipped;
    return to.data();
  }

  const Wave& wave_;
  const Step& step_;
  const LaneMask lanes_;
  LaneMask undefined_ = 0;
  unsigned used_ = 0;
};

template <unsigned kLanes, size_t... kSources>
[[gnu::flatten]] void execute_plain(Wave& wave, Step& step) {
  const ValuPlan& plan = step.valu;
  const WideWord exec = kLanes == 64 ? wave.read_pair(enc::code::kExecLo) : join(wave.scalars[enc::code::kExecLo]);
  const LaneMask lanes = exec.value;
  if (exec.undefined || !wave.mode.rounds_to_even()) return execute_valu(wave, step);

  // Where no lane of a computed half must keep its value, the kernel writes the registers themselves.
  Row* const destination = wave.vgprs.data() + plan.destination;
  const bool is_in_place = lanes == whole_halves(lanes);
  Row* const results = is_in_place ? destination : wave.workspace.results.data();
  PlainSources<kLanes> sources(wave, step, lanes);
  const KernelArguments arguments = {
      .sources = {sources.fetch(plan.sources[0][kSources], wave.workspace.sources[kSources].data())...},
      .results = {results->values.data(), results[plan.result_dwords / 2].values.data()},
      .lanes = lanes,
      .mode = wave.mode,
      .condition = plan.condition};
  if (!sources.are_defined()) return execute_valu(wave, step);
  const WideWord mask = {plan.kernel(arguments)};
  if (plan.modifies_result) modify_result(plan.result_type, step.instruction.modifiers, arguments);

  for (unsigned dword = 0; dword < plan.result_dwords; ++dword) {
    if (!is_in_place) copy_lanes(destination[dword].values.data(), results[dword].values.data(), lanes);
    destination[dword].define(lanes);
  }
  if (!plan.mask_result.is_none()) {
    wave.write_scalar(plan.mask_result, kLanes / 32, mask);
    if (step.op->has(enc::kWritesExec)) wave.write_scalar(enc::kExec, kLanes / 32, mask);
  }
  wave.history.last_valu = &step;
}

// By the number of sources, less 1.
template <unsigned kLanes>
constexpr Handler kPlainHandlers[] = {execute_plain<kLanes, 0>, execute_plain<kLanes, 0, 1>,
                                      execute_plain<kLanes, 0, 1, 2>};

}  // namespace

void choose_plain_valu(Step& step, const Shader& shader) {
  const ValuPlan& plan = step.valu;
  const Options& options = shader.gpu.options;
  if (step.execute != execute_valu || plan.packed || plan.result_field.width != 32 || plan.source_count == 0) return;
  if (options.random_rounding || options.transcendental_noise) return;
  if (plan.result_dwords > 0 && plan.destination + plan.result_dwords > shader.private_vgprs) return;
  for (const SourcePlan& source : std::span(plan.sources[0]).first(plan.source_count)) {
    if (source.permuted || source.field.width != 32 || source.origin == Origin::QuadParameter) return;
  }
  step.execute = (shader.config.wave_size == 64 ? kPlainHandlers<64> : kPlainHandlers<32>)[plan.source_count - 1];
}

}  // namespace kiln::sim

// The short way through a ValuPlan, which most instructions take: whole dwords in and out, all of them defined, and
// rounding to even. Whatever else turns up goes to execute_valu, before anything has been written. There is a handler
// for each wave size and each common kind of source, so that little is left to decide while it runs.
#include <span>

#include "sim/execute/broadcast.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using Origin = SourcePlan::Origin;

// The first two are of one dword and have no modifier.
enum class Kind : uint8_t { Vgpr, Scalar, Any };

Kind kind_of(const SourcePlan& source) {
  if (!source.is_plain || source.shape.dwords == 2) return Kind::Any;
  if (source.origin == Origin::Scalar && !source.scalar.is_flag()) return Kind::Scalar;
  return source.origin == Origin::Vgpr ? Kind::Vgpr : Kind::Any;
}

template <unsigned kLanes>
WideWord read_lanes(const Wave& wave, enc::Operand mask) {
  return kLanes == 64 ? wave.read_pair(mask.code) : join(wave.scalars[mask.code]);
}

// The values of a source, by dword, and the lanes in which they are not all defined.
struct Fetched {
  std::array<const uint32_t*, 2> values;
  LaneMask undefined;
};

template <unsigned kLanes>
[[gnu::noinline]] Fetched fetch_any(Wave& wave, const Step& step, unsigned index, LaneMask lanes) {
  const SourcePlan& source = step.valu.sources[0][index];
  const unsigned last = source.shape.dwords == 2;
  Row* const spare = wave.workspace.sources[index].data();
  const Row* rows = spare;
  LaneMask undefined = 0;
  if (source.origin == Origin::Vgpr) {
    rows = &wave.vgprs[source.operand.vgpr_index()];
    undefined = rows[0].undefined | rows[last].undefined;
  } else if (source.origin == Origin::Scalar) {
    const WideWord word = source.scalar.read(wave);
    undefined = word.undefined ? lanes : 0;
    for (unsigned dword = 0; dword <= last; ++dword)
      fill_lanes<kLanes>(spare[dword].values, dword_of(word, dword).value);
  } else if (source.origin == Origin::LaneMask) {
    const WideWord mask = wave.read_mask(source.operand);
    undefined = mask.undefined;
    expand_mask<kLanes>(mask.value, spare->values);
  } else {
    read_parameter(wave, step.instruction.interpolation, source.parameter, lanes, *spare);
    undefined = spare->undefined;
  }
  if (source.is_plain) return {{rows[0].values.data(), rows[last].values.data()}, undefined};

  const uint32_t kept = ~source.cleared, flipped = source.flipped, *from = rows[last].values.data();
  uint32_t* const signed_values = spare[last].values.data();
  for_whole_halves(lanes, [&](size_t lane) { signed_values[lane] = (from[lane] & kept) ^ flipped; });
  return {{last ? rows[0].values.data() : signed_values, signed_values}, undefined};
}

template <unsigned kLanes, Kind kKind>
Fetched fetch(Wave& wave, const Step& step, unsigned index, LaneMask lanes) {
  const SourcePlan& source = step.valu.sources[0][index];
  if constexpr (kKind == Kind::Vgpr) {
    const Row& row = wave.vgprs[source.operand.vgpr_index()];
    return {{row.values.data()}, row.undefined};
  } else if constexpr (kKind == Kind::Scalar) {
    const Word word = source.scalar.read_dword(wave);
    LaneValues& spare = wave.workspace.sources[index][0].values;
    fill_lanes<kLanes>(spare, word.value);
    return {{spare.data()}, word.undefined ? lanes : 0};
  } else {
    return fetch_any<kLanes>(wave, step, index, lanes);
  }
}

template <unsigned kLanes, Kind... kKinds>
[[gnu::flatten]] void execute_kernel(Wave& wave, Step& step) {
  const ValuPlan& plan = step.valu;
  const WideWord exec = read_lanes<kLanes>(wave, enc::kExec);
  const LaneMask lanes = exec.value;
  if (exec.undefined || !wave.mode.rounds_to_even()) return execute_valu(wave, step);

  KernelArguments& arguments = wave.workspace.arguments;
  LaneMask undefined = 0;
  unsigned index = 0;
  const auto take = [&](const Fetched& source, Kind kind) {
    arguments.sources[index][0] = source.values[0];
    if (kind == Kind::Any) arguments.sources[index][1] = source.values[1];
    undefined |= source.undefined;
    ++index;
  };
  (take(fetch<kLanes, kKinds>(wave, step, index, lanes), kKinds), ...);
  if (undefined & lanes) return execute_valu(wave, step);

  // Where no lane of a computed half must keep its value, the kernel writes the registers themselves.
  Row* const destination = wave.vgprs.data() + plan.destination;
  const bool is_in_place = lanes == first_lanes(kLanes) || lanes == whole_halves(lanes);
  Row* const results = is_in_place ? destination : wave.workspace.results.data();
  arguments.results = {results->values.data(), results[plan.result_dwords / 2].values.data()};
  arguments.lanes = lanes;
  arguments.mode = wave.mode;
  arguments.condition = plan.condition;
  wave.history.last_valu = &step;
  const WideWord mask = {plan.kernel(arguments)};
  if (plan.modifies_result) modify_result(plan.result_type, step.instruction.modifiers, arguments);

  for (unsigned dword = 0; dword < plan.result_dwords; ++dword) {
    if (!is_in_place) copy_lanes(destination[dword].values.data(), results[dword].values.data(), lanes);
    destination[dword].define(lanes);
  }
  if (plan.mask_result.is_none()) return;
  wave.write_scalar(plan.mask_result, kLanes / 32, mask);
  if (step.op->has(enc::kWritesExec)) wave.write_scalar(enc::kExec, kLanes / 32, mask);
}

// v_mov_b32 with one source, or v_cndmask_b32 with two. These need no kernel: each source is copied to its lanes.
template <unsigned kLanes, Kind... kKinds>
[[gnu::flatten]] void execute_move(Wave& wave, Step& step) {
  constexpr bool kChooses = sizeof...(kKinds) == 2;
  const ValuPlan& plan = step.valu;
  const WideWord exec = read_lanes<kLanes>(wave, enc::kExec);
  const WideWord choice = kChooses ? wave.read_mask(plan.sources[0][2].operand) : WideWord{};
  const LaneMask lanes[] = {exec.value & ~choice.value, exec.value & choice.value};
  unsigned index = 0;
  const Fetched sources[] = {fetch<kLanes, kKinds>(wave, step, index++, exec.value)...};
  const Fetched &first = sources[0], &second = sources[kChooses];
  if (exec.undefined | (choice.undefined & exec.value) | (first.undefined & lanes[0]) | (second.undefined & lanes[1]))
    return execute_valu(wave, step);

  Row& destination = wave.vgprs[plan.destination];
  if (first.values[0] != destination.values.data()) copy_lanes(destination.values.data(), first.values[0], lanes[0]);
  if (second.values[0] != destination.values.data()) copy_lanes(destination.values.data(), second.values[0], lanes[1]);
  destination.define(exec.value);
  wave.history.last_valu = &step;
}

// v_mov_b32 of an SGPR or a constant.
template <unsigned kLanes>
[[gnu::flatten]] void execute_broadcast(Wave& wave, Step& step) {
  const WideWord exec = read_lanes<kLanes>(wave, enc::kExec);
  const Word word = step.valu.sources[0][0].scalar.read_dword(wave);
  if (exec.undefined | word.undefined) return execute_valu(wave, step);
  broadcast(wave.vgprs[step.valu.destination], word.value, exec.value);
  wave.history.last_valu = &step;
}

// Finds the lanes in which a VGPR equals a scalar, as every loop over the distinct values of a wave does.
template <unsigned kLanes>
[[gnu::flatten]] void execute_match(Wave& wave, Step& step) {
  const ValuPlan& plan = step.valu;
  const WideWord exec = read_lanes<kLanes>(wave, enc::kExec);
  const Word wanted = plan.sources[0][0].scalar.read_dword(wave);
  const Row& row = wave.vgprs[plan.sources[0][1].operand.vgpr_index()];
  if (exec.undefined | wanted.undefined | (row.undefined & exec.value)) return execute_valu(wave, step);
  const WideWord mask = {lanes_where(exec.value, [&](size_t lane) { return row.values[lane] == wanted.value; })};
  wave.history.last_valu = &step;
  wave.write_scalar(plan.mask_result, kLanes / 32, mask);
}

// Turns the kinds of the remaining sources into template arguments.
template <unsigned kLanes, bool kMoves, Kind... kKinds>
Handler find_handler(std::span<const SourcePlan> sources) {
  constexpr size_t kCount = sizeof...(kKinds);
  if constexpr (kCount < (kMoves ? 2 : 3)) {
    if (kCount < sources.size()) {
      const Kind kind = kind_of(sources[kCount]);
      if (kind == Kind::Vgpr) return find_handler<kLanes, kMoves, kKinds..., Kind::Vgpr>(sources);
      if (kind == Kind::Scalar) return find_handler<kLanes, kMoves, kKinds..., Kind::Scalar>(sources);
      return find_handler<kLanes, kMoves, kKinds..., Kind::Any>(sources);
    }
  }
  if constexpr (kCount == 0)
    return execute_valu;
  else if constexpr (kMoves)
    return execute_move<kLanes, kKinds...>;
  else
    return execute_kernel<kLanes, kKinds...>;
}

}  // namespace

void choose_plain_valu(Step& step, const Shader& shader) {
  const ValuPlan& plan = step.valu;
  const Options& options = shader.gpu.options;
  if (step.execute != execute_valu || plan.packed || plan.result_field.width != 32) return;
  if (options.random_rounding || options.transcendental_noise) return;
  if (plan.result_dwords > 0 && plan.destination + plan.result_dwords > shader.private_vgprs) return;
  const auto sources = std::span(plan.sources[0]).first(plan.source_count);
  for (const SourcePlan& source : sources) {
    if (source.permuted || source.field.width != 32 || source.origin == Origin::QuadParameter) return;
  }
  const enc::Opcode opcode = step.instruction.opcode;
  const bool is_wave64 = shader.config.wave_size == 64;
  const bool starts_with_scalar = !sources.empty() && kind_of(sources[0]) == Kind::Scalar && !plan.modifies_result;
  if (starts_with_scalar && opcode == enc::Opcode::v_mov_b32)
    step.execute = is_wave64 ? execute_broadcast<64> : execute_broadcast<32>;
  else if (starts_with_scalar && opcode == enc::Opcode::v_cmp_eq_u32 && kind_of(sources[1]) == Kind::Vgpr)
    step.execute = is_wave64 ? execute_match<64> : execute_match<32>;
  else if ((opcode == enc::Opcode::v_mov_b32 || opcode == enc::Opcode::v_cndmask_b32) && !plan.modifies_result)
    step.execute = is_wave64 ? find_handler<64, true>(sources) : find_handler<32, true>(sources);
  else
    step.execute = is_wave64 ? find_handler<64, false>(sources) : find_handler<32, false>(sources);
}

}  // namespace kiln::sim

#include "ir/lane_state.h"

#include <algorithm>

#include "ir/diagnostic.h"
#include "ir/evaluate.h"
#include "ir/printer.h"
#include "ir/signature.h"

namespace kiln::ir {
namespace {

uint64_t read(std::span<const uint8_t> memory, uint64_t address, uint32_t size) {
  uint64_t bits = 0;
  if (address > memory.size() || address + size > memory.size()) return 0;
  for (uint32_t n = 0; n < size; ++n) bits |= uint64_t{memory[address + n]} << (8 * n);
  return bits;
}

void write(std::span<uint8_t> memory, uint64_t address, uint32_t size, uint64_t bits) {
  if (address > memory.size() || address + size > memory.size()) return;
  for (uint32_t n = 0; n < size; ++n) memory[address + n] = static_cast<uint8_t>(bits >> (8 * n));
}

uint64_t combine(Atomic atomic, Type type, uint64_t old, uint64_t data, uint64_t comparand) {
  static constexpr std::array kOps{Op::IAdd, Op::ISub, Op::IMin, Op::UMin, Op::IMax,
                                   Op::UMax, Op::And,  Op::Or,   Op::Xor};
  if (atomic == Atomic::Exchange) return data;
  if (atomic == Atomic::CompareExchange) return old == comparand ? data : old;
  const Op op = atomic == Atomic::FMin   ? Op::FMin
                : atomic == Atomic::FMax ? Op::FMax
                : atomic == Atomic::FAdd ? Op::FAdd
                                         : kOps.at(static_cast<size_t>(atomic));
  return evaluate(op, type, {{{type, old}, {type, data}}});
}

void assign(std::span<uint64_t> to, std::span<const uint64_t> from) {
  std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
}

}  // namespace

LaneState::LaneState(const Shader& shader, Environment& environment)
    : shader_(shader), function_(shader.body), environment_(environment), shared_(shader.shared_bytes, 0xcd) {
  std::vector<uint64_t> initial;
  offsets_.reset(function_.size());
  for (Value value : function_.all()) {
    const Inst& inst = function_[value];
    offsets_[value] = initial.size();
    initial.insert(initial.end(), inst.type.components,
                   inst.op == Op::Const ? inst.imm : kUndefinedBits & inst.type.mask());
  }
  for (const auto& [element, count] : shader.variables) {
    variable_offsets_.push_back(initial.size());
    initial.insert(initial.end(), size_t{element.components} * count, kUndefinedBits & element.mask());
  }
  initial.push_back(0);  // So that an instruction without a value has an address too.
  lane_size_ = initial.size();
  for (Lane& lane : environment.lanes) {
    registers_.insert(registers_.end(), initial.begin(), initial.end());
    is_helper_.push_back(lane.builtin(Builtin::HelperAtLaunch)[0] != 0);
  }
  constant_data_.resize(4 * shader.constant_data.size());
  for (size_t n = 0; n < shader.constant_data.size(); ++n) write(constant_data_, 4 * n, 4, shader.constant_data[n]);
}

void LaneState::execute(Value value, Lanes& active) {
  const Inst& inst = function_[value];
  if (has(inst.op, trait::kCrossLane)) {
    const uint32_t size = environment_.subgroup_size;
    for (auto first = active.begin(); first != active.end();) {
      const auto last = std::lower_bound(first, active.end(), (*first / size + 1) * size);
      execute_in_subgroup(value, {first, last});
      first = last;
    }
  } else if (inst.op == Op::Barrier) {
    if (inst.get(field::kWaitForWorkgroup) != 0 && active.size() != environment_.lanes.size()) {
      bad_input("only some lanes reach `" + print(function_, value) + "`");
    }
  } else {
    for (uint32_t lane : active) execute_in_lane(value, lane);
    if (inst.op == Op::Terminate) std::erase_if(active, [&](uint32_t lane) { return operand(value, 0, lane) != 0; });
  }
}

void LaneState::execute_in_subgroup(Value value, std::span<const uint32_t> lanes) {
  const uint32_t size = environment_.subgroup_size;
  const auto is_set = [&](uint32_t lane) { return operand(value, 0, lane) != 0; };
  std::array<uint64_t, 2> result{};
  switch (function_.op(value)) {
    case Op::VoteAny: result[0] = std::any_of(lanes.begin(), lanes.end(), is_set) ? 1 : 0; break;
    case Op::VoteAll: result[0] = std::all_of(lanes.begin(), lanes.end(), is_set) ? 1 : 0; break;
    case Op::Ballot:
      for (uint32_t lane : lanes) result.at(lane % size / 32) |= operand(value, 0, lane) << (lane % size % 32);
      break;
    case Op::ReadFirst: result[0] = operand(value, 0, lanes[0]); break;
    case Op::ReadLane: {
      const uint64_t source = lanes[0] / size * size + operand(value, 1, lanes[0]) % size;
      result[0] = source < environment_.lanes.size() ? operand(value, 0, source)
                                                     : kUndefinedBits & function_.type(value).mask();
      break;
    }
    case Op::Reduce: result[0] = combine_lanes(value, lanes); break;
    default: return exchange(value, lanes);
  }
  for (uint32_t lane : lanes) assign(at(value, lane), result);
}

/// The subgroup operations that give each lane a result of its own.
void LaneState::exchange(Value value, std::span<const uint32_t> lanes) {
  const Inst& inst = function_[value];
  const auto from = [&](uint64_t source) {
    return std::ranges::binary_search(lanes, source) ? operand(value, 0, source) : kUndefinedBits & inst.type.mask();
  };
  for (size_t n = 0; n < lanes.size(); ++n) {
    const uint32_t lane = lanes[n];
    uint64_t& result = at(value, lane)[0];
    switch (inst.op) {
      case Op::Shuffle: result = from(lane - lane % environment_.subgroup_size + operand(value, 1, lane)); break;
      case Op::QuadSwizzle: result = from(lane - lane % 4 + (inst.get(field::kPattern) >> (lane % 4 * 2) & 3)); break;
      case Op::QuadAny:
        result = std::ranges::any_of(lanes, [&](uint32_t other) { return other / 4 == lane / 4 && from(other) != 0; })
                     ? 1
                     : 0;
        break;
      case Op::InclusiveScan: result = combine_lanes(value, lanes.first(n + 1)); break;
      case Op::ExclusiveScan: result = combine_lanes(value, lanes.first(n)); break;
      case Op::ClusterReduce: {
        const auto cluster = [&](uint32_t of) { return of / std::max(inst.get(field::kClusterSize), 1U); };
        const auto range = std::equal_range(lanes.begin(), lanes.end(), lane,
                                            [&](uint32_t a, uint32_t b) { return cluster(a) < cluster(b); });
        result = combine_lanes(value, {range.first, range.second});
        break;
      }
      default: bad_input("`" + print(function_, value) + "` cannot be interpreted");
    }
  }
}

uint64_t LaneState::combine_lanes(Value value, std::span<const uint32_t> lanes) {
  const Type type = function_.type(value);
  const auto op = function_[value].get<Op>(field::kOperation);
  uint64_t total = identity_of(op, type);
  for (uint32_t lane : lanes)
    total = evaluate(op, type, {{{type, total}, {type, operand(value, 0, lane)}}}, function_.float_mode);
  return total;
}

void LaneState::execute_in_lane(Value value, uint32_t lane) {
  const Inst& inst = function_[value];
  const std::span<const Value> args = function_.args(value);
  const std::span<uint64_t> result = at(value, lane);
  const uint32_t component = inst.get(field::kComponent);
  Lane& io = environment_.lanes[lane];
  switch (inst.op) {
    case Op::Escape: assign(result, at(args[0], lane)); break;
    case Op::Vec:
      for (uint32_t n = 0; n < args.size(); ++n) result[n] = operand(value, n, lane);
      break;
    case Op::Extract: result[0] = at(args[0], lane)[component]; break;
    case Op::LoadVar: assign(result, element(value, lane)); break;
    case Op::StoreVar: assign(element(value, lane), at(args[1], lane)); break;
    case Op::LoadBuiltin: result[0] = io.builtins[inst.get(field::kBuiltin)][component] & inst.type.mask(); break;
    case Op::Barycentric:
    case Op::BarycentricAtOffset:
    case Op::BarycentricAtSample: break;
    case Op::LoadInput:
    case Op::Interpolate: result[0] = io.inputs[inst.get(field::kSlot)][component] & inst.type.mask(); break;
    case Op::StoreOutput:
      if (!is_helper_[lane]) io.outputs[{inst.get(field::kSlot), component}] = operand(value, 0, lane);
      break;
    case Op::Descriptor:
      assign(result,
             std::array<uint64_t, 3>{inst.get(field::kSet), inst.get(field::kBinding), operand(value, 0, lane)});
      break;
    case Op::LoadConstant: access_memory(value, lane, constant_data_, 0); break;
    case Op::LoadPush: access_memory(value, lane, environment_.push_constants, 0); break;
    case Op::LoadBuffer:
    case Op::StoreBuffer:
    case Op::AtomicBuffer: access_memory(value, lane, buffer(value, lane), 1); break;
    case Op::LoadShared:
    case Op::StoreShared:
    case Op::AtomicShared: access_memory(value, lane, shared_, 0); break;
    case Op::LoadGlobal:
    case Op::StoreGlobal:
    case Op::AtomicGlobal: access_memory(value, lane, global_memory(value, lane), 0); break;
    case Op::BufferSize: result[0] = buffer(value, lane).size(); break;
    case Op::Ddx:
    case Op::Ddy: result[0] = derivative(value, lane); break;
    case Op::Demote:
    case Op::Terminate:
      if (operand(value, 0, lane) != 0) discard(lane);
      break;
    case Op::IsHelper: result[0] = is_helper_[lane] ? 1 : 0; break;
    default:
      if (Signature(inst.op).takes_image_args()) return access_image(value, lane);
      if (!has(inst.op, trait::kAlu)) bad_input("`" + print(function_, value) + "` cannot be interpreted");
      result[0] = arithmetic(value, lane);
  }
}

uint64_t LaneState::arithmetic(Value value, uint32_t lane) {
  std::array<Scalar, 3> operands{};
  for (uint32_t n = 0; n < function_[value].arg_count; ++n) {
    operands.at(n) = {function_.type(function_.arg(value, n)), operand(value, n, lane)};
  }
  return evaluate(function_.op(value), function_.type(value), operands, function_.float_mode);
}

/// A quad's lanes are in the order top left, top right, bottom left, bottom right.
uint64_t LaneState::derivative(Value value, uint32_t lane) {
  const Inst& inst = function_[value];
  const uint32_t step = inst.op == Op::Ddx ? 1 : 2;
  const uint32_t from = lane & ~(inst.get(field::kFine) != 0 ? step : 3);
  if (from + step >= environment_.lanes.size()) return kUndefinedBits & inst.type.mask();
  const auto number = [&](uint32_t of) { return float_from_bits(inst.type, operand(value, 0, of)); };
  return float_to_bits(inst.type, number(from + step) - number(from));
}

/// Empty if the index is out of range.
std::span<uint64_t> LaneState::element(Value access, uint32_t lane) {
  const uint32_t variable = function_[access].get(field::kVariable);
  const auto [type, count] = shader_.variables[variable];
  const uint64_t position = operand(access, 0, lane);
  if (position >= count) return {};
  return {&registers_[lane * lane_size_ + variable_offsets_[variable] + position * type.components], type.components};
}

std::span<uint8_t> LaneState::buffer(Value access, uint32_t lane) {
  std::array<uint64_t, 3> words{};
  assign(words, at(function_.arg(access, 0), lane));
  const BufferName name{static_cast<uint32_t>(words[0]), static_cast<uint32_t>(words[1]),
                        static_cast<uint32_t>(words[2])};
  if (environment_.allocations.empty()) {
    const auto found = environment_.buffers.find(name);
    return found == environment_.buffers.end() ? std::span<uint8_t>() : found->second;
  }
  const auto found = environment_.allocations.find(name);
  if (found == environment_.allocations.end()) bad_input("`" + print(function_, access) + "` has no valid descriptor");
  return std::span(environment_.global_memory).subspan(found->second.address, found->second.size);
}

std::span<uint8_t> LaneState::global_memory(Value access, uint32_t lane) {
  const uint64_t address = operand(access, 0, lane) + function_[access].get(field::kOffset);
  const auto holds_it = [&](const auto& entry) { return address - entry.second.address < entry.second.size; };
  if (!environment_.allocations.empty() && std::ranges::none_of(environment_.allocations, holds_it))
    bad_input("`" + print(function_, access) + "` has no valid address");
  return environment_.global_memory;
}

/// A load has a result, a store has data after its offset, and an atomic has both.
void LaneState::access_memory(Value value, uint32_t lane, std::span<uint8_t> memory, uint32_t offset_arg) {
  const Inst& inst = function_[value];
  const uint64_t address = operand(value, offset_arg, lane) + inst.get(field::kOffset);
  const std::span<uint64_t> result = at(value, lane);
  const uint32_t loaded_size = inst.type.scalar().bytes();
  for (size_t n = 0; n < result.size(); ++n) result[n] = read(memory, address + n * loaded_size, loaded_size);
  if (!has(inst.op, trait::kEffect) || is_helper_[lane]) return;

  const Value data = function_.arg(value, offset_arg + 1);
  const uint32_t size = function_.type(data).scalar().bytes();
  if (result.empty()) {
    for (size_t n = 0; n < at(data, lane).size(); ++n) write(memory, address + n * size, size, at(data, lane)[n]);
    return;
  }
  const uint64_t comparand = function_.arg(value, offset_arg + 2) == kNone ? 0 : operand(value, offset_arg + 2, lane);
  write(memory, address, size,
        combine(inst.get<Atomic>(field::kAtomic), inst.type, result[0], at(data, lane)[0], comparand));
}

void LaneState::access_image(Value value, uint32_t lane) {
  const Inst& inst = function_[value];
  std::vector<uint64_t> operands;
  for (Value arg : function_.args(value)) {
    operands.push_back(function_.type(arg).components);
    for (uint64_t bits : at(arg, lane)) operands.push_back(bits);
  }
  const Words answer = environment_.image_hook(inst, operands);
  if (has(inst.op, trait::kEffect) && !is_helper_[lane]) environment_.lanes[lane].image_writes.push_back(answer);
  const std::span<uint64_t> result = at(value, lane);
  for (size_t n = 0; n < std::min(result.size(), answer.size()); ++n) {
    if ((inst.get(field::kUnusedChannels) >> n & 1) == 0) result[n] = answer[n] & inst.type.mask();
  }
}

void LaneState::discard(uint32_t lane) {
  is_helper_[lane] = true;
  environment_.lanes[lane].discarded = true;
  environment_.lanes[lane].outputs.clear();
}

}  // namespace kiln::ir

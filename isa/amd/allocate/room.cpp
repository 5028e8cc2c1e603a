#include "isa/amd/allocate/room.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/amd/allocate/parallel_copy.h"
#include "isa/amd/allocate/repack.h"

namespace kiln::amd {
namespace {

constexpr uint32_t kMoveCost = 2;
/// To stand where another value is to be born may cost a move later.
constexpr uint32_t kCostOfBrokenPromise = 1;
/// To move the result of a load, the wave must wait for it.
constexpr uint32_t kCostOfWaiting = 32;

void for_each_group(std::span<const Operand> sources, Bank bank, const auto& visit) {
  for (size_t first = 0, length = 0; first < sources.size(); first += length) {
    length = group_length(sources, first);
    if (length > 1 && sources[first].is_temp(bank)) visit(sources.subspan(first, length));
  }
}

Operand register_operand(Bank bank, Register at) { return Operand::fixed(location_of(bank, at), 1, bank); }

}  // namespace

RoomMaker::RoomMaker(const Context& context, RegisterFile& file, const Instr& instr)
    : context_(context), file_(file), instr_(instr), is_phi_(instr.is(Pseudo::Phi)) {
  const std::span<const Operand> sources = context.program.sources(instr);
  if (!is_phi_) sources_.assign(sources.begin(), sources.end());
  for_each_group(sources_, file.bank(), [&](std::span<const Operand> members) {
    if (is_in_place(members)) pinned_.add(file_.at(members[0].id), static_cast<int32_t>(members.size()));
  });
}

void RoomMaker::add_move(Opcode opcode, Pseudo pseudo, std::span<const Operand> to, std::span<const Operand> from) {
  if (!is_phi_)
    context_.insertions.push_back({context_.chooser.position(), context_.program.make(opcode, pseudo, to, from)});
}

void RoomMaker::relocate(uint32_t temp, Register to) {
  for (int32_t n = 0; n < file_.size_of(temp); ++n) {
    add_move(Opcode::s_nop, Pseudo::Move, std::array{register_operand(file_.bank(), to + n)},
             std::array{register_operand(file_.bank(), file_.at(temp) + n)});
  }
  file_.lift(temp);
  file_.occupy(temp, to, file_.size_of(temp));
}

/// Swaps two VGPRs, which needs no free one.
void RoomMaker::exchange(uint32_t one, uint32_t other) {
  const std::array at{file_.at(one), file_.at(other)};
  const std::array ends{register_operand(Bank::Vector, at[0]), register_operand(Bank::Vector, at[1])};
  add_move(Opcode::v_swap_b32, Pseudo::None, ends, std::array{ends[1], ends[0]});
  file_.lift(one);
  file_.lift(other);
  file_.occupy(one, at[1], 1);
  file_.occupy(other, at[0], 1);
}

/// To a free register outside a window.
bool RoomMaker::move_away(uint32_t temp, Register start, int32_t size) {
  RegisterSet outside = file_.free();
  outside.remove(start, size);
  const std::array value{Operand(temp, kNowhere, file_.size_of(temp), Operand::Kind::Temp, file_.bank())};
  Register to = context_.chooser.find_free(file_, outside - context_.loads.in_use(file_.bank()), value);
  if (to == kNoRegister) to = context_.chooser.find_free(file_, outside, value);
  if (to != kNoRegister) relocate(temp, to);
  return to != kNoRegister;
}

bool RoomMaker::is_in_place(std::span<const Operand> members) const {
  Register at = file_.at(members[0].id);
  if (at % alignment_of(file_.bank(), static_cast<int32_t>(members.size())) != 0) return false;
  return std::ranges::all_of(members, [&](const Operand& member) { return file_.at(member.id) == at++; });
}

uint32_t RoomMaker::cost_of_moving(uint32_t temp) const {
  return context_.loads.is_loading(context_.affinity.values[temp]) ? kCostOfWaiting : kMoveCost;
}

/// At least `bound` if the window costs that much or cannot be had.
uint32_t RoomMaker::cost_of_window(const Request& request, Register start, uint32_t bound) {
  uint32_t cost = 0;
  for (int32_t n = 0; n < request.size && cost < bound; ++n) {
    const Register at = start + n;
    const uint32_t owner = file_.owner(at);
    if (!request.members.empty()) {
      const uint32_t member = request.members[n].id;
      if (owner == member) continue;
      cost += kMoveCost + (context_.chooser.can_stay(file_, member, at) ? 0 : kCostOfBrokenPromise);
    }
    if (context_.loads.in_use(file_.bank()).has(at)) cost += kCostOfWaiting;
    if (owner == kNobody || reusable_.has(at)) continue;
    if (pinned_.has(at)) return bound;
    cost += cost_of_moving(owner);
  }
  return cost;
}

Register RoomMaker::cheapest_window(const Request& request) {
  std::pair<uint32_t, Register> best{UINT32_MAX, kNoRegister};
  const int32_t alignment = alignment_of(file_.bank(), request.size);
  for (Register start = 0; start + request.size <= file_.open(); start += alignment) {
    if (const uint32_t cost = cost_of_window(request, start, best.first); cost < best.first) best = {cost, start};
  }
  return best.second;
}

bool RoomMaker::gather(std::span<const Operand> members) {
  const auto size = static_cast<int32_t>(members.size());
  const Register start = cheapest_window({size, members});
  if (start == kNoRegister) return false;
  for (Register at = start; at < start + size; ++at) {
    const uint32_t member = members[at - start].id;
    const uint32_t owner = file_.owner(at);
    if (owner == member) continue;
    if (owner != kNobody && file_.bank() == Bank::Vector) {
      exchange(owner, member);
      continue;
    }
    if (owner != kNobody && !move_away(owner, start, size)) return false;
    relocate(member, at);
  }
  return true;
}

void RoomMaker::gather_groups() {
  for_each_group(sources_, file_.bank(), [&](std::span<const Operand> members) {
    while (!is_in_place(members) && !gather(members)) {
      if (!file_.widen()) return repack_file(footprint_of(context_.program, instr_, file_.bank()));
    }
    pinned_.add(file_.at(members[0].id), static_cast<int32_t>(members.size()));
  });
}

/// With no register free, a value can still leave a window by changing places with a dying source that is in no group.
uint32_t RoomMaker::partner_for_exchange(Register start, int32_t size) const {
  if (file_.bank() != Bank::Vector) return kNobody;
  RegisterSet candidates = reusable_ - pinned_;
  candidates.remove(start, size);
  const Register at = candidates.find_run(1, 1, file_.open());
  return at == kNoRegister ? kNobody : file_.owner(at);
}

bool RoomMaker::clear_for_results(int32_t size) {
  if ((file_.free() | reusable_).count_below(file_.open()) < size) return false;
  const Register start = cheapest_window({size});
  if (start == kNoRegister) return false;
  for (Register at = start; at < start + size; ++at) {
    const uint32_t owner = file_.owner(at);
    if (owner == kNobody || reusable_.has(at) || move_away(owner, start, size)) continue;
    const uint32_t partner = partner_for_exchange(start, size);
    if (partner == kNobody) return false;
    reusable_.remove(file_.at(partner));
    reusable_.add(at);
    exchange(owner, partner);
  }
  return true;
}

void RoomMaker::make_room_for_results(int32_t size) {
  const bool reuses = !writes_early(context_.program, instr_, file_.bank());
  for (const Operand& source : sources_) {
    if (reuses && source.is_temp(file_.bank()) && source.dies) reusable_.add(file_.at(source.id), source.size);
  }
  while (!clear_for_results(size)) {
    if (!file_.widen())
      return repack_file(is_phi_ ? Footprint{size} : footprint_of(context_.program, instr_, file_.bank()));
  }
}

/// All registers are open by now, so the spare is known.
void RoomMaker::repack_file(Footprint footprint) {
  const Bank bank = file_.bank();
  const std::vector<NewPlace> places = repack(file_, sources_, footprint);
  std::vector<WordMove> moves;
  for (const auto& [temp, at] : places) {
    for (int32_t n = 0; n < file_.size_of(temp); ++n)
      moves.push_back({location_of(bank, at + n), location_of(bank, file_.at(temp) + n)});
    file_.lift(temp);
  }
  for (const auto& [temp, at] : places) file_.occupy(temp, at, file_.size_of(temp));
  if (is_phi_) return;
  Buffer<Instr> code;
  context_.program.use[bank].spare = location_of(bank, file_.open());
  emit_parallel_copy(context_.program, bank, moves, code);
  for (const Instr& move : code) context_.insertions.push_back({context_.chooser.position(), move});
}

}  // namespace kiln::amd

#include "isa/amd/allocate/affinity.h"

#include <algorithm>

#include "isa/amd/machine/descriptor_loop.h"

namespace kiln::amd {

Affinity::Affinity(const Program& program, const Liveness& liveness, Bank bank)
    : bank_(bank), members_(program.temps.size()) {
  for (uint32_t temp = 0; temp < members_.size(); ++temp) members_[temp].parent = temp;
  for (uint32_t block = 0; block < program.blocks.size(); ++block) note_phis(program, liveness, block);
  for (const Instr& instr : program.code) {
    const std::span<const Operand> sources = program.sources(without_loop(program, instr));
    if (instr.is(Pseudo::Phi) || sources.empty()) continue;
    const int tied = instr.is(Pseudo::Copy) ? 0 : instr.is(Opcode::v_fma_mixhi_f16) ? 3 : instr.info().tied_source;
    if (tied >= 0 && sources[tied].dies) join(sources[tied], program.results(instr)[0]);
    note_groups(sources);
    note_loaded_group(program.results(instr));
    // An image's addresses may lie anywhere, but side by side they need a shorter instruction.
    if (program.chip->format(instr.opcode) == enc::Format::Mimg)
      note_group(sources.subspan(2 + group_length(sources, 2)));
  }
}

uint32_t Affinity::root(uint32_t temp) {
  while (members_[temp].parent != temp) temp = members_[temp].parent = members_[members_[temp].parent].parent;
  return temp;
}

void Affinity::join(const Operand& source, const Operand& result) {
  if (!source.is_temp(bank_) || !result.is_temp(bank_) || members_[source.id].feeds) return;
  members_[source.id].feeds = true;
  const uint32_t from = root(source.id);
  const uint32_t into = root(result.id);
  if (from == into) return;
  members_[from].parent = into;
  members_[into].waiting += members_[from].waiting;
}

/// A source that lives on beside its phi cannot share its register.
void Affinity::note_phis(const Program& program, const Liveness& liveness, uint32_t block) {
  for (const Instr& phi : program.phis(program.blocks[block])) {
    for (const Operand& source : program.sources(phi)) {
      if (source.is_temp(bank_) && !liveness.is_live_in(block, bank_, source.id)) join(source, program.results(phi)[0]);
    }
  }
}

/// The other sources of a load's phis may get their registers first, and must leave room for the whole tuple. Otherwise
/// its words are moved to the phis one by one, and the moves wait for the load.
void Affinity::note_loaded_group(std::span<const Operand> results) {
  if (results.empty()) return;
  const std::span<const Operand> tuple = results.first(group_length(results, 0));
  const auto feeds_phi = [&](const Operand& word) { return word.is_temp(bank_) && members_[word.id].feeds; };
  if (std::ranges::any_of(tuple, feeds_phi)) note_group(tuple);
}

void Affinity::note_groups(std::span<const Operand> sources) {
  for (size_t first = 0, length = 0; first < sources.size(); first += length) {
    length = group_length(sources, first);
    note_group(sources.subspan(first, length));
  }
}

void Affinity::note_group(std::span<const Operand> members) {
  if (members.size() == 1 || !members[0].is_temp(bank_)) return;
  groups_.push_back({static_cast<int32_t>(members.size())});
  for (size_t n = 0; n < members.size(); ++n) {
    Member& web = members_[root(members[n].id)];
    if (web.group != 0) continue;
    web.group = static_cast<uint32_t>(groups_.size() - 1);
    web.offset = static_cast<int32_t>(n);
  }
}

Affinity::Wish Affinity::wish(uint32_t temp) {
  const Member& web = members_[root(temp)];
  const Group& group = groups_[web.group];
  if (web.at != kNoRegister) return {web.at};
  return group.at != kNoRegister ? Wish{group.at + web.offset} : Wish{kNoRegister, web.offset, group.size};
}

void Affinity::record(uint32_t temp, Register at, bool is_phi) {
  Member& web = members_[root(temp)];
  --web.waiting;
  if (web.at == kNoRegister || is_phi) web.at = at;
  if (web.group != 0 && groups_[web.group].at == kNoRegister && at >= web.offset)
    groups_[web.group].at = at - web.offset;
}

}  // namespace kiln::amd

// The phis are seen first, and then all code in one walk upwards. So by the time that a definition is reached, its last
// use and its web are known.
#include "isa/amd/allocate/affinity.h"

#include <algorithm>

#include "isa/amd/machine/descriptor_loop.h"

namespace kiln::amd {

uint32_t Affinity::ensure_web(const Operand& temp) {
  if (values[temp.id].web != kNoWeb) return web_of(temp.id);
  webs.push_back({.size = temp.size});
  return values[temp.id].web = static_cast<uint32_t>(webs.size() - 1);
}

void Affinity::join(const Operand& source, const Operand& result) {
  if (!result.is_temp() || !source.is_temp(result.bank) || values[source.id].feeds) return;
  values[source.id].feeds = true;
  const uint32_t into = ensure_web(result);
  if (values[source.id].web == kNoWeb) values[source.id].web = into;
  const uint32_t from = web_of(source.id);
  if (from == into) return;
  webs[from].parent = into;
  webs[into].life.cover(webs[from].life);
}

inline void Affinity::note_use(uint32_t temp, uint32_t position, uint32_t loop) {
  Allocated& value = values[temp];
  if (position <= value.life.last) return;
  value.life.last = position;
  value.loop_of_last_use = loop;
}

/// A value that is used in a loop which begins after its definition lives to the end of that loop.
[[gnu::always_inline]] inline void Affinity::note_definition(uint32_t temp, uint32_t position, uint32_t loop) {
  Allocated& value = values[temp];
  value.life = {position, std::max(value.life.last, position + 1)};
  for (uint32_t around = value.loop_of_last_use; around > loop; around = program_->loops[around].parent) {
    const Interval blocks = program_->loops[around].blocks;
    if (program_->blocks[blocks.first].code.first <= position) break;
    value.life.last = program_->blocks[blocks.last - 1].code.last;
  }
  if (value.web == kNoWeb) return;
  Web& web = webs[web_of(temp)];
  value.next_in_web = web.life.first;
  web.life.cover(value.life);
}

/// A source that lives on beside its phi cannot share its register.
void Affinity::note_phis(const Liveness& liveness, uint32_t block) {
  for (const Instr& phi : program_->phis(program_->blocks[block])) {
    const std::span<const Operand> sources = program_->sources(phi);
    for (size_t n = 0; n < sources.size(); ++n) {
      const Operand& source = sources[n];
      if (!source.is_temp()) continue;
      const Block& from = program_->blocks[program_->predecessors_of(program_->blocks[block], source.bank)[n]];
      note_use(source.id, from.code.last, from.loop);
      if (!liveness.is_live_in(block, source.bank, source.id)) join(source, program_->results(phi)[0]);
    }
  }
}

void Affinity::note_group(Interval operands, uint32_t position, bool must_be_gathered) {
  const std::span members = slice(program_->operands, operands);
  if (!std::ranges::all_of(members, [](const Operand& member) { return member.is_temp(); })) return;
  for (const Operand& member : members) ensure_web(member);
  groups.push_back({operands, position, must_be_gathered});
}

void Affinity::note_source_groups(const Instr& instr, uint32_t position) {
  group_readers.push_back(position);
  const std::span<const Operand> sources = program_->sources(instr);
  const uint32_t base = instr.first_operand + instr.result_count;
  for (uint32_t first = 0, length = 0; first < sources.size(); first += length) {
    length = static_cast<uint32_t>(group_length(sources, first));
    if (length > 1) note_group({base + first, base + first + length}, position, true);
  }
}

/// The words that nobody reads are of no use to others before the load has arrived, as it has when one is read.
void Affinity::note_result_tuple(const Instr& instr, uint32_t position) {
  if (instr.is(Pseudo::Launch)) return;
  const std::span<const Operand> results = program_->results(instr);
  const std::span tuple = results.first(group_length(results, 0));
  if (!tuple[0].is_temp() || (tuple.size() == 1 && tuple[0].size <= 2)) return;
  const auto has_web = [&](const Operand& word) { return values[word.id].web != kNoWeb; };
  if (!is_tight_[tuple[0].bank] && (tuple.size() == 1 || std::ranges::none_of(tuple, has_web))) return;
  note_group({instr.first_operand, instr.first_operand + static_cast<uint32_t>(tuple.size())}, position, false);
  uint32_t arrived = kNever;
  for (const Operand& word : tuple) arrived = word.dies ? arrived : std::min(arrived, values[word.id].life.last);
  for (const Operand& word : tuple) {
    if (word.dies && arrived != kNever) values[word.id].life.last = arrived;
  }
}

/// A run of slots is cut into pieces as long as the widest access.
void Affinity::note_slot_access(const Instr& access, const Instr& before) {
  if (before.pseudo != access.pseudo) return;
  const auto end = [&](const Instr& instr, bool slot) -> const Operand& {
    return slot == instr.is(Pseudo::Spill) ? program_->results(instr)[0] : program_->sources(instr)[0];
  };
  const Operand& slot = end(access, true);
  const bool follows = slot.location == end(before, true).location + 1 && slot.location % 4 != 0;
  if (!follows || slot.bank != Bank::Vector || end(before, true).bank != Bank::Vector) return;
  for (const Instr* instr : {&before, &access}) ensure_web(end(*instr, false));
  neighbours.push_back({end(before, false).id, end(access, false).id});
}

/// What the results would like, other than any free register.
void Affinity::note_wishes(const Instr& instr, uint32_t position) {
  const std::span<const Operand> results = program_->results(instr);
  const std::span<const Operand> sources = program_->sources(instr);
  if ((instr.is(Pseudo::Spill) || instr.is(Pseudo::Fill)) && position != 0)
    note_slot_access(instr, program_->code[position - 1]);
  if (instr.is(Pseudo::Copy) && sources[0].dies) join(sources[0], results[0]);
  if (const int tied = tied_source(*program_, instr); tied >= 0 && results[0].is_temp()) {
    values[results[0].id].is_tied = true;
    join(sources[tied], results[0]);
  }
  if (results.size() > 1 || results[0].size > 2) note_result_tuple(instr, position);
  if (instr.is(Pseudo::Launch)) launches.push_back(position);
}

/// They may lie anywhere, but side by side they need a shorter instruction.
void Affinity::note_image_addresses(const Instr& instr, uint32_t position) {
  if (is_tight_[Bank::Vector] || program_->chip->format(instr.opcode) != enc::Format::Mimg) return;
  const std::span<const Operand> sources = program_->sources(instr);
  const uint32_t base = instr.first_operand + instr.result_count;
  const auto first = static_cast<uint32_t>(2 + group_length(sources, 2));
  const uint32_t end = without_loop(*program_, instr).source_count;
  if (first + 1 < end && !sources[first + 1].continues) note_group({base + first, base + end}, position, false);
}

[[gnu::always_inline]] inline void Affinity::note_instruction(const Instr& instr, uint32_t position, uint32_t loop) {
  const std::span<const Operand> results = program_->results(instr);
  const std::span<const Operand> sources = program_->sources(instr);
  const bool is_plain = results.size() == 1 && instr.is_arithmetic() && tied_source(*program_, instr) < 0;
  if (!is_plain && !results.empty()) note_wishes(instr, position);
  for (const Operand& result : results) {
    if (result.is_temp()) note_definition(result.id, position, loop);
  }
  if (instr.is(Pseudo::Phi)) return;
  bool has_group = false;
  for (const Operand& source : sources) {
    if (!source.is_temp()) continue;
    note_use(source.id, position, loop);
    has_group |= source.continues;
  }
  if (has_group) note_source_groups(instr, position);
  if (sources.size() > 4) note_image_addresses(instr, position);
}

void Affinity::survey(const Program& program, const Liveness& liveness, PerBank<bool> is_tight) {
  program_ = &program;
  is_tight_ = is_tight;
  values.assign(program.temps.size(), {});
  webs.assign(1, {});
  groups.clear();
  group_readers.clear();
  neighbours.clear();
  launches.clear();
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    if (program.blocks[block].phi_count != 0) note_phis(liveness, block);
  }
  for (auto block = program.blocks.rbegin(); block != program.blocks.rend(); ++block) {
    for (uint32_t at = block->code.last; at-- > block->code.first;) note_instruction(program.code[at], at, block->loop);
  }
}

}  // namespace kiln::amd

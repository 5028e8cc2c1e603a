#include "isa/amd/schedule/crossing.h"

#include <algorithm>

namespace kiln::amd::schedule {
namespace {

/// No load gains by crossing more, and nested constructs are not looked at over and over.
constexpr uint32_t kMostBlocksCrossed = 96;
constexpr uint32_t kMostInstructionsCrossed = 800;

/// An empty EXEC means nothing before this write and after its construct, so that is no fork.
bool enters_merged_stage(const Program& program, const Block& block) {
  if (block.code.empty()) return false;
  const Instr& last = program.code[block.code.last - 1];
  return last.is(Opcode::s_bfe_u64) && program.results(last)[0].is_fixed(enc::code::kExecLo);
}

/// Whether the wave may branch where no lane does, as it skips the rest of an arm whose last lane was just discarded.
bool ends_in_skip(const Block& block) {
  const auto forks = [&](Bank graph) { return block.links[graph].successors[1].target != kNoBlock; };
  return block.is_logical && forks(Bank::Scalar) && !forks(Bank::Vector);
}

}  // namespace

void Crossings::begin(const Program& program, std::span<const Effects> effects) {
  program_ = &program;
  effects_ = effects;
  for (Bank graph : kBanks) find_dominators(graph);
}

/// Leaves kNoBlock where the dominator is too far up to matter.
void Crossings::find_dominators(Bank graph) {
  Buffer<uint32_t>& dominators = dominators_[graph];
  dominators.assign(program_->blocks.size(), kNoBlock);
  for (uint32_t block = 1; block < dominators.size(); ++block) {
    const std::span<const uint32_t> predecessors = program_->predecessors_of(program_->blocks[block], graph);
    uint32_t common = predecessors.empty() ? kNoBlock : predecessors[0];
    for (uint32_t other : predecessors) {
      if (other >= block) continue;
      while (common != other && common != kNoBlock) {
        if (common < other) std::swap(common, other);
        common = block - common > kMostBlocksCrossed ? kNoBlock : dominators[common];
      }
    }
    dominators[block] = common;
  }
}

/// Whether each lane that enters the first block gets to the one after the last, without passing the first again.
bool Crossings::is_closed(Interval blocks) const {
  for (const Block& block : slice(program_->blocks, blocks)) {
    if (!block.is_logical) continue;
    const auto& [first, second] = block.links[Bank::Vector].successors;
    const auto stays = [&](const Edge& edge) { return edge.target > blocks.first && edge.target <= blocks.last; };
    if (!stays(first) || (second.target != kNoBlock && !stays(second))) return false;
  }
  return true;
}

/// Whether its last instruction narrows EXEC to the lanes of one arm.
bool Crossings::ends_in_fork(const Block& block) const {
  if (block.code.empty() || block.links[Bank::Vector].successors[1].target == kNoBlock) return false;
  const Instr& last = program_->code[block.code.last - 1];
  const auto is_opcode = [&](MaskOpcode opcode) { return last.is(opcode.in(*program_)); };
  constexpr MaskOpcode kFirstLanes{Opcode::s_bfm_b32, Opcode::s_bfm_b64};
  return (effects_[block.code.last - 1].exclusive & resource::kExec) != 0 &&
         std::ranges::any_of(std::array{masks::kAnd, masks::kAndNot, masks::kSaveAnd, masks::kSaveAndNot, kFirstLanes},
                             is_opcode);
}

/// The last place that is before the fork, and where SCC holds nothing.
uint32_t Crossings::find_landing(const Block& block) const {
  uint32_t landing = block.code.last;
  bool scc_is_live = enc::info(block.branch).has(enc::kReadsScc);
  for (bool before_fork = ends_in_fork(block); before_fork || scc_is_live; before_fork = false) {
    const Instr& instr = program_->code[--landing];
    if (instr.info().has(enc::kWritesScc)) scc_is_live = false;
    if (instr.info().has(enc::kReadsScc) || instr.is(Pseudo::ExitIfNoPixels)) scc_is_live = true;
  }
  return landing;
}

Effects Crossings::effects_from(const Block& block, uint32_t first) const {
  Effects effects;
  for (uint32_t at = first, end = block.code.last - (ends_in_fork(block) ? 1 : 0); at < end; ++at)
    effects |= effects_[at];
  // Only constructs have blocks outside the logical graph, and SCC does not outlive a block.
  effects.exclusive &= ~(resource::kScc | (block.is_logical ? 0 : resource::kExec));
  if (ends_in_skip(block)) effects.exclusive |= resource::kWaveLives;
  return effects;
}

std::optional<Crossing> Crossings::from(uint32_t lower) {
  const std::vector<Block>& blocks = program_->blocks;
  const uint32_t upper = dominators_[Bank::Vector][lower];
  if (upper == kNoBlock || lower - upper > kMostBlocksCrossed || blocks[upper].loop != blocks[lower].loop ||
      program_->is_loop_header(lower) || blocks[lower].code.first - blocks[upper].code.last > kMostInstructionsCrossed)
    return std::nullopt;
  uint32_t linear_dominator = lower;
  while (linear_dominator != kNoBlock && linear_dominator > upper)
    linear_dominator = dominators_[Bank::Scalar][linear_dominator];
  if (linear_dominator != upper) return std::nullopt;

  Crossing crossing{{upper, lower}, find_landing(blocks[upper]), Certainty::Certain};
  if (!is_closed(crossing.blocks)) {
    if (program_->predecessors_of(blocks[lower], Bank::Vector).size() != 1) return std::nullopt;
    const bool is_stage = lower == upper + 1 && enters_merged_stage(*program_, blocks[upper]);
    crossing.certainty = is_stage ? Certainty::OtherWave : Certainty::Possible;
  }
  crossing.effects = effects_from(blocks[upper], crossing.landing);
  for (const Block& block : slice(blocks, {upper + 1, lower}))
    crossing.effects |= effects_from(block, block.code.first);
  return crossing;
}

}  // namespace kiln::amd::schedule

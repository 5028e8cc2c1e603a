// Writes the words, then settles what depends on addresses: branches, and the way to the constant data.
#include "isa/amd/encoding/encode.h"

#include <algorithm>
#include <array>

#include "ir/diagnostic.h"
#include "isa/amd/emit/convert.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/encoding/dual.h"
#include "isa/amd/machine/print.h"
#include "isa/object/elf.h"

namespace kiln::amd {
namespace {

/// A branch that is too long goes by way of islands, about this many words apart. Later islands lengthen earlier hops,
/// which is why it is well below the reach of a branch.
constexpr uint32_t kHop = 24000;
constexpr uint32_t kIslandSpacing = 512;

class Assembler {
 public:
  Assembler(const Program& program, const FlatCode& flat, object::Statistics& statistics, std::vector<uint32_t>* starts)
      : program_(program), code_(flat.code), statistics_(statistics), starts_(starts), labels_(flat.label_count) {}

  std::vector<uint32_t> run() {
    words_.reserve(2 * code_.size());
    for (size_t at = 0, clause_end = 0; at < code_.size(); ++at) {
      if (starts_ != nullptr) starts_->push_back(size());
      if (at >= clause_end) {
        if (size() >= island_sites_.back() + kIslandSpacing && !is_tied_to_last(at)) island_sites_.push_back(size());
        if (code_[at].info().has(enc::kLoad)) clause_end = at + open_clause(at);
      }
      if (!code_[at].has(mark::kLeadsPair)) {
        add(code_[at]);
        continue;
      }
      if (starts_ != nullptr) starts_->push_back(size());
      add_pair(code_[at], code_[at + 1]);
      ++at;
    }
    while (shorten_branches()) {
    }
    for (const Reference& branch : branches_) words_[branch.at] |= static_cast<uint16_t>(distance(branch));
    for (size_t n = 0; n < data_references_.size(); n += 2)
      words_[data_references_[n + 1]] = object::constant_data_offset(4 * size()) - 4 * data_references_[n];
    return {words_.begin(), words_.end()};
  }

 private:
  struct Reference {
    uint32_t at;
    uint32_t label;
  };

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(words_.size()); }
  [[nodiscard]] int64_t distance(const Reference& branch) const {
    return int64_t{labels_[branch.label]} - branch.at - 1;
  }

  /// An island would move the word that s_getpc_b64 gives.
  [[nodiscard]] bool is_tied_to_last(size_t at) const {
    return at > 0 && (code_[at - 1].is(Opcode::s_getpc_b64) || is_first_blend_export(code_[at - 1]));
  }

  [[noreturn, gnu::noinline]] void refuse(const Instr& instr, const char* error) const {
    internal_error("`" + print(program_, instr) + "` cannot be encoded: " + error);
  }

  [[gnu::always_inline]] void add_words(const enc::Encoded& encoded, const Instr& origin) {
    if (encoded.error != nullptr) refuse(origin, encoded.error);
    for (uint32_t word : encoded.span()) words_.push_back(word);
  }

  [[gnu::always_inline]] void add(const enc::Instruction& instruction, const Instr& origin) {
    add_words(enc::encode(*program_.chip, program_.wave_size, instruction), origin);
    if (instruction.opcode == Opcode::s_nop) statistics_.wait_states += instruction.immediate + 1;
    if (instruction.opcode != Opcode::s_clause && instruction.opcode != Opcode::s_delay_alu) ++statistics_.instructions;
  }

  [[gnu::noinline]] void add_pair(const Instr& one, const Instr& other) {
    const std::optional<Pair> pair = arrange_pair(*program_.chip, convert(program_, one), convert(program_, other));
    if (!pair) internal_error("`" + print(program_, one) + "` cannot issue with its partner");
    add_words(enc::encode_dual(*program_.chip, program_.wave_size, (*pair)[0], (*pair)[1]), one);
    ++statistics_.instructions;
  }

  [[gnu::always_inline]] void add(const Instr& instr) {
    if (instr.info().unit == enc::Unit::Valu) {
      add_words(enc::encode(*program_.chip, program_.wave_size, convert(program_, instr)), instr);
      ++statistics_.instructions;
    } else {
      add_other(instr);
    }
  }

  [[gnu::noinline]] void add_other(const Instr& instr) {
    if (instr.is(Pseudo::Label)) {
      labels_[instr.immediate] = size();
    } else if (is_branch(instr)) {
      branches_.push_back({size(), static_cast<uint32_t>(instr.immediate)});
      add({instr.opcode}, instr);
    } else {
      add(convert(program_, instr), instr);
      if (instr.is(Opcode::s_getpc_b64)) data_references_.push_back(size());
      if (instr.has(mark::kDataAddress)) data_references_.push_back(size() - 1);
    }
  }

  /// Loads of one kind that follow each other are issued without other waves' in between, which helps the caches.
  [[gnu::noinline]] size_t open_clause(size_t first) {
    const auto kind = [&](const Instr& instr) {
      return std::pair(program_.chip->format(instr.opcode), instr.info().flags & (enc::kLoad | enc::kSampler));
    };
    if (code_[first].info().unit == enc::Unit::Lds) return 1;
    size_t length = 1;
    while (first + length < code_.size() && length < program_.chip->max_clause_length &&
           kind(code_[first + length]) == kind(code_[first]))
      ++length;
    if (length > 1) add({.opcode = Opcode::s_clause, .immediate = static_cast<int32_t>(length - 1)}, code_[first]);
    return length;
  }

  /// Many breaks may lead to one far label, and one island serves all that are up to a hop before it.
  bool share_island(Reference& branch) const {
    if (branch.label >= last_island_.size() || last_island_[branch.label] == 0) return false;
    const int64_t hop = distance({branch.at, last_island_[branch.label]});
    if (distance(branch) < 0 || hop <= 0 || hop > kHop + kIslandSpacing) return false;
    branch.label = last_island_[branch.label];
    return true;
  }

  /// An island is a jump that straight-line code jumps over.
  void add_island(size_t branch) {
    if (share_island(branches_[branch])) return;
    const int64_t towards =
        int64_t{branches_[branch].at} + (distance(branches_[branch]) > 0 ? int64_t{kHop} : -int64_t{kHop});
    const uint32_t site = *std::lower_bound(island_sites_.begin(), island_sites_.end() - 1, towards);
    const uint32_t jump = enc::encode(*program_.chip, program_.wave_size, {Opcode::s_branch}).words[0];
    words_.insert(site, std::array{jump | 1, jump});
    statistics_.instructions += 2;
    const auto shift = [&](uint32_t& at) { at += at >= site ? 2 : 0; };
    for (std::vector<uint32_t>* places : {&labels_, &data_references_, &island_sites_})
      std::for_each(places->begin(), places->end(), shift);
    if (starts_ != nullptr) std::ranges::for_each(*starts_, shift);
    for (Reference& other : branches_) shift(other.at);
    branches_.push_back({site + 1, branches_[branch].label});
    last_island_.resize(labels_.size());
    last_island_[branches_[branch].label] = static_cast<uint32_t>(labels_.size());
    branches_[branch].label = static_cast<uint32_t>(labels_.size());
    labels_.push_back(site + 1);
  }

  bool shorten_branches() {
    const size_t count = branches_.size();
    for (size_t n = 0; n < branches_.size(); ++n) {
      if (distance(branches_[n]) != static_cast<int16_t>(distance(branches_[n]))) add_island(n);
    }
    return branches_.size() != count;
  }

  const Program& program_;
  const std::span<const Instr> code_;
  Buffer<uint32_t> words_;
  object::Statistics& statistics_;
  std::vector<uint32_t>* starts_;
  std::vector<uint32_t> labels_;
  Buffer<Reference> branches_;
  std::vector<uint32_t>
      data_references_;  // In pairs: the word that s_getpc_b64 gives, and the literal that counts from it.
  std::vector<uint32_t> island_sites_{0};
  std::vector<uint32_t> last_island_;  // For a label, that of the latest island on the way to it, or 0.
};

}  // namespace

void encode(const Program& program, const FlatCode& flat, object::Executable& executable,
            std::vector<uint32_t>* starts) {
  executable.statistics = {.cycles = estimate_cycles(program, flat),
                           .spilled_sgprs = program.use[Bank::Scalar].spilled,
                           .spilled_vgprs = program.use[Bank::Vector].spilled,
                           .spills = flat.spills,
                           .fills = flat.fills};
  executable.wave_size = program.wave_size;
  executable.sgprs = program.use[Bank::Scalar].registers;
  executable.vgprs = program.use[Bank::Vector].registers + program.reserved_vgprs();
  executable.scratch_bytes = program.scratch_bytes();
  executable.code = Assembler(program, flat, executable.statistics, starts).run();
}

}  // namespace kiln::amd

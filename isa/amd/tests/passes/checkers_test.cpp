// The Machine level by hand: faults that its two checkers must find, and parallel copies.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "ir/diagnostic.h"
#include "isa/amd/allocate/check.h"
#include "isa/amd/allocate/parallel_copy.h"
#include "isa/amd/machine/validate.h"
#include "isa/amd/machine/versioned_sets.h"

namespace kiln::amd {
namespace {

using enum Opcode;

constexpr Location kV0 = first_register(Bank::Vector);

/// A uniform if and else, both in SSA form and with its registers.
struct Diamond : Program {
  enum : uint8_t { kSetS, kSetA, kCompare, kThen, kElse, kPhi, kSum };

  Diamond() {
    clear();
    chip = &enc::kGfx1030;
    allocated = true;
    const Operand s = temp(Bank::Scalar, 0);
    const Operand a = temp(Bank::Vector, kV0);
    const Operand b = temp(Bank::Vector, kV0 + 1);
    const Operand c = temp(Bank::Vector, kV0 + 1);
    const Operand joined = temp(Bank::Vector, kV0 + 1);
    add(s_mov_b32, {s}, {Operand::constant(1)});
    add(v_mov_b32, {a}, {s});
    add(s_cmp_lg_u32, {}, {s, Operand::constant(0)}).marks = mark::kSccUsed;
    add(v_not_b32, {b}, {a});
    add(v_mov_b32, {c}, {s});
    add(s_nop, {joined}, {b, c}).pseudo = Pseudo::Phi;
    add(v_xor_b32, {temp(Bank::Vector, kV0)}, {a, joined});
    predecessors = {0, 1, 2};
    add_block({kSetS, kThen}, {{0, 0}, {{{1, 0}, {2, 0}}}});
    add_block({kThen, kElse}, {{0, 1}, {{{3, 0}, {}}}});
    add_block({kElse, kPhi}, {{0, 1}, {{{3, 1}, {}}}});
    add_block({kPhi, kSum + 1}, {{1, 3}});
    blocks[0].branch = s_cbranch_scc0;
    blocks[3].phi_count = 1;
    use[Bank::Scalar].registers = 1;
    use[Bank::Vector].registers = 3;
  }

  Operand temp(Bank bank, Location location) {
    Operand made = new_temp(bank);
    made.location = location;
    return made;
  }
  Instr& add(Opcode opcode, const std::vector<Operand>& written, const std::vector<Operand>& read) {
    return code.push_back(make(opcode, Pseudo::None, written, read));
  }
  void add_block(Interval range, const Links& links) { blocks.push_back({.code = range, .links = {{links, links}}}); }
  Operand& result(uint32_t at) { return results(code[at])[0]; }
  Operand& source(uint32_t at, size_t n) { return sources(code[at])[n]; }
  void move_after_then(Location to, Location from) {
    edge_code.push_back(make(s_nop, Pseudo::Move, std::array{Operand::fixed(to, 1, Bank::Vector)},
                             std::array{Operand::fixed(from, 1, Bank::Vector)}));
    blocks[1].links[Bank::Vector].successors[0].moves.last++;
  }
};

struct PlantedFault {
  const char* message;
  void (*plant)(Diamond& p);
};

void expect_found(void (*check)(const Program&), const std::vector<PlantedFault>& faults) {
  check(Diamond());
  for (const PlantedFault& fault : faults) {
    Diamond program;
    fault.plant(program);
    EXPECT_THAT([&] { check(program); }, testing::ThrowsMessage<Error>(testing::HasSubstr(fault.message)));
  }
}

TEST(Validator, FindsPlantedFaults) {
  expect_found(validate,
               {{"defined twice", [](Diamond& p) { p.result(p.kElse) = p.result(p.kThen); }},
                {"not defined on every path", [](Diamond& p) { p.source(p.kSum, 0) = p.result(p.kThen); }},
                {"not defined on every path", [](Diamond& p) { std::swap(p.source(p.kPhi, 0), p.source(p.kPhi, 1)); }},
                {"not defined on every path", [](Diamond& p) { std::swap(p.code[p.kSetS], p.code[p.kSetA]); }},
                {"a source for each predecessor", [](Diamond& p) { p.code[p.kPhi].source_count = 1; }},
                {"of another class", [](Diamond& p) { p.source(p.kPhi, 0) = p.result(p.kSetS); }},
                {"wrong kind", [](Diamond& p) { p.source(p.kCompare, 0) = p.result(p.kSetA); }},
                {"wrong size", [](Diamond& p) { p.code[p.kSetS].opcode = s_mov_b64; }},
                {"SCC that holds nothing", [](Diamond& p) { p.code[p.kCompare].marks = 0; }},
                {"start a block", [](Diamond& p) { p.blocks[3].phi_count = 0; }},
                {"no edge to this block", [](Diamond& p) { p.blocks[2].links[Bank::Scalar].successors[0] = {}; }}});
}

TEST(AllocationChecker, FindsPlantedFaults) {
  expect_found(check_allocation,
               {{"a register holds another value", [](Diamond& p) { p.source(p.kSum, 0).location = kV0 + 2; }},
                {"a register holds another value", [](Diamond& p) { p.move_after_then(kV0, kV0 + 1); }},
                {"a phi's location holds another value", [](Diamond& p) { p.result(p.kElse).location = kV0 + 2; }},
                {"a register is beyond", [](Diamond& p) { p.use[Bank::Vector].registers = 1; }},
                {"a slot is beyond", [](Diamond& p) { p.move_after_then(kFirstSlot, kV0); }},
                {"an operand is in a slot", [](Diamond& p) { p.source(p.kThen, 0).location = kFirstSlot; }}});
}

TEST(AllocationChecker, FollowsAValueThroughASlot) {
  Diamond program;
  program.use[Bank::Vector].slots = 1;
  program.result(program.kThen).location = kV0 + 2;
  program.move_after_then(kFirstSlot, kV0 + 2);
  EXPECT_THROW(check_allocation(program), Error);
  program.move_after_then(kV0 + 1, kFirstSlot);
  EXPECT_NO_THROW(check_allocation(program));
}

using Contents = std::map<Location, uint32_t>;

void run_moves(const Program& program, Contents& contents) {
  for (const Instr& instr : program.code) {
    std::vector<uint32_t> read;
    for (const Operand& source : program.sources(instr))
      read.push_back(source.is_constant() ? source.id : contents.at(source.location));
    for (size_t n = 0; n < read.size(); ++n) {
      const Operand& source = program.sources(instr)[n];
      const Location to = program.results(instr)[n].location;
      EXPECT_FALSE(is_slot(to) && (source.is_constant() || is_slot(source.location))) << "only a register is stored";
      contents[to] = read[n];
    }
  }
}

TEST(ParallelCopy, MovesRandomPermutationsForksAndConstantsAtOnce) {
  constexpr uint32_t kRegisters = 8;
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 1000; ++round) {
    const Bank bank = kBanks[round % 2];
    Program program;
    program.use[bank] = {.registers = kRegisters,
                         .slots = round % 3 * 3,
                         .spare = static_cast<Location>(first_register(bank) + kRegisters)};
    std::vector<Location> places;
    for (uint32_t n = 0; n < kRegisters; ++n) places.push_back(first_register(bank) + n);
    for (uint32_t n = 0; n < program.use[bank].slots; ++n) places.push_back(kFirstSlot + n);
    std::vector<Location> sources = places;
    std::shuffle(sources.begin(), sources.end(), random);

    Contents contents;
    Contents expected;
    std::vector<WordMove> moves;
    for (size_t n = 0; n < places.size(); ++n) {
      const uint32_t kind = round % 5 < 2 ? 9 : random() % 8;
      WordMove move{places[n], kind == 0 ? sources[random() % sources.size()] : sources[n]};
      if (kind == 1) move = {places[n], kNowhere, 5000 + round};
      if (kind != 2) moves.push_back(move);
      contents[move.to] = move.to;
      expected[move.to] = kind == 1 ? move.constant : kind == 2 ? move.to : move.from;
    }
    emit_parallel_copy(program, bank, moves, program.code);
    run_moves(program, contents);
    for (const auto& [place, value] : expected) ASSERT_EQ(contents[place], value) << round;
  }
}

/// Few numbers that lie far apart, so that branches of the trie often become empty.
TEST(VersionedSets, AgreeWithPlainSetsAtEveryHeight) {
  std::mt19937 dice(1);
  for (const uint32_t numbers : {60U, 500U, 4000U, 300000U}) {
    VersionedSets table;
    table.reset(numbers);
    std::vector<std::pair<Version, std::set<uint32_t>>> versions(1);
    for (int trial = 0; trial < 300; ++trial) {
      auto [version, members] = versions[dice() % versions.size()];
      for (int edit = 0; edit < 3; ++edit) {
        const uint32_t number = dice() % 12 * (numbers / 12);
        version = table.toggled(version, VersionedSets::Members::of(number));
        if (members.erase(number) == 0) members.insert(number);
        ASSERT_EQ(table.has(version, number), members.contains(number));
      }
      table.seal();
      ASSERT_EQ(version == Version{}, members.empty());
      const auto [other, other_members] = versions[dice() % versions.size()];
      std::vector<uint32_t> lost;
      std::vector<uint32_t> expected;
      table.for_each_lost(other, version, [&](uint32_t number) { lost.push_back(number); });
      std::ranges::set_difference(other_members, members, std::back_inserter(expected));
      ASSERT_EQ(lost, expected);
      versions.emplace_back(version, members);
    }
  }
}

}  // namespace
}  // namespace kiln::amd

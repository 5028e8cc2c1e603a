// The search among schedules, on made-up results.
#include "isa/amd/search.h"

#include <gtest/gtest.h>

#include <vector>

#include "ir/diagnostic.h"

namespace kiln::amd {
namespace {

/// Each attempt is faster than the one before, but one of them fails. Gives the cycles of the code that is kept.
uint32_t cycles_after_failure(uint32_t failing, ErrorKind kind) {
  MachineState machine;
  isa::Search search{.retries = 2};
  uint32_t attempts = 0;
  const auto finish = [&](const isa::PassRunner&) {
    if (++attempts == failing) throw Error(kind, "refused");
    machine.schedule_outcome = {true, true, true};
    object::Executable executable;
    executable.statistics.cycles = 100 - attempts;
    return executable;
  };
  return search_schedules(machine, search, isa::PassRunner(isa::PassOptions{}), finish).statistics.cycles;
}

TEST(ScheduleSearch, DropsARefusedSchedule) {
  EXPECT_EQ(cycles_after_failure(2, ErrorKind::BadInput), 97U);
  EXPECT_EQ(cycles_after_failure(3, ErrorKind::BadInput), 98U);
}

TEST(ScheduleSearch, VariesOnlyWhatHadASay) {
  MachineState machine;
  isa::Search search{.retries = 4};
  std::vector<ScheduleOptions> tried;
  const auto finish = [&](const isa::PassRunner&) {
    tried.push_back(machine.schedule_options);
    machine.schedule_outcome.has_crossed_blocks = machine.schedule_options.crosses_blocks;
    return object::Executable{};
  };
  search_schedules(machine, search, isa::PassRunner(isa::PassOptions{}), finish);
  EXPECT_EQ(tried, (std::vector<ScheduleOptions>{{}, {.crosses_blocks = false}}));
}

TEST(ScheduleSearch, HidesNoFaultAndNoRefusalOfTheDefault) {
  EXPECT_THROW(cycles_after_failure(2, ErrorKind::Internal), Error);
  EXPECT_THROW(cycles_after_failure(1, ErrorKind::BadInput), Error);
}

}  // namespace
}  // namespace kiln::amd

// What the simulator counts while a pipeline runs. docs/internals/simulator.md defines each measure.
#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::cts {

struct Executed {
  uint64_t instructions = 0;
  uint64_t alu_cycles = 0;
  uint64_t round_trips = 0;
  uint64_t vector_round_trips = 0;
};

struct Measure {
  std::string_view name;
  uint64_t Executed::*count;
};

inline constexpr Measure kMeasures[] = {{"instructions", &Executed::instructions},
                                        {"ALU cycles", &Executed::alu_cycles},
                                        {"round trips", &Executed::round_trips},
                                        {"vector round trips", &Executed::vector_round_trips}};

inline Executed& operator+=(Executed& sum, const Executed& more) {
  for (const Measure& measure : kMeasures) sum.*measure.count += more.*measure.count;
  return sum;
}

}  // namespace kiln::cts

// Any Machine text is parsed or refused, what parses prints as it reads back, and no pass crashes on it.
#include "ir/tests/fuzzing.h"
#include "isa/amd/machine_passes.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln;
  amd::MachineState state;
  if (!fuzzing::accepts([&] { amd::parse_machine(fuzzing::as_text(data, size), state); })) return 0;
  const std::string printed = amd::print(state);
  amd::MachineState again;
  amd::parse_machine(printed, again);
  fuzzing::expect(amd::print(again) == printed, "printed Machine code reads back as something else");
  try {
    for (const amd::MachinePass& pass : amd::machine_passes()) {
      if (pass.takes == state.form && pass.applies(state.program)) amd::run_machine_pass(pass.name, state);
    }
  } catch (const Error&) {
    // Text can say what selection never would, such as a loop that only one graph closes. A checker then objects.
  }
  return 0;
}

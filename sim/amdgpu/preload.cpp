// The library that scripts/with-radv preloads in front of Mesa's stub kernel driver. The stub describes the chip and
// fakes its device file; this takes over the requests that deal with memory and work.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "sim/amdgpu/kernel_driver.h"
#include "vulkan/driver/simulation_ext.h"

namespace kiln::sim::amdgpu {
namespace {

std::mutex driver_mutex;

/// What a test client has asked for, and what it has yet to be told.
struct Client {
  bool quiet = false;
  std::string error;  // The first since the last report.
  std::string reported_error;
  Counters reported;
} client;

const enc::Chip& chosen_chip() {
  const char* name = std::getenv("KILN_STAND_IN_CHIP");
  const enc::Chip* chip = name ? enc::find_chip(name) : nullptr;
  if (!chip) throw Fault("KILN_STAND_IN_CHIP must name a chip, such as gfx1030");
  return *chip;
}

// It is never destroyed, since a Vulkan driver may free its buffers while the program exits.
KernelDriver& driver() {
  static KernelDriver& instance = *new KernelDriver(chosen_chip());
  return instance;
}

int answer(abi::Request request, void* argument) {
  const std::scoped_lock lock(driver_mutex);
  try {
    driver().answer(request, argument);
    return 0;
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
  } catch (const std::exception& fault) {
    const bool is_work = request == abi::Request::Submit;
    if (client.error.empty()) client.error = fault.what();
    if (!client.quiet) fmt::print(stderr, "kiln: {}: {}\n", is_work ? "device lost" : "refused", fault.what());
    errno = is_work ? ECANCELED : EINVAL;
  }
  return -1;
}

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace
}  // namespace kiln::sim::amdgpu

using namespace kiln::sim::amdgpu;

extern "C" [[gnu::visibility("default")]] int ioctl(int file, unsigned long code, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, code);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);

  const auto request = static_cast<abi::Request>(_IOC_NR(code));
  if (_IOC_TYPE(code) == 'd' && KernelDriver::answers(request)) return answer(request, argument);
  static const auto next = next_definition<int(int, unsigned long, ...)>("ioctl");
  return next(file, code, argument);
}

extern "C" [[gnu::visibility("default")]] void* mmap(void* address, size_t bytes, int protection, int flags, int file,
                                                     off_t offset) noexcept {
  // Every buffer is made before it is mapped, so the driver and its file exist by now.
  if (BufferStore::is_map_offset(offset)) file = driver().buffer_file();
  static const auto next = next_definition<void*(void*, size_t, int, int, int, off_t)>("mmap");
  return next(address, bytes, protection, flags, file, offset);
}

extern "C" [[gnu::visibility("default")]] void* mmap64(void* address, size_t bytes, int protection, int flags, int file,
                                                       off64_t offset) noexcept {
  return mmap(address, bytes, protection, flags, file, offset);
}

// RADV knows nothing of the simulator, so a test client finds the two commands of simulation_ext.h here, by dlsym.
// They concern all devices, and RADV's own clears and copies too.

extern "C" [[gnu::visibility("default")]] void kiln_stand_in_set_options(VkDevice,
                                                                         const VkSimulationOptionsKILN* given) {
  const std::scoped_lock lock(driver_mutex);
  const kiln::sim::Options defaults;
  kiln::sim::Gpu& gpu = driver().gpu();
  gpu.options.undefined_output_is_warning = given->undefinedOutputIsWarning;
  gpu.options.random_rounding = gpu.options.transcendental_noise = given->roundingNoise;
  gpu.options.instruction_budget = given->instructionBudget ? given->instructionBudget : defaults.instruction_budget;
  gpu.reseed(given->seed ? given->seed : defaults.seed);
  client.quiet = given->quiet;
}

extern "C" [[gnu::visibility("default")]] void kiln_stand_in_report(VkDevice, VkSimulationReportKILN* report) {
  const std::scoped_lock lock(driver_mutex);
  const kiln::sim::Counters& now = driver().gpu().counters;
  const kiln::sim::Counters before = std::exchange(client.reported, now);
  const bool has_undefined_output = now.undefined_outputs != before.undefined_outputs;
  client.reported_error = std::exchange(client.error, {});
  *report = {.executedInstructions = now.instructions - before.instructions,
             .executedAluCycles = now.valu_cycles - before.valu_cycles,
             .executedRoundTrips = now.round_trips - before.round_trips,
             .executedVectorRoundTrips = now.vector_round_trips - before.vector_round_trips,
             .executedSpills = now.spills() - before.spills(),
             .executedFills = now.fills() - before.fills(),
             .pError = client.reported_error.c_str(),
             .pWarning = has_undefined_output ? "an undefined value reaches memory or an export" : ""};
}

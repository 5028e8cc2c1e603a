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

#include "sim/amdgpu/kernel_driver.h"

namespace kiln::sim::amdgpu {
namespace {

std::mutex driver_mutex;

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
    fmt::print(stderr, "kiln: {}: {}\n", is_work ? "device lost" : "refused", fault.what());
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

/// For a test client whose next work is known to output undefined values.
extern "C" [[gnu::visibility("default")]] void kiln_stand_in_allow_undefined_outputs(bool allowed) {
  const std::scoped_lock lock(driver_mutex);
  driver().options().undefined_output_is_warning = allowed;
}

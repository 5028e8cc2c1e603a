// The stand-in for Linux's amdgpu driver: buffers, their addresses, and submissions, which finish before they return.
#pragma once

#include "sim/amdgpu/address_space.h"
#include "sim/amdgpu/buffer_store.h"
#include "sim/amdgpu/device.h"
#include "sim/amdgpu/kernel_abi.h"

namespace kiln::sim::amdgpu {

/// Not safe for threads.
class KernelDriver {
 public:
  explicit KernelDriver(const enc::Chip& chip) : device_(chip) {}

  static bool answers(abi::Request request) { return find_handler(request) != nullptr; }
  /// Throws a Fault for a bad request or for work that stops, and std::bad_alloc.
  void answer(abi::Request request, void* argument) { (this->*find_handler(request))(argument); }

  Gpu& gpu() { return device_.gpu; }
  /// What mmap must map in place of the device file.
  int buffer_file() const { return buffers_.file(); }

 private:
  using Handler = void (KernelDriver::*)(void* argument);
  static Handler find_handler(abi::Request request);

  void create_buffer(void* argument);
  void wrap_host_memory(void* argument);
  void close_buffer(void* argument);
  void find_map_offset(void* argument);
  void change_addresses(void* argument);
  void submit(void* argument);
  void wait_for_submission(void* argument);

  Device device_;
  BufferStore buffers_;
  AddressSpace addresses_{device_.gpu.memory, device_.images};
  uint64_t submissions_ = 0;
};

}  // namespace kiln::sim::amdgpu

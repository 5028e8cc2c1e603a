#include "sim/amdgpu/kernel_driver.h"

#include <cstring>

#include "sim/amdgpu/command_processor.h"

namespace kiln::sim::amdgpu {
namespace {

template <class T>
T request_as(const void* argument) {
  T value;
  std::memcpy(&value, argument, sizeof value);
  return value;
}

void reply(void* argument, auto value) { std::memcpy(argument, &value, sizeof value); }

}  // namespace

KernelDriver::Handler KernelDriver::find_handler(abi::Request request) {
  using enum abi::Request;
  switch (request) {
    case CreateBuffer: return &KernelDriver::create_buffer;
    case WrapHostMemory: return &KernelDriver::wrap_host_memory;
    case CloseBuffer: return &KernelDriver::close_buffer;
    case FindMapOffset: return &KernelDriver::find_map_offset;
    case ChangeAddresses: return &KernelDriver::change_addresses;
    case Submit: return &KernelDriver::submit;
    case WaitForSubmission: return &KernelDriver::wait_for_submission;
  }
  return nullptr;
}

void KernelDriver::create_buffer(void* argument) { reply(argument, buffers_.create(request_as<uint64_t>(argument))); }

void KernelDriver::wrap_host_memory(void* argument) {
  auto request = request_as<abi::HostMemory>(argument);
  request.handle = buffers_.wrap({reinterpret_cast<uint8_t*>(request.pointer), request.bytes});
  reply(argument, request);
}

void KernelDriver::close_buffer(void* argument) {
  const auto handle = request_as<uint32_t>(argument);
  addresses_.unmap_buffer(handle);
  buffers_.close(handle);
}

void KernelDriver::find_map_offset(void* argument) {
  reply(argument, buffers_.map_offset(request_as<uint32_t>(argument)));
}

// The unbound parts of a sparse resource stay unmapped, so an access to them stops.
void KernelDriver::change_addresses(void* argument) {
  using enum abi::AddressOperation;
  const auto change = request_as<abi::AddressChange>(argument);
  if (change.operation == Unmap || change.operation == Clear || change.flags & abi::kSparse)
    return addresses_.unmap(change.address, change.bytes);
  const std::span<uint8_t> bytes = buffers_.bytes(change.handle);
  if (change.offset > bytes.size() || change.bytes > bytes.size() - change.offset)
    throw Fault("a mapping reaches beyond its buffer");
  addresses_.map(change.address, bytes.subspan(change.offset, change.bytes), change.handle);
}

// The other chunks list buffers, and what to wait for and to signal. All earlier work has finished already.
void KernelDriver::submit(void* argument) {
  const auto submission = request_as<abi::Submission>(argument);
  Queue queue(device_);
  for (const abi::Chunk* chunk : std::span(submission.chunks, submission.chunk_count)) {
    if (chunk->kind != abi::kCommandChunk) continue;
    const auto commands = request_as<abi::CommandChunk>(chunk->data);
    if (commands.engine > abi::Engine::Compute) throw Fault("only the graphics and compute engines are modelled");
    execute_commands(queue, commands.address, commands.bytes / 4);
  }
  reply(argument, ++submissions_);
}

void KernelDriver::wait_for_submission(void* argument) {
  constexpr uint64_t kNotBusy = 0;
  reply(argument, kNotBusy);
}

}  // namespace kiln::sim::amdgpu

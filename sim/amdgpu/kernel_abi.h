// The few requests of Linux's amdgpu driver that the stand-in answers, as programs lay them out in memory. An answer
// overwrites the start of its request.
#pragma once

#include <cstdint>

namespace kiln::sim::amdgpu::abi {

/// The number of an ioctl of type 'd'.
enum class Request : uint8_t {
  CloseBuffer = 0x09,
  CreateBuffer = 0x40,
  FindMapOffset = 0x41,
  Submit = 0x44,
  ChangeAddresses = 0x48,
  WaitForSubmission = 0x49,
  WrapHostMemory = 0x51,
};

struct HostMemory {
  uint64_t pointer, bytes;
  uint32_t flags, handle;
};

enum class AddressOperation : uint32_t { Map = 1, Unmap, Clear, Replace };

struct AddressChange {
  uint32_t handle, padding;
  AddressOperation operation;
  uint32_t flags;
  uint64_t address, offset, bytes;
};

/// A flag of AddressChange: the range belongs to a sparse resource, and has no buffer behind it.
inline constexpr uint32_t kSparse = 1 << 4;

struct Chunk {
  uint32_t kind, dwords;
  const void* data;
};

inline constexpr uint32_t kCommandChunk = 1;

enum class Engine : uint32_t { Graphics, Compute };

struct CommandChunk {
  uint32_t padding, flags;
  uint64_t address;
  uint32_t bytes;
  Engine engine;
  uint32_t instance, ring;
};

struct Submission {
  uint32_t context, buffer_list, chunk_count, flags;
  const Chunk* const* chunks;
};

}  // namespace kiln::sim::amdgpu::abi

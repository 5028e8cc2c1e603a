// The kernel driver's buffers. They are parts of one file in memory, so that the program and the simulator can both
// map them, and only the pages that are touched cost memory.
#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace kiln::sim::amdgpu {

class BufferStore {
 public:
  BufferStore();
  BufferStore(const BufferStore&) = delete;
  ~BufferStore();

  /// Both return a handle, which is never 0. A new buffer is zero-filled. Throws std::bad_alloc.
  uint32_t create(uint64_t size);
  uint32_t wrap(std::span<uint8_t> host_memory) { return add({host_memory}); }

  /// These throw a Fault for an unknown handle.
  void close(uint32_t handle);
  std::span<uint8_t> bytes(uint32_t handle) const { return find(handle).bytes; }
  uint64_t map_offset(uint32_t handle) const { return find(handle).offset; }

  int file() const { return file_; }
  /// Whether an offset given to mmap is one of ours. No other file is that long.
  static bool is_map_offset(int64_t offset) { return offset >= kFirstOffset; }

 private:
  static constexpr int64_t kFirstOffset = int64_t{1} << 56;

  struct Buffer {
    std::span<uint8_t> bytes;
    int64_t offset = 0;  // In the file; 0 for host memory.
  };

  uint32_t add(const Buffer& buffer);
  const Buffer& find(uint32_t handle) const;

  int file_;
  int64_t file_size_ = kFirstOffset;
  std::map<uint32_t, Buffer> buffers_;
};

}  // namespace kiln::sim::amdgpu

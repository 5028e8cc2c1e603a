#include "sim/amdgpu/buffer_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "sim/fault.h"

namespace kiln::sim::amdgpu {

BufferStore::BufferStore() : file_(memfd_create("kiln-buffers", MFD_CLOEXEC)) {
  if (file_ < 0) throw std::bad_alloc();
}

BufferStore::~BufferStore() {
  while (!buffers_.empty()) close(buffers_.begin()->first);
  ::close(file_);
}

uint32_t BufferStore::create(uint64_t size) {
  constexpr uint64_t kLargest = uint64_t{1} << 40;
  if (size == 0 || size > kLargest) throw std::bad_alloc();
  const uint64_t page = getpagesize();
  size = (size + page - 1) / page * page;
  const int64_t offset = file_size_;
  file_size_ += static_cast<int64_t>(size);
  if (ftruncate(file_, file_size_) != 0) throw std::bad_alloc();
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_, offset);
  if (bytes == MAP_FAILED) throw std::bad_alloc();
  return add({{static_cast<uint8_t*>(bytes), size}, offset});
}

void BufferStore::close(uint32_t handle) {
  const auto [bytes, offset] = find(handle);
  buffers_.erase(handle);
  if (offset == 0) return;
  munmap(bytes.data(), bytes.size());
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, std::ssize(bytes));
}

uint32_t BufferStore::add(const Buffer& buffer) {
  const uint32_t handle = buffers_.empty() ? 1 : buffers_.rbegin()->first + 1;
  buffers_[handle] = buffer;
  return handle;
}

const BufferStore::Buffer& BufferStore::find(uint32_t handle) const {
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) throw Fault(fmt::format("no buffer has the handle {}", handle));
  return found->second;
}

}  // namespace kiln::sim::amdgpu

// Owners for the handles of kiln.h, and compilers for any number of threads.
#pragma once

#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "api/kiln.h"

namespace kiln::vk {

template <class T, void (*destroy)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(destroy), destroy>>;

using OwnedCompiler = Owned<KilnCompiler, kiln_compiler_destroy>;
using OwnedPipeline = Owned<KilnPipeline, kiln_pipeline_destroy>;

/// A compiler serves one thread at a time, and is faster once it has its memory.
class CompilerPool {
 public:
  OwnedCompiler borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(kiln_compiler_create());
    OwnedCompiler compiler = std::move(idle_.back());
    idle_.pop_back();
    if (!compiler) throw std::bad_alloc();
    return compiler;
  }

  void give_back(OwnedCompiler compiler) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(compiler));
  }

 private:
  std::mutex mutex_;
  std::vector<OwnedCompiler> idle_;
};

}  // namespace kiln::vk

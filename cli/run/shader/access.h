// What a module's code does with each of its variables. It decides whether `--bind` loads a file or saves one, so it
// does not rest on `writeonly`, which authors often leave out, and it takes any use that it does not know for a read.
#pragma once

#include <map>

#include "cli/run/shader/instructions.h"

namespace kiln::cli::run {

struct Access {
  bool is_used = false;  // Even if only its size is asked for.
  bool reads = false;
  bool writes = false;
  bool compares = false;  // It takes part in a depth comparison, as the image or as the sampler.

  Access& operator|=(const Access& other) {
    return *this = {is_used || other.is_used, reads || other.reads, writes || other.writes, compares || other.compares};
  }
};

/// By id. Ids that are not used are left out.
std::map<uint32_t, Access> find_accesses(std::span<const Instruction> module);

}  // namespace kiln::cli::run

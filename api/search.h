// `--search`: compiles a pipeline under several of the optimiser's costs, and chooses the one that the target rates
// best.
//
// Each variation is applied to the best costs so far, and is kept only if it beats them, so the result is never rated
// worse than the default. Work is counted in IR instructions and never timed, so the choice is the same on any machine.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/shader.h"
#include "isa/object/pipeline.h"
#include "isa/search.h"
#include "opt/passes.h"

namespace kiln::api {

struct Candidate {
  opt::Options options;
  std::vector<ir::Shader> shaders;       // Optimised and linked under those options.
  std::optional<object::Pipeline> code;  // Once it is rated.
};

struct SearchSteps {
  std::function<Candidate(const opt::Options&)> link;
  std::function<isa::Rating(Candidate&)> rate;  // Makes its code, with no retries.
};

struct SearchResult {
  Candidate best;
  uint32_t retries = 0;  // For isa::Search: what the work that is left allows, if its code is made again.
};

/// Those that could change these shaders.
std::vector<isa::Variation> variations_for(std::span<const ir::Shader> shaders, std::span<const isa::Variation> all);

/// `first` has the default options. An error in its code is thrown; a variation that exceeds some limit is dropped.
/// `written_size` is that of the shaders before any loop was unrolled, if it is known.
SearchResult search_costs(Candidate first, std::span<const isa::Variation> variations, const SearchSteps& steps,
                          std::optional<int64_t> written_size = {});

/// In IR instructions.
int64_t size_of(std::span<const ir::Shader> shaders);

}  // namespace kiln::api

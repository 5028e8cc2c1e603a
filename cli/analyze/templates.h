// The pages of web/, as the build embeds them. Each holds kPlaceholder once.
#pragma once

#include <string_view>

namespace kiln::cli::analyze {

inline constexpr std::string_view kPlaceholder = "{{data}}";

extern const std::string_view kPipelineTemplate;
extern const std::string_view kOverviewTemplate;

}  // namespace kiln::cli::analyze

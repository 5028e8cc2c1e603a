#include "cts/run/optimizer.h"

#include <spirv-tools/optimizer.hpp>

bool kiln_optimize_spirv(std::vector<uint32_t>& words, const std::vector<std::string>& flags, std::string& reason) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.SetMessageConsumer([&](auto, auto, const auto&, const char* message) { reason = message; });
  return optimizer.RegisterPassesFromFlags(flags) && optimizer.Run(words.data(), words.size(), &words);
}

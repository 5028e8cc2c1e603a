#include "cts/harness/json_results.h"

#include <nlohmann/json.hpp>

namespace kiln::cts {

std::string json_results(std::span<const Case> cases, std::span<const Outcome> outcomes) {
  using Json = nlohmann::ordered_json;
  std::string lines;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Json line = {{"case", cases[i].name},
                       {"verdict", kVerdictNames[static_cast<size_t>(outcomes[i].verdict)]},
                       {"message", outcomes[i].message},
                       {"gpu_ns", outcomes[i].work.gpu_nanoseconds}};
    // A driver may print any bytes.
    lines += line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  }
  return lines;
}

}  // namespace kiln::cts

// The layer leaves to RADV what it cannot match, and a case that passes on RADV's code says nothing of Kiln's.
#pragma once

#include "cts/deqp/process.h"

namespace kiln::cts {

class LayerShare {
 public:
  /// Has the layer, if a later process loads it, write its log here, unless the user has asked for the log.
  LayerShare();

  /// How many pipelines got Kiln's code, and why the others did not. Empty if the layer logged none.
  [[nodiscard]] std::string describe() const;

 private:
  MemoryFile log_;
};

}  // namespace kiln::cts

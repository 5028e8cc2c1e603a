// Whether a stage gets the inputs that it reads from the stage before it.
#pragma once

#include <string_view>

#include "ir/liveness.h"
#include "ir/shader.h"

namespace kiln::api {

/// Throws Error if the consumer reads a component that the producer does not declare, or takes a float for an integer
/// or the reverse. An input that nothing reads may be anything. The stages must not be linked yet.
void check_interface(const ir::Shader& producer, std::string_view producer_name, const ir::Shader& consumer,
                     ir::Liveness& scratch);

}  // namespace kiln::api

#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace low_table {

using namespace ir::field;
using namespace low_field;

constexpr auto kRows = std::to_array<ir::TargetOp>({
#define KILN_OP(name, text, signature, traits, ...) {LowOp::name, {text, signature, {__VA_ARGS__}}},
#include "isa/amd/lower/low_ops.def"
});

}  // namespace low_table

constinit const ir::TargetOps kLowOps = low_table::kRows;

}  // namespace kiln::amd

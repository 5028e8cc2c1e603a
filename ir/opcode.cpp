#include "ir/opcode.h"

namespace kiln::ir {
namespace {

using namespace field;

constexpr auto kInfo = std::to_array<OpInfo>({
#define KILN_OP(name, text, signature, traits, ...) {text, signature, {__VA_ARGS__}},
#include "ir/opcodes.def"
});

}  // namespace

const OpInfo& info(Op op) { return kInfo[static_cast<size_t>(op)]; }

}  // namespace kiln::ir

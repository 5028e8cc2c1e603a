// The operations that AMD's back end adds to the Low level, and their fields. low_ops.def says what each does.
#pragma once

#include <array>

#include "ir/target_ops.h"

namespace kiln::amd {

namespace low_field {
inline constexpr ir::Field kRegister{"register", 0, 8};
inline constexpr ir::Field kOpcode{"opcode", 0, 16};
// For each source of a packed instruction, a bit for the low half of the result and one for the high half.
inline constexpr ir::Field kReadsHigh{"reads_high", 16, 6};
inline constexpr ir::Field kNegated{"negated", 22, 6};
inline constexpr ir::Field kClamp{"clamp", 28, 1};
inline constexpr ir::Field kShape{"shape", 16, 3};
inline constexpr ir::Field kChannels{"channels", 20, 4};
// A fetch packs two channels into each of its first components, and leaves the others undefined.
inline constexpr ir::Field kHalves{"halves", 24, 1};
inline constexpr ir::Field kFormat{"format", 40, 8};
inline constexpr ir::Field kEdits{"edits", 40, 3};           // See descriptor_edits.h.
inline constexpr ir::Field kWithinSet{"within_set", 43, 1};  // The descriptor can be loaded even if nothing uses it.
// The tessellator reads what is stored through the descriptor, and it is not a client of every cache.
inline constexpr ir::Field kFeedsTessellator{"feeds_tessellator", 44, 1};
inline constexpr ir::Field kExportTarget{"to", 0, 6};
inline constexpr ir::Field kCompressed{"compressed", 6, 1};
inline constexpr ir::Field kMessage{"kind", 0, 16};
inline constexpr ir::Field kModeBits{"mode", 0, 8};
inline constexpr ir::Field kDone{"done", 7, 1};
}  // namespace low_field

namespace low_table {
using namespace ir::trait;

enum Row : size_t {
#define KILN_OP(name, ...) name,
#include "isa/amd/lower/low_ops.def"
};
inline constexpr auto kTraits = std::to_array<uint32_t>({
#define KILN_OP(name, text, signature, traits, ...) traits,
#include "isa/amd/lower/low_ops.def"
});
}  // namespace low_table

/// These go on from the enumerators of ir::Op, and are used like them.
struct LowOp {
#define KILN_OP(name, ...) static constexpr ir::Op name = ir::number_op(low_table::kTraits, low_table::name);
#include "isa/amd/lower/low_ops.def"
};

/// For ir::parse and ir::Function::target_ops.
extern const ir::TargetOps kLowOps;

}  // namespace kiln::amd

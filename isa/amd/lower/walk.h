// The one walk that turns a High function into a Low one, as the modules of this folder see it.
//
// Each module lowers one kind of operation and keeps whatever state that needs; lower.cpp says which gets which. They
// are not separate passes, for two reasons. What one makes is simplified and shared with what the others have made just
// before, and later steps take the resulting order as their starting point, so other walks would give other code. And
// every shader has work for most of them, so each pass would cost one more copy of the function.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "ir/rebuilder.h"
#include "isa/amd/abi/stage_abi.h"
#include "isa/amd/encoding/opcode.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd::lowering {

/// The four words of a slot, a texel or an export. One that is absent is kNone.
using Components = std::array<ir::Value, 4>;

class Walk : public ir::Rebuilder {
 public:
  Walk(ir::Shader& lowered, const PipelineAbi& pipeline_abi, const StageAbi& stage_abi, ir::Workspace& workspace,
       ir::Simplifier simplifier, const ir::OpSet& visited)
      : Rebuilder(lowered.body, workspace, simplifier, visited),
        shader(lowered),
        pipeline(pipeline_abi),
        abi(stage_abi),
        high_(lowered.body) {}

  using Rebuilder::b;
  using Rebuilder::copy;
  using Rebuilder::live;
  using Rebuilder::map;
  using Rebuilder::map_arg;
  using Rebuilder::old;
  using Rebuilder::set;

  const ir::Shader& shader;
  const PipelineAbi& pipeline;
  const StageAbi& abi;

  /// Lowers the shader's own code, at this place in the code that its stage puts around it.
  void lower_body();

  /// Whether lanes may disagree about a High value. Few shaders ask, so the first question pays for the analysis.
  bool is_divergent(ir::Value value);

  [[nodiscard]] bool chip_has(enc::Feature feature) const { return pipeline.chip.has(feature); }

  /// A register that the wave is launched with. The bank is LowOp::ScalarArgument or LowOp::VectorArgument.
  ir::Value argument(ir::Op bank, uint32_t number) { return b.emit(bank, ir::k32, {}, low_field::kRegister(number)); }
  /// A user SGPR, which the stage's ABI must have planned.
  ir::Value user_data(object::UserData content, uint32_t index = 0);
  /// Completes a pointer of 32 bits.
  ir::Value pointer(ir::Value low_half) { return b.vec(std::array{low_half, b.word(pipeline.state.pointer_high)}); }

  ir::Value native(enc::Opcode opcode, ir::Value x, ir::Value y = ir::kNone, ir::Value z = ir::kNone) {
    return b.emit(LowOp::Native, ir::k32, {x, y, z}, low_field::kOpcode(opcode));
  }
  ir::Value bit_field(ir::Value word, uint32_t offset, uint32_t width) {
    return b.alu(ir::Op::UBitField, word, b.word(offset), b.word(width));
  }
  /// Builds an `if` without an else or results.
  void only_if(ir::Value condition, const std::function<void()>& body);

 private:
  void fetch_inputs_early();

  // The Low level has only scalar phis, so these take vectors apart.
  void collect_edge(ir::Value join, uint32_t edge, std::vector<ir::Value>& values) final;
  void bind_join(ir::Value join, Values values) final;

  ir::Function& high_;
  bool knows_divergence_ = false;
};

/// Builds a vector a component at a time.
ir::Value gather(ir::Builder& b, uint32_t count, const auto& component) {
  std::array<ir::Value, ir::kMaxComponents> components{};
  for (uint32_t n = 0; n < count; ++n) components[n] = component(n);
  return b.vec({components.data(), count});
}

}  // namespace kiln::amd::lowering

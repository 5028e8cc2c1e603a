#include "isa/amd/lower/tests/lowered.h"

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/validator.h"
#include "isa/amd/lower/passes.h"
#include "opt/passes.h"

namespace kiln::amd::lowering_test {

std::string lowered_program(std::initializer_list<std::string> pipeline, const Surroundings& around) {
  std::vector<ir::Shader> shaders;
  for (const std::string& text : pipeline) {
    shaders.push_back(ir::parse(text));
    EXPECT_EQ(ir::validate(shaders.back()), std::nullopt);
  }
  PipelineAbi abi{*enc::find_chip(around.chip), around.state, make_layout(shaders, around.state)};
  abi.tessellation = settle_tessellation(shaders, around.state);
  abi.fragment_inputs = SlotMasks{0xf};
  ir::Workspace workspace;
  LoweringState state{std::span(shaders).subspan(around.first, around.count), abi, 64, workspace, opt::simplify};
  for (const LoweringPass& pass : lowering_passes()) pass.run(state);

  ir::Shader& result = state.shaders.back();
  ir::Rebuilder(result.body, workspace).run();  // This drops what is dead.
  EXPECT_EQ(ir::validate(result), std::nullopt);
  EXPECT_EQ(ir::print(ir::parse(ir::print(result), kLowOps)), ir::print(result));
  return ir::print(result.body);
}

int occurrences(std::string_view text, std::string_view words) {
  int found = 0;
  for (size_t at = text.find(words); at != std::string_view::npos; at = text.find(words, at + 1)) ++found;
  return found;
}

}  // namespace kiln::amd::lowering_test

#include "api/passes.h"

#include <algorithm>

#include "api/shared_passes.h"
#include "api/spelling.h"
#include "api/targets.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/validator.h"
#include "isa/target.h"

namespace kiln::api {
namespace {

/// Text may be anything, so what a pass assumes of the passes before it is checked here.
void require_input(const SharedPass& pass, const ir::Shader& shader) {
  const std::string name = "`" + std::string(pass.name) + "`";
  if (pass.run == nullptr) bad_input(name + " is not a pass on one shader's IR");
  if (shader.body.level != ir::Level::High) bad_input(name + " takes IR of the High level");
  if (pass.run == kVariablesToSsa.run) return;
  for (ir::Value value : shader.body.all()) {
    if (shader.body.op(value) == ir::Op::Escape)
      bad_input(name + " needs `variables-to-ssa` to remove each `escape` first");
  }
}

}  // namespace

std::vector<PassName> pass_names() {
  std::vector<PassName> names;
  const auto add_once = [&](const isa::Pass& pass) {
    if (std::ranges::count(names, pass.name, &PassName::name) == 0) names.push_back({pass.name, pass.optional});
  };
  std::ranges::for_each(kSharedPasses, add_once);
  for (const isa::Target* target : one_target_of_each_vendor()) std::ranges::for_each(target->passes(), add_once);
  return names;
}

PassName find_pass(std::string_view name) {
  const std::vector<PassName> passes = pass_names();
  const auto pass = std::ranges::find(passes, name, &PassName::name);
  if (pass == passes.end()) bad_input(unknown_name("pass", name, names_of(passes)));
  return *pass;
}

std::string run_passes(std::string_view text, std::span<const std::string> names, const Options& options) {
  const isa::Target& target = find_target(options.target);
  ir::Shader shader = ir::parse(text);
  if (const auto fault = ir::validate(shader)) bad_input(*fault);
  ir::Workspace workspace;
  opt::Context context{workspace, target.optimizer_options()};
  const isa::PassRunner runner({.check = true});
  for (const std::string& name : names) {
    const auto* pass = std::ranges::find(kSharedPasses, name, &SharedPass::name);
    if (pass == kSharedPasses.end()) bad_input("`" + name + "` is not a pass on one shader's IR");
    require_input(*pass, shader);
    runner.run(*pass, shader, [&] { pass->run(shader, context); });
  }
  return ir::print(shader);
}

}  // namespace kiln::api

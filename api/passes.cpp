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

/// Every pass on High IR but `variables-to-ssa` assumes that this one has run.
void require_no_escape(const std::string& pass, const ir::Shader& shader) {
  if (pass == kVariablesToSsa.name) return;
  for (ir::Value value : shader.body.all()) {
    if (shader.body.op(value) == ir::Op::Escape)
      bad_input("`" + pass + "` needs `variables-to-ssa` to remove each `escape` first");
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
  if (target.is_machine_text(text)) return target.run_passes(text, names, code_options(options));

  ir::Shader shader = ir::parse(text, target.low_ops());
  if (const auto fault = ir::validate(shader)) bad_input(*fault);
  ir::Workspace workspace;
  opt::Context context{workspace, target.optimizer_options()};
  const isa::PassRunner runner({.check = true});
  for (; !names.empty(); names = names.subspan(1)) {
    const std::string& name = names.front();
    require_no_escape(name, shader);
    const auto* pass = std::ranges::find(kSharedPasses, name, &SharedPass::name);
    if (pass == kSharedPasses.end()) return target.run_passes(shader, names, code_options(options));
    if (pass->run == nullptr) bad_input("`" + name + "` is not a pass on one shader's IR");
    if (shader.body.level != ir::Level::High) bad_input("`" + name + "` takes IR of the High level");
    runner.run(*pass, shader, [&] { pass->run(shader, context); });
  }
  return ir::print(shader);
}

}  // namespace kiln::api

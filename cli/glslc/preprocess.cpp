#include "cli/glslc/preprocess.h"

#include <algorithm>

#include "cli/bake/depfile.h"
#include "cli/bake/load.h"
#include "cli/isolated/front_end.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {

void preprocess(const Job& job, const Arguments& arguments, OutputGuard& guard) {
  Subprocess process;
  std::string text;
  std::vector<std::string> inputs;
  const auto note = [&](const std::string& path) {
    if (!path.empty() && path != "-" && std::ranges::count(inputs, path) == 0) inputs.push_back(path);
  };
  for (const ShaderFile& file : job.files) {
    const std::string name = input_name(file.path);
    const std::string bytes = read_input(file.path);
    note(file.path);
    if (file.language != Language::Glsl || frontend::is_spirv_binary(bytes)) {
      if (arguments.stop == Stop::AfterText) frontend::fail({name}, "-E takes only GLSL");
      continue;
    }
    for (const Stage stage : stages_of_glsl(bytes, name, file.stage ? file.stage : arguments.stage, arguments.glsl)) {
      FrontEnd front_end(process, job, name, bytes);
      const frontend::PreprocessedGlsl result = front_end.preprocess_glsl(stage);
      guard.add_inputs(front_end.reading().includes);
      text += result.text;
      std::ranges::for_each(result.includes, note);
      if (!result.warnings.empty()) print_diagnostic(result.warnings + "\n");
    }
  }
  if (arguments.stop == Stop::AfterText) return guard.write(arguments.output, text);

  note(arguments.state_file);
  Depfile rule(arguments);
  rule.add(job.name + std::string(extension_of(arguments.container)), inputs);
  guard.write(arguments.dependency_file.empty() ? arguments.output : arguments.dependency_file, rule.text());
}

}  // namespace kiln::cli

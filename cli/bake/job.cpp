#include "cli/bake/job.h"

#include "cli/system/files.h"

namespace kiln::cli {

std::vector<std::string> Job::defines() const {
  std::vector<std::string> all = recipe->settings.glsl.defines;
  recipe->matrix.add_defines(permutation, all);
  return all;
}

std::vector<api::Specialization> Job::constants() const {
  std::vector<api::Specialization> all = recipe->settings.specializations;
  recipe->matrix.add_constants(permutation, all);
  return all;
}

Settings Job::settings() const {
  Settings settings = recipe->settings;
  settings.glsl.defines = defines();
  settings.specializations = constants();
  return settings;
}

std::string Job::subject() const { return files.size() == 1 ? input_name(files.front().path) : name; }

}  // namespace kiln::cli

#include "cli/bake/record.h"

#include <algorithm>
#include <spirv/unified1/spirv.hpp11>

#include "api/targets.h"
#include "cli/bake/output.h"
#include "cli/input/embedded_shader.h"

namespace kiln::cli {
namespace {

constexpr char kBelowRoot = '+';
constexpr char kElsewhere = '=';

bool is_below(std::string_view path, std::string_view root) {
  return path.starts_with(root) && !path.substr(root.size()).starts_with('/');
}

std::string portable_path(std::string_view path, std::string_view root) {
  return is_below(path, root) ? kBelowRoot + std::string(path.substr(root.size())) : kElsewhere + std::string(path);
}

std::string with_slash(const std::string& folder) {
  return folder.empty() || folder.ends_with('/') ? folder : folder + "/";
}

/// Takes any words, since they may not have been validated.
bool declares_constant(std::span<const uint32_t> words, uint32_t id) {
  constexpr size_t kHeaderWords = 5;
  for (size_t at = kHeaderWords; at + 3 < words.size(); at += std::max(words[at] >> spv::WordCountShift, 1U)) {
    if (words[at + 2] == static_cast<uint32_t>(spv::Decoration::SpecId) && words[at + 3] == id &&
        (words[at] & spv::OpCodeMask) == static_cast<uint32_t>(spv::Op::OpDecorate)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void set_keys(Recipe& recipe, std::string_view state, std::string_view root) {
  const Settings& settings = recipe.settings;
  recipe.code_key = Encoder().add(settings.spelled, state).digest();
  Encoder key;
  // Debug information holds paths as they were spelled.
  key.add(recipe.code_key, settings.glsl.debug_info ? root : "");
  for (const std::string& folder : settings.glsl.include_folders) key.add(portable_path(with_slash(folder), root));
  recipe.source_key = key.digest();
}

Digest job_key(const Job& job, std::string_view root, const Digest& kiln) {
  Encoder key;
  key.add("job", kiln, job.recipe->source_key, job.defines());
  for (const api::Specialization& constant : job.constants()) key.add(true, constant.id, constant.kind, constant.value);
  key.add(false);
  for (const ShaderFile& file : job.files) {
    key.add(portable_path(file.path, root), file.stage ? stage_name(*file.stage) : "", file.entry_point);
    if (!file.embedded) continue;
    key.add(file.embedded->digest, file.embedded->subgroup_size, file.embedded->constants.size());
    for (const api::Specialization& each : file.embedded->constants) key.add(each.id, each.kind, each.value);
  }
  return key.digest();
}

Digest product_key(const Job& job, const Translation& translation, std::string_view target, const Digest& kiln) {
  Encoder key;
  key.add("product", kiln, job.recipe->code_key, translation.spirv, api::chip_name(target), output_form(job, target));
  return key.digest();
}

Translation describe_translation(const LoadedPipeline& loaded, std::span<const Input> inputs, const Settings& settings,
                                 std::string_view root) {
  Translation translation{.warnings = loaded.warnings};
  for (const Input& input : inputs) translation.inputs.push_back({portable_path(input.path, root), input.digest});

  // Warnings spell paths out. An include that is found from outside the root stays where it is when the root moves.
  const auto leads_into_root = [&](const std::string& folder) {
    return !is_below(with_slash(folder), root) && root.starts_with(with_slash(folder));
  };
  if (!loaded.warnings.empty() || loaded.has_absolute_include ||
      std::ranges::any_of(settings.glsl.include_folders, leads_into_root)) {
    translation.only_root = digest_of(root);
  }

  Encoder spirv;
  for (const api::StageInput& stage : loaded.stages) {
    const auto module =
        std::ranges::find(loaded.modules, stage.spirv.data(), [](const auto& each) { return each.data(); });
    const Digest& words = loaded.digests[static_cast<size_t>(module - loaded.modules.begin())];
    spirv.add(stage.stage, stage.entry_point, stage.required_subgroup_size, words,
              settings.glsl.debug_info ? stage.name : "");
    for (const api::Specialization& constant : stage.specializations) {
      if (declares_constant(stage.spirv, constant.id)) spirv.add(true, constant.id, constant.kind, constant.value);
    }
    spirv.add(false);
  }
  translation.spirv = spirv.digest();
  return translation;
}

std::string local_path(std::string_view portable, std::string_view root) {
  return std::string(portable.starts_with(kBelowRoot) ? root : "").append(portable.substr(portable.empty() ? 0 : 1));
}

bool still_holds(const Translation& translation, std::string_view root, FileDigests& digests) {
  const auto is_unchanged = [&](const Input& input) { return digests(local_path(input.path, root)) == input.digest; };
  return (translation.only_root.is_absent() || translation.only_root == digest_of(root)) &&
         std::ranges::all_of(translation.inputs, is_unchanged);
}

}  // namespace kiln::cli

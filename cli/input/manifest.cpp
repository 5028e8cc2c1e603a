#include "cli/input/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "api/spelling.h"
#include "api/targets.h"
#include "cli/input/state_file.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr uint32_t kManifestVersion = 1;

using Node = const JsonValue&;
using Texts = std::vector<std::string>;

Texts read_number(Node value) { return {std::to_string(value.number())}; }
Texts read_level(Node value) { return {value.boolean() ? "2" : "0"}; }
Texts read_flag(Node value) { return value.boolean() ? Texts{""} : Texts{}; }
Texts read_string(Node value) { return {value.string()}; }

Texts read_strings(Node list) {
  Texts texts;
  for (Node value : list.elements()) texts.push_back(value.string());
  return texts;
}

/// A key of `options`, and the option that it stands for.
struct OptionKey {
  std::string_view name;
  std::string_view option;
  Texts (*read)(Node);
};

constexpr OptionKey kOptionKeys[] = {{"wave", "--wave", read_number},
                                     {"max_vgprs", "--max-vgprs", read_number},
                                     {"max_sgprs", "--max-sgprs", read_number},
                                     {"optimize", "-O", read_level},
                                     {"search", "--search", read_flag},
                                     {"disable_passes", "--disable-pass", read_strings},
                                     {"target_env", "--target-env", read_string}};

void apply_option(Settings& settings, std::string_view option, const std::string& text) {
  const std::span spellings = api::option_spellings();
  const auto spelling = std::ranges::find(spellings, option, &api::OptionSpelling::name);
  const bool is_flag = spelling != spellings.end() && spelling->value_name.empty();
  if (spelling != spellings.end()) {
    spelling->apply(settings.options, text);
  } else {
    set_environment(settings, text);
  }
  api::check_options(settings.options);
  settings.spelled.emplace_back(option);
  if (!is_flag) settings.spelled.push_back(text);
}

std::string read_path(Node value, std::string_view folder) {
  const std::string& path = value.string();
  if (path.empty() || path.find('\0') != std::string::npos) value.fail("this is no path");
  if (path.starts_with('/')) return path;
  return std::string(folder.empty() && path == "-" ? "./" : folder) + path;
}

/// Fills settings from one layer after another. What an earlier layer has said stands.
class Layers {
 public:
  Layers(Settings settings, const Matrix& matrix, std::string_view folder)
      : settings_(std::move(settings)), matrix_(matrix), folder_(folder) {
    std::erase_if(settings_.glsl.defines, [&](const std::string& each) { return !claim(macro_of(each)); });
    std::erase_if(settings_.specializations, [&](const auto& each) { return !claim(std::to_string(each.id)); });
    for (const std::string& word : settings_.spelled) options_said_.insert(word.substr(0, word.find('=')));
  }

  void add(Node object, Mistakes& mistakes) {
    for (const Key& key : kKeys) {
      if (const JsonValue* value = object.find(key.name)) mistakes.attempt([&] { (this->*key.read)(*value); });
    }
  }

  Settings take() { return std::move(settings_); }

  /// Demands an object with no other keys than these and the settings'.
  static void allow_keys(Node object, std::vector<std::string_view> keys) {
    for (const Key& key : kKeys) keys.push_back(key.name);
    object.allow_keys(keys);
  }

 private:
  /// Whether this macro or id has no value yet.
  bool claim(std::string_view key) { return !matrix_.varies(key) && claimed_.emplace(key).second; }

  void targets(Node list) {
    if (list.elements().empty()) list.fail("the list has no target");
    for (Node target : list.elements()) target.blame([&] { api::chip_name(target.string()); });
    if (settings_.targets.empty()) settings_.targets = read_strings(list);
  }

  void include_paths(Node list) {
    for (Node path : list.elements()) settings_.glsl.include_folders.push_back(read_path(path, folder_));
  }

  void defines(Node object) {
    for (Node member : object.members()) {
      const Choice choice = read_define(member, member);
      if (claim(member.key()) && choice.text) settings_.glsl.defines.push_back(member.key() + "=" + *choice.text);
    }
  }

  void specializations(Node object) {
    for (Node member : object.members()) {
      const Choice choice = read_constant(member, member);
      if (claim(member.key()) && choice.constant) settings_.specializations.push_back(*choice.constant);
    }
  }

  void state(Node value) {
    const std::string file = value.is_string() ? read_path(value, folder_) : "";
    if (file.empty()) read_state(value);
    if (!settings_.state_file.empty() || !settings_.state_text.empty()) return;
    settings_.state_file = file;
    if (file.empty()) settings_.state_text = value.compact();
  }

  void options(Node object) {
    object.allow_keys(api::names_of(kOptionKeys));
    for (const OptionKey& key : kOptionKeys) {
      const JsonValue* value = object.find(key.name);
      if (value == nullptr) continue;
      Settings overruled;
      Settings& into = options_said_.emplace(key.option).second ? settings_ : overruled;
      for (const std::string& text : key.read(*value)) value->blame([&] { apply_option(into, key.option, text); });
    }
  }

  void budget(Node object) {
    object.allow_keys(api::names_of(kBudgetKeys));
    for (size_t i = 0; i < kBudgetKeys.size(); ++i) {
      const JsonValue* value = object.find(kBudgetKeys[i].name);
      if (value == nullptr) continue;
      const uint32_t lifted = kBudgetKeys[i].is_minimum ? 0 : UINT32_MAX;
      settings_.budget[i] = settings_.budget[i].value_or(value->is_null() ? lifted : value->number());
    }
  }

  struct Key {
    std::string_view name;
    void (Layers::*read)(Node);
  };

  static constexpr Key kKeys[] = {{"targets", &Layers::targets}, {"include_paths", &Layers::include_paths},
                                  {"defines", &Layers::defines}, {"specializations", &Layers::specializations},
                                  {"state", &Layers::state},     {"options", &Layers::options},
                                  {"budget", &Layers::budget}};

  Settings settings_;
  const Matrix& matrix_;
  std::string_view folder_;
  std::set<std::string> claimed_;
  std::set<std::string> options_said_;
};

ShaderFile read_stage(Node value, std::string_view folder) {
  if (value.is_string()) return classify(read_path(value, folder));
  value.allow_keys({"file", "stage", "entry"});
  ShaderFile file = classify(read_path(value.at("file"), folder));
  if (const JsonValue* stage = value.find("stage"))
    file.stage = static_cast<Stage>(stage->choice("stage", kStageNames));
  if (const JsonValue* entry = value.find("entry")) {
    file.entry_point = entry->string();
    if (file.entry_point.find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
      entry->fail("this is no entry point's name");
    }
  }
  return file;
}

class ManifestReader {
 public:
  ManifestReader(Node root, std::string_view folder, const Settings& command_line)
      : root_(root), folder_(folder), command_line_(command_line) {}

  std::vector<ManifestPipeline> read() {
    // A newer file's version explains more than its unknown keys do.
    root_.check_version(kManifestVersion, false);
    Layers::allow_keys(root_, {"$schema", "version", "pipelines", "matrix"});
    mistakes_.attempt([&] { root_.check_version(kManifestVersion, true); });
    const std::span values = root_.at("pipelines").elements();
    if (values.empty()) root_.at("pipelines").fail("the list has no pipeline");

    mistakes_.attempt([&] {
      if (const JsonValue* matrix = root_.find("matrix")) shared_matrix_ = Matrix(*matrix);
    });

    std::vector<ManifestPipeline> pipelines(values.size());
    for (size_t i = 0; i < values.size(); ++i) read_pipeline(values[i], pipelines[i]);
    mistakes_.raise();
    for (size_t i = 0; i < values.size(); ++i) {
      Node name = values[i].at("name");
      mistakes_.attempt([&] { name.blame([&] { expand(name.string(), pipelines[i]); }); });
    }
    mistakes_.raise();
    return pipelines;
  }

 private:
  void read_pipeline(Node value, ManifestPipeline& pipeline) {
    bool is_well_formed = false;
    mistakes_.attempt([&] {
      Layers::allow_keys(value, {"name", "stages", "matrix"});
      is_well_formed = true;
    });
    if (!is_well_formed) return;
    mistakes_.attempt([&] {
      if (value.at("name").string().empty()) value.at("name").fail("the name is empty");
    });
    mistakes_.attempt([&] {
      for (Node stage : value.at("stages").elements()) pipeline.files.push_back(read_stage(stage, folder_));
      if (pipeline.files.empty()) value.at("stages").fail("the list has no stage");
    });
    mistakes_.attempt([&] { read_matrix(value, pipeline.matrix); });
    Layers layers(command_line_, pipeline.matrix, folder_);
    layers.add(value, mistakes_);
    layers.add(root_, mistakes_);
    pipeline.settings = layers.take();
  }

  void read_matrix(Node pipeline, Matrix& matrix) {
    const JsonValue* value = pipeline.find("matrix");
    const bool opts_out = value != nullptr && value->is_null();
    if (value != nullptr && !opts_out) matrix = Matrix(*value);
    if (!opts_out) matrix.inherit(shared_matrix_, pipeline);
    const bool was_within_limit = permutations_ <= kMaxPermutations;
    permutations_ += matrix.size();
    if (was_within_limit && permutations_ > kMaxPermutations) {
      (value != nullptr ? *value : pipeline)
          .fail(fmt::format("this takes the manifest over the limit of {} permutations, counted before exclusions",
                            kMaxPermutations));
    }
  }

  void expand(const std::string& pattern, ManifestPipeline& pipeline) {
    settle_targets(pipeline.settings);
    for (uint32_t number = 0; number < pipeline.matrix.size(); ++number) {
      if (pipeline.matrix.excludes(number)) continue;
      const std::string& name =
          pipeline.permutations.emplace_back(Permutation{pipeline.matrix.name(pattern, number), number}).name;
      // Outputs travel to file systems that ignore case.
      std::string folded = name;
      for (char& letter : folded) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      const auto [other, is_new] = names_.try_emplace(std::move(folded), name);
      if (is_new) continue;
      if (other->second == name) bad_input(fmt::format("two pipelines are both named '{}'", name));
      bad_input(fmt::format("the names '{}' and '{}' differ only by case", other->second, name));
    }
    if (pipeline.permutations.empty()) bad_input("every permutation of this pipeline is excluded");
  }

  Node root_;
  std::string_view folder_;
  const Settings& command_line_;
  Mistakes mistakes_;
  Matrix shared_matrix_;
  uint64_t permutations_ = 0;
  std::unordered_map<std::string, std::string> names_;  // By their lower case.
};

}  // namespace

std::vector<ManifestPipeline> parse_manifest(std::string_view bytes, const std::string& name,
                                             const Settings& command_line) {
  const JsonFile file{name, frontend::decode_text(bytes, name)};
  const JsonValue root = JsonValue::parse(file);
  return ManifestReader(root, folder_of(name), command_line).read();
}

}  // namespace kiln::cli

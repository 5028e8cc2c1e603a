#include "cli/run/run_file.h"

#include <algorithm>

#include "cli/input/json.h"
#include "cli/run/options.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

constexpr auto kSharedKeys =
    std::to_array<std::string_view>({"version", "stages", "output", "defines", "include_paths", "target", "options"});

/// A list's elements, or else the value alone.
std::span<const JsonValue> one_or_many(const JsonValue& value) {
  return value.is_array() ? value.elements() : std::span(&value, 1);
}

class RunFileReader {
 public:
  RunFileReader(const std::string& path, const Arguments& arguments) : folder_(folder_of(path)), given_(arguments) {}

  std::vector<std::string> read(const JsonValue& root) {
    std::vector<std::string_view> keys(kSharedKeys.begin(), kSharedKeys.end());
    for (const RunOption& option : run_options()) keys.push_back(option.name.substr(2));
    root.allow_keys(keys);
    root.check_version(1, false);
    add_shared_options(root);
    for (const RunOption& option : run_options()) {
      if (const JsonValue* value = root.find(option.name.substr(2))) add_option(option, *value);
    }
    return std::move(words_);
  }

 private:
  [[nodiscard]] std::string path_of(const JsonValue& value) const {
    return value.string().starts_with('/') ? value.string() : folder_ + value.string();
  }

  void add_words(std::string_view option, const std::string& value) {
    words_.insert(words_.end(), {std::string(option), value});
  }

  void add_shared_options(const JsonValue& root) {
    const auto each = [&](std::string_view key, const auto& add) {
      if (const JsonValue* value = root.find(key)) std::ranges::for_each(one_or_many(*value), add);
    };
    if (given_.inputs.size() == 1 && given_.shader_files.empty()) {
      for (const JsonValue& stage : one_or_many(root.at("stages"))) words_.push_back(path_of(stage));
    }
    each("output", [&](const JsonValue& value) { add_words("-o", path_of(value)); });
    each("include_paths", [&](const JsonValue& value) { add_words("-I", path_of(value)); });
    each("options", [&](const JsonValue& value) { words_.push_back(value.string()); });
    if (given_.targets.empty()) each("target", [&](const JsonValue& value) { add_words("--target", value.string()); });
    if (const JsonValue* defines = root.find("defines")) {
      for (const JsonValue& define : defines->members()) {
        const auto is_same = [&](const std::string& other) { return macro_of(other) == define.key(); };
        if (std::ranges::none_of(given_.glsl.defines, is_same)) add_words("-D", define.key() + "=" + define.scalar());
      }
    }
  }

  /// The text of a value, as it would follow the option or the equals sign.
  [[nodiscard]] std::string spell(const RunOption& option, const JsonValue& value) const {
    if (option.value_name.ends_with("FILE")) return path_of(value);
    if (option.value_name.ends_with("VALUE") && !value.is_string()) return value.compact();
    std::string text;
    for (const JsonValue& part : one_or_many(value)) text += (text.empty() ? "" : ",") + part.scalar();
    return text;
  }

  void add_checked(const RunOption& option, const JsonValue& place, const std::string& text) {
    RunSettings scratch;
    place.blame([&] { option.apply(scratch, text); });
    add_words(option.name, text);
  }

  void add_option(const RunOption& option, const JsonValue& value) {
    const bool takes_names = option.value_name.find("NAME=") != std::string_view::npos;
    if (option.value_name.empty()) {
      if (value.boolean()) words_.emplace_back(option.name);
    } else if (takes_names && value.is_object()) {
      for (const JsonValue& member : value.members()) {
        for (const JsonValue& each : option.name == "--layer" ? one_or_many(member) : std::span(&member, 1))
          add_checked(option, each, member.key() + "=" + spell(option, each));
      }
    } else if (option.value_name == "NAME") {
      for (const JsonValue& name : one_or_many(value)) add_checked(option, name, name.string());
    } else if (option.value_name.starts_with("NAME=")) {
      value.fail("expected an object whose keys are names in the shader");
    } else {
      add_checked(option, value, spell(option, value));
    }
  }

  std::string folder_;
  const Arguments& given_;
  std::vector<std::string> words_;
};

}  // namespace

std::string find_run_file(const Arguments& arguments) {
  const auto is_json = [](const std::string& path) { return frontend::extension_of(path) == "json"; };
  if (std::ranges::count_if(arguments.inputs, is_json) > 1) bad_input("there is more than one run file");
  const auto found = std::ranges::find_if(arguments.inputs, is_json);
  return found == arguments.inputs.end() ? "" : *found;
}

std::vector<std::string> expand_run_file(const std::string& path, const Arguments& arguments) {
  const JsonFile file{path, frontend::read_text(path)};
  const std::vector<std::string> from_file = RunFileReader(path, arguments).read(JsonValue::parse(file));
  std::vector<std::string> words = arguments.command_line;
  words.erase(std::ranges::find(words, path));
  words.insert(words.begin() + 1, from_file.begin(), from_file.end());
  return words;
}

void put_typed_last(std::vector<Assignment>& all, const std::vector<Assignment>& typed) {
  for (const Assignment& assignment : typed) {
    const auto last = std::ranges::find(all.rbegin(), all.rend(), assignment);
    if (last != all.rend()) all.erase(std::prev(last.base()));
  }
  for (Assignment& assignment : all) assignment.is_from_run_file = true;
  all.insert(all.end(), typed.begin(), typed.end());
}

}  // namespace kiln::cli::run

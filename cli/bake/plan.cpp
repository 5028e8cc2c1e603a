#include "cli/bake/plan.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/bake/record.h"
#include "cli/folder/grouping.h"
#include "cli/folder/pairing.h"
#include "cli/fossilize/capture.h"
#include "cli/input/manifest.h"
#include "cli/input/state_file.h"
#include "cli/system/files.h"
#include "cli/system/random_access.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

class Planner {
 public:
  Planner(const Arguments& arguments, Sightings& sightings) : arguments_(arguments), sightings_(sightings) {}
  /// The remarks may explain an error too.
  ~Planner() { print_diagnostic(remarks_.text(arguments_.quiet)); }

  Plan make() {
    if (arguments_.command == Command::Init) {
      add_folder(arguments_.inputs.front());
    } else if (arguments_.command != Command::Bake) {
      add_files();
    } else if (is_capture(arguments_.inputs.front())) {
      add_capture(arguments_.inputs.front());
    } else if (lists_pipelines(arguments_.inputs.front())) {
      add_manifest(arguments_.inputs.front());
    } else {
      add_folder(arguments_.inputs.front());
    }
    if (arguments_.container == Container::Header) check_identifiers();
    if (arguments_.shard.count > 1) take_shard();
    return std::move(plan_);
  }

 private:
  void add_files() {
    Job& job = plan_.jobs.emplace_back();
    for (const std::string& path : arguments_.inputs) job.files.push_back(classify(path));
    // --stage overrules a file's name only where no other file can be meant.
    if (arguments_.stage && job.files.size() == 1 && arguments_.shader_files.empty())
      job.files[0].stage = arguments_.stage;
    job.files.insert(job.files.end(), arguments_.shader_files.begin(), arguments_.shader_files.end());
    const std::string_view stem = job.files.front().stem();
    job.name = arguments_.pipeline_name;
    if (job.name.empty()) job.name = input_name(std::string(stem.substr(folder_of(stem).size())));
    job.recipe = make_recipe(arguments_, {});
  }

  void add_folder(const std::string& folder) {
    plan_.root = folder.ends_with('/') ? folder : folder + "/";
    const std::shared_ptr<const Recipe> recipe = make_recipe(arguments_, {});
    Listing listing = list_folder(folder, arguments_.filter);
    if (arguments_.watch) {
      // An edit may make a pipeline of a file that is none, or change which file stands for a stage.
      for (const ListedFile& each : listing.files) sightings_.add(each.file.path, digest_of_file(each.file.path));
    }
    plan_.jobs = group_by_name(listing, arguments_.prefer_spirv, arguments_.glsl, remarks_);
    if (plan_.jobs.empty()) {
      frontend::fail({folder}, arguments_.filter.is_empty()
                                   ? "the folder holds no shader, such as x.frag, x.comp.glsl or x.spv"
                                   : "--include and --exclude leave no shader in the folder");
    }
    for (Job& job : plan_.jobs) job.recipe = recipe;
    plan_.left_out.push_back({.files = std::move(listing.left_out), .recipe = recipe});
    if (!arguments_.pair_by_name) pair_by_interface(plan_, arguments_, remarks_);
  }

  void add_manifest(const std::string& path) {
    plan_.manifest = path;
    plan_.root = folder_of(path);
    Mistakes mistakes;
    for (ManifestPipeline& pipeline : parse_manifest(read(path), path, arguments_)) {
      mistakes.attempt([&] { add_permutations(pipeline); });
    }
    mistakes.raise();
    sort_and_filter();
  }

  void add_capture(const std::string& path) {
    plan_.manifest = path;
    plan_.root = folder_of(path);
    if (arguments_.watch) sightings_.add(path, digest_of_file(path));
    const auto file = std::make_shared<const RandomAccessFile>(path);
    const auto read_part = [file](uint64_t offset, size_t count) { return file->read(offset, count); };
    const auto archive = std::make_shared<const fossilize::Archive>(file->size(), read_part);
    const std::shared_ptr<const Recipe> stateless = make_recipe(arguments_, {});
    std::unordered_map<std::string, std::shared_ptr<const Recipe>> recipes;  // By the state's key.
    fossilize::read_capture(archive, path, remarks_, [&](fossilize::CapturedPipeline pipeline) {
      const auto [recipe, is_new] = recipes.try_emplace(pipeline.captured.key());
      if (is_new) {
        Recipe own{stateless->settings, {}, std::move(pipeline.captured.state), std::move(pipeline.captured.samplers)};
        set_keys(own, recipe->first, plan_.root);
        recipe->second = std::make_shared<const Recipe>(std::move(own));
      }
      Job job{std::move(pipeline.name), std::move(pipeline.files), pipeline.bytes, recipe->second};
      if (!pipeline.refusal.empty()) job.refusal = frontend::describe({path}, "error", pipeline.refusal);
      plan_.jobs.push_back(std::move(job));
    });
    if (plan_.jobs.empty()) frontend::fail({path}, "the capture holds no whole pipeline");
    sort_and_filter();
  }

  void sort_and_filter() {
    std::ranges::sort(plan_.jobs, {}, &Job::name);
    if (arguments_.filter.is_empty()) return;
    for (Job& job : std::exchange(plan_.jobs, {}))
      (arguments_.filter.takes(job.name) ? plan_.jobs : plan_.left_out).push_back(std::move(job));
    if (plan_.jobs.empty()) frontend::fail({plan_.manifest}, "--include and --exclude leave none of its pipelines");
  }

  void add_permutations(ManifestPipeline& pipeline) {
    const auto recipe = make_recipe(std::move(pipeline.settings), std::move(pipeline.matrix));
    uint64_t bytes = 0;
    for (const ShaderFile& file : pipeline.files) {
      std::error_code failure;
      const uint64_t size = fs::file_size(file.path, failure);
      if (!failure) bytes += size;
    }
    for (Permutation& each : pipeline.permutations) {
      plan_.jobs.push_back({std::move(each.name), pipeline.files, bytes, recipe, each.number});
    }
  }

  std::shared_ptr<const Recipe> make_recipe(Settings settings, Matrix matrix) {
    settle_targets(settings);
    if (settings.page) settings.budget = {};  // What is over budget most needs its page.
    const auto recipe = std::make_shared<Recipe>(Recipe{std::move(settings), std::move(matrix)});
    JsonFile state{"--state", recipe->settings.state_text};
    if (const std::string& path = recipe->settings.state_file; !path.empty()) {
      state = {input_name(path), read(path)};
      recipe->state = parse_state(state.text, state.name);
      state.text = frontend::decode_text(state.text, state.name);
    } else if (!state.text.empty()) {
      recipe->state = read_state(JsonValue::parse(state));
    }
    set_keys(*recipe, state.text.empty() ? "" : JsonValue::parse(state).compact(), plan_.root);
    return recipe;
  }

  const std::string& read(const std::string& path) {
    if (const auto known = texts_.find(path); known != texts_.end()) return known->second;
    try {
      const std::string& bytes = texts_.emplace(path, read_input(path)).first->second;
      sightings_.add(path, digest_of(bytes));
      return bytes;
    } catch (const Error&) {
      sightings_.add(path, {});
      throw;
    }
  }

  void check_identifiers() const {
    std::unordered_map<std::string, std::string_view> owners;
    for (const Job& job : plan_.jobs) {
      for (const std::string& identifier : header_identifiers(job.name)) {
        const auto [owner, is_new] = owners.emplace(identifier, job.name);
        if (!is_new)
          bad_input("the pipelines '" + std::string(owner->second) + "' and '" + job.name + "' clash as names in C");
      }
    }
  }

  void take_shard() {
    std::vector<Job> all = std::exchange(plan_.jobs, {});
    for (size_t i = 0; i < all.size(); ++i) {
      (i % arguments_.shard.count == arguments_.shard.index ? plan_.jobs : plan_.elsewhere)
          .push_back(std::move(all[i]));
    }
  }

  const Arguments& arguments_;
  Sightings& sightings_;
  std::unordered_map<std::string, std::string> texts_;  // By path.
  Remarks remarks_;
  Plan plan_;
};

}  // namespace

bool is_capture(const std::string& path) {
  std::error_code ignored;
  return frontend::extension_of(path) == "foz" && !fs::is_directory(path, ignored);
}

bool lists_pipelines(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || classify(path).is_shader()) return false;
  return frontend::extension_of(path) == "json" || is_capture(path) || fs::exists(path, ignored);
}

Plan make_plan(const Arguments& arguments, Sightings& sightings) { return Planner(arguments, sightings).make(); }

}  // namespace kiln::cli

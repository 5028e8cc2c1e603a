#include "cli/folder/grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/system/files.h"
#include "frontend/foreign.h"
#include "frontend/sections.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

using Group = std::vector<const ListedFile*>;

bool is_source(const ListedFile* each) { return each->file.language == Language::Glsl; }

bool has_same_stage(const ShaderFile& left, const ShaderFile& right) {
  return left.stage == right.stage && left.unsupported == right.unsupported;
}

/// Nothing if a .glsl or .slang file is no pipeline, but an include or written in Slang.
std::optional<std::vector<Stage>> stages_of_sections(const std::string& path, const frontend::GlslOptions& glsl) {
  bool has_version = false;
  std::vector<Stage> stages;
  try {
    const std::string text = frontend::decode_text(read_if_present(path).value_or(""), path);
    has_version = text.find("#version") != std::string::npos;
    if (has_version) stages = frontend::Sections(text, path, glsl).stages();
  } catch (const Error&) {
    if (has_version) return stages;  // Its job reports the mistake.
  }
  return stages.empty() ? std::nullopt : std::optional(stages);
}

/// Projects give HLSL the extension of its stage too, so only the text can tell. GLSL's first lines nearly always do.
bool is_in_other_language(const std::string& path) {
  constexpr size_t kFirstBytes = 4096;
  if (frontend::extension_of(path) == "hlsl") return true;
  if (read_start(path, kFirstBytes).find("#version") != std::string::npos) return false;
  try {
    return frontend::is_foreign(frontend::decode_text(read_if_present(path).value_or(""), path), path);
  } catch (const Error&) {
    return false;
  }
}

/// `.hlsl` of x.frag.hlsl.spv, and likewise `.slang`.
std::string origin_of(const ShaderFile& file) {
  if (file.language == Language::Glsl || !file.stage) return {};
  const std::string extension = frontend::extension_of(file.path.substr(0, file.path.rfind('.')));
  return extension == "hlsl" || extension == "slang" ? "." + extension : "";
}

class Grouper {
 public:
  Grouper(bool prefer_spirv, const frontend::GlslOptions& glsl) : prefer_spirv_(prefer_spirv), glsl_(glsl) {}

  void add(const std::string& name, Group group) {
    std::erase_if(group, [&](const ListedFile* each) { return !each->file.is_shader() && !take_sections(each->file); });
    const Group all = group;
    std::erase_if(group, [&](const ListedFile* each) { return is_source(each) && passes_over(each->file, all); });
    const bool mixes_origins = std::ranges::any_of(group, [&](const ListedFile* each) {
      return std::ranges::any_of(group, [&](const ListedFile* other) {
        return has_same_stage(each->file, other->file) && origin_of(each->file) != origin_of(other->file);
      });
    });
    std::map<std::string, Group> by_origin;
    for (const ListedFile* each : group) by_origin[mixes_origins ? origin_of(each->file) : ""].push_back(each);
    for (const auto& [origin, files] : by_origin) add_pipelines(name + origin, files);
  }

  std::vector<Job> finish(Remarks& remarks) {
    if (!replaced_.empty())
      remarks.note(fmt::format("{}: not GLSL, so the SPIR-V beside it is baked", first_of(replaced_)));
    if (!uncompiled_.empty())
      remarks.warn(fmt::format("{}: not GLSL, and left out for want of a .spv beside it", first_of(uncompiled_)));
    if (!outranking_.empty()) {
      remarks.note(
          fmt::format("{}: has stage sections, and is baked in place of the SPIR-V beside it", first_of(outranking_)));
    }
    if (!outranked_.empty())
      remarks.note(fmt::format("{}: left out, since its stages have sources of their own", first_of(outranked_)));
    if (!std::ranges::is_sorted(jobs_, {}, &Job::name)) std::ranges::sort(jobs_, {}, &Job::name);
    if (const auto twin = std::ranges::adjacent_find(jobs_, {}, &Job::name); twin != jobs_.end()) {
      frontend::fail({twin[0].files[0].path},
                     fmt::format("its pipeline would be named {}, as would that of {}; rename or --exclude one",
                                 twin->name, twin[1].files[0].path));
    }
    return std::move(jobs_);
  }

 private:
  static std::string first_of(const std::set<std::string>& paths) {
    return paths.size() == 1 ? *paths.begin() : fmt::format("{} and {} more", *paths.begin(), paths.size() - 1);
  }

  bool take_sections(const ShaderFile& file) {
    std::optional<std::vector<Stage>> stages = stages_of_sections(file.path, glsl_);
    if (stages) sections_[&file] = std::move(*stages);
    return stages.has_value();
  }

  [[nodiscard]] bool is_compute(const ShaderFile& file) const {
    return file.is_shader() ? file.stage == Stage::Compute : sections_.at(&file) == std::vector{Stage::Compute};
  }

  /// A source that is not GLSL. One that has only a stage's extension and no SPIR-V stays, so that its job says why
  /// not.
  bool passes_over(const ShaderFile& source, const Group& group) {
    if (!source.is_shader()) return false;
    const bool has_spirv = std::ranges::any_of(
        group, [&](const ListedFile* other) { return !is_source(other) && has_same_stage(source, other->file); });
    const std::string extension = frontend::extension_of(source.path);
    const bool names_language = extension == "hlsl" || extension == "slang";
    if (has_spirv ? prefer_spirv_ : !names_language) return false;
    if (!is_in_other_language(source.path)) return false;
    (has_spirv ? replaced_ : uncompiled_).insert(source.path);
    return true;
  }

  [[nodiscard]] bool supersedes(const ShaderFile& winner, const ShaderFile& loser) const {
    if (winner.language == loser.language) {
      // A source for one stage outranks a source that has a section for it.
      return winner.stage && !loser.is_shader() && std::ranges::count(sections_.at(&loser), *winner.stage) != 0;
    }
    // Beside SPIR-V, a source with sections stands for a whole pipeline.
    const bool has_sections = !winner.is_shader() || !loser.is_shader();
    if (!has_same_stage(winner, loser) && (!has_sections || is_compute(winner) != is_compute(loser))) return false;
    return prefer_spirv_ ? winner.language > loser.language : winner.language < loser.language;
  }

  /// A compute shader that shares its name with a graphics pipeline is a pipeline of its own.
  void add_pipelines(const std::string& name, const Group& group) {
    Job compute{name};
    Job graphics{name};
    for (const ListedFile* each : group) {
      const auto winner =
          std::ranges::find_if(group, [&](const ListedFile* other) { return supersedes(other->file, each->file); });
      if (winner != group.end()) {
        if (!each->file.is_shader() && is_source(*winner)) outranked_.insert(each->file.path);
        if (!(*winner)->file.is_shader()) outranking_.insert((*winner)->file.path);
        continue;
      }
      Job& job = is_compute(each->file) ? compute : graphics;
      job.files.push_back(each->file);
      job.bytes += each->bytes;
    }
    if (!graphics.files.empty()) {
      jobs_.push_back(std::move(graphics));
      compute.name += ".comp";
    }
    if (!compute.files.empty()) jobs_.push_back(std::move(compute));
  }

  bool prefer_spirv_;
  const frontend::GlslOptions& glsl_;
  std::map<const ShaderFile*, std::vector<Stage>> sections_;
  std::vector<Job> jobs_;
  // The paths that the remarks name.
  std::set<std::string> replaced_;
  std::set<std::string> uncompiled_;
  std::set<std::string> outranking_;
  std::set<std::string> outranked_;
};

}  // namespace

std::vector<Job> group_by_name(const Listing& listing, bool prefer_spirv, const frontend::GlslOptions& glsl,
                               Remarks& remarks) {
  std::map<std::string_view, Group> groups;
  for (const ListedFile& each : listing.files) groups[each.file.stem().substr(listing.root.size())].push_back(&each);
  Grouper grouper(prefer_spirv, glsl);
  for (auto& [name, group] : groups) grouper.add(std::string(name), std::move(group));
  return grouper.finish(remarks);
}

}  // namespace kiln::cli

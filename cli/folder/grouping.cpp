#include "cli/folder/grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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

/// Whether a .glsl or .slang file is a whole pipeline, and neither an include nor written in Slang.
bool has_sections(const std::string& path, const frontend::GlslOptions& glsl) {
  bool has_version = false;
  try {
    const std::string text = frontend::decode_text(read_if_present(path).value_or(""), path);
    has_version = text.find("#version") != std::string::npos;
    return has_version && !frontend::Sections(text, path, glsl).stages().empty();
  } catch (const Error&) {
    return has_version;  // Its job reports the mistake.
  }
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
  explicit Grouper(bool prefer_spirv) : prefer_spirv_(prefer_spirv) {}

  void add(const std::string& name, Group group) {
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
    if (!std::ranges::is_sorted(jobs_, {}, &Job::name)) std::ranges::sort(jobs_, {}, &Job::name);
    return std::move(jobs_);
  }

 private:
  static std::string first_of(const std::vector<std::string>& paths) {
    return paths.size() == 1 ? paths.front() : fmt::format("{} and {} more", paths.front(), paths.size() - 1);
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
    (has_spirv ? replaced_ : uncompiled_).push_back(source.path);
    return true;
  }

  [[nodiscard]] bool supersedes(const ShaderFile& winner, const ShaderFile& loser) const {
    // A source with sections stands for all graphics stages.
    const bool has_whole_source = !winner.is_shader() || !loser.is_shader();
    const bool has_compute = winner.stage == Stage::Compute || loser.stage == Stage::Compute;
    if (!has_same_stage(winner, loser) && (!has_whole_source || has_compute)) return false;
    return prefer_spirv_ ? winner.language > loser.language : winner.language < loser.language;
  }

  /// A compute shader that shares its name with a graphics pipeline is a pipeline of its own.
  void add_pipelines(const std::string& name, const Group& group) {
    Job compute{name};
    Job graphics{name};
    for (const ListedFile* each : group) {
      if (std::ranges::any_of(group, [&](const ListedFile* other) { return supersedes(other->file, each->file); }))
        continue;
      Job& job = each->file.stage == Stage::Compute ? compute : graphics;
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
  std::vector<Job> jobs_;
  std::vector<std::string> replaced_;
  std::vector<std::string> uncompiled_;
};

}  // namespace

std::vector<Job> group_by_name(const Listing& listing, bool prefer_spirv, const frontend::GlslOptions& glsl,
                               Remarks& remarks) {
  std::map<std::string_view, Group> groups;
  for (const ListedFile& each : listing.files) {
    if (each.file.is_shader() || has_sections(each.file.path, glsl))
      groups[each.file.stem().substr(listing.root.size())].push_back(&each);
  }
  Grouper grouper(prefer_spirv);
  for (auto& [name, group] : groups) grouper.add(std::string(name), std::move(group));
  return grouper.finish(remarks);
}

}  // namespace kiln::cli

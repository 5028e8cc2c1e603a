// A fragment shader looks for its vertex shader in circles that widen, and the first circle in which any fits decides.
// A vertex shader that is then left over may be a variant of another, and so take a fragment shader that has a partner.
#include "cli/folder/pairing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/folder/probe.h"

namespace kiln::cli {
namespace {

constexpr size_t kRivalsNamed = 4;

/// A vertex or a fragment shader.
struct Candidate {
  Job alone;              // A job of just its file.
  Job* lonely = nullptr;  // The plan's job, unless the file has a partner of its own name.
  std::optional<StageInterface> interface;
  bool is_wanted = false;  // It fits a fragment shader that was looking.
  bool is_taken = false;

  [[nodiscard]] const std::string& path() const { return alone.files.front().path; }
  [[nodiscard]] std::string_view bare_name() const {
    return std::string_view(alone.name).substr(folder_of(alone.name).size());
  }
};

using Circle = std::vector<Candidate*>;

struct Neighbours {
  Circle lonely_vertices, paired_vertices, lonely_fragments, paired_fragments;
};

bool is_pairable(const ShaderFile& file) { return file.stage == Stage::Vertex || file.stage == Stage::Fragment; }

class Matchmaker {
 public:
  Matchmaker(Plan& plan, const Arguments& arguments, Remarks& remarks)
      : plan_(plan), probe_(plan, arguments), remarks_(remarks) {}

  void run() {
    gather();
    for (const auto& [folder, here] : folders_) {
      for (Candidate* fragment : here.lonely_fragments) find_vertex_shader(*fragment, here);
    }
    for (const auto& [folder, here] : folders_) {
      for (Candidate* vertex : here.lonely_vertices) {
        if (!vertex->is_wanted) choose(*vertex, here.paired_fragments);
      }
    }
    std::set<std::string> absorbed;
    for (const Candidate& each : candidates_) {
      if (each.is_taken && each.lonely != nullptr) absorbed.insert(each.lonely->name);
    }
    std::erase_if(plan_.jobs, [&](const Job& job) { return absorbed.contains(job.name); });
  }

 private:
  void gather() {
    for (Job& job : plan_.jobs) {
      if (job.files.size() == 1) add_lonely(job);
    }
    if (candidates_.empty()) return;
    for (const Job& job : plan_.jobs) {
      if (job.files.size() != 2 || !std::ranges::all_of(job.files, is_pairable)) continue;
      for (const ShaderFile& file : job.files) candidates_.push_back({{job.name, {file}, job.bytes / 2, job.recipe}});
    }
    for (Candidate& each : candidates_) {
      Neighbours& here = folders_[folder_of(each.alone.name)];
      if (is_vertex(each)) {
        (each.lonely != nullptr ? here.lonely_vertices : here.paired_vertices).push_back(&each);
      } else {
        (each.lonely != nullptr ? here.lonely_fragments : here.paired_fragments).push_back(&each);
      }
    }
    for (const auto& [folder, here] : folders_) {
      if (here.lonely_fragments.empty() && here.paired_fragments.empty())
        strays_.insert(strays_.end(), here.lonely_vertices.begin(), here.lonely_vertices.end());
    }
    for (Candidate* stray : strays_) strays_by_name_[stray->bare_name()].push_back(stray);
  }

  /// The name of a binary need not give its stage, as in sky_vs.spv.
  void add_lonely(Job& job) {
    const ShaderFile& file = job.files.front();
    if (is_pairable(file)) {
      candidates_.push_back({job, &job});
    } else if (file.language == Language::Binary && !file.stage && file.unsupported.empty()) {
      StageInterface interface = probe_(job);
      if (interface.stage != Stage::Compute) candidates_.push_back({job, &job, std::move(interface)});
    }
  }

  static bool is_vertex(const Candidate& each) {
    const std::optional<Stage> named = each.alone.files.front().stage;
    return (named ? *named : each.interface->stage) == Stage::Vertex;
  }

  void find_vertex_shader(Candidate& fragment, const Neighbours& here) {
    if (!here.lonely_vertices.empty() || !here.paired_vertices.empty()) {
      if (!choose(fragment, here.lonely_vertices)) choose(fragment, here.paired_vertices);
    } else if (!choose(fragment, strays_by_name_[fragment.bare_name()])) {
      choose(fragment, strays_);
    }
  }

  /// Returns whether any in the circle fits.
  bool choose(Candidate& seeker, const Circle& circle) {
    Circle fitting;
    for (Candidate* other : circle) {
      Candidate& vertex = is_vertex(seeker) ? seeker : *other;
      Candidate& fragment = is_vertex(seeker) ? *other : seeker;
      if (!fit_together(interface_of(vertex), interface_of(fragment))) continue;
      other->is_wanted = true;
      fitting.push_back(other);
    }
    if (fitting.size() == 1) join(seeker, *fitting.front());
    if (fitting.size() > 1) ask_for_manifest(seeker, fitting);
    return !fitting.empty();
  }

  const StageInterface& interface_of(Candidate& each) {
    if (!each.interface) each.interface = probe_(each.alone);
    return *each.interface;
  }

  void join(Candidate& seeker, Candidate& partner) {
    Job& job = *seeker.lonely;
    job.files.insert(is_vertex(partner) ? job.files.begin() : job.files.end(), partner.alone.files.front());
    job.bytes += partner.alone.bytes;
    partner.is_taken = true;
    remarks_.note(
        fmt::format("paired {} with {} by their interface, as {}", job.files[0].path, job.files[1].path, job.name));
  }

  void ask_for_manifest(const Candidate& seeker, const Circle& fitting) {
    std::string rivals;
    for (size_t i = 0; i < std::min(fitting.size(), kRivalsNamed); ++i)
      rivals += (i == 0 ? "" : ", ") + fitting[i]->path();
    if (fitting.size() > kRivalsNamed) rivals += fmt::format(" and {} more", fitting.size() - kRivalsNamed);
    remarks_.warn(fmt::format("{} stays alone, since several shaders fit it: {}", seeker.path(), rivals));
    remarks_.advise("name such a shader's partner in a manifest; `kiln init` writes one to start from");
  }

  Plan& plan_;
  InterfaceProbe probe_;
  Remarks& remarks_;
  std::vector<Candidate> candidates_;
  std::map<std::string_view, Neighbours> folders_;
  Circle strays_;  // The vertex shaders of folders that have no fragment shader.
  std::map<std::string_view, Circle> strays_by_name_;
};

}  // namespace

void pair_by_interface(Plan& plan, const Arguments& arguments, Remarks& remarks) {
  Matchmaker(plan, arguments, remarks).run();
}

}  // namespace kiln::cli

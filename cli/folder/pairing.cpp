// A fragment shader looks for its vertex shader in circles that widen, and the first circle in which any fits decides.
// A vertex shader that is then left over may be a variant of another, and so take a fragment shader that has a partner.
// Tessellation and geometry shaders borrow the ends that they lack from their folder.
#include "cli/folder/pairing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/folder/probe.h"

namespace kiln::cli {
namespace {

constexpr size_t kRivalsNamed = 4;

/// One shader.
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

/// A job of tessellation or geometry shaders that has no vertex shader.
struct Middle {
  Job* job = nullptr;
  Candidate first, last;
};

struct Neighbours {
  Circle lonely_vertices, paired_vertices, lonely_fragments, paired_fragments;
};

bool is_pairable(const ShaderFile& file) { return file.stage == Stage::Vertex || file.stage == Stage::Fragment; }

Candidate candidate_from(const Job& job, const ShaderFile& file) {
  return {{job.name, {file}, job.bytes / job.files.size(), job.recipe}};
}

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
    for (Middle& middle : middles_) complete(middle, folders_[folder_of(middle.job->name)]);
    for (const Candidate& each : candidates_) {
      if (each.is_taken && each.lonely != nullptr) absorbed_.insert(each.lonely->name);
    }
    std::erase_if(plan_.jobs, [&](const Job& job) { return absorbed_.contains(job.name); });
  }

 private:
  void gather() {
    for (Job& job : plan_.jobs) {
      if (job.files.size() == 1) add_lonely(job);
      add_if_middle(job);
    }
    if (candidates_.empty() && middles_.empty()) return;
    for (const Job& job : plan_.jobs) {
      if (job.files.size() != 2 || !std::ranges::all_of(job.files, is_pairable)) continue;
      for (const ShaderFile& file : job.files) candidates_.push_back(candidate_from(job, file));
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
      if (interface.stage == Stage::Vertex || interface.stage == Stage::Fragment)
        candidates_.push_back({job, &job, std::move(interface)});
    }
  }

  void add_if_middle(Job& job) {
    if (!std::ranges::all_of(job.files, [](const ShaderFile& file) { return file.stage.has_value(); })) return;
    const auto position = [](const ShaderFile& file) { return pipeline_position(*file.stage); };
    const auto [first, last] = std::ranges::minmax_element(job.files, {}, position);
    if (has_trait(*first->stage, stage_trait::kArrayedInputs))
      middles_.push_back({&job, candidate_from(job, *first), candidate_from(job, *last)});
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
    const Circle fitting = those_that_fit(seeker, circle);
    for (Candidate* each : fitting) each->is_wanted = true;
    if (fitting.size() == 1) join(seeker, *fitting.front());
    if (fitting.size() > 1) ask_for_manifest(seeker, fitting);
    return !fitting.empty();
  }

  /// Without a fragment shader that fits, the pipeline has none.
  void complete(Middle& middle, const Neighbours& here) {
    const auto nearest = [&](Candidate& seeker, const Circle& lonely, const Circle& paired) {
      Circle fitting = those_that_fit(seeker, lonely);
      if (fitting.empty()) fitting = those_that_fit(seeker, paired);
      if (fitting.size() > 1) ask_for_manifest(seeker, fitting);
      return fitting;
    };
    Circle partners = nearest(middle.first, here.lonely_vertices, here.paired_vertices);
    if (partners.size() != 1) return;
    const Circle fragments = nearest(middle.last, here.lonely_fragments, here.paired_fragments);
    if (fragments.size() > 1) return;
    partners.insert(partners.end(), fragments.begin(), fragments.end());
    for (const Candidate* partner : partners) {
      middle.job->files.push_back(partner->alone.files.front());
      middle.job->bytes += partner->alone.bytes;
      const Candidate& neighbour = is_vertex(*partner) ? middle.first : middle.last;
      note_pair(partner->path(), neighbour.path(), *middle.job);
    }
    // Two ends of one name that cannot link were written only for such stages between them.
    const std::string& name = partners.front()->alone.name;
    const bool share_name = !fragments.empty() && fragments.front()->alone.name == name;
    if (share_name && leaves_input_unfed(interface_of(*partners.front()), interface_of(*fragments.front())))
      absorbed_.insert(name);
  }

  Circle those_that_fit(Candidate& seeker, const Circle& circle) {
    Circle fitting;
    std::ranges::copy_if(circle, std::back_inserter(fitting), [&](Candidate* other) {
      const StageInterface& own = interface_of(seeker);
      return is_vertex(*other) ? fit_together(interface_of(*other), own) : fit_together(own, interface_of(*other));
    });
    return fitting;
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
    note_pair(job.files[0].path, job.files[1].path, job);
  }

  void note_pair(std::string_view one, std::string_view other, const Job& job) {
    remarks_.note(fmt::format("paired {} with {} by their interface, as {}", one, other, job.name));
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
  std::vector<Middle> middles_;
  std::set<std::string> absorbed_;  // The names of the jobs that others have taken over.
  std::map<std::string_view, Neighbours> folders_;
  Circle strays_;  // The vertex shaders of folders that have no fragment shader.
  std::map<std::string_view, Circle> strays_by_name_;
};

}  // namespace

void pair_by_interface(Plan& plan, const Arguments& arguments, Remarks& remarks) {
  Matchmaker(plan, arguments, remarks).run();
}

}  // namespace kiln::cli

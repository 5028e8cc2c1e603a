#include "cli/fossilize/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "api/check_state.h"
#include "cli/fossilize/graphics.h"
#include "cli/fossilize/layout.h"
#include "cli/fossilize/refusals.h"
#include "cli/fossilize/robustness.h"
#include "cli/fossilize/shaders.h"

namespace kiln::cli::fossilize {
namespace {

class CaptureReader {
 public:
  CaptureReader(const std::shared_ptr<const Archive>& archive, const std::string& path)
      : archive_(*archive), objects_(*archive), shaders_(archive, path), features_(*archive) {}

  /// Nothing for a library.
  std::optional<CapturedPipeline> read(const Entry& entry) {
    CapturedPipeline pipeline{fmt::format("{:016x}", entry.hash)};
    try {
      if (entry.tag == Tag::RayTracingPipeline) unsupported("ray tracing");
      const Node info = read_object(archive_, entry.tag, entry.hash);
      if (is_library(info)) {
        libraries_.insert(entry.hash);
        return std::nullopt;
      }
      features_.apply(entry, pipeline.captured.state);
      if (entry.tag == Tag::ComputePipeline) {
        read_shaders({info}, {info["stage"]}, pipeline);
      } else {
        read_graphics(info, pipeline);
      }
      api::check_state(pipeline.captured.state);
      return pipeline;
    } catch (const Error& error) {
      return CapturedPipeline{.name = pipeline.name, .refusal = error.what()};
    }
  }

  size_t count_unlinked_libraries() {
    for (const Hash hash : linked_) libraries_.erase(hash);
    return libraries_.size();
  }

 private:
  void read_graphics(const Node& info, CapturedPipeline& pipeline) {
    const GraphicsPipeline graphics(archive_, info, linked_);
    read_shaders(graphics.infos(), graphics.stages(), pipeline);
    graphics.read_fixed_function(objects_, pipeline.captured.state);
    const auto has = [&](Stage stage) { return std::ranges::count(pipeline.files, stage, &ShaderFile::stage) != 0; };
    if (!has(Stage::Vertex)) info.fail("it has no vertex shader");
    if (!has(Stage::Fragment)) pipeline.files.push_back(shaders_.empty_fragment_shader());
  }

  /// With all that compute and graphics pipelines have in common.
  void read_shaders(const std::vector<Node>& infos, const std::vector<Node>& stages, CapturedPipeline& pipeline) {
    CapturedState& captured = pipeline.captured;
    for (const Node& info : infos) {
      check_create_flags(info);
      check_extensions(info);
      add_requested_robustness(info, captured.state);
    }
    read_layout(infos, objects_, captured);
    for (const Node& stage : stages) {
      add_requested_robustness(stage, captured.state);
      pipeline.files.push_back(shaders_.read_stage(stage, captured.refused_sets));
      pipeline.bytes += archive_.at(Tag::ShaderModule, stage["module"].hash()).bytes;
    }
  }

  const Archive& archive_;
  SharedObjects objects_;
  ShaderReader shaders_;
  DeviceFeatures features_;
  std::set<Hash> libraries_;
  std::vector<Hash> linked_;
};

}  // namespace

void read_capture(const std::shared_ptr<const Archive>& archive, const std::string& path, Remarks& remarks,
                  const std::function<void(CapturedPipeline)>& take) {
  if (archive->unread_bytes() != 0) {
    remarks.warn(
        fmt::format("{} is cut short or damaged, so its last {} bytes are left out", path, archive->unread_bytes()));
  }
  CaptureReader reader(archive, path);
  for (const Tag tag : {Tag::GraphicsPipeline, Tag::ComputePipeline, Tag::RayTracingPipeline}) {
    for (const auto& [hash, entry] : archive->entries(tag)) {
      if (std::optional<CapturedPipeline> pipeline = reader.read(entry)) take(std::move(*pipeline));
    }
  }
  if (const size_t count = reader.count_unlinked_libraries(); count != 0) {
    remarks.note(
        fmt::format("{} has {} pipeline {} that no pipeline links, and whose state is thus incomplete; left out", path,
                    count, count == 1 ? "library" : "libraries"));
  }
}

}  // namespace kiln::cli::fossilize

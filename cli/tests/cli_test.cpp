// The parts of the program. program_test.py runs the whole.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <bit>
#include <csignal>
#include <filesystem>

#include "cli/bake/depfile.h"
#include "cli/bake/job.h"
#include "cli/folder/grouping.h"
#include "cli/input/specialization.h"
#include "cli/input/state_file.h"
#include "cli/system/files.h"
#include "frontend/frontend.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(StateFile, ReadsEveryKey) {
  const PipelineState state = parse_state(R"({"version": 1, // A comment.
    "layout": {"push_constant_bytes": 16, "bindings": [{"set": 2, "binding": 3, "type": "combined_image_sampler",
               "count": 4.0, "placement": {"offset": 32, "stride": 48, "sampler_offset": 36}}]},
    "vertex_attributes": [{"location": 1, "binding": 2, "format": "VK_FORMAT_R32G32_SFLOAT", "offset": 8,
                           "per_instance": true}],
    "color_targets": [null, {"format": "B8G8R8A8_UNORM", "write_mask": "ga", "blend": true}],
    "topology": "lines", "samples": 4, "sample_shading": true, "alpha_to_coverage": true, "dual_source_blend": true,
    "fmask_descriptors": false, "truncating_samplers": false, "compressed_storage_images": false,
    "pointer_high": "0x8000"})",
                                          "s.json");
  const DescriptorBinding& binding = state.layout->bindings.at(0);
  EXPECT_THAT((std::array{state.layout->push_constant_bytes, binding.set, binding.binding, binding.count,
                          binding.placement->offset, binding.placement->stride, binding.placement->sampler_offset}),
              ElementsAre(16, 2, 3, 4, 32, 48, 36));
  EXPECT_EQ(binding.type, DescriptorType::CombinedImageSampler);
  const VertexAttribute& attribute = state.vertex_attributes->at(0);
  EXPECT_THAT((std::array{attribute.location, attribute.binding, attribute.offset}), ElementsAre(1, 2, 8));
  EXPECT_EQ(attribute.format, Format{103});
  EXPECT_EQ(state.color_targets->at(0).format, Format::Undefined);
  EXPECT_EQ(state.color_targets->at(1).format, Format{44});
  EXPECT_EQ(state.color_targets->at(1).write_mask, 0b1010);
  EXPECT_EQ(state.topology, Topology::Lines);
  EXPECT_EQ(state.samples, 4U);
  EXPECT_EQ(state.pointer_high, 0x8000U);
  EXPECT_TRUE(attribute.per_instance && state.color_targets->at(1).blend && state.sample_shading &&
              state.alpha_to_coverage && state.dual_source_blend);
  EXPECT_FALSE(state.fmask_descriptors || state.truncating_samplers || state.compressed_storage_images);
  EXPECT_FALSE(parse_state(R"({"version": 1})", "s.json").layout);
}

TEST(StateFile, GivesThePlaceOfAMistake) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("sampels": 4)", "s.json:2:1: error: sampels: unknown key 'sampels'; did you mean 'samples'?"},
      {"\n\"samples\": 3", "s.json:3:1: error: samples: the number of samples is 3"},
      {R"("samples": "4")", "samples: expected a number, not a string"},
      {R"(/* "{ */ "multiview"/**/:true// "x"
 , "samples" /* 1 */ : 3)",
       "s.json:3:4: error: samples: the number of samples is 3"},
      {R"("topology": "a\\\"/*\\", "samples": 1e0, "samples": 1)", "s.json:2:42: error: the key 'samples' comes twice"},
      {R"("samples": -1)", "-1 is not a whole number"},
      {R"("samples": 4294967297)", "is not a whole number"},
      {R"("samples": 1, "samples": 2)", "'samples' comes twice"},
      {R"("samples": 1,)", "s.json:3:1: error: invalid JSON"},
      {R"("color_targets": [null, {"format": "R8G8B8A8_UNROM"}])", "color_targets[1].format: unknown format"},
      {R"("color_targets": [{"format": "r8_unorm"}])", "did you mean 'R8_UNORM'"},
      {R"("layout": {"bindings": [{"binding": 0}]})", "layout.bindings[0]: the key 'type' is missing"},
      {R"("layout": )" + std::string(1000, '['), "limit of 32"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_state("{\"version\": 1,\n" + each.first + "\n}", "s.json"); },
                ThrowsMessage<frontend::SourceError>(HasSubstr(each.second)));
  }
  EXPECT_THAT([] { parse_state("{}", "s"); }, ThrowsMessage<Error>(HasSubstr("'version' is missing")));
  EXPECT_THAT([] { parse_state(R"({"new": 1, "version": 2})", "s"); }, ThrowsMessage<Error>(HasSubstr("not 2")));
  EXPECT_THAT([] { parse_state("", "s"); }, ThrowsMessage<Error>(HasSubstr("the file is empty")));
}

TEST(Specialization, ReadsNumbersAsGlslWritesThem) {
  using Kind = api::Specialization::Kind;
  const std::tuple<const char*, Kind, uint64_t> cases[] = {
      {"7=64", Kind::Integer, 64},
      {"7=-2", Kind::Integer, uint64_t{0} - 2},
      {"7=0x1fu", Kind::Integer, 31},
      {"7=true", Kind::Integer, 1},
      {"7=0.5f", Kind::Real, std::bit_cast<uint64_t>(0.5)},
      {"7=18446744073709551615", Kind::Real, std::bit_cast<uint64_t>(0x1p64)},  // Not -1.
      {"7=1e3", Kind::Real, std::bit_cast<uint64_t>(1000.0)}};
  for (const auto& [text, kind, value] : cases) {
    const api::Specialization parsed = parse_specialization(text);
    EXPECT_EQ(std::tuple(parsed.id, parsed.kind, parsed.value), std::tuple(7U, kind, value)) << text;
  }
  for (const char* text : {"7", "7=", "=1", "x=1", "-1=1", "7=1,5", "7=yes"}) {
    EXPECT_THROW(parse_specialization(text), Error) << text;
  }
}

class Folder : public testing::Test {
 protected:
  Folder() { root = mkdtemp(root.data()); }
  ~Folder() override { fs::remove_all(root); }

  /// Each job as "name: file file".
  [[nodiscard]] std::vector<std::string> jobs(bool prefer_spirv) const {
    std::vector<std::string> lines;
    Remarks remarks;
    for (const Job& job : group_by_name(list_folder(root, {}), prefer_spirv, {}, remarks)) {
      lines.push_back(job.name + ":");
      for (const ShaderFile& file : job.files) lines.back() += " " + fs::path(file.path).filename().string();
    }
    return lines;
  }

  std::string root = testing::TempDir() + "kiln-XXXXXX";
};

TEST_F(Folder, GroupsFilesIntoPipelines) {
  for (const char* name : {"a.frag", "a.frag.spv", "a.vert.spv", "common.glsl", "notes.txt", "._a.vert", ".git/b.comp",
                           "sub/v1.2.comp.glsl", "sub/whole.spvasm"}) {
    write_output(root + "/" + name, "");
  }
  fs::create_directory_symlink(root, root + "/sub/loop");
  EXPECT_THAT(jobs(false), ElementsAre("a: a.frag a.vert.spv", "sub/v1.2: v1.2.comp.glsl", "sub/whole: whole.spvasm"));
  EXPECT_EQ(jobs(true).front(), "a: a.frag.spv a.vert.spv");
}

TEST_F(Folder, KeepsTheOldOutputWhenAWriteFails) {
  write_output(root + "/out", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{8, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const bool threw =
      testing::Value([&] { write_output(root + "/out", "more than eight bytes"); }, testing::Throws<Error>());
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(threw);
  EXPECT_EQ(read_input(root + "/out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(root), {}), 1);
}

TEST_F(Folder, WritesThroughALink) {
  write_output(root + "/real", "a longer text");
  fs::create_symlink("real", root + "/link");
  write_output(root + "/link", "new");
  EXPECT_EQ(read_input(root + "/real"), "new");
  EXPECT_TRUE(fs::is_symlink(root + "/link"));
}

TEST(MakeRule, EscapesWhatMakeReads) {
  EXPECT_EQ(make_rule("out/a b.elf", std::array<std::string, 2>{"$x.frag", "#.glsl"}),
            "out/a\\ b.elf: $$x.frag \\#.glsl\n");
}

}  // namespace
}  // namespace kiln::cli

// The C interface's own work: arguments, options, growing structs, and views of a pipeline.
#include <gmock/gmock.h>

#include <cstring>

#include "api/c_input.h"
#include "api/kiln.h"
#include "api/kiln_glsl.h"
#include "isa/object/elf.h"

namespace kiln::api {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Api : public testing::Test {
 protected:
  ~Api() override { kiln_compiler_destroy(compiler); }
  [[nodiscard]] std::string message() const { return kiln_compiler_message(compiler); }

  KilnCompiler* compiler = kiln_compiler_create();
};

TEST_F(Api, ParsesOptions) {
  KilnOptions* given = nullptr;
  ASSERT_EQ(kiln_options_parse(compiler,
                               " --wave 32\t--max-vgprs=16 --max-sgprs 32 -O0 --force-spill --check\n"
                               "--dump-ir all --search --time-passes --target=gfx1030",
                               &given),
            KILN_SUCCESS);
  const Options options = read_options(given);
  kiln_options_destroy(given);
  EXPECT_EQ(options.wave_size, 32U);
  EXPECT_EQ(options.max_vgprs, 16U);
  EXPECT_EQ(options.max_sgprs, 32U);
  EXPECT_TRUE(!options.optimize && options.force_spill && options.check && options.time_passes && options.search);
  EXPECT_THAT(options.dumped_passes, ElementsAre("all"));
}

TEST_F(Api, ParsedOptionsNameTheChipItself) {
  KilnOptions* given = nullptr;
  ASSERT_EQ(kiln_options_parse(compiler, "--target raven", &given), KILN_SUCCESS);
  EXPECT_STREQ(given->target, "gfx902");
  kiln_options_destroy(given);
}

TEST_F(Api, AnOlderCallerMayCopyParsedOptions) {
  KilnOptions* parsed = nullptr;
  ASSERT_EQ(kiln_options_parse(compiler, "--wave 32", &parsed), KILN_SUCCESS);
  KilnOptions copy = {.search = 0xdead};  // Whatever follows the shorter struct in that caller's memory.
  std::memcpy(&copy, parsed, offsetof(KilnOptions, search));
  const Options options = read_options(&copy);
  kiln_options_destroy(parsed);
  EXPECT_EQ(options.wave_size, 32U);
  EXPECT_FALSE(options.search);
}

TEST_F(Api, ExplainsBadOptions) {
  const std::pair<const char*, const char*> cases[] = {{"--wav 32", "did you mean '--wave'"},
                                                       {"--wave", "needs a value"},
                                                       {"--wave 48", "32 or 64"},
                                                       {"--max-vgprs -1", "positive number"},
                                                       {"--max-vgprs 999", "only 256"},
                                                       {"--check=1", "takes no value"},
                                                       {"--target z80", "gfx1030"},
                                                       {"--disable-pass nothing", "unknown pass"},
                                                       {"-O9", "-O0"},
                                                       {"-", "unknown option"}};
  for (const auto& [text, cause] : cases) {
    KilnOptions* options = nullptr;
    EXPECT_EQ(kiln_options_parse(compiler, text, &options), KILN_ERROR_BAD_INPUT) << text;
    EXPECT_EQ(options, nullptr);
    EXPECT_THAT(message(), HasSubstr(cause));
  }
}

struct Arguments {
  uint32_t data = 0;
  KilnSpecializationEntry entries[2] = {{1, 0, 4}, {2, 0, 4}};
  KilnStageInfo stages[2] = {{.struct_size = sizeof(KilnStageInfo),
                              .stage = KILN_STAGE_FRAGMENT,
                              .name = "a.frag",
                              .specialization_entries = entries,
                              .specialization_count = 2,
                              .specialization_data = &data,
                              .specialization_data_size = 4},
                             {.struct_size = sizeof(KilnStageInfo), .stage = KILN_STAGE_VERTEX}};
  KilnDescriptorBinding bindings[2] = {{sizeof(KilnDescriptorBinding), 0, 0}, {sizeof(KilnDescriptorBinding), 0, 1}};
  KilnPipelineState state = {.struct_size = sizeof state, .has_layout = true, .bindings = bindings, .binding_count = 2};
  KilnPipelineInfo info = {sizeof info, stages, 2, &state};
};

TEST_F(Api, ExplainsBadArguments) {
  const std::pair<void (*)(Arguments&), const char*> cases[] = {
      {[](Arguments& a) { a.info.struct_size = 0; }, "struct_size"},
      {[](Arguments& a) { a.stages[1].struct_size = 0; }, "struct_size"},
      {[](Arguments& a) { a.info.stages = nullptr; }, "stages is NULL"},
      {[](Arguments& a) { a.info.stage_count = 0; }, "at least one shader"},
      {[](Arguments& a) { a.stages[1].stage = 6; }, "not a KilnStage"},
      {[](Arguments& a) { a.stages[1].stage = KILN_STAGE_FRAGMENT; }, "both frag"},
      {[](Arguments& a) { a.stages[1].stage = KILN_STAGE_COMPUTE; }, "cannot share"},
      {[](Arguments& a) { a.stages[0].spirv_word_count = 9; }, "a.frag: error: spirv is NULL"},
      {[](Arguments& a) { a.stages[0].required_subgroup_size = 8; }, "32 or 64"},
      {[](Arguments& a) { a.entries[1].offset = 1; }, "outside"},
      {[](Arguments& a) { a.entries[1].id = 1; }, "two values"},
      {[](Arguments& a) { a.bindings[1].binding = 0; }, "twice"},
      {[](Arguments& a) { a.bindings[1].has_placement = true; }, "or for none"},
      {[](Arguments& a) { a.bindings[1].type = 11; }, "KilnDescriptorType"},
      {[](Arguments& a) { a.state.samples = 3; }, "samples"}};
  for (const auto& [spoil, cause] : cases) {
    Arguments arguments;
    spoil(arguments);
    KilnPipeline* pipeline = nullptr;
    EXPECT_EQ(kiln_compile(compiler, &arguments.info, &pipeline), KILN_ERROR_BAD_INPUT) << cause;
    EXPECT_THAT(message(), HasSubstr(cause));
  }
  EXPECT_EQ(kiln_compile(nullptr, nullptr, nullptr), KILN_ERROR_BAD_INPUT);
}

TEST(Structs, MayBeOlderOrNewer) {
  const KilnOptions older = {.struct_size = offsetof(KilnOptions, max_sgprs), .wave_size = 32, .max_sgprs = 40};
  EXPECT_EQ(read_options(&older).wave_size, 32U);
  EXPECT_EQ(read_options(&older).max_sgprs, 0U);

  struct Newer {
    KilnColorTarget known;
    uint64_t added;
  };
  Newer targets[2] = {{{sizeof(Newer), 37, 0xf}, 0}, {{sizeof(Newer), 97, 0x3}, 0}};
  const KilnPipelineState state = {.struct_size = sizeof state,
                                   .has_color_targets = true,
                                   .color_targets = &targets[0].known,
                                   .color_target_count = 2};
  EXPECT_EQ(read_state(&state).color_targets->at(1).format, Format{97});
  targets[1].added = 1;
  EXPECT_THAT([&] { read_state(&state); }, testing::ThrowsMessage<Error>(HasSubstr("newer version")));
}

TEST(Structs, DoNotTakeAnOlderStatesPaddingForConventions) {
  constexpr size_t kOlderEnd = offsetof(KilnPipelineState, absent_descriptor_features) + sizeof(uint32_t);
  KilnPipelineState given = {.struct_size = (kOlderEnd + 7) / 8 * 8};
  std::memset(reinterpret_cast<char*>(&given) + kOlderEnd, 0xff, sizeof given - kOlderEnd);
  EXPECT_EQ(read_state(&given).group_counts, GroupCounts::Used);
  EXPECT_FALSE(read_state(&given).sealed);
  given = {.struct_size = sizeof given, .conventions = 8};
  EXPECT_THROW(read_state(&given), Error);
}

TEST(Structs, AssumeEveryDescriptorFeatureThatTheDriverDoesNotDeny) {
  const auto features = [](size_t size, uint32_t absent) {
    const KilnPipelineState given = {.struct_size = size, .absent_descriptor_features = absent};
    const PipelineState state = read_state(&given);
    return std::array{state.fmask_descriptors, state.truncating_samplers, state.compressed_storage_images};
  };
  constexpr size_t kWhole = sizeof(KilnPipelineState);
  EXPECT_EQ(features(offsetof(KilnPipelineState, absent_descriptor_features), 7), (std::array{true, true, true}));
  EXPECT_EQ(features(kWhole, KILN_FMASK_DESCRIPTORS), (std::array{false, true, true}));
  EXPECT_EQ(features(kWhole, KILN_TRUNCATING_SAMPLERS), (std::array{true, false, true}));
  EXPECT_EQ(features(kWhole, KILN_COMPRESSED_STORAGE_IMAGES), (std::array{true, true, false}));
  EXPECT_THROW(features(kWhole, 8), Error);
}

TEST_F(Api, ShowsALoadedPipeline) {
  constexpr uint32_t kEndProgram = 0xbf810000;
  object::Pipeline source;
  source.executables = {{.stage = object::HardwareStage::Gs, .code = {kEndProgram}, .constant_data = {0x1234}},
                        {.stage = object::HardwareStage::Ps,
                         .code = {kEndProgram},
                         .vgprs = 12,
                         .statistics = {.fills = 7},
                         .user_sgprs = {{2, object::UserData::DescriptorSet, 3}}}};
  source.registers = {{0xb028, 5}};
  source.descriptor_layout = {{.set = 3, .offset = 48}};
  source.reflection.entry_points = {{object::ApiStage::Pixel, object::HardwareStage::Ps, "main"}};
  const std::vector<uint8_t> elf = object::write_elf(source);

  KilnPipeline* pipeline = nullptr;
  EXPECT_EQ(kiln_pipeline_load(compiler, elf.data(), elf.size() / 2, &pipeline), KILN_ERROR_BAD_INPUT);
  ASSERT_EQ(kiln_pipeline_load(compiler, elf.data(), elf.size(), &pipeline), KILN_SUCCESS);
  EXPECT_EQ(message(), "");
  const KilnPipelineProperties& properties = *kiln_pipeline_properties(pipeline);
  ASSERT_EQ(properties.executable_count, 2U);
  const KilnExecutable& pixel = *properties.executables[1];
  EXPECT_STREQ(pixel.symbol, "_amdgpu_ps_main");
  EXPECT_EQ(pixel.entry_offset, 256U);
  EXPECT_EQ(properties.code[64], kEndProgram);
  EXPECT_EQ(pixel.stage_mask, 1U << KILN_STAGE_FRAGMENT);
  EXPECT_EQ(pixel.vgprs, 12U);
  EXPECT_EQ(pixel.statistics->fills, 7U);
  EXPECT_EQ(pixel.user_sgprs[0].content, KILN_USER_DESCRIPTOR_SET);
  EXPECT_EQ(properties.registers[0].value, 5U);
  EXPECT_EQ(properties.bindings[0]->offset, 48U);

  const char* text = nullptr;
  ASSERT_EQ(kiln_pipeline_disassemble(compiler, pipeline, &text), KILN_SUCCESS);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("s_endpgm"), HasSubstr(".long 0x00001234")));
  ASSERT_EQ(kiln_pipeline_inspect(compiler, pipeline, &text), KILN_SUCCESS);
  EXPECT_THAT(text, HasSubstr(".kiln.version"));
  kiln_pipeline_destroy(pipeline);
}

TEST(GlslLibrary, GivesWordsOrAMessage) {
  const char* define = "BODY=";
  KilnSourceInfo source = {.struct_size = sizeof source,
                           .text = "#version 450\nvoid main() { BODY; }",
                           .name = "a.comp",
                           .environment = "vulkan1.1",
                           .stage = KILN_STAGE_COMPUTE,
                           .defines = &define};
  KilnSpirv* spirv = nullptr;
  EXPECT_EQ(kiln_spirv_from_glsl(&source, &spirv), KILN_ERROR_BAD_INPUT);
  EXPECT_THAT(spirv->message, testing::StartsWith("a.comp:2: error: 'BODY'"));
  kiln_spirv_destroy(spirv);
  EXPECT_EQ(kiln_spirv_from_assembly(&source, &spirv), KILN_ERROR_BAD_INPUT);
  EXPECT_THAT(spirv->message, testing::StartsWith("a.comp:1: error: "));
  kiln_spirv_destroy(spirv);

  source.define_count = 1;
  ASSERT_EQ(kiln_spirv_from_glsl(&source, &spirv), KILN_SUCCESS);
  EXPECT_EQ(spirv->words[1], 0x10300U);
  for (const size_t missing : {0, 1}) {
    KilnSpirv* checked = nullptr;
    EXPECT_EQ(kiln_spirv_validate(spirv->words, 4 * (spirv->word_count - missing), nullptr, &checked),
              missing == 0 ? KILN_SUCCESS : KILN_ERROR_BAD_INPUT);
    kiln_spirv_destroy(checked);
  }
  kiln_spirv_destroy(spirv);
}

}  // namespace
}  // namespace kiln::api

// Whole compiles through the two shared libraries, as one who embeds them sees it.
#include <array>
#include <cfenv>
#include <future>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "client.h"

namespace {

using testing::HasSubstr;

/// The message for a pipeline of shaders with one body. Each of the first four stages is given by its layout, or null.
std::string refusal_of(const std::array<const char*, 4>& layouts, const std::string& body = "") {
  Client client;
  std::array<std::vector<uint32_t>, 4> words;
  std::vector<KilnStageInfo> stages;
  for (uint32_t stage = 0; stage < layouts.size(); ++stage) {
    if (layouts[stage] == nullptr) continue;
    words[stage] = from_glsl(stage, std::string("#version 450\n") + layouts[stage] + "\nvoid main() {" + body + "}");
    stages.push_back({.struct_size = sizeof(KilnStageInfo),
                      .stage = stage,
                      .spirv = words[stage].data(),
                      .spirv_word_count = words[stage].size()});
  }
  const KilnPipelineInfo info = {sizeof info, stages.data(), stages.size(), &client.state, &client.options};
  return kiln_compile(client.compiler, &info, &client.pipeline) == KILN_SUCCESS
             ? ""
             : kiln_compiler_message(client.compiler);
}

TEST(Compile, FoldsAlikeInEveryFloatingPointMode) {
  const auto compile = [] {
    Client client{from_glsl(KILN_STAGE_COMPUTE, R"(#version 450
      layout(binding = 0) buffer B { float a, b; double d; };
      void main() {
        float x = 0.1;
        a = x * 3.3 + 1.0;
        b = 1.0 / 3.0;
        double t = 1.0e-160lf;
        d = t * t;
      })")};
    return client.compile_to_elf();
  };
  const std::string expected = compile();
  for (const int rounding : {FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(rounding);
#ifdef __SSE__
    constexpr unsigned kFlushDenormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | kFlushDenormals);
#endif
    EXPECT_EQ(compile(), expected);
    EXPECT_EQ(std::fegetround(), rounding);
    std::fesetenv(FE_DFL_ENV);
  }
}

TEST(Compile, FillsUserSgprsByTheDriversConventions) {
  const auto contents = [](uint64_t conventions) {
    Client client{
        from_glsl(KILN_STAGE_COMPUTE,
                  "#version 450\nlayout(binding = 0) buffer B { uint a; }; void main() { a = gl_NumWorkGroups.y; }")};
    const KilnDescriptorBinding binding = {sizeof binding, 0, 0, KILN_DESCRIPTOR_STORAGE_BUFFER_DYNAMIC, 1};
    client.state = {sizeof client.state, true, 32, &binding, 1};
    client.state.conventions = conventions;
    client.compile_to_elf();
    const KilnPipelineProperties& properties = *kiln_pipeline_properties(client.pipeline);
    EXPECT_EQ(properties.bindings[0]->offset, (conventions & KILN_DYNAMIC_BUFFER_TABLE) != 0 ? 0U : 32U);
    std::vector<uint32_t> found;
    for (size_t n = 0; n < properties.executables[0]->user_sgpr_count; ++n)
      found.push_back(properties.executables[0]->user_sgprs[n].content);
    return found;
  };
  using testing::ElementsAre;
  EXPECT_THAT(contents(0), ElementsAre(KILN_USER_PUSH_CONSTANT_POINTER, KILN_USER_GROUP_COUNT));
  EXPECT_THAT(contents(KILN_ALL_GROUP_COUNTS), ElementsAre(KILN_USER_PUSH_CONSTANT_POINTER, KILN_USER_GROUP_COUNT,
                                                           KILN_USER_GROUP_COUNT, KILN_USER_GROUP_COUNT));
  EXPECT_THAT(
      contents(KILN_GROUP_COUNT_POINTER | KILN_DYNAMIC_BUFFER_TABLE),
      ElementsAre(KILN_USER_DYNAMIC_BUFFER_TABLE, KILN_USER_GROUP_COUNT_POINTER, KILN_USER_GROUP_COUNT_POINTER));
}

TEST(Compile, ASealSurvivesNoDamageThatChangesThePipeline) {
  Client client;
  const KilnPipelineInfo info = {sizeof info, &client.stage, 1, &client.state, &client.options};
  const auto describe_if_sound = [&](const std::string& elf) {
    KilnPipeline* loaded = nullptr;
    std::string description;
    if (kiln_pipeline_load(client.compiler, elf.data(), elf.size(), &loaded) == KILN_SUCCESS &&
        kiln_pipeline_check(client.compiler, loaded, &info) == KILN_SUCCESS) {
      const char* json = nullptr;
      kiln_pipeline_inspect(client.compiler, loaded, &json);
      const KilnPipelineProperties& properties = *kiln_pipeline_properties(loaded);
      description = json + std::string(reinterpret_cast<const char*>(properties.code), properties.code_bytes);
    }
    kiln_pipeline_destroy(loaded);
    return description;
  };
  EXPECT_EQ(describe_if_sound(client.compile_to_elf()), "");
  client.state.sealed = true;
  const std::string elf = client.compile_to_elf();
  const std::string whole = describe_if_sound(elf);
  ASSERT_NE(whole, "");
  for (size_t at = 0; at < elf.size(); ++at) {
    std::string damaged = elf;
    damaged[at] ^= 4;
    EXPECT_THAT(describe_if_sound(damaged), testing::AnyOf("", whole)) << at;
  }
  client.options.wave_size = 32;
  EXPECT_EQ(describe_if_sound(elf), "");
}

TEST(Compile, RefusesStagesThatDoNotFitTogether) {
  const char* control = "layout(vertices = 3) out;";
  const char* triangles = "layout(triangles) in;";
  const char* geometry = "layout(triangles) in; layout(points, max_vertices = 1) out;";
  const char* large = "layout(triangles, invocations = 3) in; layout(points, max_vertices = 100) out;";
  EXPECT_EQ(refusal_of({"", control, triangles, geometry}), "");
  EXPECT_EQ(refusal_of({"", nullptr, nullptr, large}), "");
  EXPECT_THAT(refusal_of({nullptr, nullptr, nullptr, geometry}), HasSubstr("without the pipeline's vert shader"));
  EXPECT_THAT(refusal_of({"", control, nullptr, nullptr}), HasSubstr("without the pipeline's tese shader"));
  EXPECT_THAT(refusal_of({"", nullptr, triangles, nullptr}), HasSubstr("without the pipeline's tesc shader"));
  EXPECT_THAT(refusal_of({"", control, "layout(isolines) in;", geometry}), HasSubstr("the kind of primitive"));
  EXPECT_EQ(refusal_of({"", control, triangles, large}), "");
}

TEST(Compile, TakesStagesThatNeverEnd) {
  const char* control =
      "layout(vertices = 3) out; void work() { gl_TessLevelOuter[0] = 2; gl_TessLevelOuter[gl_InvocationID] = 3; }";
  const char* evaluation = "layout(triangles) in; void work() { gl_Position = gl_TessCoord.xyzz; }";
  const char* geometry = "layout(triangles) in; layout(points, max_vertices = 1) out; void work() { EmitVertex(); }";
  for (const char* endless : {"work(); for (;;) {}", "work(); for (int n = 0; n < 2; n = n) work();"})
    EXPECT_EQ(refusal_of({"void work() { gl_Position = vec4(1); }", control, evaluation, geometry}, endless), "");
}

TEST(Compile, JudgesTheSizeOfASpecializationOnlyIfTheModuleHasIt) {
  const uint32_t value = 0;
  for (const KilnSpecializationEntry entry : {KilnSpecializationEntry{3, 0, 3}, {77, 0, 3}, {77, 0, 0}}) {
    Client client;
    client.stage.specialization_entries = &entry;
    client.stage.specialization_count = 1;
    client.stage.specialization_data = &value;
    client.stage.specialization_data_size = sizeof value;
    EXPECT_EQ(client.compile() == KILN_SUCCESS, entry.id == 77);
    if (entry.id == 3) {
      EXPECT_THAT(kiln_compiler_message(client.compiler), HasSubstr("constant 3 has 3 bytes"));
    }
  }
}

TEST(Compile, HonoursTheDriversChoices) {
  Client client;
  const uint32_t value = 0xabcd1234;
  const KilnSpecializationEntry entry = {3, 0, sizeof value};
  client.stage.specialization_entries = &entry;
  client.stage.specialization_count = 1;
  client.stage.specialization_data = &value;
  client.stage.specialization_data_size = sizeof value;
  client.stage.required_subgroup_size = 32;
  const KilnDescriptorBinding binding = {sizeof binding, 0, 0, KILN_DESCRIPTOR_STORAGE_BUFFER, 1, true, 0x7650, 16};
  client.state = {.struct_size = sizeof client.state,
                  .has_layout = true,
                  .bindings = &binding,
                  .binding_count = 1,
                  .has_pointer_high = true,
                  .pointer_high = 0x54321};
  ASSERT_EQ(client.compile(), KILN_SUCCESS) << kiln_compiler_message(client.compiler);

  const KilnPipelineProperties& properties = *kiln_pipeline_properties(client.pipeline);
  EXPECT_EQ(properties.executables[0]->wave_size, 32U);
  EXPECT_EQ(properties.executables[0]->stage_mask, 1U << KILN_STAGE_COMPUTE);
  EXPECT_EQ(properties.bindings[0]->offset, 0x7650U);
  EXPECT_EQ(properties.workgroup_size[0], 64U);
  const char* text = nullptr;
  ASSERT_EQ(kiln_pipeline_disassemble(client.compiler, client.pipeline, &text), KILN_SUCCESS);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("0xabcd1234"), HasSubstr("0x7650"), HasSubstr("0x54321")));
}

TEST(Compile, RecoversFromEveryTruncation) {
  Client client;
  const std::string expected = client.compile_to_elf();
  for (size_t count = 0; count < client.words.size(); ++count) {
    client.stage.spirv_word_count = count;
    EXPECT_EQ(client.compile(), KILN_ERROR_BAD_INPUT) << count << " words";
    EXPECT_THAT(kiln_compiler_message(client.compiler), testing::StartsWith("fill.comp: error: "));
  }
  client.stage.spirv_word_count = client.words.size();
  EXPECT_EQ(client.compile_to_elf(), expected);
}

TEST(Compile, GivesTheSameBytesOnEveryThread) {
  const auto work = [] { return Client().compile_to_elf(); };
  std::array<std::future<std::string>, 4> results;
  for (auto& result : results) result = std::async(std::launch::async, work);
  for (auto& result : results) EXPECT_EQ(result.get(), work());
}

TEST(Compile, ReportsDumpsAndTimesThroughCallbacks) {
  struct Log {
    size_t dumped_bytes = 0;
    uint64_t nanoseconds = 0;
  } log;
  Client client;
  client.options.user_data = &log;
  client.options.on_dump = [](void* data, const char*, uint32_t, const char* text) {
    static_cast<Log*>(data)->dumped_bytes += std::string_view(text).size();
  };
  client.options.on_timing = [](void* data, const char*, uint64_t time) {
    static_cast<Log*>(data)->nanoseconds += time;
  };
  const std::string plain = client.compile_to_elf();
  EXPECT_EQ(log.dumped_bytes + log.nanoseconds, 0U);

  const char* all = "all";
  client.options.dumped_passes = &all;
  client.options.dumped_pass_count = 1;
  client.options.time_passes = true;
  EXPECT_EQ(client.compile_to_elf(), plain);
  EXPECT_GT(log.dumped_bytes, 0U);
  EXPECT_GT(log.nanoseconds, 0U);
}

}  // namespace

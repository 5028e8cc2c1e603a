// The functions of kiln.h. Each converts its arguments, calls the C++ interface, and catches what that throws.
#include "api/kiln.h"

#include <cstddef>

#include "api/c_input.h"
#include "api/c_pipeline.h"
#include "api/c_structs.h"
#include "api/compiled.h"
#include "api/pipeline.h"
#include "api/seal.h"
#include "api/targets.h"
#include "isa/object/elf.h"

namespace api = kiln::api;
namespace object = kiln::object;

struct KilnCompiler {
  api::Compiler compiler;
  std::string message;
  std::string text;
};

namespace {

/// A KilnOptions that owns its strings.
class ParsedOptions : public KilnOptions {
 public:
  explicit ParsedOptions(const char* text)
      : KilnOptions{},
        parsed_(api::parse_options(text != nullptr ? text : "")),
        disabled_(api::pointers_to(parsed_.disabled_passes)),
        dumped_(api::pointers_to(parsed_.dumped_passes)) {
    // A caller whose header lacks `search` may copy the result, and the size must not reach beyond its copy.
    struct_size = parsed_.search ? sizeof(KilnOptions) : offsetof(KilnOptions, search);
    parsed_.target = api::chip_name(parsed_.target);
    target = parsed_.target.c_str();
    wave_size = parsed_.wave_size;
    max_vgprs = parsed_.max_vgprs;
    max_sgprs = parsed_.max_sgprs;
    force_spill = parsed_.force_spill;
    no_optimize = !parsed_.optimize;
    check = parsed_.check;
    time_passes = parsed_.time_passes;
    disabled_passes = disabled_.data();
    disabled_pass_count = disabled_.size();
    dumped_passes = dumped_.data();
    dumped_pass_count = dumped_.size();
    search = parsed_.search ? 1 : 0;
  }

 private:
  api::Options parsed_;
  std::vector<const char*> disabled_;
  std::vector<const char*> dumped_;
};

/// Stores what `make` returns in `*result`, or NULL if it throws.
template <class Result>
KilnResult produce(KilnCompiler* compiler, Result** result, auto&& make) noexcept {
  if (result != nullptr) *result = nullptr;
  if (compiler == nullptr) return KILN_ERROR_BAD_INPUT;
  return api::guarded(compiler->message, [&] {
    if (result == nullptr) kiln::bad_input("the pointer for the result is NULL");
    *result = make();
  });
}

KilnResult produce_text(KilnCompiler* compiler, const KilnPipeline* pipeline, const char** text,
                        std::string write(const object::Pipeline&)) noexcept {
  return produce(compiler, text, [&] {
    if (pipeline == nullptr) kiln::bad_input("pipeline is NULL");
    compiler->text = write(pipeline->pipeline());
    return compiler->text.c_str();
  });
}

}  // namespace

const char* kiln_version() { return KILN_VERSION; }

KilnCompiler* kiln_compiler_create() {
  KilnCompiler* compiler = nullptr;
  std::string message;
  api::guarded(message, [&] { compiler = new KilnCompiler; });
  return compiler;
}

void kiln_compiler_destroy(KilnCompiler* compiler) { delete compiler; }

const char* kiln_compiler_message(const KilnCompiler* compiler) {
  return compiler != nullptr ? compiler->message.c_str() : "error: compiler is NULL";
}

KilnResult kiln_options_parse(KilnCompiler* compiler, const char* text, KilnOptions** options) {
  return produce(compiler, options, [&] { return new ParsedOptions(text); });
}

void kiln_options_destroy(KilnOptions* options) { delete static_cast<ParsedOptions*>(options); }

KilnResult kiln_compile(KilnCompiler* compiler, const KilnPipelineInfo* info, KilnPipeline** pipeline) {
  return produce(compiler, pipeline, [&] {
    const KilnPipelineInfo given = api::read_struct(info, "info");
    const std::vector<api::StageInput> stages = api::read_stages(given.stages, given.stage_count);
    const kiln::PipelineState state = api::read_state(given.state);
    object::Pipeline compiled = compiler->compiler.compile(stages, state, api::read_options(given.options));
    std::vector<uint8_t> elf = object::write_elf(compiled);
    return new KilnPipeline(std::move(compiled), std::move(elf));
  });
}

KilnResult kiln_pipeline_load(KilnCompiler* compiler, const void* elf, size_t size, KilnPipeline** pipeline) {
  return produce(compiler, pipeline, [&] {
    const auto bytes = api::checked_span(static_cast<const uint8_t*>(elf), size, "elf");
    return new KilnPipeline(api::load_pipeline(bytes), {bytes.begin(), bytes.end()});
  });
}

KilnResult kiln_pipeline_check(KilnCompiler* compiler, const KilnPipeline* pipeline, const KilnPipelineInfo* info) {
  if (compiler == nullptr) return KILN_ERROR_BAD_INPUT;
  return api::guarded(compiler->message, [&] {
    if (pipeline == nullptr) kiln::bad_input("pipeline is NULL");
    const KilnPipelineInfo given = api::read_struct(info, "info");
    api::check_seal(pipeline->pipeline(), api::read_stages(given.stages, given.stage_count),
                    api::read_state(given.state), api::read_options(given.options));
  });
}

void kiln_pipeline_destroy(KilnPipeline* pipeline) { delete pipeline; }

const void* kiln_pipeline_elf(const KilnPipeline* pipeline, size_t* size) {
  if (size != nullptr) *size = pipeline != nullptr ? pipeline->elf().size() : 0;
  return pipeline != nullptr ? pipeline->elf().data() : nullptr;
}

const KilnPipelineProperties* kiln_pipeline_properties(const KilnPipeline* pipeline) {
  return pipeline != nullptr ? &pipeline->properties() : nullptr;
}

KilnResult kiln_pipeline_disassemble(KilnCompiler* compiler, const KilnPipeline* pipeline, const char** text) {
  return produce_text(compiler, pipeline, text, api::assembly_listing);
}

KilnResult kiln_pipeline_inspect(KilnCompiler* compiler, const KilnPipeline* pipeline, const char** json) {
  return produce_text(compiler, pipeline, json, api::metadata_listing);
}

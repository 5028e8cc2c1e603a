// The functions of kiln_glsl.h, on top of frontend/.
#include "api/kiln_glsl.h"

#include "api/c_structs.h"
#include "frontend/frontend.h"

namespace {

namespace api = kiln::api;
namespace frontend = kiln::frontend;

/// A KilnSpirv that owns what it points to.
struct OwnedSpirv : KilnSpirv {
  frontend::GlslResult result;
  std::vector<const char*> include_pointers;
  std::string error;
};

KilnResult produce(KilnSpirv** output, auto&& make) noexcept {
  if (output == nullptr) return KILN_ERROR_BAD_INPUT;
  auto* spirv = new (std::nothrow) OwnedSpirv{};
  *output = spirv;
  if (spirv == nullptr) return KILN_ERROR_OUT_OF_MEMORY;

  const KilnResult result = api::guarded(spirv->error, [&] {
    try {
      spirv->result = make();
    } catch (const frontend::SourceError& error) {
      spirv->error = error.what();
      return;
    }
    spirv->include_pointers = api::pointers_to(spirv->result.includes);
    spirv->words = spirv->result.words.data();
    spirv->word_count = spirv->result.words.size();
    spirv->includes = spirv->include_pointers.data();
    spirv->include_count = spirv->include_pointers.size();
  });
  spirv->struct_size = sizeof(KilnSpirv);
  spirv->message = (spirv->error.empty() ? spirv->result.warnings : spirv->error).c_str();
  return result == KILN_SUCCESS && !spirv->error.empty() ? KILN_ERROR_BAD_INPUT : result;
}

std::string name_or_default(const char* name) { return name != nullptr ? name : "<shader>"; }

std::string_view text_of(const KilnSourceInfo& source) {
  if (source.text == nullptr) kiln::bad_input("text is NULL");
  return source.text_size != 0 ? std::string_view(source.text, source.text_size) : source.text;
}

frontend::Environment environment_of(const KilnSourceInfo& source) {
  if (source.environment == nullptr) return {};
  const auto environment = frontend::parse_environment(source.environment);
  if (!environment) kiln::bad_input(std::string("unknown environment '") + source.environment + "'");
  return *environment;
}

}  // namespace

KilnResult kiln_spirv_from_glsl(const KilnSourceInfo* source, KilnSpirv** output) {
  return produce(output, [&] {
    const KilnSourceInfo given = api::read_struct(source, "source");
    const std::string name = name_or_default(given.name);
    const frontend::GlslOptions options{
        environment_of(given), api::read_names(given.defines, given.define_count, "defines"),
        api::read_names(given.include_folders, given.include_folder_count, "include_folders"), given.debug_info};
    const kiln::Stage stage = api::read_enum(given.stage, kiln::Stage::Compute, "KilnStage");
    frontend::GlslResult result = frontend::compile_glsl(text_of(given), name, stage, options);
    if (!given.no_validate) frontend::validate(result.words, name);
    return result;
  });
}

KilnResult kiln_spirv_from_assembly(const KilnSourceInfo* source, KilnSpirv** output) {
  return produce(output, [&] {
    const KilnSourceInfo given = api::read_struct(source, "source");
    frontend::AssemblyOptions options{.validate = !given.no_validate};
    if (given.environment != nullptr) options.spirv_minor = environment_of(given).spirv_minor;
    return frontend::GlslResult{frontend::assemble(text_of(given), name_or_default(given.name), options)};
  });
}

KilnResult kiln_spirv_validate(const void* bytes, size_t size, const char* name, KilnSpirv** output) {
  return produce(output, [&] {
    const auto given = api::checked_span(static_cast<const char*>(bytes), size, "bytes");
    frontend::GlslResult result{frontend::read_binary({given.data(), given.size()}, name_or_default(name))};
    frontend::validate(result.words, name_or_default(name));
    return result;
  });
}

void kiln_spirv_destroy(KilnSpirv* spirv) { delete static_cast<OwnedSpirv*>(spirv); }

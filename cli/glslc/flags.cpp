#include "cli/glslc/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/spelling.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {
namespace {

using frontend::Profile;
using frontend::Resource;
using frontend::Warnings;
using Text = std::string_view;

// glslang keeps a binding in 16 bits, of which all set mean none.
constexpr uint32_t kMaxBindingBase = 0xfffe;

void set_standard(Settings& settings, Text text) {
  constexpr std::array kDesktopVersions = {140, 150, 330, 400, 410, 420, 430, 440, 450, 460};
  frontend::Dialect& dialect = settings.glsl.dialect;
  dialect.version = 0;
  const Text profile(std::from_chars(text.begin(), text.end(), dialect.version).ptr, text.end());
  const bool is_es = profile == "es" && (dialect.version == 310 || dialect.version == 320);
  const bool is_desktop =
      (profile.empty() || profile == "core") && std::ranges::count(kDesktopVersions, dialect.version) != 0;
  if (!is_es && !is_desktop) {
    bad_input(fmt::format("-std takes a version that Vulkan has, such as 450, 460core or 310es, not '{}'", text));
  }
  dialect.profile = is_es ? Profile::Es : Profile::Core;
  if (profile.empty()) dialect.profile = Profile::None;
}

void check_language(Settings& /*settings*/, Text language) {
  if (language == "hlsl") bad_input("HLSL is not supported; compile it to SPIR-V first");
  if (language != "glsl") bad_input(fmt::format("-x takes glsl, not '{}'", language));
}

template <Resource kResource>
void set_binding_base(Settings& settings, Text text) {
  const size_t colon = text.find(':');
  const Text digits = text.substr(colon + 1);
  const std::optional<Stage> stage = colon == Text::npos ? std::nullopt : find_stage(text.substr(0, colon));
  uint32_t base = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), base);
  if (error != std::errc() || end != digits.end() || base > kMaxBindingBase || (colon != Text::npos && !stage)) {
    bad_input(
        fmt::format("a binding base is a number up to {}, alone or after a stage, not '{}'", kMaxBindingBase, text));
  }
  auto& bases = settings.glsl.dialect.binding_bases;
  for (size_t i = 0; i < bases.size(); ++i) {
    if (!stage || static_cast<size_t>(*stage) == i) bases[i][static_cast<size_t>(kResource)] = base;
  }
}

template <auto kMember, auto kValue>
void set(Settings& settings, Text /*value*/) {
  settings.glsl.dialect.*kMember = kValue;
}

using frontend::Dialect;

// The parser applies these from top to bottom, so -w wins over -Werror, as in glslc.
constexpr auto kFlags = std::to_array<GlslcFlag>({
    {"--target-spv", "VERSION", "spv1.0 to spv1.6, whatever --target-env says", set_spirv_version},
    {"--std", "VERSION", "Overrule #version, as with 450 or 310es", set_standard},
    {"-x", "glsl", "The language of source text", check_language},
    {"--Werror", "", "Fail on a warning about GLSL", set<&Dialect::warnings, Warnings::Errors>},
    {"-w", "", "Print no warnings about GLSL", set<&Dialect::warnings, Warnings::Hidden>},
    {"--fentry-point", "NAME", "As --entry", [](Settings& settings, Text name) { settings.entry_point = name; }},
    {"--fnan-clamp", "", "Make min, max and clamp prefer a number to a NaN", set<&Dialect::nan_clamp, true>},
    {"--fhlsl-offsets", "", "Pack the members of blocks as HLSL does", set<&Dialect::hlsl_offsets, true>},
    {"--fauto-map-locations", "", "Give locations to variables that lack them", set<&Dialect::assign_locations, true>},
    {"--fauto-bind-uniforms", "", "Give bindings to resources that lack them", set<&Dialect::assign_bindings, true>},
    {"--fsampler-binding-base", "[STAGE:]N", "Shift samplers' bindings", set_binding_base<Resource::Sampler>},
    {"--ftexture-binding-base", "[STAGE:]N", "Shift textures' bindings", set_binding_base<Resource::Texture>},
    {"--fimage-binding-base", "[STAGE:]N", "Shift storage images' bindings", set_binding_base<Resource::Image>},
    {"--fubo-binding-base", "[STAGE:]N", "Shift uniform buffers' bindings", set_binding_base<Resource::UniformBuffer>},
    {"--fssbo-binding-base", "[STAGE:]N", "Shift storage buffers' bindings", set_binding_base<Resource::StorageBuffer>},
    {"--mfmt", "bin|header|c|num", "Write the ELF file as it is, as a C header, or as words for a C array",
     [](Settings& settings, Text name) {
       const auto* found = std::ranges::find(kContainerNames, name);
       if (found == kContainerNames.end()) bad_input(api::unknown_name("format", name, kContainerNames));
       settings.container = static_cast<Container>(found - kContainerNames.begin());
     }},
});

}  // namespace

std::span<const GlslcFlag> glslc_flags() { return kFlags; }

}  // namespace kiln::cli

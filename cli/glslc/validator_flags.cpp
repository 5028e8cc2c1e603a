#include "cli/glslc/validator_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "cli/input/shader_file.h"

namespace kiln::cli {
namespace {

struct ValidatorFlag {
  std::string_view names;  // Parted by spaces.
  std::string_view text;
};

/// Each with the flag that does the same. Those with none ask for what Kiln does anyway.
constexpr auto kSynonyms = std::to_array<ValidatorFlag>({
    {"-V -V100 -l -t -C -Od -g0 --spirv-val --enhanced-msgs --error-column --keep-uncalled --ku", ""},
    {"-gV -gVS", "-g"},
    {"-e --entry-point", "--entry"},
    {"--stdin", "-"},
    {"--depfile", "-MF"},
    {"--define-macro --D", "-D"},
    {"--glsl-version", "-std"},
    {"--suppress-warnings", "-w"},
    {"--auto-map-bindings --amb", "-fauto-bind-uniforms"},
    {"--auto-map-locations --aml", "-fauto-map-locations"},
    {"--hlsl-offsets", "-fhlsl-offsets"},
    {"--nan-clamp", "-fnan-clamp"},
    {"--shift-sampler-binding --ssb", "-fsampler-binding-base"},
    {"--shift-texture-binding --stb", "-ftexture-binding-base"},
    {"--shift-image-binding --sib", "-fimage-binding-base"},
    {"--shift-ssbo-binding --sbb", "-fssbo-binding-base"},
    {"--shift-UBO-binding --shift-ubo-binding --sub --shift-cbuffer-binding --scb", "-fubo-binding-base"},
});

constexpr std::string_view kHlslAdvice =
    "it is for HLSL; give Kiln the SPIR-V that glslangValidator or DXC makes of it";
constexpr std::string_view kOpenGlAdvice = "Kiln takes Vulkan GLSL, as under -V";

constexpr auto kLackedFlags = std::to_array<ValidatorFlag>({
    {"-G -G100", kOpenGlAdvice},
    {"-R --sdub --set-default-uniform-block --sbs --set-block-storage --sacb --set-atomic-counter-block",
     "put loose uniforms in a block, or give Kiln the SPIR-V that glslangValidator makes"},
    {"-H -i --spirv-dis", "-S prints the machine code, and --dump-ir spirv-in the shader as Kiln has read it"},
    {"--vn --variable-name", "-mfmt=header writes a C header, and --name names its array"},
    {"-U --U --undef-macro", "leave out the macro's -D"},
    {"--invert-y --iy", "negate gl_Position.y in the shader, or give the viewport a negative height"},
    {"--hlsl-iomap --hlsl-enable-16bit-types --hlsl-dx9-compatible --hlsl-dx-position-w --auto-sampled-textures "
     "--shift-uav-binding --suavb --resource-set-binding --rsb --flatten-uniform-arrays --fua",
     kHlslAdvice},
});

const ValidatorFlag* find_flag(std::span<const ValidatorFlag> flags, std::string_view word) {
  if (!word.starts_with('-') || word.find(' ') != std::string_view::npos) return nullptr;
  const auto found = std::ranges::find_if(flags, [&](const ValidatorFlag& flag) {
    return fmt::format(" {} ", flag.names).find(fmt::format(" {} ", word)) != std::string::npos;
  });
  return found != flags.end() ? &*found : nullptr;
}

[[noreturn]] void refuse_validator_flag(std::string_view flag, std::string_view advice) {
  bad_input(fmt::format("glslangValidator's {} is not supported: {}", flag, advice));
}

/// Those that glslc or Kiln has too, with another meaning. `next` is the following word, or empty.
void check_clash(std::string_view flag, std::string_view next, bool is_compile) {
  const std::string_view macro = next.substr(0, next.find_first_of("=("));
  if (flag == "-D" && (macro.starts_with('-') || macro.find_first_of("./") != std::string_view::npos))
    refuse_validator_flag("-D without a macro", kHlslAdvice);
  if (flag == "-x" && (next.empty() || next.find_first_of("-./") != std::string_view::npos))
    refuse_validator_flag("-x", "here it names a language, as in glslc; -mfmt=num writes hexadecimal words");
  if (flag == "-q" && is_compile) refuse_validator_flag("-q", "`kiln inspect` prints an output's reflection");
  if (flag == "--client" && next != "vulkan100") refuse_validator_flag(fmt::format("--client {}", next), kOpenGlAdvice);
}

class FlagTranslator {
 public:
  explicit FlagTranslator(std::span<const std::string> words)
      : rest_(words),
        is_compile_(words.front() == "compile"),
        has_vulkan_flag_(std::ranges::count(words, "-V") != 0),
        renames_main_(std::ranges::count(words, "--source-entrypoint") + std::ranges::count(words, "--sep") != 0) {}

  std::vector<std::string> translate() {
    while (!rest_.empty() && rest_.front() != "--") translate(take());
    words_.insert(words_.end(), rest_.begin(), rest_.end());
    return std::move(words_);
  }

 private:
  void translate(const std::string& word) {
    const std::string next = rest_.empty() ? "" : rest_.front();
    check_clash(word, next, is_compile_);
    if (const ValidatorFlag* lacked = find_flag(kLackedFlags, word)) refuse_validator_flag(word, lacked->text);
    if (word == "-g0") std::erase(words_, "-g");

    if (word == "--source-entrypoint" || word == "--sep") {
      if (take() != "main") refuse_validator_flag(word, "the entry point of GLSL is always main");
    } else if (word == "--client" || (renames_main_ && (word == "-e" || word == "--entry-point"))) {
      take();  // The name of the entry point in SPIR-V does not outlast the compile.
    } else if (word == "-S" && names_stage(next)) {
      words_.emplace_back("--stage");
    } else if (word == "--target-env" && next.starts_with("spirv")) {
      // It may stand beside a --target-env that names a version of Vulkan.
      words_.push_back("--target-spv=spv" + take().substr(std::string_view("spirv").size()));
    } else if (const ValidatorFlag* synonym = find_flag(kSynonyms, word)) {
      if (!synonym->text.empty()) words_.emplace_back(synonym->text);
    } else if (word != "--quiet" || !is_compile_) {
      words_.push_back(word);
    }
  }

  /// After glslc's -S, which asks for assembly, a file may follow that is named like a stage.
  [[nodiscard]] bool names_stage(const std::string& word) const {
    std::error_code ignored;
    const bool is_stage = find_stage(word) || !classify("." + word).unsupported.empty();
    return is_stage && word.find('.') == std::string::npos &&
           (has_vulkan_flag_ || !std::filesystem::is_regular_file(word, ignored));
  }

  std::string take() {
    if (rest_.empty()) return {};
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  std::span<const std::string> rest_;
  bool is_compile_;
  bool has_vulkan_flag_;
  bool renames_main_;
  std::vector<std::string> words_;
};

}  // namespace

std::vector<std::string> translate_validator_flags(std::span<const std::string> words) {
  if (words.empty() || (words.front() != "compile" && words.front() != "bake")) return {words.begin(), words.end()};
  return FlagTranslator(words).translate();
}

}  // namespace kiln::cli

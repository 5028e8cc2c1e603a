#include "cli/glslc/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/glslc/flags.h"
#include "cli/glslc/validator_flags.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {
namespace {

struct Refusal {
  std::string_view name;
  std::string_view reason;
};

constexpr std::string_view kForHlsl = "it is for HLSL, which you must compile to SPIR-V first";
constexpr std::string_view kLimits = "Kiln keeps glslang's default limits, and checks the chip's itself";

constexpr auto kRefusals = std::to_array<Refusal>({
    {"-fauto-combined-image-sampler", kForHlsl},
    {"-fhlsl-16bit-types", kForHlsl},
    {"-fhlsl-functionality1", kForHlsl},
    {"-fhlsl_functionality1", kForHlsl},
    {"-fhlsl-iomap", kForHlsl},
    {"-fresource-set-binding", kForHlsl},
    {"-fuav-binding-base", kForHlsl},
    {"-finvert-y", "negate gl_Position.y in the shader, or give the viewport a negative height"},
    {"-flimit", kLimits},
    {"-flimit-file", kLimits},
    {"--show-limits", kLimits},
});

/// Those with one dash that glslc_flags() does not hold, since they concern one command or its files.
constexpr std::array<std::string_view, 6> kOtherNames = {"--MD", "--MF", "--MM", "--MP", "--MT", "--fshader-stage"};

bool has_one_dash(std::string_view name) {
  if (!name.starts_with("--") || name == "--target-spv") return false;
  return std::ranges::count(kOtherNames, name) != 0 || std::ranges::count(glslc_flags(), name, &GlslcFlag::name) != 0;
}

/// Respells `word`, and takes from `rest` what has to be joined to it.
std::string respell_word(std::string word, std::span<const std::string>& rest) {
  constexpr std::string_view kOtherNameOfUbo = "-fcbuffer-";
  if (word.starts_with(kOtherNameOfUbo)) word.replace(0, kOtherNameOfUbo.size(), "-fubo-");
  const std::string name = word.substr(0, word.find('='));
  if (const auto* refusal = std::ranges::find(kRefusals, name, &Refusal::name); refusal != kRefusals.end()) {
    bad_input(fmt::format("glslc's {} is not supported: {}", name, refusal->reason));
  }
  if (word.size() > 3 && (word.starts_with("-MF") || word.starts_with("-MT"))) return "-" + word.insert(3, "=");
  // A bare -O must not take the next file for its level.
  if (word == "-O" && (rest.empty() || rest[0].size() != 1 || rest[0] == "-")) return "-O2";
  if (!has_one_dash("-" + name)) return word;
  if (word.ends_with("-binding-base") && rest.size() >= 2 && find_stage(rest[0])) {
    word += fmt::format("={}:{}", rest[0], rest[1]);
    rest = rest.subspan(2);
  }
  if (word == name + "=") bad_input(fmt::format("{} needs a value", word));
  return "-" + word;
}

}  // namespace

std::vector<std::string> respell(std::span<const std::string> typed) {
  const std::vector<std::string> translated = translate_validator_flags(typed);
  std::span<const std::string> words = translated;
  std::vector<std::string> respelled;
  while (!words.empty() && words.front() != "--") {
    const std::string& word = words.front();
    words = words.subspan(1);
    respelled.push_back(respell_word(word, words));
  }
  respelled.insert(respelled.end(), words.begin(), words.end());
  return respelled;
}

std::string as_typed(const std::string& name) { return has_one_dash(name) ? name.substr(1) : name; }

}  // namespace kiln::cli

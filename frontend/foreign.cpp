#include "frontend/foreign.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_set>

#include "frontend/source.h"

namespace kiln::frontend {
namespace {

constexpr std::string_view kFromHlsl = "compile it to SPIR-V first: that of DXC (-spirv) or of Slang is welcome";
constexpr std::string_view kFromDirect3d =
    "compile its HLSL to SPIR-V instead: that of DXC (-spirv) or of Slang is welcome";
constexpr std::string_view kOnlyVulkan = "Kiln takes Vulkan's GLSL and SPIR-V";

struct ForeignLanguage {
  std::string_view name;
  std::string_view remedy;
  std::string_view extensions;  // These lists are parted by spaces.
  std::string_view words;
  std::string_view magic;
};

/// Metal and Slang share many words with HLSL, so they come before it.
constexpr auto kForeignLanguages = std::to_array<ForeignLanguage>({
    {"DXIL or DXBC", kFromDirect3d, "dxil dxbc cso", "@dx", "DXBC"},
    {"DXIL or other LLVM bitcode", kFromDirect3d, "", "", "BC\xc0\xde"},
    {"a Metal library", kOnlyVulkan, "metallib", "", "MTLB"},
    {"Metal Shading Language (MSL)", kOnlyVulkan, "metal msl", "metal_stdlib stage_in thread_position_in_grid"},
    {"WGSL", "compile it to SPIR-V first: that of Tint or of naga is welcome", "wgsl",
     "@vertex @fragment @compute @group @builtin @location"},
    {"OpenCL C", kOnlyVulkan, "cl", "__kernel get_global_id"},
    {"CUDA or HIP", kOnlyVulkan, "cu hip", "__global__ threadIdx"},
    {"Slang", "compile it to SPIR-V first: that of slangc (-target spirv) is welcome", "slang", ""},
    {"HLSL", kFromHlsl, "hlsl hlsli fx fxh",
     "cbuffer numthreads SV_Position SV_POSITION SV_Target SV_TARGET SV_Target0 SV_DispatchThreadID SamplerState "
     "Texture2D RWTexture2D StructuredBuffer RWStructuredBuffer RWByteAddressBuffer float2 float3 float4 float4x4 "
     "half4 uint3"},
});

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '@' || letter == '#';
}

/// Those outside comments.
std::unordered_set<std::string_view> words_of(std::string_view text) {
  std::unordered_set<std::string_view> words;
  while (!text.empty()) {
    auto length = static_cast<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
    if (length != 0) words.insert(text.substr(0, length));
    if (text.starts_with("//")) length = text.find('\n');
    if (text.starts_with("/*")) length = text.find("*/", 2);
    text.remove_prefix(std::clamp<size_t>(length, 1, text.size()));
  }
  return words;
}

bool any_listed(std::string_view list, const auto& matches) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(' '));
    if (matches(item)) return true;
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return false;
}

const ForeignLanguage* guess_language(std::string_view bytes, const std::string& name) {
  constexpr size_t kBytesRead = size_t{1} << 20;
  const auto words = words_of(bytes.substr(0, kBytesRead));
  const auto is_used = [&](std::string_view word) { return words.contains(word); };
  // GLSL that shares headers with HLSL defines its names as macros.
  if (any_listed("#version OpCapability gl_Position gl_FragColor gl_FragCoord", is_used)) return nullptr;

  const auto is_extension = [own = extension_of(name)](std::string_view extension) { return extension == own; };
  for (const ForeignLanguage& row : kForeignLanguages) {
    if (!row.magic.empty() && bytes.starts_with(row.magic)) return &row;
  }
  for (const ForeignLanguage& row : kForeignLanguages) {
    if (any_listed(row.extensions, is_extension)) return &row;
  }
  // A binary of any kind may hold names from the source that it was made of.
  if (bytes.find('\0') != std::string_view::npos) return nullptr;
  for (const ForeignLanguage& row : kForeignLanguages) {
    if (any_listed(row.words, is_used)) return &row;
  }
  return nullptr;
}

}  // namespace

bool is_foreign(std::string_view bytes, const std::string& name) { return guess_language(bytes, name) != nullptr; }

void refuse_if_foreign(std::string_view bytes, const std::string& name) {
  if (const ForeignLanguage* language = guess_language(bytes, name))
    fail({name}, fmt::format("this is {}, which is not supported; {}", language->name, language->remedy));
}

}  // namespace kiln::frontend

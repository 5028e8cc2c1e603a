#include "cli/fossilize/shaders.h"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <bit>
#include <spirv/unified1/spirv.hpp11>

#include "cli/fossilize/refusals.h"
#include "cli/input/embedded_shader.h"
#include "cli/isolated/words.h"

namespace kiln::cli::fossilize {
namespace {

constexpr std::string_view kEmptyFragmentShader = R"(; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main"
OpExecutionMode %main OriginUpperLeft
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%body = OpLabel
OpReturn
OpFunctionEnd
)";

/// By the bit of VkShaderStageFlagBits.
constexpr Stage kStagesByBit[] = {Stage::Vertex,   Stage::TessControl, Stage::TessEval,
                                  Stage::Geometry, Stage::Fragment,    Stage::Compute};

/// The words follow the JSON and a zero byte, each in groups of seven bits from the lowest, as in LEB128.
std::vector<uint32_t> read_module(const Archive& archive, const Entry& entry) {
  const std::string payload = archive.payload(entry);
  const Node info = Node::parse(payload, entry).object();
  const size_t json_bytes = std::min(payload.find('\0'), payload.size() - 1) + 1;
  const std::string_view binary = std::string_view(payload).substr(json_bytes);
  const uint32_t offset = info["varintOffset"].number();
  if (offset > binary.size()) info.fail("its code lies beyond its end");

  std::vector<uint32_t> words;
  uint32_t word = 0;
  uint32_t shift = 0;
  for (const char byte : binary.substr(offset, info["varintSize"].number())) {
    if (shift >= 32) info.fail("a word of its code is too long");
    word |= static_cast<uint32_t>(byte & 0x7f) << shift;
    shift += 7;
    if ((byte & 0x80) != 0) continue;
    words.push_back(std::exchange(word, 0));
    shift = 0;
  }
  if (shift != 0 || words.size() * sizeof word != info["codeSize"].number()) info.fail("its code has the wrong size");
  return words;
}

void check_sets(std::span<const uint32_t> words, const std::map<uint32_t, std::string>& refused_sets) {
  constexpr size_t kHeaderWords = 5;
  if (refused_sets.empty()) return;
  for (size_t at = kHeaderWords; at + 3 < words.size(); at += std::max(words[at] >> spv::WordCountShift, 1U)) {
    const bool names_set = (words[at] & spv::OpCodeMask) == static_cast<uint32_t>(spv::Op::OpDecorate) &&
                           words[at + 2] == static_cast<uint32_t>(spv::Decoration::DescriptorSet);
    const auto refused = names_set ? refused_sets.find(words[at + 3]) : refused_sets.end();
    if (refused != refused_sets.end()) unsupported(fmt::format("{} in set {}", refused->second, refused->first));
  }
}

std::vector<uint8_t> decode_base64(const Node& value) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<uint8_t> bytes;
  uint32_t bits = 0;
  uint32_t count = 0;
  for (const char letter : std::string_view(value.text()).substr(0, value.text().find('='))) {
    const size_t digit = kDigits.find(letter);
    if (digit == std::string_view::npos) value.fail("its specialization data is not Base64");
    bits = bits << 6 | static_cast<uint32_t>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(static_cast<uint8_t>(bits >> count));
  }
  return bytes;
}

std::vector<api::Specialization> read_constants(const Node& info) {
  using Kind = api::Specialization::Kind;
  const std::vector<uint8_t> data = decode_base64(info["data"]);
  std::map<uint32_t, api::Specialization> by_id;
  for (const Node& entry : info.list("mapEntries")) {
    const uint32_t id = entry["constantID"].number();
    const uint64_t offset = entry["offset"].number();
    const uint32_t size = entry["size"].number();
    if (offset + size > data.size()) info.fail("a specialization constant lies outside its data");
    api::Specialization constant{id, Kind::Misfit, size};
    if (std::has_single_bit(size) && size <= sizeof constant.value) {
      constant = {id, Kind::Bits};
      for (uint32_t n = 0; n < size; ++n) constant.value |= uint64_t{data[offset + n]} << (8 * n);
    }
    if (!by_id.emplace(id, constant).second) info.fail("a specialization constant has two values");
  }
  std::vector<api::Specialization> constants;
  for (const auto& [id, constant] : by_id) constants.push_back(constant);
  return constants;
}

Stage stage_of(const Node& info) {
  const uint32_t bit = info["stage"].number();
  if (!std::has_single_bit(bit)) info.fail("a shader has no single stage");
  if (bit == VK_SHADER_STAGE_TASK_BIT_EXT) unsupported("a task shader");
  if (bit == VK_SHADER_STAGE_MESH_BIT_EXT) unsupported("a mesh shader");
  if (bit > VK_SHADER_STAGE_COMPUTE_BIT) unsupported(fmt::format("the shader stage {:#x}", bit));
  return kStagesByBit[std::countr_zero(bit)];
}

}  // namespace

ShaderFile ShaderReader::read_stage(const Node& info, const std::map<uint32_t, std::string>& refused_sets) {
  constexpr uint32_t kKnownFlags = VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT |
                                   VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const Stage stage = stage_of(info);
  check_extensions(info);
  if (const uint32_t flags = info["flags"].number() & ~kKnownFlags; flags != 0)
    unsupported(fmt::format("the shader stage flag {:#x}", flags & -flags));

  const Entry& entry = archive_->at(Tag::ShaderModule, info["module"].hash());
  Digest& digest = digests_[entry.hash];
  if (digest.is_absent()) digest = digest_of(archive_->stored(entry));
  EmbeddedShader shader{.digest = digest};
  shader.read = [archive = archive_, &entry, refused_sets] {
    const std::vector<uint32_t> words = read_module(*archive, entry);
    check_sets(words, refused_sets);
    return std::string(bytes_of(words));
  };
  if (const std::optional<Node> constants = info.find("specializationInfo"))
    shader.constants = read_constants(*constants);
  if (const auto size = info.extension(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)) {
    shader.subgroup_size = (*size)["requiredSubgroupSize"].number();
    if (shader.subgroup_size != 32 && shader.subgroup_size != 64)
      unsupported(fmt::format("a required subgroup size of {}", shader.subgroup_size));
  }
  return {.path = fmt::format("{}({:016x})", path_, entry.hash),
          .language = Language::Binary,
          .stage = stage,
          .entry_point = info["name"].text(),
          .embedded = std::make_shared<const EmbeddedShader>(std::move(shader))};
}

ShaderFile ShaderReader::empty_fragment_shader() const {
  EmbeddedShader shader{[] { return std::string(kEmptyFragmentShader); }, digest_of(kEmptyFragmentShader)};
  return {.path = path_ + "(no fragment shader)",
          .language = Language::Assembly,
          .stage = Stage::Fragment,
          .entry_point = "main",
          .embedded = std::make_shared<const EmbeddedShader>(std::move(shader))};
}

}  // namespace kiln::cli::fossilize

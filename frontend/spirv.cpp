// SPIR-V binaries and assembly, and their validation by SPIRV-Tools.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "frontend/foreign.h"
#include "frontend/frontend.h"
#include "frontend/nesting.h"
#include "frontend/novelty.h"
#include "frontend/source.h"

namespace kiln::frontend {
namespace {

constexpr uint32_t kMagic = 0x07230203;
constexpr size_t kHeaderWords = 5;
constexpr uint32_t kOpSource = 3;
constexpr uint32_t kCapabilityInstruction = 2U << 16 | 17;
constexpr uint32_t kFloat16ImageAmd = 5008;
constexpr uint32_t kOpFunction = 54;
constexpr uint32_t kOpFunctionEnd = 56;
constexpr std::string_view kMakeAgain = "generate or copy the file again";

constexpr std::array kAssemblerOfVersion = {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                            SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5,
                                            SPV_ENV_UNIVERSAL_1_6};

struct Complaint {
  spv_position_t position{};
  std::string message = "SPIRV-Tools gives no reason";
  bool is_novelty = false;  // The message is then a whole cause, and the module may be valid.
};

spvtools::MessageConsumer keep_error(Complaint& complaint) {
  return [&complaint](spv_message_level_t level, const char*, const spv_position_t& position, const char* message) {
    // An extension that the validator does not know gets only a warning, yet it may allow what the error is about.
    if (complaint.is_novelty) return;
    const std::optional<std::string> novelty = describe_novelty(message);
    if (level > SPV_MSG_ERROR && !novelty) return;
    complaint = {position, novelty.value_or(std::string(trim(message))), novelty.has_value()};
  };
}

/// SPIRV-Tools rejects a source language that is newer than itself. The language means nothing to us.
Words without_source_language(std::span<const uint32_t> module) {
  Words words(module.begin(), module.end());
  for (size_t at = kHeaderWords; at + 1 < words.size() && words[at] >> 16 != 0; at += words[at] >> 16) {
    if ((words[at] & 0xffff) == kOpSource && words[at] >> 16 > 1) words[at + 1] = 0;
  }
  return words;
}

/// Vulkan's rules know no images of halves, which AMD's capability brings, so SPIR-V's own rules judge such a module.
spv_target_env environment_for(std::span<const uint32_t> words) {
  for (size_t at = kHeaderWords; at + 1 < words.size() && words[at] == kCapabilityInstruction; at += 2) {
    if (words[at + 1] == kFloat16ImageAmd) return SPV_ENV_UNIVERSAL_1_6;
  }
  return SPV_ENV_VULKAN_1_3;
}

std::optional<Complaint> find_fault(std::span<const uint32_t> module) {
  const Words words = without_source_language(module);
  spvtools::ValidatorOptions options;
  options.SetRelaxBlockLayout(true);
  options.SetUniformBufferStandardLayout(true);
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);

  Complaint complaint;
  // The C++ interface would pass on only the last message.
  spvtools::Context context(environment_for(words));
  context.SetMessageConsumer(keep_error(complaint));
  spv_const_binary_t binary{words.data(), words.size()};
  const auto is_valid = [&] {
    return spvValidateWithOptions(context.CContext(), options, &binary, nullptr) == SPV_SUCCESS;
  };
  // Naming every id takes a pass of its own, and is of use only in a message.
  options.SetFriendlyNames(false);
  if (is_valid()) return std::nullopt;
  options.SetFriendlyNames(true);
  // Kiln takes variables that hold images, which HLSL compilers leave in output that they do not legalise.
  if (complaint.message.find("VUID-StandaloneSpirv-OpTypeImage-06924") != std::string::npos) {
    options.SetBeforeHlslLegalization(true);
    options.SetRelaxLogicalPointer(false);
  }
  // It also takes the pointers that only later releases of SPIRV-Tools refuse, so that all releases take one language.
  for (const char* rule : {"may only return a logical pointer", "Variable pointer must not point to"}) {
    if (complaint.message.find(rule) != std::string::npos) options.SetRelaxLogicalPointer(true);
  }
  if (is_valid()) return std::nullopt;
  return complaint;
}

/// Whether the module ends inside an instruction, inside a function, or before the first.
bool is_cut_short(std::span<const uint32_t> words) {
  if (words.back() == (1U << 16 | kOpFunctionEnd)) return false;
  bool after_function = false;
  size_t at = kHeaderWords;
  for (; at < words.size() && words[at] >> 16 != 0; at += words[at] >> 16) {
    const uint32_t opcode = words[at] & 0xffff;
    if (opcode == kOpFunction || opcode == kOpFunctionEnd) after_function = opcode == kOpFunctionEnd;
  }
  return at > words.size() || (at == words.size() && !after_function);
}

bool is_cut_short(std::string_view assembly) {
  const size_t end = assembly.rfind("OpFunctionEnd");
  return end == std::string_view::npos || assembly.find("= OpFunction ", end) != std::string_view::npos;
}

bool opcode_starts_at(std::string_view text, size_t i) {
  const bool starts_word = i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t' || text[i - 1] == '\n';
  return starts_word && i + 2 < text.size() && text.substr(i, 2) == "Op" && text[i + 2] >= 'A' && text[i + 2] <= 'Z';
}

/// The line of the nth instruction, both counted from 1; 0 if there is none.
size_t line_of_instruction(std::string_view text, size_t instruction) {
  bool in_string = false;
  for (size_t i = 0; i < text.size() && instruction != 0; ++i) {
    if (text[i] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == ';') {
      i = std::min(text.find('\n', i), text.size());
    } else if (opcode_starts_at(text, i) && --instruction == 0) {
      return 1 + static_cast<size_t>(std::ranges::count(text.substr(0, i), '\n'));
    }
  }
  return 0;
}

std::optional<uint32_t> declared_version(std::string_view text) {
  constexpr std::string_view kComment = "; Version: 1.";
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.size() == kComment.size() + 1 && line.starts_with(kComment)) return line.back() - '0';
    if (!line.empty() && !line.starts_with(';')) break;
  }
  return std::nullopt;
}

/// Replaces the name of a source language that the assembler has complained of, and says whether there was one.
bool forget_source_language(std::string& text, const Complaint& complaint) {
  constexpr std::string_view kUnknown = "Unknown";
  const size_t start = std::min(complaint.position.index, text.size());
  const size_t length = text.find_first_of(" \t\n", start) - start;
  if (!complaint.is_novelty || !trim(std::string_view(text).substr(0, start)).ends_with("OpSource")) return false;
  if (text.compare(start, length, kUnknown) == 0) return false;
  text.replace(start, length, kUnknown);
  return true;
}

Words assemble_version(const std::string& text, const std::string& name, uint32_t minor, bool must_be_valid) {
  if (minor >= kAssemblerOfVersion.size()) fail({name}, fmt::format("SPIR-V 1.{} is not supported", minor));
  Complaint complaint;
  spvtools::SpirvTools tools(kAssemblerOfVersion[minor]);
  tools.SetMessageConsumer(keep_error(complaint));
  Words words;
  for (std::string known = text; !tools.Assemble(known, &words); complaint = {}) {
    if (forget_source_language(known, complaint)) continue;
    refuse_if_foreign(text, name);
    if (is_cut_short(text)) {
      complaint.message += fmt::format("{} If it was cut short, {}.", complaint.is_novelty ? "." : "", kMakeAgain);
    }
    fail({name, complaint.position.line + 1, text}, complaint.message);
  }
  if (must_be_valid && is_cut_short(words))
    fail({name}, fmt::format("the assembly is cut short, before an OpFunctionEnd; {}", kMakeAgain));
  if (must_be_valid) check_nesting(words, name);
  if (const auto fault = must_be_valid ? find_fault(words) : std::nullopt) {
    // Below its first line the validator quotes the instruction with other ids; the source's own line says more.
    const size_t line = line_of_instruction(text, fault->position.index);
    if (fault->is_novelty) fail({name, line, text}, fault->message);
    const size_t length = line == 0 ? std::string::npos : fault->message.rfind("\n  ");
    fail({name, line, text}, fmt::format("invalid SPIR-V: {}", trim(fault->message.substr(0, length))));
  }
  return words;
}

}  // namespace

Words assemble(std::string_view source, const std::string& name, const AssemblyOptions& options) {
  const std::string text = decode_text(source, name);
  if (trim(text).empty()) fail({name}, fmt::format("the file is empty; {}", kMakeAgain));
  if (const auto minor = options.spirv_minor ? options.spirv_minor : declared_version(text)) {
    return assemble_version(text, name, *minor, options.validate);
  }
  std::vector<std::string> errors;
  for (uint32_t minor = 0; minor < kAssemblerOfVersion.size(); ++minor) {
    try {
      return assemble_version(text, name, minor, true);
    } catch (const SourceError& error) {
      errors.emplace_back(error.what());
    }
  }
  if (!options.validate) return assemble_version(text, name, kAssemblerOfVersion.size() - 1, false);
  // The error that most versions agree on is the least likely to be about the version.
  const auto votes = [&](const std::string& error) { return std::ranges::count(errors, error); };
  throw SourceError(*std::ranges::max_element(errors.rbegin(), errors.rend(), {}, votes));
}

bool is_spirv_binary(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

Words read_binary(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) fail({name}, fmt::format("the file is empty; {}", kMakeAgain));
  const auto refuse_as_short = [&] {
    fail({name}, fmt::format("the SPIR-V binary is cut short, at {} bytes; {}", bytes.size(), kMakeAgain));
  };
  if (bytes.size() >= sizeof(uint32_t) && !is_spirv_binary(bytes)) {
    refuse_if_foreign(bytes, name);
    fail({name},
         "this is not a SPIR-V binary: the magic number is missing; if it is text, end its name with .spvasm "
         "for assembly, or with the stage, as in .frag, for GLSL");
  }
  if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() < kHeaderWords * sizeof(uint32_t)) refuse_as_short();
  Words words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words.front() != kMagic) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (is_cut_short(words)) refuse_as_short();
  return words;
}

void validate(std::span<const uint32_t> words, const std::string& name) {
  check_nesting(words, name);
  const auto fault = find_fault(words);
  if (!fault) return;
  // The version's word holds nothing but a major and a minor number.
  if (const uint32_t version = words.size() > 1 ? words[1] : 0; version > 0x10600 && (version & 0xff0000ff) == 0)
    fail({name}, fmt::format("SPIR-V {}.{} is not supported", version >> 16, version >> 8 & 0xff));
  if (fault->is_novelty) fail({name}, fault->message);
  if (fault->message.find("OriginLowerLeft") != std::string::npos)
    fail({name}, "this SPIR-V is for OpenGL, as OriginLowerLeft shows; compile it for Vulkan, with glslang's -V");
  fail({name}, "invalid SPIR-V: " + fault->message);
}

}  // namespace kiln::frontend

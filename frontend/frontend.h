// GLSL, SPIR-V assembly and SPIR-V files to SPIR-V words, through glslang and SPIRV-Tools.
//
// Every function may run on many threads at once. Each reports a bad input by throwing a SourceError.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/dialect.h"
#include "ir/diagnostic.h"
#include "ir/stage.h"

namespace kiln::frontend {

using Words = std::vector<uint32_t>;

/// An error whose message is ready to print: `file:line: error: cause`, and below it the source line.
class SourceError : public Error {
 public:
  explicit SourceError(const std::string& message) : Error(ErrorKind::BadInput, message) {}
};

/// Vulkan 1.`vulkan_minor` with SPIR-V 1.`spirv_minor`.
struct Environment {
  uint32_t vulkan_minor = 3;
  uint32_t spirv_minor = 6;
};

/// SPIR-V 1.`minor`, with the first Vulkan version that takes it.
Environment spirv_environment(uint32_t minor);

/// Reads `vulkan1.0` to `vulkan1.4`, `spv1.0` to `spv1.6`, and `vulkan1.1spv1.4`.
std::optional<Environment> parse_environment(std::string_view name);

/// Hears of each path at which an include is looked for, and of the bytes there: null if there is no file.
using IncludeObserver = std::function<void(const std::string& path, const std::string* bytes)>;

struct GlslOptions {
  Environment environment;
  std::vector<std::string> defines;  // `NAME`, which stands for 1, or `NAME=VALUE`.
  std::vector<std::string> include_folders;
  bool debug_info = false;
  Dialect dialect;
  IncludeObserver on_include;
};

struct GlslResult {
  Words words;                        // Not validated yet.
  std::vector<std::string> includes;  // Each file that was read, once.
  std::string warnings;               // Ready to print, or empty.
};

/// `name` is the source's path: messages give it, and `#include "x"` looks beside it first.
/// The first call in a process starts glslang.
GlslResult compile_glsl(std::string_view source, const std::string& name, Stage stage, const GlslOptions& options = {});

struct PreprocessedGlsl {
  std::string text;
  std::vector<std::string> includes;
  std::string warnings;
};

PreprocessedGlsl preprocess_glsl(std::string_view source, const std::string& name, Stage stage,
                                 const GlslOptions& options = {});

struct AssemblyOptions {
  /// If absent: the version of a `; Version: 1.x` comment, or else the lowest one at which the module is valid.
  std::optional<uint32_t> spirv_minor;
  bool validate = true;
};

Words assemble(std::string_view source, const std::string& name, const AssemblyOptions& options = {});

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
bool is_spirv_binary(std::string_view bytes);

/// The words of a SPIR-V file of either byte order, in the host's. Checks only that it is whole.
Words read_binary(std::string_view bytes, const std::string& name);

/// Checks a module by Vulkan 1.3's rules, with every optional block layout allowed.
void validate(std::span<const uint32_t> words, const std::string& name);

}  // namespace kiln::frontend

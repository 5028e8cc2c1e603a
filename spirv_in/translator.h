// SPIR-V to High IR, with reflection. docs/internals/spirv.md says what is accepted and how it is translated.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "ir/builder.h"
#include "ir/shader.h"
#include "ir/stage.h"
#include "spirv_in/source_lines.h"

namespace kiln::spirv_in {

/// The value of a specialization constant. One whose id the module lacks is ignored.
struct Specialization {
  enum class Kind : uint8_t {
    Bits,     // As a Vulkan application gives it, zero-extended. A boolean is true unless it is 0.
    Integer,  // `value` is an int64_t, which is converted to the constant's type.
    Real,     // `value` holds the bits of a double. The constant must be a float.
    Misfit,   // `value` is a size in bytes that no constant has, which Vulkan allows for an id that the module lacks.
  };
  uint32_t id = 0;
  Kind kind = Kind::Bits;
  uint64_t value = 0;
};

/// What is translated only if the back end takes it. A capability that needs a missing one is refused by name.
namespace feature {
enum : uint32_t {
  kNarrowIntegers = 1 << 0,  // Of 8 and 16 bits.
  kFloat16 = 1 << 1,
  kInt64 = 1 << 2,
  kFloat64 = 1 << 3,
  kGlobalMemory = 1 << 4,
  kShuffles = 1 << 5,    // And quad swizzles.
  kReductions = 1 << 6,  // And scans.
  kAll = (1 << 7) - 1,
};
}  // namespace feature

struct Input {
  std::span<const uint32_t> words;  // In the host's byte order. They need not have been validated.
  Stage stage = Stage::Compute;
  std::string_view entry_point;  // Empty: the stage's only entry point, or else the one called `main`.
  std::span<const Specialization> specializations;
  uint32_t subgroup_size = 0;           // 0 while it is not chosen: the shader then loads it as a built-in.
  ir::Simplifier simplifier = nullptr;  // Not used if an output is invariant.
  uint32_t features = 0;
  bool multiview = false;
  std::vector<SourceText>* sources = nullptr;  // If given, instructions get their lines in these files, which it adds.
};

struct EntryPoint {
  Stage stage;
  std::string name;
};

/// The module's entry points. Those of a stage that Kiln does not know are refused by name if there is no other.
std::vector<EntryPoint> list_entry_points(std::span<const uint32_t> words);

struct Context;

/// Keeps its memory from one module to the next. One thread may use it at a time.
class Translator {
 public:
  Translator();
  ~Translator();

  /// Starts the builder on `shader.body` and overwrites all of the shader, which may hold variables and escapes.
  /// Throws an Error that gives the word offset, and the source line where the module has one.
  void translate(const Input& input, ir::Builder& builder, ir::Shader& shader);

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace kiln::spirv_in

// What is known about each id of a module: its kind, its decorations and, for labels and functions, where they are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spirv_in/instruction.h"

namespace kiln::spirv_in {

enum class IdKind : uint8_t {
  Undefined,
  Value,    // `index` is its first scalar in Context::scalars.
  Pointer,  // `index` is in Context::pointers.
  Constant,
  Type,
  Global,  // A variable that the entry point has no use for, so far. `index` is its word offset.
  Block,
  Function,
  GlslSet,
  AmdSet,  // `index` is its number among them.
  IgnoredSet,
  RefusedSet,  // Only where one of its instructions can run. `index` is the word offset of its import.
};

/// All zeros stand for an id that has not been met.
struct Id {
  IdKind kind = IdKind::Undefined;
  bool exact = false;    // NoContraction, or an FPFastMathMode that lacks a flag.
  bool used = false;     // By the entry point; for globals and functions.
  bool derived = false;  // An OpSpecConstantOp.
  uint32_t type = 0;     // Its index in Types.
  uint32_t index = 0;
  uint32_t variable = 0;     // Of a phi: the index in Context::pointers of what its edges assign.
  uint32_t annotations = 0;  // The head of its list.
  uint32_t visible_at = 0;   // The last Context::epoch at which all of its scalars were known to be visible.
};

inline constexpr uint32_t kAbsent = ~0U;

/// Decorations without an operand.
namespace quality {
enum : uint16_t {
  kBlock = 1 << 0,
  kBufferBlock = 1 << 1,
  kRowMajor = 1 << 2,
  kFlat = 1 << 3,
  kNoPerspective = 1 << 4,
  kCentroid = 1 << 5,
  kSample = 1 << 6,
  kInvariant = 1 << 7,
  kNonWritable = 1 << 8,
  kAliased = 1 << 9,
  kCoherent = 1 << 10,  // Or volatile.
  kRestrict = 1 << 11,
  kPatch = 1 << 15,
};
}  // namespace quality

/// Those of an id, or of a member of a structure.
struct Decorations {
  uint16_t qualities = 0;
  uint32_t builtin = kAbsent;
  uint32_t location = kAbsent;
  uint32_t component = 0;
  uint32_t index = 0;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t offset = kAbsent;
  uint32_t stride = 0;  // Of an array, or of a member's matrices.
  uint32_t specialization_id = kAbsent;
  uint32_t rounding = kAbsent;
  uint32_t name = 0;  // The word offset of its OpName.

  /// Takes in an OpName, an OpDecorate or an OpMemberDecorate.
  void apply(Words module, uint32_t offset);
};

/// All but `label` are word offsets.
struct Block {
  uint32_t label = 0;
  uint32_t first = 0;  // After the label.
  uint32_t merge = 0;  // The merge instruction, or 0.
  uint32_t terminator = 0;
  uint32_t phis_end = 0;  // After the last phi, or 0.

  // The state of the walk. Each inlined call has a number of its own.
  uint32_t walked_in = 0;
  uint32_t reached_in = 0;
  uint32_t exit = kAbsent;  // The open construct that a branch to this block leaves.
  uint32_t case_index = kAbsent;

  [[nodiscard]] uint32_t body_end() const { return merge != 0 ? merge : terminator; }
};

struct Function {
  uint32_t offset = 0;
  uint32_t first_block = 0;
  uint32_t block_count = 0;
  uint32_t first_mention = 0;  // Its part of Module::mentions.
  uint32_t mention_count = 0;
  uint32_t inlined_words = 0;  // Its own, and after mark_used() those of all that it calls.
  bool active = false;         // It is being inlined.
};

class Module {
 public:
  /// Checks the header and forgets the previous module.
  void reset(Words module_words);

  [[gnu::always_inline]] Id& operator[](uint32_t id) {
    require(id < bound_, "an id is beyond the module's bound");
    return ids_[id];
  }
  /// An id of one kind. `what` completes "%1 is not ...".
  [[gnu::always_inline]] Id& expect(uint32_t id, IdKind kind, const char* what) {
    Id& entry = (*this)[id];
    if (entry.kind != kind) [[unlikely]] {
      wrong_kind(id, what);
    }
    return entry;
  }
  [[noreturn]] static void wrong_kind(uint32_t id, const char* what);
  /// Values and pointers are defined anew each time that their function is inlined.
  [[gnu::always_inline]] Id& define(uint32_t id, IdKind kind, uint32_t index) {
    Id& entry = (*this)[id];
    require(entry.kind <= IdKind::Pointer, "the result id is defined twice");
    entry.kind = kind;
    entry.index = index;
    return entry;
  }

  /// The instruction at an offset, which becomes the place that an error names.
  Instruction visit(uint32_t offset) {
    position = offset;
    return {words, offset};
  }
  Block& block(uint32_t label) { return blocks[expect(label, IdKind::Block, "a label").index]; }
  Function& function(uint32_t id) { return functions[expect(id, IdKind::Function, "a function").index]; }

  /// Attaches the OpName or decoration at `offset` to an id, or to one of its members.
  void annotate(uint32_t id, uint32_t member, uint32_t offset);
  void apply_group(uint32_t group, uint32_t id, uint32_t member);
  Decorations decorations(uint32_t id);
  /// Calls `visit(member, offset)`, where the member is kAbsent for the id itself.
  template <typename Visit>
  void for_each_annotation(uint32_t id, Visit visit) {
    for (uint32_t at = (*this)[id].annotations; at != 0; at = annotations_[at].next) {
      spend(1);
      visit(annotations_[at].member, annotations_[at].offset);
    }
  }
  [[nodiscard]] std::string name(const Decorations& decorations) const;

  /// Counts work, so that no module can take unbounded time or memory. A unit is about one word of memory.
  void spend(uint64_t units) {
    work_ += units;
    require(work_ <= kMaxWork,
            "with its calls inlined and its composites taken apart, the shader is past the limit of 33554432 units of "
            "work");
  }

  /// `position` in words, after the source's file and line if the module gives them.
  [[nodiscard]] std::string describe_position() const;

  Words words;
  uint32_t position = 0;
  std::vector<Block> blocks;
  std::vector<Function> functions;
  std::vector<uint32_t> mentions;  // The globals that each function names, and the functions that it calls.
  std::vector<uint32_t> globals;

 private:
  static constexpr uint64_t kMaxWork = 1U << 25;

  struct Annotation {
    uint32_t next = 0;
    uint32_t member = 0;
    uint32_t offset = 0;
  };

  std::vector<Id> ids_;
  uint32_t bound_ = 0;
  std::vector<Annotation> annotations_;
  uint64_t work_ = 0;
};

/// Finds the functions and blocks from the first OpFunction on.
void index_functions(Module& module, uint32_t offset);
/// Sets Id::used on all that the function names, itself or through calls. Refuses a call tree that is too large.
void mark_used(Module& module, uint32_t function);

}  // namespace kiln::spirv_in

// Writes a SPIR-V module, word by word.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp11>
#include <vector>

#include "cts/generate/program/choices.h"

namespace kiln::cts::generate {

using Words = std::vector<uint32_t>;
using Id = uint32_t;

constexpr uint32_t word(auto enumerant) { return static_cast<uint32_t>(enumerant); }

enum class Kind : uint8_t { Bool, Integer, Float };

/// Integers are declared unsigned; the operation decides.
struct Type {
  Kind kind = Kind::Integer;
  uint32_t bits = 32;
  uint32_t count = 1;

  [[nodiscard]] constexpr Type times(uint32_t components) const { return {kind, bits, components}; }
  [[nodiscard]] constexpr Type scalar() const { return times(1); }
  [[nodiscard]] constexpr Type as(Kind other) const { return {other, other == Kind::Bool ? 1 : bits, count}; }
  [[nodiscard]] constexpr uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }
  friend constexpr bool operator==(const Type&, const Type&) = default;
};

inline constexpr Type kBool{Kind::Bool, 1};
inline constexpr Type kWord{Kind::Integer, 32};
inline constexpr Type kFloat{Kind::Float, 32};

class Module {
 public:
  static constexpr Id kGlslInstructions = 1;

  Id fresh() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void annotate(spv::Op op, const Words& operands);
  void decorate(Id id, spv::Decoration decoration, Words operands = {});

  /// A type, if `result_type` is 0, or else a constant. Equal ones are declared once.
  Id declare(spv::Op op, Id result_type, const Words& operands);
  Id declare_distinct(spv::Op op, Id result_type, const Words& operands);
  Id type(Type type);
  Id pointer(spv::StorageClass storage, Id pointee);
  /// With these bits in each component.
  Id constant(Type type, uint64_t bits);
  Id global(spv::StorageClass storage, Id pointee, Id initializer = 0);

  void add_function(const Words& code) { functions_.insert(functions_.end(), code.begin(), code.end()); }
  [[nodiscard]] Words finish(spv::ExecutionModel model, Id main, Words execution_mode) const;

 private:
  Id bound_ = kGlslInstructions + 1;
  std::set<spv::Capability> capabilities_{spv::Capability::Shader};
  std::map<Words, Id> declared_;
  Words globals_;
  Words annotations_;
  Words declarations_;
  Words functions_;
};

/// Besides instructions it has registers: variables that live in no memory, for which it makes phis.
class Function {
 public:
  struct Block {
    struct Edge {
      Block* from;
      Words registers;
    };
    Id label;
    size_t register_count;
    Block* dominator;
    uint32_t depth = 0;  // In the tree of dominators.
    std::vector<Edge> edges;
    Words code;
  };
  struct Register {
    Id type;
    Id value;
  };

  Function(Module& module, Id result_type, const Words& parameter_types);

  [[nodiscard]] Id id() const { return id_; }
  [[nodiscard]] Id parameter(size_t n) const { return parameters_[n]; }
  /// False from the end of a block until the next is entered.
  [[nodiscard]] bool is_open() const { return current_ != nullptr; }

  Id emit(spv::Op op, Id type, const Words& operands);
  void emit_effect(spv::Op op, const Words& operands);
  Id variable(Id pointee, Id initializer = 0);

  /// It sees the registers that exist now.
  Block* new_block();
  void end_block(spv::Op op, const Words& operands, const std::vector<Block*>& targets = {});
  void jump(Block* target) { end_block(spv::Op::OpBranch, {target->label}, {target}); }
  /// Call it when all edges are known. A block that has none is written as unreachable, and leaves the function closed.
  void enter(Block* block);
  /// Jumps to a loop's header and enters it.
  void enter_loop(Block* header);
  /// Completes the header's phis when the continue construct has ended, or else makes a back edge that is never taken.
  void close_loop(Block* header, Block* continue_target);

  /// Adds it to the module. With `order`, blocks come in a random one, each after its dominator.
  void finish(Random* order);

  std::vector<Register> registers;

 private:
  Module& module_;
  Id id_;
  Words parameters_;
  Words head_;
  Words variables_;
  std::deque<Block> blocks_;
  std::vector<Block*> entered_;
  Block* current_ = nullptr;
};

}  // namespace kiln::cts::generate

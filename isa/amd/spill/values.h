// What the spiller knows and decides about each value of one bank: where it is defined, how it comes back, and where it
// must be stored.
#pragma once

#include <compare>
#include <vector>

#include "isa/amd/machine/program.h"
#include "isa/amd/spill/dominators.h"

namespace kiln::amd {

/// The place before a position of Program::code. The block tells its end from the start of the next one.
struct Point {
  /// Stands for the last place in the block where a store is safe.
  static constexpr uint32_t kEnd = UINT32_MAX;

  uint32_t block = kNoBlock;
  uint32_t position = 0;

  auto operator<=>(const Point&) const = default;
};

/// How a value comes back into a register.
enum class Recipe : uint8_t {
  Fill,
  Constant,  // Or reserved registers, which hold nothing.
  Repeat,    // The load of a descriptor, or the tuple of constants, runs again. On an edge the value is filled.
};

struct SpilledValue {
  Point definition;
  Point store;             // While the walk lasts, the latest point that dominates all evictions so far.
  uint32_t last_read = 0;  // Up to this position its slot must hold it.
  Recipe recipe = Recipe::Fill;
  bool has_slot = false;
  bool is_phi_in_slot = false;  // The edges write its slot, and it needs no store.
  bool outlives_uses = false;   // A descriptor may be loaded again through it when it is no longer live.
};

class SpilledValues {
 public:
  SpilledValues(Program& program, Bank bank, bool may_repeat);

  [[nodiscard]] Bank bank() const { return bank_; }
  [[nodiscard]] const Dominators& dominators() const { return dominators_; }
  /// The temporaries from here on are new names.
  [[nodiscard]] uint32_t count() const { return static_cast<uint32_t>(values_.size()); }
  [[nodiscard]] int32_t size_of(uint32_t temp) const { return program_.temps[temp].size; }
  [[nodiscard]] const Instr& definition(uint32_t value) const {
    return program_.code[values_[value].definition.position];
  }
  SpilledValue& operator[](uint32_t value) { return values_[value]; }
  const SpilledValue& operator[](uint32_t value) const { return values_[value]; }

  [[nodiscard]] Operand temp(uint32_t name) const;
  /// The slot's number is filled in after the walk.
  [[nodiscard]] Operand slot(uint32_t value) const;
  uint32_t new_name(uint32_t value);
  [[nodiscard]] uint32_t value_of(uint32_t name) const { return name < count() ? name : names_[name - count()].value; }
  /// A loop's phi has turned out to have only one source, whose name replaces it.
  void replace(uint32_t name, uint32_t by) { names_[name - count()].replacement = by; }
  [[nodiscard]] uint32_t resolve(uint32_t name) const;

  void note_eviction(uint32_t value, Point point);
  /// The operand that stands at a point for a value that is not resident: its constant, or else its slot.
  Operand read(uint32_t value, Point point);
  /// Turns the store of each value that has a slot into the point where it is to stand.
  void place_stores();

 private:
  struct Name {
    uint32_t value;
    uint32_t replacement;
  };

  [[nodiscard]] Point place_store(const SpilledValue& value) const;

  Program& program_;
  const Bank bank_;
  const Dominators dominators_;
  std::vector<SpilledValue> values_;
  std::vector<Name> names_;
  std::vector<uint32_t> last_safe_;  // For each block, its last instruction on the bank's temporaries, or kEnd.
};

}  // namespace kiln::amd

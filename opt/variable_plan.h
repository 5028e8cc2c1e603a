// What variables-to-ssa must know before it starts: which variables it can promote, and where they need phis.
//
// A slot is one element of a promoted variable, or one value that escapes its construct, which is like a variable
// that the value's instruction writes and that each `escape` reads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/liveness.h"
#include "ir/shader.h"

namespace kiln::opt {

class VariablePlan {
 public:
  static constexpr uint32_t kNoSlot = 0;

  /// A slot that a construct writes, and that may be read after it or on a loop's next trip.
  struct Merge {
    uint32_t slot = kNoSlot;
    uint32_t next = 0;        // The construct's next merge, or 0.
    bool read_after = false;  // False if only the loop itself reads it.
  };

  VariablePlan(const ir::Shader& shader, const ir::Liveness& live);

  [[nodiscard]] bool has_work() const { return slot_types_.size() > 1 || kept_.size() != variables_.size(); }
  /// The variables that stay, and the new number of one that does.
  [[nodiscard]] const std::vector<ir::Variable>& kept() const { return kept_; }
  [[nodiscard]] bool is_kept(uint32_t variable) const { return variables_[variable].is_kept(); }
  [[nodiscard]] uint32_t new_number(uint32_t variable) const { return variables_[variable].first; }

  [[nodiscard]] const std::vector<ir::Type>& slot_types() const { return slot_types_; }
  /// The slot that a load, a store or an escape names. There is none for an index that is out of range.
  [[nodiscard]] uint32_t accessed_slot(ir::Value access) const;
  /// The slot of a value that escapes.
  [[nodiscard]] uint32_t escaping_slot(ir::Value value) const { return notes_[value].escaping_slot; }

  template <typename Visitor>
  void for_each_merge(ir::Value construct, Visitor visitor) const {
    for (uint32_t at = notes_[construct].first_merge; at != 0; at = merges_[at].next) visitor(merges_[at]);
  }

 private:
  struct Use {
    bool loaded = false;
    bool dynamic = false;
    uint32_t first = kNoSlot;  // Its first slot, or its new number if it is kept.
    [[nodiscard]] bool is_kept() const { return loaded && dynamic; }
  };
  struct Note {
    uint32_t escaping_slot = kNoSlot;
    uint32_t first_merge = 0;
  };
  /// A write to a slot. Each slot begins with one, of undef, that has the slot's number.
  struct Write {
    uint32_t slot = kNoSlot;
    ir::Value at = ir::kNone;
    ir::Value reach = ir::kNone;  // Up to where the reads that it dominates keep the slot alive.
    uint32_t construct = 0;       // The innermost one around it.
  };
  struct Nest {
    ir::Value begin = ir::kNone;
    ir::Value end = ir::kNone;
    uint32_t parent = 0;
  };

  void assign_slots(std::span<const ir::Value> landmarks);
  void measure_writes(std::span<const ir::Value> landmarks);
  void place_merges();

  const ir::Shader& shader_;
  const ir::Function& function_;
  const ir::Liveness& live_;
  std::vector<Use> variables_;
  std::vector<ir::Variable> kept_;
  std::vector<ir::Type> slot_types_;
  ir::PerValue<Note> notes_;
  std::vector<Write> writes_;
  std::vector<Nest> constructs_;
  std::vector<Merge> merges_;
};

}  // namespace kiln::opt

// What the numbers in a trial's report stand for. Rewriting fills the catalog, and the messages are made from it.
#pragma once

#include <deque>

#include "cli/run/check/layout.h"
#include "cli/run/check/source.h"

namespace kiln::cli::run::check {

/// The stages of a job, and the files that their lines are in.
struct Pipeline {
  explicit Pipeline(const Job& job);

  const Job& job;
  std::vector<spirv_in::SourceText> files;
  std::deque<Source> sources;
};

/// A line, or an instruction that has none.
struct Place {
  const Source* source = nullptr;
  const Instruction* inst = nullptr;
};

/// What an instruction leaves unset: all of it, or one member of its structure.
struct Culprit {
  const Instruction* inst = nullptr;
  uint32_t member = Module::kWhole;

  auto operator<=>(const Culprit&) const = default;
};

/// Where an unset value or a NaN comes from. It has one number, or one for each scalar of `type`.
struct Origin {
  enum class Kind : uint8_t { Variable, Undefined, MissingReturn, MadeNan, GivenNan };
  Kind kind = Kind::Variable;
  Place place;                 // For a variable, its declaration.
  const Type* type = nullptr;  // Null if the scalars are not told apart.
  bool is_element = false;     // The type is that of the elements of a long array, which are not told apart.
  uint32_t first = 0;
  bool tells_members_apart = false;
  std::set<uint32_t> excused_members;

  [[nodiscard]] uint32_t count() const { return type != nullptr ? type->scalars : 1; }
  [[nodiscard]] uint32_t member_at(uint32_t scalar) const {
    return tells_members_apart ? type->part_at(scalar) : Module::kWhole;
  }
};

/// Where a value has an effect.
struct Sink {
  Place place;
  std::string what;  // It completes "and reaches ...".
  bool is_colour = false;
};

struct IndexCheck {
  Place place;
  std::string array;  // Empty for a vector that is not in a variable.
  bool is_signed = false;
  bool is_vector = false;
  uint32_t slot = 0;
};

struct CountedLoop {
  Place place;
  uint32_t slot = 0;  // Holds the most trips that it is known to have made without ending.
};

struct SharedAccess {
  enum class Kind : uint8_t { Read, Write, Atomic };
  Place place;
  Kind kind = Kind::Read;
  Id variable = 0;
  uint32_t first_scalar = 0;  // Of the variable, in all of shared memory.
  uint32_t slot = 0;
};

struct PrintedArgument {
  uint32_t components = 1;
  bool is_float = false;
  bool is_wide = false;  // It has 64 bits. Narrower ones are widened to 32.
};

struct PrintStatement {
  std::string format;
  std::vector<PrintedArgument> arguments;
};

class Catalog {
 public:
  /// Instructions of one line share a number. It is 0 if the numbers have run out.
  uint32_t number_of(Place place);
  /// Returns the origin with its first number, which is 0 if the numbers have run out.
  Origin add(Origin origin);
  uint32_t add(Sink sink);
  /// Returns the first of so many new slots of the report.
  uint32_t allocate(uint32_t count);
  [[nodiscard]] uint32_t slot_count() const { return slot_count_; }

  std::vector<Place> places{1};  // Place 0 and sink 0 stand for unknown ones.
  std::vector<Sink> sinks{{.what = "a result"}};
  std::vector<Origin> origins;
  std::vector<IndexCheck> index_checks;
  std::vector<CountedLoop> loops;
  std::vector<SharedAccess> shared_accesses;
  std::vector<PrintStatement> prints;
  uint32_t first_print_slot = 0;
  std::vector<std::string> notes;  // On what the trial does not check.

 private:
  std::map<std::tuple<const Source*, uint32_t, uint32_t, uint32_t>, uint32_t> place_numbers_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> sink_numbers_;
  uint32_t next_origin_ = 1;
  uint32_t slot_count_ = kFirstFreeSlot;
};

}  // namespace kiln::cli::run::check

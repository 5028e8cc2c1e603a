// The shadows of a shader's values. layout.h says what a shadow holds.
#pragma once

#include "cli/run/check/catalog.h"
#include "cli/run/check/writer.h"

namespace kiln::cli::run::check {

/// For each scalar of a value, the id of its shadow, or kClean. It is empty for a value that is not followed.
using Shadow = std::vector<Id>;
/// Stands for a shadow that is known to be 0, so that no code need compute it.
inline constexpr Id kClean = 0;

class Shadows {
 public:
  Shadows(const Source& source, Writer& writer) : source_(source), writer_(writer) {}

  [[nodiscard]] Shadow of(Id value) const;
  void set(Id value, Shadow shadow) { shadows_[value] = std::move(shadow); }
  static Shadow clean(const Type& type) { return Shadow(type.is_followed() ? type.scalars : 0, kClean); }

  /// The id of a shadow as an operand.
  Id operand(Id shadow) { return shadow == kClean ? writer_.number(0) : shadow; }
  /// One of the shadows that are not 0, if there are any.
  Id merge(Id a, Id b);
  Id merge(std::span<const Id> shadows);
  Id select(Id condition, Id if_true, Id if_false);
  /// Gives the shadow this place unless it is 0 or has one.
  Id stamp(Id shadow, uint32_t place);
  /// The shadow of so many scalars that come from an origin. Its numbers repeat for each element of an array.
  Shadow from_origin(const Origin& origin, uint32_t scalars);

  // In variables and parameters a shadow is a mirror: it has the shape of its value, with a word for each scalar.
  Id mirror_type(const Type& type);
  Id to_mirror(const Type& type, std::span<const Id> shadow);
  /// The same for a shadow that consists of constants, as a constant.
  Id to_constant_mirror(const Type& type, std::span<const Id> shadow);
  Shadow from_mirror(const Type& type, Id mirror);

 private:
  using Composer = std::function<Id(Id type, const Words& parts)>;
  Id compose(const Type& type, std::span<const Id> shadow, const Composer& composer);

  const Source& source_;
  Writer& writer_;
  std::unordered_map<Id, Shadow> shadows_;
  std::unordered_map<Id, Id> mirror_types_;
};

}  // namespace kiln::cli::run::check

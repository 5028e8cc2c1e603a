// Ones and identities keep a shader going where zeros would not: loops run, divisions are finite, geometry stays on the
// screen, and a colour that is multiplied by them shows.
#include "cli/run/inputs/block_defaults.h"

#include <fmt/core.h>

#include "cli/run/inputs/attributes.h"

namespace kiln::cli::run {
namespace {

/// The numbers that a member's name asks for, and how to say so.
struct Convention {
  std::vector<double> numbers;
  std::string description;
};

std::optional<Convention> convention_for(std::string_view name, const Type& type, const BlockDefaults& defaults) {
  if (type.kind != Type::Kind::Numbers || defaults.is_written || name_holds(name, "inv")) return std::nullopt;
  const auto [width, height] = defaults.frame;
  if (type.columns == 1 && type.rows > 1 && type.scalar.bits >= 16 && name_holds(name, "resolution"))
    return Convention{{1.0 * width, 1.0 * height, 1, 1}, fmt::format("{}x{}", width, height)};
  if (type.columns == 4 && type.rows == 4 && defaults.projection && name_holds(name, "proj mvp"))
    return Convention{{defaults.projection->begin(), defaults.projection->end()}, "a view of the whole mesh"};
  // Beside addresses these count bytes, and a 1 would misalign them.
  if (defaults.uses_addresses && type.rows == 1 && !type.scalar.is_float() && name_holds(name, "stride offset"))
    return Convention{{16}, "16"};
  return std::nullopt;
}

bool is_address(const Type& type, const BlockDefaults& defaults) {
  const bool is_wide_count = type.scalar.bits == 64 && type.scalar.numeric == Numeric::Uint;
  return type.kind == Type::Kind::Address || (defaults.uses_addresses && is_wide_count && !defaults.is_written);
}

std::string describe_default(const Type& type, const BlockDefaults& defaults) {
  if (type.is_open_array())
    return fmt::format("{} elements of {}", defaults.open_length, describe_default(type.element(), defaults));
  if (type.kind == Type::Kind::Array) return describe_default(type.element(), defaults);
  if (is_address(type, defaults)) return "an address of zeros";
  return defaults.is_written ? "0" : type.columns > 1 ? "identity" : "1";
}

class DefaultFiller {
 public:
  DefaultFiller(Block& block, const BlockDefaults& defaults) : block_(block), defaults_(defaults) {}

  Defaulted fill(const Type& type) {
    for (const Member& member : type.members) {
      has_given_ = has_default_ = false;
      fill_member(member.name, Place{&type}.of(member));
      if (!has_default_) continue;
      const std::optional<Convention> convention = convention_for(member.name, member.type, defaults_);
      const std::string value = convention ? convention->description : describe_default(member.type, defaults_);
      result_.members.push_back(fmt::format("{}{} = {}", has_given_ ? "the rest of " : "", member.name, value));
    }
    return std::move(result_);
  }

 private:
  void fill_member(std::string_view name, Place place) {
    if (place.type->kind == Type::Kind::Struct) {
      for (const Member& member : place.type->members) fill_member(member.name, place.of(member));
      return;
    }
    const std::optional<Convention> convention = convention_for(name, *place.type, defaults_);
    visit_scalars(place, defaults_.open_length, [&](const Scalar& scalar) {
      const bool is_given = block_.is_given(scalar.offset);
      (is_given ? has_given_ : has_default_) = true;
      if (is_given) return;
      if (!convention && is_address(scalar.whole, defaults_)) result_.addresses.push_back(scalar.offset);
      const bool is_one = !defaults_.is_written && (scalar.whole.columns == 1 || scalar.column == scalar.row);
      const double plain = is_one ? 1 : 0;
      block_.store(scalar, Number::of(convention ? convention->numbers[4 * scalar.column + scalar.row] : plain));
    });
  }

  Block& block_;
  const BlockDefaults& defaults_;
  Defaulted result_;
  bool has_given_ = false;  // Both are of the block's member that is being filled.
  bool has_default_ = false;
};

}  // namespace

Defaulted fill_defaults(Block& block, const Type& type, const BlockDefaults& defaults) {
  return DefaultFiller(block, defaults).fill(type);
}

}  // namespace kiln::cli::run

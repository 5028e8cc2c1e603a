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

std::optional<Convention> convention_for(const Member& member, const BlockDefaults& defaults) {
  const Type& type = member.type;
  if (type.kind != Type::Kind::Numbers || defaults.is_written || name_holds(member.name, "inv")) return std::nullopt;
  const auto [width, height] = defaults.frame;
  if (type.columns == 1 && type.rows > 1 && type.scalar.bits >= 16 && name_holds(member.name, "resolution"))
    return Convention{{1.0 * width, 1.0 * height, 1, 1}, fmt::format("{}x{}", width, height)};
  if (type.columns == 4 && type.rows == 4 && defaults.projection && name_holds(member.name, "proj mvp"))
    return Convention{{defaults.projection->begin(), defaults.projection->end()}, "a view of the whole mesh"};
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

}  // namespace

Defaulted fill_defaults(Block& block, const Type& type, const BlockDefaults& defaults) {
  Defaulted defaulted;
  for (const Member& member : type.members) {
    const std::optional<Convention> convention = convention_for(member, defaults);
    bool has_given = false, has_default = false;
    visit_scalars(Place{&type}.of(member), defaults.open_length, [&](const Scalar& scalar) {
      const bool is_given = block.is_given(scalar.offset);
      (is_given ? has_given : has_default) = true;
      if (is_given) return;
      if (is_address(scalar.whole, defaults)) defaulted.addresses.push_back(scalar.offset);
      const bool is_one = !defaults.is_written && (scalar.whole.columns == 1 || scalar.column == scalar.row);
      const double plain = is_one ? 1 : 0;
      block.store(scalar, Number::of(convention ? convention->numbers[4 * scalar.column + scalar.row] : plain));
    });
    if (!has_default) continue;
    const std::string value = convention ? convention->description : describe_default(member.type, defaults);
    defaulted.members.push_back(fmt::format("{}{} = {}", has_given ? "the rest of " : "", member.name, value));
  }
  return defaulted;
}

}  // namespace kiln::cli::run

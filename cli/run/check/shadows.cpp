#include "cli/run/check/shadows.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace kiln::cli::run::check {

Shadow Shadows::of(Id value) const {
  const auto found = shadows_.find(value);
  return found != shadows_.end() ? found->second : clean(source_.types.of(value));
}

Id Shadows::merge(Id a, Id b) {
  if (a == kClean || a == b) return b;
  if (b == kClean) return a;
  return writer_.integer(spv::Op::OpExtInst, {writer_.glsl_set(), GLSLstd450UMax, a, b});
}

Id Shadows::merge(std::span<const Id> shadows) {
  Id merged = kClean;
  for (Id shadow : std::set<Id>(shadows.begin(), shadows.end())) merged = merge(merged, shadow);
  return merged;
}

Id Shadows::select(Id condition, Id if_true, Id if_false) {
  return if_true == if_false ? if_true : writer_.select(condition, operand(if_true), operand(if_false));
}

Id Shadows::stamp(Id shadow, uint32_t place) {
  if (shadow == kClean) return kClean;
  const Id less_one = writer_.integer(spv::Op::OpISub, {shadow, writer_.number(1)});
  const Id lacks_place = writer_.test(spv::Op::OpULessThan, {less_one, writer_.number(kLastOrigin)});
  const Id stamped = writer_.integer(spv::Op::OpBitwiseOr, {shadow, writer_.number(place << kOriginBits)});
  return writer_.select(lacks_place, stamped, shadow);
}

Shadow Shadows::from_origin(const Origin& origin, uint32_t scalars) {
  Shadow shadow(scalars, kClean);
  if (origin.first == 0) return shadow;
  for (uint32_t n = 0; n < scalars; ++n) {
    const uint32_t scalar = n % origin.count();
    if (!origin.excused_members.contains(origin.member_at(scalar))) shadow[n] = writer_.number(origin.first + scalar);
  }
  return shadow;
}

Id Shadows::mirror_type(const Type& type) {
  if (type.is_scalar()) return writer_.uint_type();
  if (type.is_vector()) return writer_.vector_type(writer_.uint_type(), type.length);
  if (const auto found = mirror_types_.find(type.id); found != mirror_types_.end()) return found->second;
  Words parts;
  for (const Type* part : type.parts) parts.push_back(mirror_type(*part));
  return mirror_types_[type.id] =
             type.is_struct() ? writer_.declare_distinct(spv::Op::OpTypeStruct, parts)
                              : writer_.declare(spv::Op::OpTypeArray, 0, {parts[0], writer_.number(type.length)});
}

Id Shadows::compose(const Type& type, std::span<const Id> shadow, const Composer& composer) {
  if (type.is_scalar()) return operand(shadow[0]);
  if (std::ranges::count(shadow, kClean) == std::ssize(shadow)) return writer_.zero(mirror_type(type));
  Words parts;
  for (uint32_t n = 0; n < type.length; ++n) {
    parts.push_back(compose(type.part(n), shadow.first(type.part(n).scalars), composer));
    shadow = shadow.subspan(type.part(n).scalars);
  }
  return composer(mirror_type(type), parts);
}

Id Shadows::to_mirror(const Type& type, std::span<const Id> shadow) {
  return compose(type, shadow, [&](Id mirror, const Words& parts) {
    return writer_.emit(spv::Op::OpCompositeConstruct, mirror, parts);
  });
}

Id Shadows::to_constant_mirror(const Type& type, std::span<const Id> shadow) {
  return compose(type, shadow, [&](Id mirror, const Words& parts) {
    return writer_.declare(spv::Op::OpConstantComposite, mirror, parts);
  });
}

Shadow Shadows::from_mirror(const Type& type, Id mirror) {
  if (type.is_scalar()) return {mirror};
  Shadow shadow;
  for (uint32_t n = 0; n < type.length; ++n) {
    const Id part = writer_.emit(spv::Op::OpCompositeExtract, mirror_type(type.part(n)), {mirror, n});
    std::ranges::copy(from_mirror(type.part(n), part), std::back_inserter(shadow));
  }
  return shadow;
}

}  // namespace kiln::cli::run::check

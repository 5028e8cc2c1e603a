// Wild indices and races. origins.cpp has the findings that shadows bring.
#include "cli/run/check/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/wording.h"

namespace kiln::cli::run::check {
namespace {

/// Removes the lowest bits from the fields, and returns them.
uint32_t take_bits(uint64_t& fields, uint32_t bits) {
  const auto value = static_cast<uint32_t>(fields & ((uint64_t{1} << bits) - 1));
  fields >>= bits;
  return value;
}

/// Without lines, the copies that unrolling has made of one access can only be known by their function.
bool may_be_one_line(Place a, Place b) {
  const bool lack_lines = a.inst->line.number() == 0 && b.inst->line.number() == 0;
  return lack_lines ? a.source == b.source && a.inst->function == b.inst->function : is_same_place(a, b);
}

struct Racer {
  const SharedAccess* access = nullptr;
  uint32_t invocation = 0;
};

std::string describe_racer(const Racer& racer, const std::string& object) {
  constexpr std::string_view kVerbs[] = {"reads", "writes", "atomically accesses"};
  const std::string invocation = describe_point(racer.invocation, racer.access->place.source->workgroup_size);
  return fmt::format("invocation {} {} {}", invocation, kVerbs[word(racer.access->kind)], object);
}

std::string describe_race(const Pipeline& pipeline, const Racer& first, const Racer& second, uint32_t workgroup,
                          uint32_t scalar) {
  const SharedAccess& access = *first.access;
  const Source& source = *access.place.source;
  const Leaf leaf = find_leaf(source.module, source.name_of(access.variable), source.types.pointee_of(access.variable),
                              scalar - access.first_scalar);
  const std::string text = fmt::format("race on shared memory: {} and {} with no barrier between, in workgroup {}",
                                       describe_racer(first, "`" + leaf.path + "`"), describe_racer(second, "it"),
                                       describe_point(workgroup, pipeline.job.groups));
  const std::string error = diagnose(pipeline, access.place, "error", text);
  if (is_same_place(access.place, second.access->place)) return error;
  return error + diagnose(pipeline, second.access->place, "note", describe_racer(second, "it here"));
}

}  // namespace

std::vector<Finding> find_wild_indices(const Report& report) {
  std::vector<Finding> findings;
  std::vector<const IndexCheck*> told;
  for (const IndexCheck& check : report.catalog.index_checks) {
    std::optional<uint64_t> fields = report.finding(check.slot);
    const auto is_alike = [&](const IndexCheck* other) {
      return other->array == check.array && may_be_one_line(other->place, check.place);
    };
    if (!fields || std::ranges::any_of(told, is_alike)) continue;
    told.push_back(&check);
    const uint32_t bits = take_bits(*fields, 32);
    const int64_t index = check.is_signed ? int64_t{static_cast<int32_t>(bits)} : bits;
    const auto length = static_cast<uint32_t>(report.finding(check.slot + 1).value_or(0));
    const std::string unnamed = check.is_vector ? "a vector" : "an array";
    const std::string text = fmt::format(
        "index {} is out of range for {}, which has {} {}{}, {}", index,
        check.array.empty() ? unnamed : "`" + check.array + "`", length, check.is_vector ? "component" : "element",
        length == 1 ? "" : "s", describe_invocation(report.pipeline, *check.place.source, take_bits(*fields, 32)));
    findings.push_back({check.place, diagnose(report.pipeline, check.place, "error", text)});
  }
  return findings;
}

std::vector<Finding> find_races(const Report& report) {
  std::vector<Finding> findings;
  std::vector<std::pair<const SharedAccess*, const SharedAccess*>> told;
  for (const SharedAccess& access : report.catalog.shared_accesses) {
    std::optional<uint64_t> fields = report.finding(access.slot);
    if (!fields) continue;
    const uint32_t scalar = take_bits(*fields, kScalarBits);
    Racer first{.invocation = take_bits(*fields, kInvocationBits)};
    first.access = &report.catalog.shared_accesses.at(take_bits(*fields, kAccessBits));
    Racer second{&access, take_bits(*fields, kInvocationBits)};
    // Either access may be the one that notices, so they are told in the order of the source.
    if (second.access < first.access) std::swap(first, second);
    const auto is_alike = [&](const auto& other) {
      return other.first->variable == access.variable && is_same_place(other.first->place, first.access->place) &&
             is_same_place(other.second->place, second.access->place);
    };
    if (std::ranges::any_of(told, is_alike)) continue;
    told.emplace_back(first.access, second.access);
    const std::string text = describe_race(report.pipeline, first, second, take_bits(*fields, kWorkgroupBits), scalar);
    findings.push_back({first.access->place, text, {&access.place.source->module[access.variable]}});
  }
  return findings;
}

}  // namespace kiln::cli::run::check

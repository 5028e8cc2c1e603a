// The findings that shadows bring: unset values and NaNs that have reached a sink.
#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/findings.h"
#include "cli/run/check/wording.h"

namespace kiln::cli::run::check {
namespace {

/// The first time that a scalar of an origin reached a sink.
struct Arrival {
  uint32_t scalar = 0;
  uint32_t invocation = 0;
  Place stamp;  // Without an instruction if the shadow had no place.
  const Sink* sink = nullptr;
};

std::vector<Arrival> arrivals_from(const Report& report, const Origin& origin) {
  std::vector<Arrival> arrivals;
  for (uint32_t scalar = 0; scalar < origin.count(); ++scalar) {
    const std::optional<uint64_t> fields = report.finding(kFirstOriginSlot + origin.first + scalar);
    if (!fields) continue;
    const Place stamp = report.catalog.places.at(static_cast<uint16_t>(*fields >> kOriginBits));
    const Sink& sink = report.catalog.sinks.at(static_cast<uint16_t>(*fields));
    arrivals.push_back({scalar, static_cast<uint32_t>(*fields >> 32), stamp, &sink});
  }
  return arrivals;
}

/// "`cause`, and reaches the colour at pixel (3, 7)", with a note on the sink if that is elsewhere.
Finding tell_arrival(const Pipeline& pipeline, Place place, std::string_view severity, const std::string& cause,
                     const Arrival& arrival, std::string_view advice = "") {
  const Sink& sink = *arrival.sink;
  const Place sink_place = sink.place.inst != nullptr ? sink.place : place;
  const std::string where = describe_invocation(pipeline, *sink_place.source, arrival.invocation);
  std::string text =
      diagnose(pipeline, place, severity, fmt::format("{} reaches {} {}{}", cause, sink.what, where, advice));
  if (!is_same_place(place, sink_place))
    text += diagnose(pipeline, sink_place, "note", fmt::format("it reaches {} here", sink.what));
  return {place, text};
}

/// glslang passes an `out` parameter in a variable of this name, and copies it to the argument after the call.
Id parameter_behind(const Source& source, Id variable) {
  const auto use = source.uses.find(variable);
  return source.module.name(variable) == "param" && use != source.uses.end() ? use->second.parameter : 0;
}

/// The variable if all of it has arrived, and otherwise the components of the first vector of which any have.
std::string name_scalars(const Pipeline& pipeline, const Origin& origin, Place place,
                         std::span<const Arrival> arrivals) {
  const Source& source = *origin.place.source;
  const Id variable = origin.place.inst->result;
  const Id parameter = parameter_behind(source, variable);
  const std::string name = source.name_of(parameter != 0 ? parameter : variable) + (origin.is_element ? "[]" : "");
  if (origin.type == nullptr || (arrivals.size() == origin.count() && !name.empty())) return name;

  const Leaf leaf = find_leaf(source.module, name, *origin.type, arrivals[0].scalar);
  const bool is_colour =
      is_spelled_as_colour(pipeline, place, leaf) || (arrivals[0].stamp.inst == nullptr && arrivals[0].sink->is_colour);
  std::string components;
  for (const Arrival& arrival : arrivals) {
    const uint32_t component = arrival.scalar - leaf.first_scalar;
    if (component < leaf.scalars) components += (is_colour ? "rgba" : "xyzw")[component];
  }
  return components.size() == leaf.scalars ? leaf.path : leaf.path + "." + components;
}

std::string describe_unset(const Pipeline& pipeline, const Origin& origin, Place place,
                           std::span<const Arrival> arrivals) {
  const Source& source = *origin.place.source;
  const Instruction& inst = *origin.place.inst;
  const auto name_function = [&](Id function) {
    const std::string name = source.module.name(function);
    return name.empty() ? fmt::format("%{}", function) : name;
  };
  if (origin.kind == Origin::Kind::Undefined) return fmt::format("%{} is an undefined value, and", inst.result);
  if (origin.kind == Origin::Kind::MissingReturn)
    return fmt::format("`{}` ends without returning a value, and its result", name_function(inst.function));

  const std::string name = "`" + name_scalars(pipeline, origin, place, arrivals) + "`";
  if (const Id parameter = parameter_behind(source, inst.result)) {
    return fmt::format("{}, an out parameter of `{}`, is read before it is set, and", name,
                       name_function(source.module[parameter].function));
  }
  if (arrivals[0].stamp.inst == nullptr) return name + " is left unset, and";
  if (place.source != &source)
    return fmt::format("{} is read though the {} has not set it, and", name, describe_stage(source.stage));
  if (source.storage_of(inst.result) == spv::StorageClass::Input)
    return name + " is read though no earlier stage sets it, and";
  return name + " is read before it is set, and";
}

/// For the two cases in which the source alone does not show what is wrong.
std::string_view advice_on(const Origin& origin, const Arrival& first) {
  const Source& source = *origin.place.source;
  const bool is_output = origin.kind == Origin::Kind::Variable &&
                         source.storage_of(origin.place.inst->result) == spv::StorageClass::Output;
  if (is_output && source.stage == Stage::Geometry) return "; every output is unset again after EmitVertex()";
  // A shader that never sets the last channels of a colour is often meant for a target without them.
  const bool is_left_unset = origin.type != nullptr && first.stamp.inst == nullptr && first.sink->is_colour;
  if (!is_left_unset || first.scalar % origin.type->without_arrays().scalars == 0) return "";
  return "; if the real target has fewer channels, give its --format";
}

}  // namespace

std::vector<Finding> find_unset_values(const Report& report) {
  std::vector<Finding> findings;
  for (const Origin& origin : report.catalog.origins) {
    const auto place_of = [&](const Arrival& arrival) {
      if (origin.kind == Origin::Kind::MissingReturn) return origin.place;
      if (arrival.stamp.inst != nullptr) return arrival.stamp;
      return arrival.sink->place.inst != nullptr ? arrival.sink->place : origin.place;
    };
    for (std::vector<Arrival> rest = arrivals_from(report, origin); !rest.empty();) {
      const Place place = place_of(rest[0]);
      const uint32_t member = origin.member_at(rest[0].scalar);
      const auto others = std::stable_partition(rest.begin(), rest.end(), [&](const Arrival& other) {
        return is_same_place(place_of(other), place) && origin.member_at(other.scalar) == member;
      });
      const std::string cause = describe_unset(report.pipeline, origin, place, {rest.begin(), others});
      findings.push_back(tell_arrival(report.pipeline, place, "error", cause, rest[0], advice_on(origin, rest[0])));
      findings.back().culprit = {origin.place.inst, member};
      rest.erase(rest.begin(), others);
    }
  }
  return findings;
}

std::optional<Finding> find_first_nan(const Report& report) {
  const auto order = [](const Origin& origin, const Arrival& arrival) {
    return std::pair(pipeline_position(origin.place.source->stage), arrival.invocation);
  };
  const Origin* first = nullptr;
  Arrival arrival;
  for (const Origin& origin : report.catalog.origins) {
    for (const Arrival& other : arrivals_from(report, origin)) {
      if (first != nullptr && order(*first, arrival) <= order(origin, other)) continue;
      first = &origin;
      arrival = other;
    }
  }
  if (first == nullptr) return std::nullopt;
  const std::string cause =
      describe_operation(first->place) + (first->kind == Origin::Kind::MadeNan
                                              ? " makes a NaN, which"
                                              : " is given a NaN from an input or a constant, which");
  Finding finding = tell_arrival(report.pipeline, first->place, "warning", cause, arrival);
  if (arrival.stamp.inst != nullptr)
    finding.text += diagnose(report.pipeline, arrival.stamp, "note", "on the way it becomes an arbitrary number here");
  return finding;
}

}  // namespace kiln::cli::run::check

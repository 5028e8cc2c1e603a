#include "cli/run/inputs/requests.h"

#include <fmt/core.h>

#include <filesystem>

#include "api/spelling.h"
#include "cli/run/shader/listing.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

struct ActionRule {
  std::string_view takes;
  bool (*fits)(const Variable& variable);
};

using Kind = Variable::Kind;
using Any = const Variable&;

/// By Action.
constexpr auto kActionRules = std::to_array<ActionRule>({
    {"a resource, a member, an input or an output",
     [](Any each) { return each.kind != Kind::Sampler && each.kind != Kind::Constant; }},
    {"a resource, a member or an input",
     [](Any each) { return each.kind != Kind::Sampler && each.kind != Kind::Constant && !each.is_target(); }},
    {"an image", [](Any each) { return each.kind == Kind::Image; }},
    {"a resource, a member or an output", [](Any each) { return each.has_members() || each.has_texels(); }},
    {"a resource, a member or an output", [](Any each) { return each.has_members() || each.has_texels(); }},
    {"a block, a member, an input or a constant",
     [](Any each) { return each.has_members() || each.kind == Kind::Input || each.kind == Kind::Constant; }},
    {"a push constant", [](Any each) { return each.kind == Kind::PushConstants; }},
    {"an image or an array of no fixed length",
     [](Any each) { return each.has_members() || (each.has_texels() && !each.is_target()); }},
    {"an image or an output", [](Any each) { return each.has_texels() && each.kind != Kind::Depth; }},
    {"a sampler",
     [](Any each) {
       return each.kind == Kind::Sampler || each.descriptor == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
     }},
    {"an input", [](Any each) { return each.kind == Kind::Input; }},
});

std::string explain_no_match(const Interface& interface, const Assignment& assignment, const ActionRule& rule) {
  const std::string_view name = assignment.name;
  if (!find_named(interface, name, [](Any) { return true; }).empty())
    return fmt::format("{} takes {}, which '{}' is not", assignment.option, rule.takes, name);
  // A suggestion for the first part that is wrong helps more than one for the whole path.
  const std::vector<std::string_view> known = known_names(interface);
  const std::string_view first = name.substr(0, name.find_first_of(".["));
  if (std::ranges::count(known, first) != 0)
    return fmt::format("{}: '{}' has no '{}'", assignment.option, first, name.substr(first.size()));
  const std::string message = api::unknown_name("name", first, known);
  return fmt::format("{}: {}", assignment.option, message.substr(0, message.find("; choose from")));
}

Named look_up(const Interface& interface, const Assignment& assignment) {
  const ActionRule& rule = kActionRules[static_cast<size_t>(assignment.action)];
  const std::vector<Named> found = find_named(interface, assignment.name, rule.fits);
  if (found.empty()) fail_with_listing(interface, explain_no_match(interface, assignment, rule));
  if (found.size() == 1) return found.front();
  std::string choices;
  for (const Named& each : found) {
    const Variable& variable = *each.variable;
    const bool is_member = each.place.type != &variable.type && !assignment.name.starts_with(variable.name());
    choices += choices.empty() ? "" : " or ";
    choices += is_member ? variable.name() + "." + assignment.name : variable.names.back();
  }
  fail_with_listing(interface, fmt::format("{}: '{}' could be {}", assignment.option, assignment.name, choices));
}

/// It follows from the shader alone. Were a file's presence to decide, a command would change its meaning when
/// repeated.
Action direction_of(const Interface& interface, const Request& request) {
  const Access access = access_to(interface, request.variable->memory);
  return request.variable->is_target() || (access.writes && !access.reads) ? Action::Save : Action::Load;
}

/// Whoever binds a missing file to a resource that is updated in place probably meant it for the result.
void check_bound_file(const Interface& interface, const Request& request) {
  if (request.option != "--bind" || request.action != Action::Load) return;
  std::error_code ignored;
  if (access_to(interface, request.variable->memory).writes && !std::filesystem::exists(request.value, ignored)) {
    frontend::fail({request.value}, fmt::format("there is no such file; the shader may read '{0}', so --bind loads "
                                                "it. To write it, use --save {0}={1}",
                                                request.name, request.value));
  }
}

/// Whether the command line names another file for the same thing as the run file does, in the same direction.
bool overrules(const Request& typed, const Request& stored) {
  const auto loads = [](const Request& each) { return each.action == Action::Load || each.action == Action::Layer; };
  const bool both_save = typed.action == Action::Save && stored.action == Action::Save;
  const bool is_same_part = typed.variable->memory == stored.variable->memory && typed.element == stored.element &&
                            typed.place.offset == stored.place.offset &&
                            end_of(typed.place, 1) == end_of(stored.place, 1);
  return !typed.is_from_run_file && stored.is_from_run_file && is_same_part &&
         (both_save || (loads(typed) && loads(stored)));
}

}  // namespace

void Request::blame(const std::function<void()>& work) const {
  try {
    work();
  } catch (const frontend::SourceError&) {
    throw;
  } catch (const Error& error) {
    const bool has_file = action == Action::Load || action == Action::Layer || action == Action::Save;
    frontend::fail({has_file ? value : "kiln"}, fmt::format("{} {}: {}", option, name, error.what()));
  }
}

std::vector<Request> resolve_requests(const Interface& interface, const RunSettings& settings,
                                      const std::string& output) {
  std::vector<Request> requests;
  for (const Assignment& assignment : settings.assignments) {
    Request request{assignment, look_up(interface, assignment)};
    if (request.action == Action::Push) request.action = Action::Set;
    if (request.action == Action::Bind) request.action = direction_of(interface, request);
    std::erase_if(requests, [&](const Request& earlier) { return overrules(request, earlier); });
    requests.push_back(std::move(request));
  }
  for (const Request& request : requests) check_bound_file(interface, request);
  if (output.empty()) return requests;
  const Variable* variable = main_output(interface);
  if (variable == nullptr)
    fail_with_listing(interface, "-o needs a colour output, or exactly one resource that is written; see --save");
  requests.push_back({{Action::Save, "-o for", variable->name(), output}, {variable, {}, {&variable->type}}});
  return requests;
}

Access access_to(const Interface& interface, size_t memory) {
  Access access;
  for (const Variable& variable : interface.variables) {
    if (variable.memory == memory) access |= variable.access;
  }
  return access;
}

const Variable* main_output(const Interface& interface) {
  const Variable* colour = nullptr;
  std::map<size_t, const Variable*> written;
  for (const Variable& each : interface.variables) {
    if (each.kind == Kind::Output && (!colour || each.channels[0].location < colour->channels[0].location))
      colour = &each;
    if (each.has_descriptor() && each.access.writes) written.emplace(each.memory, &each);
  }
  return colour != nullptr || written.size() != 1 ? colour : written.begin()->second;
}

void fail_with_listing(const Interface& interface, const std::string& cause) {
  const std::string listing = list_interface(interface);
  frontend::fail({"kiln"}, fmt::format("{}\nThe pipeline has:\n{}", cause, listing.substr(0, listing.size() - 1)));
}

}  // namespace kiln::cli::run

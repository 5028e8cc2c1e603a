#include "cli/run/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/spelling.h"
#include "cli/arguments.h"
#include "cli/report/limits.h"
#include "cli/run/option_values.h"

namespace kiln::cli::run {
namespace {

using Text = const std::string&;

constexpr uint32_t kMaxFrameSize = 16384;
constexpr uint32_t kMaxGroups = 65535;
constexpr uint32_t kMaxVertices = 1 << 26;
constexpr uint32_t kMaxPatchPoints = 32;

/// In the order of VkPrimitiveTopology.
constexpr auto kTopologies =
    std::to_array<std::string_view>({"points", "lines", "line-strip", "triangles", "triangle-strip", "triangle-fan"});

void assign(RunSettings& settings, Action action, const char* option, Text text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    bad_input(fmt::format("{} takes a name in the shader, an equals sign and a value, not '{}'", option, text));
  settings.assignments.push_back({action, option, text.substr(0, equals), text.substr(equals + 1)});
}

void set_size(RunSettings& settings, Text text) {
  if (text.find('=') != std::string::npos) return assign(settings, Action::Size, "--size", text);
  settings.size = parse_extent("--size", text, kMaxFrameSize);
  if (split(text, "xX,").size() != 2) bad_input(fmt::format("--size takes WIDTHxHEIGHT or NAME=SIZE, not '{}'", text));
}

void set_topology(RunSettings& settings, Text text) {
  const auto* found = std::ranges::find(kTopologies, text);
  if (found == kTopologies.end()) bad_input(api::unknown_name("topology", text, kTopologies));
  settings.topology = static_cast<uint32_t>(found - kTopologies.begin());
}

void set_background(RunSettings& settings, Text text) {
  const std::vector<std::string_view> parts = split(text, ",");
  bool is_colour = parts.size() == 3 || parts.size() == 4;
  for (size_t i = 0; is_colour && i < parts.size(); ++i) {
    const auto [end, error] = std::from_chars(parts[i].begin(), parts[i].end(), settings.background[i]);
    is_colour = error == std::errc() && end == parts[i].end();
  }
  if (!is_colour) bad_input(fmt::format("--background takes three or four numbers, as in 0,0,0,1, not '{}'", text));
}

/// The command line comes after a run file, and overrules it.
void add_limit(RunSettings& settings, Text text) {
  const Limit limit = parse_run_limit(text);
  std::erase_if(settings.limits, [&](const Limit& other) { return other.key.name == limit.key.name; });
  settings.limits.push_back(limit);
}

constexpr auto kRunOptions = std::to_array<RunOption>({
    {"--bind", "NAME=FILE", "A file for a resource: saved if the shader only writes it, and else loaded",
     [](RunSettings& settings, Text text) { assign(settings, Action::Bind, "--bind", text); }},
    {"--load", "NAME=FILE", "A resource's contents before the run",
     [](RunSettings& settings, Text text) { assign(settings, Action::Load, "--load", text); }},
    {"--layer", "NAME=FILE", "The next layer, face or slice of an image",
     [](RunSettings& settings, Text text) { assign(settings, Action::Layer, "--layer", text); }},
    {"--save", "NAME=FILE", "Write a resource, a fragment output or `depth` after the run",
     [](RunSettings& settings, Text text) { assign(settings, Action::Save, "--save", text); }},
    {"--print", "NAME", "Print a resource or a member after the run, by its GLSL types",
     [](RunSettings& settings, Text text) {
       settings.assignments.push_back({Action::Print, "--print", text});
     }},
    {"--set", "NAME=VALUE", "A block member, an input or a specialization constant: 2.5, 1,0,0 or JSON",
     [](RunSettings& settings, Text text) { assign(settings, Action::Set, "--set", text); }},
    {"--push", "NAME=VALUE", "The same, for a push constant",
     [](RunSettings& settings, Text text) { assign(settings, Action::Push, "--push", text); }},
    {"--size", "[NAME=]WxH", "The frame (default: the first image's, or 256x256); or one image's or array's size",
     set_size},
    {"--groups", "X[,Y[,Z]]", "Workgroups (default: enough for the image that is written, or the longest array)",
     [](RunSettings& settings, Text text) { settings.groups = parse_extent("--groups", text, kMaxGroups); }},
    {"--format", "NAME=FORMAT", "An image's or output's format, such as rgba16f, srgb8_alpha8 or R8G8_UNORM",
     [](RunSettings& settings, Text text) { assign(settings, Action::Format, "--format", text); }},
    {"--sampler", "NAME=MODES",
     "Of linear, nearest, repeat, mirror, clamp, border and no-mips (default: linear,repeat)",
     [](RunSettings& settings, Text text) { assign(settings, Action::Sampler, "--sampler", text); }},
    {"--mesh", "FILE", "Vertices from a glTF, .glb or OBJ file (default: a square that fills the frame)",
     [](RunSettings& settings, Text text) { settings.mesh = text; }},
    {"--attribute", "NAME=KIND", "What an input gets of the mesh, where its name does not say: position, normal, uv...",
     [](RunSettings& settings, Text text) { assign(settings, Action::Attribute, "--attribute", text); }},
    {"--indices", "FILE", "Indices for vertices that are bound from buffers",
     [](RunSettings& settings, Text text) { settings.indices = text; }},
    {"--vertices", "N", "How many vertices to draw (default: all, or 3 if the shader has no inputs)",
     [](RunSettings& settings, Text text) { settings.vertices = parse_count("--vertices", text, kMaxVertices); }},
    {"--instances", "N", "How many instances to draw (default: 1)",
     [](RunSettings& settings, Text text) { settings.instances = parse_count("--instances", text, kMaxVertices); }},
    {"--topology", "points|lines|line-strip|triangles|triangle-strip|triangle-fan",
     "(default: triangles, or what the geometry shader takes)", set_topology},
    {"--patch", "N", "Vertices in a patch (default: as many as the control shader outputs)",
     [](RunSettings& settings, Text text) { settings.patch_points = parse_count("--patch", text, kMaxPatchPoints); }},
    {"--background", "R,G,B[,A]", "The colour where nothing is drawn (default: 0,0,0,1)", set_background},
    {"--profile", "FILE", "Write what each line cost: a page; or .json; or .txt or - for text",
     [](RunSettings& settings, Text text) { settings.profile = text; }},
    {"--stats", "FILE", "Write statistics with the executed figures, for `kiln report`",
     [](RunSettings& settings, Text text) { settings.statistics = text; }},
    {"--budget", "NAME=N", "Fail beyond a limit, such as max_executed_cycles=5000000 or max_vgprs=64", add_limit},
    {"--instruction-limit", "N", "Take a workgroup or wave that executes more for endless (default: 10000000)",
     [](RunSettings& settings, Text text) {
       settings.instruction_limit = parse_count("--instruction-limit", text, UINT32_MAX);
     }},
    {"--no-checks", "", "Do not look for unset values, indices out of range, races and NaNs",
     [](RunSettings& settings, Text) { settings.checks = false; }},
    {"--list", "", "Only list what the shaders have, by the names that these options take",
     [](RunSettings& settings, Text) { settings.list = true; }},
    {"--system-driver", "", "Run on this machine's Vulkan driver, with its compiler, to compare results",
     [](RunSettings& settings, Text) { settings.system_driver = true; }},
});

}  // namespace

std::span<const RunOption> run_options() { return kRunOptions; }

RunSettings read_settings(const Arguments& arguments) {
  RunSettings settings;
  for (const auto& [name, value] : arguments.run_options) {
    const RunOption& option = *std::ranges::find(kRunOptions, name, &RunOption::name);
    if (value.empty() && !option.value_name.empty()) bad_input(fmt::format("{} is empty", name));
    option.apply(settings, value);
  }
  return settings;
}

void check_run(const Arguments& arguments) {
  const RunSettings settings = read_settings(arguments);
  if (!settings.mesh.empty() && !settings.indices.empty()) bad_input("a --mesh has its own --indices");
  if (settings.system_driver && settings.needs_profile())
    bad_input("--profile, --stats and --budget need the simulator, so they exclude --system-driver");
  if (std::ranges::count(std::array{settings.profile, settings.statistics, arguments.output}, "-") > 1)
    bad_input("only one of -o, --profile and --stats can be standard output");
  if (arguments.inputs.empty() && arguments.shader_files.empty()) bad_input("FILE is required");
  Settings settled = arguments;
  settle_targets(settled);
  if (settled.targets.size() > 1) bad_input("run takes one --target");
}

}  // namespace kiln::cli::run

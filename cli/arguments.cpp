#include "cli/arguments.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <thread>
#include <utility>

#include "api/kiln.h"
#include "api/spelling.h"
#include "cli/check_arguments.h"
#include "cli/glslc/flags.h"
#include "cli/glslc/spelling.h"
#include "cli/input/shader_file.h"
#include "cli/input/specialization.h"
#include "cli/manual/commands.h"
#include "cli/run/options.h"
#include "cli/store/cache.h"

namespace kiln::cli {
namespace {

constexpr unsigned kMaxThreads = 1024;

using Handler = std::function<void(const std::string&)>;

/// An option with one value, which may be given many times.
CLI::Option* add_handler(CLI::App& app, std::string_view name, std::string_view value_name, std::string_view help,
                         const Handler& handler) {
  const auto handle_each = [handler](const CLI::results_t& values) {
    std::ranges::for_each(values, handler);
    return true;
  };
  return app.add_option(std::string(name), CLI::callback_t(handle_each), std::string(help))
      ->type_name(std::string(value_name))
      ->take_all();
}

CLI::Option* add_text(CLI::App& app, std::string_view name, std::string_view value_name, std::string_view help,
                      std::string& text) {
  return add_handler(app, name, value_name, help, [&text, name](const std::string& value) {
    if (value.empty()) bad_input(fmt::format("{} is empty", name));
    text = value;
  });
}

CLI::Option* add_list(CLI::App& app, std::string_view name, std::string_view value_name, std::string_view help,
                      std::vector<std::string>& list) {
  return add_handler(app, name, value_name, help, [&list](const std::string& value) { list.push_back(value); });
}

void add_flag(CLI::App& app, std::string_view name, std::string_view help, const std::function<void()>& handler) {
  app.add_flag_callback(std::string(name), handler, std::string(help));
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const char* name, const char* help) {
  return *app.add_subcommand(name, help)->callback([&arguments, command] { arguments.command = command; });
}

CLI::Option* add_input(CLI::App& app, Arguments& arguments, std::string_view name, std::string_view help) {
  return add_list(app, name, "", help, arguments.inputs)->required();
}

void add_specialization(Arguments& arguments, const std::string& text) {
  const api::Specialization value = parse_specialization(text);
  std::erase_if(arguments.specializations, [&](const api::Specialization& other) { return other.id == value.id; });
  arguments.specializations.push_back(value);
}

void set_state(Arguments& arguments, const std::string& text) {
  if (text.empty()) bad_input("--state is empty");
  const bool is_json = text.starts_with('{') && text.ends_with('}');
  arguments.state_file = is_json ? "" : text;
  arguments.state_text = is_json ? text : "";
}

Shard parse_shard(std::string_view text) {
  const auto number = [](std::string_view digits) {
    unsigned value = 0;
    const char* end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : 0;
  };
  const size_t slash = text.find('/');
  const unsigned index = number(text.substr(0, slash));
  const unsigned count = slash == std::string_view::npos ? 0 : number(text.substr(slash + 1));
  if (index == 0 || index > count) bad_input(fmt::format("--shard takes I/N with I from 1 to N, not '{}'", text));
  return {index - 1, count};
}

Stage parse_stage(const std::string& name) {
  const std::optional<Stage> stage = find_stage(name);
  if (!stage) bad_input(api::unknown_name("stage", name, kStageNames));
  return *stage;
}

/// `names` are in the order of the enumeration.
template <class Format>
Format parse_format(const std::string& name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) bad_input(api::unknown_name("format", name, names));
  return static_cast<Format>(found - names.begin());
}

/// A row of a table of options, which is a flag if it names no value.
void add_row(CLI::App& app, const auto& row, const Handler& apply) {
  if (row.value_name.empty()) {
    add_flag(app, row.name, row.help, [apply] { apply(""); });
  } else {
    add_handler(app, row.name, row.value_name, row.help, apply);
  }
}

void add_shader_options(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Shaders");
  add_list(app, "-D", "NAME[=VALUE]", "Define a GLSL macro", arguments.glsl.defines);
  add_list(app, "-I", "DIR", "Look for GLSL includes here", arguments.glsl.include_folders);
  add_handler(app, "--stage", "STAGE", "vert, tesc, tese, geom, frag or comp, where a file's name does not say",
              [&](const std::string& name) { arguments.stage = parse_stage(name); });
  add_text(app, "--entry", "NAME", "The entry point, in SPIR-V that has several", arguments.entry_point);
  add_handler(app, "--spec", "ID=VALUE", "Set a specialization constant",
              [&](const std::string& text) { add_specialization(arguments, text); });
  add_handler(app, "--state", "FILE.json", "Pipeline state, or its JSON; what it leaves out is inferred",
              [&](const std::string& text) { set_state(arguments, text); });
  add_handler(app, "--target-env", "ENV", "vulkan1.0 to vulkan1.4 (default: vulkan1.3), or spv1.0 to spv1.6",
              [&](const std::string& name) { set_environment(arguments, name); });
  add_flag(app, "--no-validate", "Check neither the SPIR-V nor the stages' interfaces",
           [&] { arguments.validate = false; });
  for (const GlslcFlag& flag : glslc_flags()) {
    add_row(app, flag, [&](const std::string& value) { flag.apply(arguments, value); });
  }
}

void add_back_end_options(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Code");
  for (const api::OptionSpelling& spelling : api::option_spellings()) {
    const auto apply = [&](const std::string& value) {
      spelling.apply(arguments.options, value);
      arguments.glsl.debug_info = arguments.options.debug_info;
    };
    if (spelling.name == "--target") {
      add_list(app, spelling.name, spelling.value_name, spelling.help, arguments.targets)->delimiter(',');
    } else {
      add_row(app, spelling, apply);
    }
  }
}

/// Those of the back end's options that mean something to a single pass.
void add_machine_options(CLI::App& app, Arguments& arguments) {
  add_list(app, "--target", "CHIP", "The chip whose passes and costs to use", arguments.targets);
  for (const std::string_view name : {"--wave", "--max-vgprs", "--max-sgprs", "--force-spill"}) {
    const api::OptionSpelling& spelling = *std::ranges::find(api::option_spellings(), name, &api::OptionSpelling::name);
    add_row(app, spelling, [&](const std::string& value) { spelling.apply(arguments.options, value); });
  }
}

void add_build_options(CLI::App& app, Arguments& arguments) {
  add_text(app, "--stats", "FILE", "Write a JSON line for each pipeline and target", arguments.statistics_file);
  add_flag(app, "--MD", "Write a Make rule beside each output, as OUTPUT.d",
           [&] { arguments.write_dependencies = true; });
  add_text(app, "--MF", "FILE", "Write the Make rules to this file", arguments.dependency_file);
  add_text(app, "--MT", "TARGET", "Make one rule, for this target", arguments.dependency_target);
  add_flag(app, "--MP", "Add an empty rule for each input, so that Make survives its deletion",
           [&] { arguments.phony_dependencies = true; });
  add_handler(app, "--budget", "KEY=N", "Fail beyond a limit, such as max_vgprs=64, min_waves=8 or max_spills=0",
              [&](const std::string& text) { parse_limit(text, arguments.budget); });
  add_text(app, "--cache", "DIR", "Keep results here, for other folders, checkouts and processes",
           arguments.cache_folder);
  add_handler(app, "--cache-size", "SIZE", "The cache's limit, such as 500M (default: 1G)",
              [&](const std::string& text) { arguments.cache_bytes = parse_size(text); });
  add_shader_options(app, arguments);
  add_back_end_options(app, arguments);
}

void add_pipeline_options(CLI::App& app, Arguments& arguments) {
  add_handler(app, "--shader", "[STAGE][:ENTRY]=FILE", "A file with a stage or an entry point of its own",
              [&](const std::string& text) { arguments.shader_files.push_back(parse_shader_file(text)); });
  add_handler(app, "--fshader-stage", "STAGE", "The stage of the files that follow", parse_stage);
  add_text(app, "--name", "NAME", "The pipeline's name (default: the first file's)", arguments.pipeline_name);
}

/// What decides which pipelines a folder has.
void add_choice_options(CLI::App& app, Arguments& arguments) {
  add_list(app, "--include", "PATTERN", "Take only the files, folders or pipelines that match, as in 'post/*'",
           arguments.filter.included);
  add_list(app, "--exclude", "PATTERN", "Leave out those that match", arguments.filter.excluded);
  add_flag(app, "--prefer-spirv", "Of x.frag and x.frag.spv, take the SPIR-V", [&] { arguments.prefer_spirv = true; });
  add_flag(app, "--pair-by-name", "Never pair shaders of different names by their interface",
           [&] { arguments.pair_by_name = true; });
  add_flag(app, "-q,--quiet", "Print only errors and warnings", [&] { arguments.quiet = true; });
}

void add_threads(CLI::App& app, Arguments& arguments) {
  arguments.threads = std::max(std::thread::hardware_concurrency(), 1U);
  app.add_option("-j,--jobs", arguments.threads, "Threads (default: one for each processor)")
      ->check(CLI::Range(1U, kMaxThreads).description(""))
      ->type_name("N")
      ->take_last();
}

void add_folder_options(CLI::App& app, Arguments& arguments) {
  add_threads(app, arguments);
  add_choice_options(app, arguments);
}

void add_compile(CLI::App& app, Arguments& arguments) {
  CLI::App& compile = add_command(app, arguments, Command::Compile, "compile", "Compile one pipeline from its stages");
  add_input(compile, arguments, "FILE", "x.vert, x.vert.glsl, x.spv or x.spvasm; - is standard input")
      ->required(false)
      ->expected(1, -1)
      ->allow_extra_args();
  add_pipeline_options(compile, arguments);
  add_flag(compile, "--show-inputs", "Print each file that was read", [&] { arguments.show_inputs = true; });
  add_text(compile, "-o", "FILE", "The ELF file; - is standard output", arguments.output);
  add_flag(compile, "-S", "Write assembly, by default to standard output", [&] { arguments.assembly = true; });
  add_flag(compile, "-E", "Only print the preprocessed GLSL", [&] { arguments.stop = Stop::AfterText; });
  add_flag(compile, "-M,--MM", "Only print the Make rule", [&] { arguments.stop = Stop::AfterRule; });
  add_flag(compile, "-c", "Accepted as glslc accepts it; Kiln never links", [] {});
  add_build_options(compile, arguments);
}

void add_bake(CLI::App& app, Arguments& arguments) {
  CLI::App& bake = add_command(app, arguments, Command::Bake, "bake",
                               "Compile the pipelines of a folder, a manifest or a capture that are not up to date");
  add_input(bake, arguments, "DIR|MANIFEST",
            "Or a Fossilize capture, x.foz. In a folder, files of one name are a pipeline")
      ->required(false);
  add_text(bake, "-o", "OUT", "Write OUT/<target>/<name>.elf", arguments.output)->required();
  add_folder_options(bake, arguments);
  add_flag(bake, "--table", "Print each pipeline's statistics", [&] { arguments.table = true; });
  add_flag(bake, "--force", "Build even what is up to date or cached", [&] { arguments.force = true; });
  add_flag(bake, "--prune", "Remove earlier bakes' outputs that this one lacks", [&] { arguments.prune = true; });
  add_flag(bake, "--watch", "Bake again whenever an input changes", [&] { arguments.watch = true; });
  add_flag(bake, "--list", "Only print the outputs' paths", [&] { arguments.list = true; });
  add_handler(bake, "--emit-ninja", "FILE", "Only write a Ninja file (default: OUT/build.ninja)",
              [&](const std::string& path) { arguments.ninja_file = path; })
      ->expected(0, 1);
  add_handler(bake, "--shard", "I/N", "Take every Nth pipeline, starting with the Ith",
              [&](const std::string& text) { arguments.shard = parse_shard(text); });
  bake.footer(
      "Examples:\n  kiln bake shaders -o baked\n  kiln bake shaders.json -o baked --cache ~/.cache/kiln --watch\n"
      "  kiln bake shaders.json -o baked --emit-ninja && ninja -C baked");
  add_build_options(bake, arguments);
}

void add_init(CLI::App& app, Arguments& arguments) {
  CLI::App& init =
      add_command(app, arguments, Command::Init, "init", "Write the manifest that bake infers for a folder");
  add_input(init, arguments, "DIR", "The folder of shaders");
  add_text(init, "-o", "FILE", "The manifest (default: DIR/kiln.json); - is standard output", arguments.output);
  add_flag(init, "--force", "Replace the file if it exists", [&] { arguments.force = true; });
  add_choice_options(init, arguments);
  add_list(init, "-D", "NAME[=VALUE]", "Define a GLSL macro, here and in the manifest", arguments.glsl.defines);
  add_list(init, "-I", "DIR", "Look for GLSL includes here, likewise", arguments.glsl.include_folders);
}

void add_analyze(CLI::App& app, Arguments& arguments) {
  CLI::App& analyze = *app.add_subcommand("analyze", "Explain a pipeline's cost, as an HTML page, text or JSON");
  analyze.callback([&] { arguments.page = arguments.options.debug_info = arguments.glsl.debug_info = true; });
  add_input(analyze, arguments, "FILE",
            "A pipeline's stages; for an overview, a folder, a manifest or a .jsonl of --stats")
      ->required(false)
      ->expected(1, -1)
      ->allow_extra_args();
  add_pipeline_options(analyze, arguments);
  add_text(analyze, "-o", "FILE", "The page. Beside an overview OUT.html, its pipelines' go to OUT.pages/",
           arguments.output);
  add_handler(
      analyze, "--format", "html|text|json", "Text and JSON give the costliest lines, by default on standard output",
      [&](const std::string& name) { arguments.page_format = parse_format<analyze::Format>(name, analyze::kFormats); });
  add_folder_options(analyze, arguments);
  analyze.footer(
      "Examples:\n  kiln analyze pbr.vert pbr.frag -o pbr.html\n  kiln analyze shaders.json -o shaders.html\n"
      "  kiln analyze pbr.frag --format text");
  add_shader_options(analyze, arguments);
  add_back_end_options(analyze, arguments);
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("run", "Run a shader on a simulated GPU, with files for its resources");
  command.callback([&] {
    arguments.command = Command::Run;
    arguments.glsl.debug_info = true;  // What a run finds is told by source line.
  });
  add_input(command, arguments, "FILE", "A pipeline's stages, or a .json file that holds the whole run")
      ->required(false)
      ->expected(1, -1)
      ->allow_extra_args();
  add_pipeline_options(command, arguments);
  add_text(command, "-o", "FILE", "Save the first colour output, or the only resource that is written",
           arguments.output);
  for (const run::RunOption& option : run::run_options())
    add_row(command, option, [&](const std::string& value) { arguments.run_options.emplace_back(option.name, value); });
  add_threads(command, arguments);
  add_flag(command, "-q,--quiet", "Print only errors and warnings", [&] { arguments.quiet = true; });
  command.footer(
      "Examples:\n  kiln run water.frag --size 640x360 --set time=2.5 -o frame.png\n"
      "  kiln run blur.comp --bind source=photo.png --bind target=out.png --push radius=4");
  add_shader_options(command, arguments);
  command.remove_option(command.get_option("--state"));  // The run decides the state.
  add_back_end_options(command, arguments);
}

CLI::App& add_filter(CLI::App& app, Arguments& arguments, Command command, const char* name, const char* help) {
  CLI::App& filter = add_command(app, arguments, command, name, help);
  add_input(filter, arguments, "FILE", "The input; - is standard input");
  add_text(filter, "-o", "FILE", "Write here, not to standard output", arguments.output);
  return filter;
}

void add_report(CLI::App& app, Arguments& arguments) {
  CLI::App& report = add_command(app, arguments, Command::Report, "report", "Compare two files of --stats");
  add_input(report, arguments, "BEFORE", "The earlier statistics; - is standard input");
  add_input(report, arguments, "AFTER", "The later statistics");
  add_text(report, "-o", "FILE", "Write here, not to standard output", arguments.output);
  add_handler(
      report, "--format", "text|markdown|json", "The report's form (default: text)",
      [&](const std::string& name) { arguments.report_format = parse_format<ReportFormat>(name, kReportFormats); });
  add_handler(report, "--threshold", "[METRIC=]PERCENT",
              "Exit with 1 if a total is worse by more, or a pipeline is lost",
              [&](const std::string& text) { arguments.thresholds.push_back(parse_threshold(text)); });
  add_handler(report, "--shader-threshold", "[PIPELINE:][METRIC=]PERCENT",
              "Exit with 1 if any one shader is worse by more, or a pipeline is lost",
              [&](const std::string& text) { arguments.thresholds.push_back(parse_shader_threshold(text)); });
  report.add_option("--top", arguments.shaders_named, "Best and worst shaders to name for each metric (default: 3)")
      ->type_name("N");
}

void add_launch(CLI::App& app, Arguments& arguments) {
  CLI::App& launch = add_command(app, arguments, Command::Launch, "launch",
                                 "Run a Vulkan program on Mesa's RADV, with Kiln's code for its shaders");
  add_handler(launch, "PROGRAM", "", "After --, the program and its arguments. Its exit status becomes Kiln's",
              [](const std::string& word) { throw CLI::ValidationError("put -- before the program, " + word); })
      ->expected(1, -1)
      ->allow_extra_args();
  add_text(launch, "--log", "FILE", "Write a JSON line for each pipeline: whose code it got, and why",
           arguments.layer.log);
  add_text(launch, "--capture", "DIR", "Save each pipeline's SPIR-V and state, for bake and analyze",
           arguments.layer.capture);
  add_text(launch, "--baked", "DIR", "Load the bake of a capture, and compile nothing", arguments.layer.baked);
  add_text(launch, "--pipelines", "HASHES", "Only these get Kiln's code: hashes, prefixes or ranges, as in 3fa2,80-bf",
           arguments.layer.pipelines);
  launch.footer(
      "Wrong code can hang a GPU: run `kiln selftest` first.\n\n"
      "Examples:\n  kiln launch -- vkcube\n  kiln launch --capture captured -- %command%   (a Steam launch option)");
}

void add_self_test(CLI::App& app, Arguments& arguments) {
  CLI::App& test = add_command(app, arguments, Command::SelfTest, "selftest",
                               "Run test cases on this machine's GPU, with RADV's code and with Kiln's");
  SelfTestSettings& settings = arguments.self_test;
  add_list(test, "FILE", "", "Scripts for kiln-cts, or folders of them (default: Kiln's own cases)", settings.paths)
      ->expected(1, -1)
      ->allow_extra_args();
  add_text(test, "-o", "FILE", "The report (default: kiln-selftest.txt)", settings.report);
  add_list(test, "--match", "TEXT", "Only cases whose name contains this (repeat for alternatives)", settings.matches);
  add_list(test, "--skip", "TEXT", "No case whose name contains this (repeat for several)", settings.skips);
  test.footer("Wrong code can hang a GPU, and end the desktop session: save your work first.");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  add_compile(app, arguments);
  add_bake(app, arguments);
  add_init(app, arguments);
  add_run(app, arguments);
  add_analyze(app, arguments);
  add_filter(app, arguments, Command::Disassemble, "disasm", "Print an ELF file's code, in LLVM's syntax");
  add_filter(app, arguments, Command::Inspect, "inspect", "Print an ELF file's metadata as JSON");
  CLI::App& optimize = add_filter(app, arguments, Command::Optimize, "opt", "Run passes on IR text");
  add_list(optimize, "--pass", "PASS", "The passes, in order", arguments.passes)
      ->expected(1, -1)
      ->allow_extra_args()
      ->delimiter(',');
  add_machine_options(optimize, arguments);
  add_command(app, arguments, Command::ListPasses, "passes", "List the passes in order, and which can be disabled");
  add_command(app, arguments, Command::ListTargets, "targets", "List the chips that --target takes");
  add_report(app, arguments);
  add_self_test(app, arguments);
  add_launch(app, arguments);
  add_manual_commands(app);
}

/// Notes the options that decide the output, except those that Settings::spelled leaves to fields of their own.
void spell_options(const CLI::App& command, Arguments& arguments) {
  constexpr std::array<std::string_view, 5> kLeftOut = {"-D", "-I", "--spec", "--state", "--target"};
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->get_group() != "Shaders" && option->get_group() != "Code") continue;
    if (std::ranges::count(kLeftOut, name) != 0) continue;
    for (const std::string& value : option->results()) {
      const bool is_flag = option->get_expected_max() == 0;
      arguments.spelled.push_back(is_flag && !option->as<bool>() ? name + "=false" : name);
      if (!is_flag) arguments.spelled.push_back(value);
    }
  }
}

/// Gives each file after a -fshader-stage the latest one.
void assign_stages(const CLI::App& compile, Arguments& arguments) {
  const CLI::Option* stages = compile.get_option("--fshader-stage");
  const std::vector<std::string> files = std::exchange(arguments.inputs, {});
  size_t stages_seen = 0;
  auto file = files.begin();
  for (const CLI::Option* option : compile.parse_order()) {
    if (option == stages) ++stages_seen;
    if (!option->get_positional()) continue;
    if (stages_seen == 0) {
      arguments.inputs.push_back(*file++);
    } else {
      arguments.shader_files.push_back(classify(*file++));
      arguments.shader_files.back().stage = parse_stage(stages->results()[stages_seen - 1]);
    }
  }
}

/// Gives Kiln's own words. Those of a program to launch must reach it as they are, so CLI11 never sees them.
std::span<const std::string> set_program_aside(Arguments& arguments) {
  const std::vector<std::string>& words = arguments.command_line;
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || words.front() != "launch") return words;
  arguments.program.assign(dashes + 1, words.end());
  return {words.begin(), dashes};
}

/// CLI11 would only say that a word was not expected, or complain of what is missing because of it.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return error.what();
  std::vector<std::string> names;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  } else if (unknown.front().starts_with('-')) {
    for (const CLI::Option* option : app.get_subcommands().front()->get_options())
      names.push_back(as_typed(option->get_name()));
  } else {
    return error.what();
  }
  return api::unknown_name(app.get_subcommands().empty() ? "command" : "option", unknown.front(),
                           std::vector<std::string_view>(names.begin(), names.end()));
}

Status report_usage(const CLI::App& app, std::string_view cause) {
  const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
  std::fputs(fmt::format("kiln: error: {}\nSee `kiln {}--help`.\n", cause, command).c_str(), stderr);
  return Status::BadUsage;
}

}  // namespace

std::optional<Status> parse_arguments(int count, const char* const* words, Arguments& arguments) {
  CLI::App app("Compiles GLSL and SPIR-V to AMD GPU machine code.", "kiln");
  app.set_version_flag("--version", fmt::format("kiln {}", kiln_version()), "Print the version and exit");
  app.require_subcommand(1);
  app.footer("Exit status: 0 success, 1 a bad or unsupported input, 2 bad usage, 70 a fault of Kiln's own.");
  set_help_format(app);
  add_commands(app, arguments);
  try {
    arguments.command_line.assign(words + 1, words + count);
    const std::vector<std::string> respelled = respell(set_program_aside(arguments));
    app.parse(std::vector(respelled.rbegin(), respelled.rend()));
    if (arguments.command == Command::Compile || arguments.command == Command::Run)
      assign_stages(*app.get_subcommands().front(), arguments);
    spell_options(*app.get_subcommands().front(), arguments);
    check_arguments(arguments);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::Success;
  } catch (const CLI::ParseError& error) {
    return report_usage(app, explain(app, error));
  } catch (const Error& error) {
    return report_usage(app, error.what());
  }
}

}  // namespace kiln::cli

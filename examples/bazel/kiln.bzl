"""Rules that compile shaders with Kiln: one hermetic action for each pipeline and chip."""

def _kiln_pipeline(ctx):
    outputs = []
    for chip in ctx.attr.chips:
        output = ctx.actions.declare_file("{}/{}.elf".format(chip, ctx.label.name))
        arguments = ctx.actions.args()
        arguments.add("compile")
        arguments.add_all(ctx.files.srcs)
        arguments.add("--name", ctx.label.name)
        arguments.add("--target", chip)
        arguments.add_all(ctx.attr.defines, format_each = "-D%s")
        for folder in ctx.attr.includes:
            parts = [ctx.label.workspace_root, ctx.label.package, folder]
            arguments.add("-I", "/".join([part for part in parts if part]))
        if ctx.file.state:
            arguments.add("--state", ctx.file.state)
        arguments.add_all(ctx.attr.options)
        arguments.add("-o", output)

        # The paths are relative and the environment is empty, so the action's key is the same in every checkout.
        # The program is an input too, so another Kiln compiles everything again.
        ctx.actions.run(
            executable = ctx.executable._kiln,
            arguments = [arguments],
            inputs = ctx.files.srcs + ctx.files.hdrs + ctx.files.state,
            outputs = [output],
            mnemonic = "KilnCompile",
            progress_message = "Compiling pipeline {} for {}".format(ctx.label.name, chip),
        )
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs), runfiles = ctx.runfiles(outputs))]

kiln_pipeline = rule(
    implementation = _kiln_pipeline,
    doc = "Compiles one pipeline to CHIP/NAME.elf.",
    attrs = {
        "srcs": attr.label_list(doc = "Its stages, as GLSL or SPIR-V.", allow_files = True, allow_empty = False),
        "hdrs": attr.label_list(doc = "Every file that they include.", allow_files = True),
        "includes": attr.string_list(doc = "Folders for #include, relative to the package."),
        "defines": attr.string_list(doc = "Macros, as NAME or NAME=VALUE."),
        "state": attr.label(doc = "A state file.", allow_single_file = [".json"]),
        "chips": attr.string_list(doc = "As `kiln targets` lists them.", default = ["gfx1030"]),
        "options": attr.string_list(doc = "Other words for `kiln compile`, such as --budget max_vgprs=64."),
        "_kiln": attr.label(default = "@kiln//:kiln", allow_single_file = True, executable = True, cfg = "exec"),
    },
)

def _installed_kiln(ctx):
    program = ctx.os.environ.get("KILN") or ctx.which("kiln")
    if not program:
        fail("kiln is not on the PATH; install it, or give its absolute path with --repo_env=KILN=...")
    ctx.symlink(program, "kiln")
    ctx.file("BUILD.bazel", 'exports_files(["kiln"])\n')

installed_kiln = repository_rule(
    implementation = _installed_kiln,
    doc = "Offers this machine's kiln program: the one in the variable KILN, or else the one on the PATH.",
    environ = ["KILN", "PATH"],
    local = True,
)

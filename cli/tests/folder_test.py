"""Bakes folders as real projects lay them out, and writes their manifests."""
import json
import subprocess

import jsonschema
from project import Project

HLSL = "float4 main(float2 uv : TEXCOORD0) : SV_TARGET { return uv.xyxy; }\n"


def vertex(*outputs: str, extra: str = "") -> str:
    declarations = "".join(f"layout(location = {n}) out {each} o{n};\n" for n, each in enumerate(outputs))
    stores = "".join(f"o{n} = {each}(gl_VertexIndex);" for n, each in enumerate(outputs))
    return f"#version 450\n{extra}{declarations}void main() {{ gl_Position = vec4(1); {stores} }}\n"


def fragment(*inputs: str, extra: str = "") -> str:
    declarations = "".join(f"layout(location = {n}) flat in {each} i{n};\n" for n, each in enumerate(inputs))
    total = "".join(f" + float(i{n})" for n in range(len(inputs)))
    return f"#version 450\n{extra}{declarations}layout(location = 0) out float c;\nvoid main() {{ c = 1.0{total}; }}\n"


class Tree(Project):
    def tree(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            self.write(f"in/{name}", text)

    def spirv(self, name: str, stage: str, text: str) -> None:
        self.write(f"in/{name}", "")
        subprocess.run(["glslangValidator", "-V", "--quiet", "--stdin", "-S", stage, "-o", f"in/{name}"],
                       cwd=self.folder, input=text, text=True, check=True)

    def pipelines(self, *words: str) -> dict[str, str]:
        manifest = json.loads(self.kiln("init", "in", "-o", "-", *words).stdout)
        return {each["name"]: " ".join(path.removeprefix("in/") for path in each["stages"])
                for each in manifest["pipelines"]}


class Pairing(Tree):
    def test_the_one_shader_that_fits_is_the_partner(self) -> None:
        self.tree({"screen.vert": vertex("vec2"), "mesh.vert": vertex("vec3", "ivec2"), "blur.frag": fragment("vec2"),
                   "tone.frag": fragment("vec2"), "lit.frag": fragment("vec3", "uvec2"), "odd.frag": fragment("vec4")})
        baked = self.bake(source="in")
        self.assertEqual(baked.log.count("paired"), 3)
        self.assertIn("paired in/screen.vert with in/blur.frag by their interface, as blur", baked.log)
        expected = {"blur": "screen.vert blur.frag", "tone": "screen.vert tone.frag", "lit": "mesh.vert lit.frag",
                    "odd": "odd.frag"}
        self.assertEqual({path.stem for path in self.outputs()}, set(expected))
        for name, files in expected.items():
            compiled = self.kiln("compile", *(f"in/{file}" for file in files.split()), "-o", "-").stdout
            self.assertEqual(self.read(f"out/gfx1030/{name}.elf"), compiled, name)
        self.assertEqual(self.bake("-q", source="in").log, "")
        self.assertEqual(len(self.pipelines("--pair-by-name")), 6)

    def test_where_several_fit_it_asks_for_a_manifest(self) -> None:
        self.tree({"a.vert": vertex("vec2"), "b.vert": vertex("vec2", "vec3"), "c.frag": fragment("vec2")})
        baked = self.bake("-q", source="in")
        self.assertIn("in/c.frag stays alone, since several shaders fit it: in/a.vert, in/b.vert", baked.log)
        self.assertIn("in a manifest; `kiln init`", baked.log)
        self.assertEqual({path.stem for path in self.outputs()}, {"a", "b", "c"})

    def test_where_it_looks(self) -> None:
        self.tree({"mesh/mesh.vert": vertex("vec3"), "mesh/mesh.frag": fragment("vec3"),
                   "mesh/toon.frag": fragment("vec3"), "mesh/skinned.vert": vertex("vec4"),
                   "sky/sky.vert": vertex("vec3"), "sky/sky.frag": fragment("vec3"), "sky/dome.vert": vertex("vec3"),
                   "vert/quad.vert": vertex("vec2"), "vert/text.vert": vertex("vec2", "int"),
                   "frag/quad.frag": fragment("vec2"), "frag/glyph.frag": fragment("vec2", "int")})
        self.assertEqual(self.pipelines(), {
            "mesh/mesh": "mesh/mesh.vert mesh/mesh.frag", "mesh/toon": "mesh/mesh.vert mesh/toon.frag",
            "mesh/skinned": "mesh/skinned.vert", "sky/sky": "sky/sky.vert sky/sky.frag",
            "sky/dome": "sky/dome.vert sky/sky.frag", "frag/quad": "vert/quad.vert frag/quad.frag",
            "frag/glyph": "vert/text.vert frag/glyph.frag"})

    def test_what_counts_as_a_fit(self) -> None:
        block = "layout(location = 0) out Data { mat2 m; vec3 v[2]; } data;\n"
        loose = "layout(location = 1) in vec2 column; layout(location = 3) in vec3 last;\n"
        buffer, image = "layout(binding = 0) uniform U { int u; };\n", "layout(binding = 0) uniform sampler2D s;\n"
        storage = "layout(binding = 0) buffer B { int b; };\n"
        texture = "layout(binding = 0) uniform texture2D t[2];\n"
        storage_image = "layout(binding = 0, r32f) uniform image2D s[2];\n"
        for fits, first, second in ((True, vertex(extra=block), fragment(extra=loose)),
                                    (False, vertex("vec2"), fragment("ivec2")),
                                    (False, vertex("vec2"), fragment()),
                                    (False, vertex("vec2", extra=buffer), fragment("vec2", extra=image)),
                                    (True, vertex("vec2", extra=buffer), fragment("vec2", extra=buffer)),
                                    (False, vertex("vec2", extra=buffer), fragment("vec2", extra=storage)),
                                    (True, vertex("vec2", extra=image), fragment("vec2", extra=texture)),
                                    (False, vertex("vec2", extra=image), fragment("vec2", extra=storage_image)),
                                    (False, "#version 450\nmistake", fragment("vec2"))):
            self.tree({"a.vert": first, "b.frag": second})
            self.assertEqual(set(self.pipelines()), {"b"} if fits else {"a", "b"}, first + second)

    def test_tessellation_and_geometry_borrow_the_stages_around_them(self) -> None:
        inputs = "#version 450\nlayout(location = 0) in vec3 i[];\n"
        geometry = (inputs + "layout(triangles) in; layout(points, max_vertices = 1) out;\n"
                    "layout(location = 0) out vec2 o; void main() { o = i[1].xy; EmitVertex(); }")
        control = (inputs + "layout(vertices = 3) out; layout(location = 0) out vec3 o[];\n"
                   "void main() { o[gl_InvocationID] = i[0]; }")
        evaluation = inputs + "layout(triangles) in; layout(location = 0) out vec3 o; void main() { o = i[2]; }"
        self.tree({"base.vert": vertex("vec3"), "base.frag": fragment("vec3"), "line.frag": fragment("vec2"),
                   "hair.geom": geometry, "pn.tesc": control, "pn.tese": evaluation})
        expected = {"base": "base.vert base.frag", "line": "line.frag", "hair": "base.vert hair.geom line.frag",
                    "pn": "base.vert pn.tesc pn.tese base.frag"}
        self.assertEqual(self.pipelines(), expected)
        self.assertIn("paired in/line.frag with in/hair.geom by their interface, as hair", self.bake(source="in").log)
        for name in "hair", "pn":
            compiled = self.kiln("compile", *(f"in/{file}" for file in expected[name].split()), "-o", "-").stdout
            self.assertEqual(self.read(f"out/gfx1030/{name}.elf"), compiled, name)
        second = "layout(location = 1) out vec2 second;"
        self.tree({"ends/x.vert": vertex("vec3"), "ends/x.frag": fragment("vec2", "vec2"),
                   "ends/y.geom": geometry + second})
        self.assertEqual(self.pipelines("--include", "ends"), {"ends/y": "ends/x.vert ends/y.geom ends/x.frag"})
        self.tree({"other.vert": vertex("vec3"), "other.frag": fragment()})
        self.assertIn("in/hair.geom stays alone, since several", self.bake(source="in", status=1).log)

    def test_binaries_whose_names_give_no_stage(self) -> None:
        self.spirv("sky_vs.spv", "vert", vertex("vec3"))
        self.spirv("sky_ps.spv", "frag", fragment("vec3"))
        self.write("in/broken.spv", "no SPIR-V")
        self.assertEqual(self.pipelines(), {"broken": "broken.spv", "sky_ps": "sky_vs.spv sky_ps.spv"})

    def test_the_journal_spares_glslang_until_an_interface_may_have_changed(self) -> None:
        self.tree({"a.vert": vertex("KIND", extra='#include "kind.h"\n'), "b.frag": fragment("vec2"),
                   "kind.h": "#define KIND vec2"})
        self.assertIn("paired", self.bake(source="in").log)
        journal = self.read("out/.kiln-journal")
        baked = self.bake(source="in")
        self.assertEqual((baked.counts, self.read("out/.kiln-journal")), ({"up to date": 1}, journal))
        self.assertIn("paired", baked.log)
        self.tree({"kind.h": "#define KIND vec3"})
        self.assertEqual(self.bake(source="in").counts, {"compiled": 2})


class Choosing(Tree):
    def test_spirv_stands_for_a_source_in_another_language(self) -> None:
        self.tree({"a.frag": HLSL, "b.frag.hlsl": HLSL, "c.slang": HLSL, "d.frag.slang": HLSL, "e.frag.hlsl": HLSL,
                   "f.frag": "// float4\n" * 500 + fragment(), "g.frag": fragment(), "h.frag": HLSL})
        for name in "a.frag", "b.frag.hlsl", "c.frag", "d.frag", "f.frag", "g.frag", "g.frag.hlsl":
            self.spirv(f"{name}.spv", "frag", fragment())
        self.spirv("b.vert.hlsl.spv", "vert", vertex())
        self.assertEqual(self.pipelines(), {
            "a": "a.frag.spv", "b": "b.vert.hlsl.spv b.frag.hlsl.spv", "c": "c.frag.spv", "d": "d.frag.spv",
            "f": "f.frag", "g": "g.frag", "g.hlsl": "g.frag.hlsl.spv", "h": "h.frag"})
        log = self.bake(source="in", status=1).log
        self.assertIn("in/a.frag and 2 more: not GLSL, so the SPIR-V beside it is baked", log)
        self.assertIn("warning: in/e.frag.hlsl: not GLSL, and left out", log)
        self.assertIn("in/h.frag: error: this is HLSL", log)

    def test_a_compute_shader_may_share_a_name_with_other_stages(self) -> None:
        self.tree({"p.vert": vertex(), "p.frag": fragment(), "p.comp": "#version 450\nvoid main() {}"})
        self.assertEqual(self.pipelines(), {"p": "p.vert p.frag", "p.comp": "p.comp"})
        self.tree({"q.glsl": "#version 450\n#pragma stage vertex", "q.vert.spv": "", "q.comp.spv": ""})
        self.assertEqual(self.pipelines("--include", "q"), {"q": "q.glsl", "q.comp": "q.comp.spv"})

    def test_a_source_with_sections_beside_files_of_its_name(self) -> None:
        graphics, compute = "#version 450\n#pragma stage vertex", "#version 450\n#pragma stage compute"
        self.tree({"a.glsl": graphics, "a.vert": "", "a.frag": "", "b.glsl": compute, "b.vert": "", "b.frag": "",
                   "c.glsl": compute, "c.comp.spv": ""})
        self.assertEqual(self.pipelines(),
                         {"a": "a.vert a.frag", "b": "b.vert b.frag", "b.comp": "b.glsl", "c": "c.glsl"})
        log = self.bake("--list", source="in").log
        self.assertIn("in/a.glsl: left out, since its stages have sources of their own", log)
        self.assertIn("in/c.glsl: has stage sections, and is baked in place of the SPIR-V", log)
        self.assertEqual(self.pipelines("--prefer-spirv")["c"], "c.comp.spv")

    def test_two_pipelines_never_share_an_output(self) -> None:
        self.tree({"p.vert": "", "p.comp": "", "p.comp.vert": ""})
        self.assertIn("its pipeline would be named p.comp, as would", self.bake(source="in", status=1).log)

    def test_include_and_exclude(self) -> None:
        self.tree(dict.fromkeys(["a.comp", "post/a.comp", "post/b.comp", "post/old/c.comp", "x/post/d.comp"], ""))
        self.tree({"ray.rgen": "", "ray.rgen.spv": ""})
        for words, names in (("--exclude post --exclude *.rgen", "a"), ("--include a.comp", "a post/a"),
                             ("--include ./a.comp", "a"), ("--include post/* --exclude old/", "post/a post/b"),
                             ("--include post/b --include d", "post/b x/post/d"),
                             ("--include **/post/**/[cd].comp", "post/old/c x/post/d")):
            self.assertEqual(" ".join(self.pipelines(*words.split())), names, words)
        self.assertIn("leave no shader", self.bake("--include", "none", source="in", status=1).log)
        self.assertIn("also an input", self.bake("--exclude", "a", "--stats", "in/a.comp", source="in", status=1).log)

    def test_they_choose_among_a_manifests_pipelines(self) -> None:
        self.manifest(self.pipeline("ui/text"), self.pipeline("mesh", matrix={"defines": {"A": [0, 1]}}))
        self.assertEqual(self.bake("--list", "--include", "mesh*", "--exclude", "*A-0").text,
                         "out/gfx1030/mesh.A-1.elf\n")


class Init(Tree):
    def test_the_manifest_bakes_what_the_folder_does(self) -> None:
        self.tree({"my screen.vert": vertex("KIND", extra="#include <value.glsl>\n"), 'é"{.frag': fragment("vec2")})
        options = ("-I", "first", "-DKIND=vec2", "-DFLAG")
        self.bake(*options, source="in", out="folder")
        for words, manifest in ((), "in/kiln.json"), (("-o", "else/where.json"), "else/where.json"):
            printed = self.kiln("init", "in", *options, *words).stdout.decode()
            self.assertIn(f"Wrote {manifest}, with 1 pipeline.", printed)
            jsonschema.validate(json.loads(self.read(manifest)),
                                json.loads((self.ROOT / "docs/manifest.schema.json").read_text()))
            self.bake(source=manifest)
            self.assertEqual(list(self.outputs().values()), list(self.outputs("folder").values()))

    def test_it_replaces_nothing_unasked_and_never_a_shader(self) -> None:
        self.tree({"a.vert": vertex(), "kiln.json": "mine"})
        self.assertIn(b"give --force", self.kiln("init", "in", status=1).stderr)
        self.assertEqual(self.read("in/kiln.json"), b"mine")
        self.assertIn(b"also an input", self.kiln("init", "in", "--force", "-o", "in/a.vert", status=1).stderr)
        self.kiln("init", "in", "--force")
        self.assertEqual(self.bake(source="in/kiln.json").counts, {"compiled": 1})

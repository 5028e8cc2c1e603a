"""The pages of kiln analyze, used in headless Chromium."""
import json
import re

from browser import Browser
from debug_info_test import MAIN, PART, with_lines
from program_test import PBR, InFolder

MARKUP = "</script><img src=x onerror=alert(1)><!--<script> &amp; {{data}}"
STAGES = {
    "vert": "void main() { gl_Position = vec4(gl_VertexIndex); }",
    "tesc": "layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = 2; gl_TessLevelOuter[1] = 2;"
            " gl_out[gl_InvocationID].gl_Position = sqrt(gl_in[gl_InvocationID].gl_Position); }",
    "tese": "layout(isolines) in; void main() { gl_Position = fract(gl_in[0].gl_Position); }",
    "geom": "layout(lines) in; layout(points, max_vertices = 1) out;"
            " void main() { gl_Position = ceil(gl_in[1].gl_Position); EmitVertex(); }",
    "frag": "layout(location = 0) out vec4 color; void main() { color = trunc(gl_FragCoord); }",
}


def compute(body, declarations="", lanes=64):
    return (f"#version 450\nlayout(local_size_x = {lanes}) in;\nlayout(binding = 0) buffer Data {{ float v[]; }};\n"
            f"{declarations}\nvoid main() {{\n  uint i = gl_LocalInvocationIndex;\n{body}\n}}\n")


def many_live(count):
    """All values are loaded before the barrier, and stored after it."""
    loads = "".join(f"float x{n} = v[i + {64 * n}];\n" for n in range(count))
    stores = "".join(f"v[i + {64 * n + 1}] = x{n};\n" for n in range(count))
    return compute(f"{loads}memoryBarrier(); barrier();\n{stores}")


class InBrowser(InFolder):
    browser = None

    def setUp(self):
        super().setUp()
        self.write("main.comp", MAIN)
        self.write("part.glsl", PART)

    def tearDown(self):
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])

    def analyze(self, *words, status=0):
        self.kiln("analyze", *words, "-o", "page.html", status=status)
        self.browser.open((self.folder / "page.html").as_uri())

    def text(self, selector):
        texts = self.browser.texts(selector)
        self.assertEqual(len(texts), 1, selector)
        return texts[0]

    def number(self, selector):
        return int(re.search(r"[\d,]+", self.text(selector))[0].replace(",", ""))

    def statistics(self, *words):
        return json.loads(self.kiln("compile", *words, "-o", "out.elf", "--stats", "-").stdout)["executables"]


def setUpModule():
    InBrowser.browser = Browser().__enter__()


def tearDownModule():
    InBrowser.browser.__exit__()


class PipelinePage(InBrowser):
    def test_lines_and_code_are_linked_both_ways(self):
        self.analyze("main.comp")
        self.browser.click("#code .linked", "buffer_load_dword v")  # The page opens at the peak, in whichever file.
        self.browser.click("#source .linked", "x = fract(x)")
        self.assertEqual(sum("v_fract_f32" in text for text in self.browser.texts("#code .related")), 3)
        self.assertNotIn("v_ceil_f32", "".join(self.browser.texts("#code .related")))
        self.browser.press("ArrowDown")
        self.assertIn("v_ceil_f32", "".join(self.browser.texts("#code .related")))
        self.browser.click("#code .linked", "v_sqrt_f32")
        self.assertEqual(self.text("#source .current .text"), "  return sqrt(x);")
        self.assertEqual(self.text("#files :checked"), "part.glsl")

    def test_control_flow(self):
        self.analyze("main.comp")
        self.assertEqual(len(self.browser.texts("#flow .back")), 1)
        self.browser.type("#find", "v_trunc")
        self.assertEqual(self.text("#found"), "1 of 1")
        self.assertIn("in 1 loop", self.text("#flow .current"))
        self.browser.click("#flow g", "B0")
        self.assertEqual(self.browser.texts("#code .current .gutter")[0], "0000")
        self.assertIn("in 0 loops", self.text("#flow .current"))

    def test_figures_agree_with_the_statistics(self):
        for options in ([], ["--max-vgprs", "24"]):
            self.analyze(*PBR, *options)
            for tab, figures in zip(("Vertex", "Fragment"), self.statistics(*PBR, *options), strict=True):
                self.browser.click("#programs button", tab)
                keys = "instructions vgprs lds_bytes spills code_bytes sgprs scratch_bytes fills".split()
                self.assertEqual(self.browser.texts("#figures dd"), [f"{figures[key]:,}" for key in keys])
                cycles = [int(text.replace(",", "")) for text in self.browser.texts("#cycles b")]
                totals = [int(text.replace(",", "")) for text in re.findall(r"\d[\d,]*", self.text("#cycles-total"))]
                self.assertEqual((totals[0], totals[-1]), (sum(cycles), figures["cycles"]))
                self.assertEqual(self.number("#occupancy b"), figures["max_waves"])

    def test_peak_and_spills(self):
        self.write("live.comp", many_live(50))
        self.analyze("live.comp", "--max-vgprs", "32")
        self.assertIn(self.number("#peak"), range(50, 54))
        self.assertRegex(self.text("#source .current .text"), r"float x4\d = ")
        figures = self.statistics("live.comp", "--max-vgprs", "32")[0]
        for role, mnemonic in (("spill", "scratch_store"), ("fill", "scratch_load")):
            self.browser.evaluate("document.getElementById('find').value = ''")
            self.browser.type("#find", role)
            self.assertTrue(self.text("#found").endswith(f" of {figures[role + 's']}"))
            self.assertTrue(self.text("#code .current .text").startswith(role + mnemonic))

    def test_occupancy(self):
        # A SIMD has 512 VGPRs for wave64, in steps of 8. Four SIMDs share 128 KiB of LDS.
        uses_lds = "s[i] = v[i]; barrier(); v[i] = s[i ^ 1];"
        for source, expected in (
                (many_live(50), r"^9 of 16 waves.*by 5\d VGPRs. For 10 waves, use at most 48 VGPRs"),
                (compute(uses_lds, "shared float s[8192];", 256),
                 r"^4 of 16 waves.*by 32,768 bytes of LDS. For 6 waves, use at most 21,504 bytes of LDS"),
                (compute("v[i] = 1;", lanes=896), r"^14 of 16 waves.*workgroup size of 896"),
                (compute("v[i] = 1;"), r"^16 of 16 waves.*Nothing limits it.* up to 32 VGPRs")):
            self.write("case.comp", source)
            self.analyze("case.comp", "--wave", "64")
            self.assertRegex(self.text("#occupancy"), expected)

    def test_every_stage(self):
        for stage, source in STAGES.items():
            self.write(f"all.{stage}", f"#version 450\n{source}\n")
        self.analyze(*(f"all.{stage}" for stage in STAGES))
        self.assertEqual(self.browser.texts("#programs button"),
                         ["Vertex + Tessellation control", "Tessellation evaluation + Geometry", "Fragment"])
        for tab, mnemonic, stage in (("Vertex", "v_cvt_f32_i32", "vert"), ("Vertex", "v_sqrt", "tesc"),
                                     ("Geometry", "v_fract", "tese"), ("Geometry", "v_ceil", "geom"),
                                     ("Fragment", "v_trunc", "frag")):
            self.browser.click("#programs button", tab)
            self.browser.evaluate("document.getElementById('find').value = ''")
            self.browser.type("#find", mnemonic)
            self.assertEqual(self.text("#source .current .text"), STAGES[stage])

    def test_spirv_without_source(self):
        for line, explains in (("", True), ("OpLine %file 2 0", False)):
            self.write("plain.spvasm", with_lines(line=line))
            self.analyze("plain.spvasm")
            self.assertEqual(self.browser.each("#no-source", "node.checkVisibility()"), [explains])
            self.assertIn("ds_max", self.text("#code"))
        self.assertEqual(self.text("#files"), "a.hlsl (text not in the SPIR-V)")

    def test_text_stays_text(self):
        name = "<img src=x onerror=alert(1)>.comp"
        source = compute(f"v[i] = 1; // {MARKUP}\nv[0] = 2; // UTF-8\nv[1] = 3; // LATIN").encode()
        source = source.replace(b"UTF-8", "café \u2028😀".encode()).replace(b"LATIN", b"caf\xe9")
        (self.folder / name).write_bytes(source)
        self.analyze(name)
        lines = self.browser.texts("#source .text")
        for line in (f"v[i] = 1; // {MARKUP}", "v[0] = 2; // café \u2028😀", "v[1] = 3; // café"):
            self.assertIn(line, lines)
        self.assertEqual((self.text("h1") + ".comp", self.text("#files")), (name, name))
        self.assertEqual(self.browser.texts("img"), [])

    def test_large_shader(self):
        steps = "".join(f"x = sin(x * {n}.5 + y) + x; y = fract(y * x + {n}.25) * y;\n" for n in range(3500))
        self.write("large.comp", compute(f"float x = v[i], y = v[0];\n{steps}v[i] = x + y;"))
        self.analyze("large.comp")
        self.assertGreater(self.number("#figures div:first-child dd"), 20000)
        self.browser.click("#pressure", across=0.99)
        self.assertIn("s_endpgm", self.text("#code .current"))
        self.browser.click("#code .linked", "v_sin_f32")
        self.assertRegex(self.text("#source .current"), r"sin\(x \* 349\d\.5")
        self.assertLess(len(self.browser.texts("main *")), 5000)

    def test_light_and_dark(self):
        self.analyze("main.comp")
        for scheme in ("dark", "light"):
            self.browser.open((self.folder / "page.html").as_uri(), scheme=scheme)
            page, ink = (int(re.search(r"\d+", self.browser.evaluate(f"getComputedStyle(document.body).{name}"))[0])
                         for name in ("backgroundColor", "color"))
            self.assertGreater((page - ink) * (1 if scheme == "light" else -1), 150)


class Overview(InBrowser):
    def column(self, title):
        number = self.browser.texts("th").index(title) + 1
        return self.browser.texts(f"td:nth-child({number})")

    def test_sorts_filters_and_links(self):
        self.write("shaders/a #1 <b>.comp", compute("v[i] = 1;"))
        self.write("shaders/broken.comp", f"#version 450\n{MARKUP}\n")
        self.analyze("shaders", status=1)
        self.assertIn(MARKUP, self.text("#failures dd"))
        for descending in (True, False):
            self.browser.click("th button", "Instructions")
            counts = [int(text.replace(",", "")) for text in self.column("Instructions")]
            self.assertEqual(counts, sorted(counts, reverse=descending))
            self.assertGreater(len(set(counts)), 5)
        links = dict(zip(zip(self.column("Pipeline"), self.column("Stage")), self.browser.each("td a", "node.href")))
        self.browser.type("#filter", "PBR frag")
        self.assertEqual(self.column("Pipeline"), ["pbr"])
        for (name, stage), address in links.items():
            if name in ("pbr", "a #1 <b>"):
                self.browser.open("about:blank")
                self.browser.open(address)
                self.assertEqual(self.text("h1"), name)
                self.assertIn(self.text("#programs [aria-pressed=true]"), stage)

    def test_of_a_bakes_statistics(self):
        self.kiln("bake", "shaders", "-o", "baked", "--stats", "all.jsonl")
        lines = self.read("all.jsonl").decode()
        self.write("all.jsonl", "".join(re.sub(r'"pipeline": ?"', rf"\g<0>{n}/", lines) for n in range(100)))
        count = self.read("all.jsonl").count(b'"symbol"')
        self.analyze("all.jsonl")
        self.assertEqual((self.text("#count"), self.browser.texts("a")), (f"500 of {count:,} rows", []))
        self.browser.click("#more")
        self.assertEqual(len(self.column("Pipeline")), min(count, 1000))

    def test_of_a_manifest(self):
        pipelines = [{"name": name, "stages": ["main.comp"], "budget": {"max_vgprs": 1}} for name in ("one", "two")]
        self.write("all.json", json.dumps({"version": 1, "pipelines": pipelines}))
        self.analyze("all.json", "--target", "gfx1030,steamdeck")
        first = self.read("page.html")
        links = self.browser.each("td a", "[node.textContent, node.href]")
        self.assertEqual(len(links), 4)
        for name, address in links:
            self.browser.open(address)
            self.assertEqual(self.text("h1"), name)
        self.kiln("analyze", "all.json", "--target", "gfx1030,steamdeck", "-o", "page.html")
        self.assertEqual(self.read("page.html"), first)

    def test_refusals(self):
        self.write("bad.jsonl", '{"pipeline": 5}\n')
        self.write("bad.comp", "#version 450\nvoid main() { oops; }\n")
        for status, words, cause in ((1, ["bad.jsonl"], "bad.jsonl:1"), (1, ["bad.comp"], "bad.comp:2"),
                                     (2, ["shaders", "main.comp"], "alone")):
            self.assertIn(cause, self.kiln("analyze", *words, "-o", "out.html", status=status).stderr.decode())
            self.assertFalse((self.folder / "out.html").exists())

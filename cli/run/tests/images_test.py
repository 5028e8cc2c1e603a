"""Images and samplers of each kind, and pictures as people save them."""
import struct

import data
from data import chunk, npy, png, read_npy, read_png
from running import Running

COPY = """layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba32f) uniform image2D target;
void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(target, at, texelFetch(source, at, 0)); }"""
HDR_HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"


class Images(Running):
    def setUp(self) -> None:
        super().setUp()
        self.shader("copy.comp", COPY)

    def evaluate(self, declarations: str, expression: str, words: str = "") -> list[float]:
        self.shader("e.comp", f"{declarations}\nlayout(binding = 9) buffer Out {{ vec4 result; }};\n"
                              f"void main() {{ result = vec4({expression}); }}")
        return self.printed(f"e.comp --groups 1 --print result {words}")

    def test_pngs_keep_their_stored_values(self) -> None:
        gamma = chunk(b"gAMA", struct.pack(">I", 100000))
        palette = chunk(b"PLTE", bytes([255, 0, 0, 0, 51, 255])) + chunk(b"tRNS", bytes([102]))
        cases = {"grey": (png([[51, 255]], data.GREY), [.2, .2, .2, 1, 1, 1, 1, 1]),
                 "one bit": (png([[0, 1]], data.GREY, 1), [0, 0, 0, 1, 1, 1, 1, 1]),
                 "grey alpha": (png([[51, 102]], data.GREY_ALPHA), [.2, .2, .2, .4]),
                 "palette": (png([[0, 1]], data.PALETTE, 2, palette), [1, 0, 0, .4, 0, .2, 1, 1]),
                 "gamma": (png([[51, 102, 153]], data.RGB, 8, gamma), [.2, .4, .6, 1]),
                 "deep": (png([[1, 256, 65535, 13107]], data.RGBA, 16), [1 / 65535, 256 / 65535, 1, .2])}
        for name, (file, expected) in cases.items():
            with self.subTest(name):
                self.write(f"{name}.PNG", file)
                self.assert_near(self.printed(f"copy.comp --bind 'source={name}.PNG' --print target"), expected)

    def test_each_format_is_written_and_read(self) -> None:
        values = [0.25, 0.5, 1, 1, 4, 2, 0, 1]
        self.write("in.npy", npy(values, (1, 2, 4)))
        self.kiln_run("copy.comp --bind source=in.npy -o o.png " + " ".join(
            f"--save target=o.{form}" for form in ("exr", "hdr", "npy", "json", "bin")))
        self.assertEqual(read_png(self.read("o.png")), [[(64, 128, 255, 255), (255, 255, 0, 255)]])
        self.assertEqual(read_npy(self.read("o.npy")), ("f4", (1, 2, 4), values))
        self.assertEqual(self.read("o.bin"), struct.pack("<8f", *values))
        self.assertTrue(self.read("o.hdr").endswith(bytes([32, 64, 128, 129, 128, 64, 0, 131])))
        for form in ("exr", "hdr", "json", "bin --size 2x1 --format source=rgba32f"):
            self.assertEqual(self.printed(f"copy.comp --bind source=o.{form} --print target"), values, form)

    def test_a_damaged_or_oversized_picture_is_refused(self) -> None:
        whole = png([[n % 251 for n in range(256)]] * 64)
        self.kiln_run("copy.comp --size 16x16 -o whole.exr --save target=whole.hdr")
        cases = {"cut.png": (whole[:-20], "ends too soon"), "empty.png": (b"", "holds no PNG"),
                 "flipped.png": (whole[:60] + bytes([whole[60] ^ 1]) + whole[61:], "the PNG is damaged"),
                 "huge.png": (png([[0] * 4], size=(900000, 900000)), "limit for one resource"),
                 "hollow.png": (png([[0] * 4], size=(16000, 16000)), "ends too soon"),
                 "wide.png": (png([[0] * 16385], data.GREY), "at most 16384"),
                 "cut.hdr": (self.read("whole.hdr")[:-40], "ends too soon"),
                 "huge.hdr": (HDR_HEADER + b"-Y 99999 +X 99999\n", "limit for one resource"),
                 "cut.exr": (self.read("whole.exr")[:-40], "the EXR is damaged"),
                 "cut.jpg": (b"\xff\xd8\xff\xe0\0\x10JFIF", "damaged"),
                 "cut.npy": (npy([1, 2, 3, 4], (2, 2))[:-1], "needs 16 bytes"),
                 "huge.npy": (npy([1], (1 << 40, 1 << 40)), "damaged"),
                 "flat.npy": (npy([1, 2, 3]), "the shape is (3,)"),
                 "complex.npy": (npy([1, 2], (1, 1)).replace(b"<f4", b"<c8"), "'<c8'")}
        for name, (file, cause) in cases.items():
            self.write(name, file)
            self.refuses(f"copy.comp --bind source={name}", f"{name}: error", cause)
        self.refuses("copy.comp -o out.jpg", "written as .png")
        self.refuses("copy.comp -o out.pgn", "written as .png")

    def test_samplers_and_mip_levels(self) -> None:
        self.write("two.npy", npy([0, 1], (1, 2)))
        separate = "layout(binding = 0) uniform texture2D t;\nlayout(binding = 1) uniform sampler s;"
        samples = ", ".join(f"textureLod(sampler2D(t, s), vec2({u}, 0.5), {level}).r"
                            for u, level in ((0.375, 0), (1.25, 0), (1.75, 0), (0.25, 1)))
        for modes, expected in (("linear", [.25, 0, 1, .5]), ("nearest,clamp", [0, 1, 1, .5]),
                                ("mirror,no-mips", [.25, 1, 0, 0])):
            self.assert_near(self.evaluate(separate, samples, f"--bind t=two.npy --sampler s={modes}"), expected)

    def test_a_separate_sampler_compares_when_the_code_does(self) -> None:
        self.write("depth.npy", npy([0.5], (1, 1)))
        shadow = """layout(binding = 0) uniform texture2D t;
layout(binding = 1) uniform samplerShadow s;
float lit(texture2D image, samplerShadow by, float z) { return texture(sampler2DShadow(image, by), vec3(0, 0, z)); }"""
        results = self.evaluate(shadow, "lit(t, s, 0.4), lit(t, s, 0.6), 0, 0", "--bind t=depth.npy")
        self.assertEqual(results, [1, 0, 0, 0])

    def test_cubes_from_strips_layers_and_panoramas(self) -> None:
        cube = "layout(binding = 0) uniform samplerCube sky;"
        faces = ", ".join(f"255 * texture(sky, vec3({to})).r" for to in ("1, 0, 0", "-1, 0, 0", "0, 1, 0", "0, 0, -1"))
        self.write("across.png", png([[1, 2, 3, 4, 5, 6]], data.GREY))
        self.write("down.png", png([[n] for n in range(1, 7)], data.GREY))
        for n in range(1, 7):
            self.write(f"{n}.png", png([[n]], data.GREY))
        layers = " ".join(f"--layer sky={n}.png" for n in range(1, 7))
        for words in ("--bind sky=across.png", "--bind sky=down.png", layers):
            self.assert_near(self.evaluate(cube, faces, words), [1, 2, 3, 6], 1e-3)
        around = [5] * 4 + [2] * 8 + [6] * 8 + [1] * 8 + [5] * 4
        self.write("panorama.png", png([[3] * 32] * 4 + [around] * 8 + [[4] * 32] * 4, data.GREY))
        self.assert_near(self.evaluate(cube, faces, "--bind sky=panorama.png"), [1, 2, 3, 6], 1e-3)
        self.refuses("e.comp --layer sky=1.png", "six square faces")

    def test_volumes_arrays_and_texel_buffers(self) -> None:
        self.write("cells.npy", npy(list(range(12)), (2, 2, 3), "<i4"))
        self.write("line.json", "[5, 6, 7]")
        declarations = """layout(binding = 0) uniform sampler3D volume;
layout(binding = 1) uniform isampler2DArray layers;
layout(binding = 2) uniform samplerBuffer texels;
layout(binding = 3) uniform sampler1D lines[3];"""
        fetches = ("texelFetch(volume, ivec3(2, 0, 1), 0).r, texelFetch(layers, ivec3(0, 1, 1), 0).r, "
                   "texelFetch(texels, 2).r, texelFetch(lines[1], 0, 0).r + texelFetch(lines[2], 0, 0).a")
        words = "--bind volume=cells.npy --bind layers=cells.npy --bind texels=line.json --bind lines[1]=line.json"
        self.assertEqual(self.evaluate(declarations, fetches, words), [8, 9, 7, 6])

    def test_written_volumes_texel_buffers_and_packed_formats(self) -> None:
        self.shader("fill.comp", """layout(binding = 0, r16ui) uniform uimage3D volume;
layout(binding = 1, r11f_g11f_b10f) uniform imageBuffer texels;
void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  imageStore(volume, at, uvec4(1000 * at.z + at.x));
  if (at.z == 0) imageStore(texels, at.x, vec4(at.x, 0.5, 8, 0));
}""")
        words = "fill.comp --size volume=2x1x2 --size texels=2 --bind volume=v.npy --save volume=v.png --print texels"
        self.assertEqual(self.printed(words), [0, 0.5, 8, 1, 0.5, 8])
        self.assertEqual(read_npy(self.read("v.npy")), ("u2", (2, 1, 2), [0, 1, 1000, 1001]))
        self.assertEqual(read_png(self.read("v.png")), [[(0,), (1,)], [(1000,), (1001,)]])

    def test_srgb_is_decoded_only_on_request(self) -> None:
        self.write("grey.png", png([[188]], data.GREY))
        words = "copy.comp --bind source=grey.png --print target"
        self.assert_near(self.printed(words + " --format source=srgb8_alpha8"), [0.5029] * 3 + [1], 1e-3)
        self.refuses(words + " --format source=r32ui", "for the type float")

    def test_an_srgb_output_is_linear_in_all_that_holds_floats(self) -> None:
        self.shader("grey.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(0.5029); }")
        grey = [0.5029] * 3 + [128 / 255]
        words = "grey.frag --size 1x1 --format c=srgb8_alpha8 --print c --save c=c.exr -o c.png"
        self.assert_near(self.printed(words), grey, 1e-3)
        self.assert_near(self.printed("copy.comp --bind source=c.exr --print target"), grey, 1e-3)
        self.assertEqual(read_png(self.read("c.png")), [[(188, 188, 188, 128)]])

    def test_defaults_are_stated(self) -> None:
        notes = self.kiln_run("shaders/pbr.frag --size 8x4 -o o.png").stderr
        for note in ("albedo_map: a test pattern, 8x4", "sun_shadow: depth 1", "view_projection = identity",
                     "world_normal = normal"):
            self.assertIn(note, notes)
        self.assertEqual(self.kiln_run("shaders/pbr.frag --size 8x4 -o o.png -q").stderr, "")

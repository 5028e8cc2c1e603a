"""Fragment shaders alone, meshes, vertex buffers and the other stages."""
import base64
import json
import struct

from data import npy, read_npy, read_png
from running import Running

VERTEX = """layout(location = 0) in vec3 a;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inTexCoord;
layout(location = 0) out vec4 shade;
void main() { gl_Position = vec4(a, 1); shade = vec4(inTexCoord, inNormal.z, 1); }"""
FRAGMENT = "layout(location = 0) in vec4 shade;\nlayout(location = 0) out vec4 color;\nvoid main() { color = shade; }"
# The left half of the frame, facing +z.
CORNERS = [(-1, -1, 0.5), (0, -1, 0.5), (0, 1, 0.5), (-1, 1, 0.5)]
OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "vt 0.25 0.25\n"
LEFT_HALF = [0.25, 0.75, 1, 1, 0, 0, 0, 1]


def gltf(count: int = 4, last_index: int = 3, **keys: object) -> tuple[dict[str, object], bytes]:
    """The corners lie twice as far to the right, and two nodes put them back."""
    vertices = b"".join(struct.pack("<3f2H", 2 * x + 4, y, z, 16384, 49151) for x, y, z in CORNERS)
    binary = vertices + struct.pack("<4H", 0, 1, 2, last_index)
    return {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "images": [{"uri": "absent.png"}],
            "nodes": [{"translation": [-2, 0, 0], "children": [1]}, {"scale": [0.5, 1, 1], "mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "mode": 6}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"},
                          {"bufferView": 0, "byteOffset": 12, "componentType": 5123, "normalized": True,
                           "count": count, "type": "VEC2"},
                          {"bufferView": 1, "componentType": 5123, "count": 4, "type": "SCALAR"}],
            "bufferViews": [{"buffer": 0, "byteLength": 64, "byteStride": 16},
                            {"buffer": 0, "byteOffset": 64, "byteLength": 8}],
            "buffers": [{"byteLength": len(binary)}], **keys}, binary


def glb(document: dict[str, object], binary: bytes) -> bytes:
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


class Draws(Running):
    def setUp(self) -> None:
        super().setUp()
        self.shader("m.vert", VERTEX)
        self.shader("m.frag", FRAGMENT)

    def draw(self, words: str) -> list[float]:
        return self.printed(f"m.vert m.frag --size 2x1 --print color {words}")

    def test_a_lone_fragment_shader_gets_the_stated_inputs(self) -> None:
        self.shader("alone.frag", """layout(location = 0) in Block { vec2 uv; vec3 worldPos; } v;
layout(location = 2) flat in int index;
layout(location = 3) in mat2 turn;
layout(location = 5) in float fog;
layout(location = 5, component = 1) in vec3 normal;
layout(binding = 0) uniform Frame { vec2 iResolution; };
layout(location = 0) out vec4 first;
layout(location = 2) out ivec4 second;
void main() {
  first = vec4(v.uv, v.worldPos.x, gl_FrontFacing ? normal.z * fog : 0);
  second = ivec4(index, turn[1][1] + 0.5, iResolution);
}""")
        values = self.printed("alone.frag --size 2x1 --set index=-7 --set fog=3 --print first --print second")
        self.assert_near(values, [0.25, 0.5, -0.5, 3, 0.75, 0.5, 0.5, 3] + [-7, 1, 2, 1] * 2)

    def test_input_attachments_and_multisampled_images(self) -> None:
        self.shader("resolve.frag", """layout(input_attachment_index = 0, binding = 0) uniform subpassInput before;
layout(binding = 1) uniform sampler2DMS many;
layout(location = 0) out vec2 color;
void main() { color = vec2(subpassLoad(before).r, texelFetch(many, ivec2(0), 1).r + textureSamples(many)); }""")
        self.write("before.npy", npy([3, 5], (1, 2)))
        self.assertEqual(self.printed("resolve.frag --bind before=before.npy --print color"), [3, 4, 5, 4])
        self.refuses("resolve.frag --bind many=before.npy", "multisampled")

    def test_a_picture_has_its_first_row_on_top_and_only_the_channels_that_are_output(self) -> None:
        self.shader("rows.frag", "layout(location = 0) out vec3 c;\n"
                                 "void main() { if (gl_FragCoord.y > 2) discard; c = vec3(gl_FragCoord.y < 1, 0, 1); }")
        self.kiln_run("rows.frag --size 1x3 --background 0,1,0 -o o.png")
        self.assertEqual(read_png(self.read("o.png")), [[(255, 0, 255)], [(0, 0, 255)], [(0, 255, 0)]])

    def test_a_frame_in_which_nothing_is_drawn_gets_a_note(self) -> None:
        self.shader("cut.frag", "layout(location = 0) out vec4 c; layout(push_constant) uniform P { float edge; };\n"
                                "void main() { if (gl_FragCoord.x < 4 * edge) discard; c = vec4(1); }")
        note = "the whole frame has the background colour"
        self.assertIn(note, self.kiln_run("cut.frag --size 4x4 -o o.png --background 0,1,0").stderr)
        self.assertNotIn(note, self.kiln_run("cut.frag --size 4x4 -o o.png --set edge=0.8").stderr)

    def test_meshes_as_people_save_them(self) -> None:
        document, binary = gltf()
        self.write("the data.bin", binary)
        inline = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
        relative = OBJ + "mtllib absent.mtl\nf -4/-1 -3/-1 -2/-1 -1/-1\n"
        apart = document | {"buffers": [{"byteLength": 72, "uri": "the%20data.bin"}]}
        meshes = {"plain.obj": OBJ + "f 1/1 2/1 3/1 4/1",
                  "my mesh.OBJ": "\ufeff" + relative.replace("\n", "\r\n"),
                  "wrapped.obj": OBJ + "# C:\\meshes\\\nf 1/1 2/1 \\\r\n3/1 4/1",
                  "binary.glb": glb(document, binary),
                  "apart.gltf": "\ufeff" + json.dumps(apart),
                  "inline.gltf": json.dumps(document | {"buffers": [{"byteLength": 72, "uri": inline}]})}
        for name, contents in meshes.items():
            with self.subTest(name):
                self.write(name, contents)
                self.assert_near(self.draw(f"--mesh '{name}'"), LEFT_HALF, 1e-4)
        self.refuses("m.vert m.frag --mesh apart.gltf -o 'the data.bin'", "also an input")
        self.assert_near(self.draw("--mesh plain.obj --attribute inTexCoord=color")[:2], [1, 1])

    def test_a_damaged_mesh_is_refused(self) -> None:
        cases = {"index.obj": (OBJ + "f 1 2 9\n", "an index that no vertex has"),
                 "quad.obj": (OBJ + "f 1 2 3\nf 1 2 3 9\n", "an index that no vertex has"),
                 "before.obj": (OBJ + "f 1 2 -9\n", "damaged"),
                 "comma.obj": ("v 0,5 1 1\n" + OBJ + "f 1 2 3\n", "'0,5' is not a number"),
                 "cut.obj": (OBJ + "f 1 2 3\nf 1 3", "needs 3 numbers"), "bare.obj": (OBJ, "no triangles"),
                 "cut.glb": (glb(*gltf())[:-9], "damaged"), "long.glb": (glb(*gltf(count=5)), "does not fit"),
                 "huge.glb": (glb(*gltf(count=1 << 30)), "limit for one resource"),
                 "index.glb": (glb(*gltf(last_index=4)), "an index that no vertex has"),
                 "loop.glb": (glb(*gltf(nodes=[{"children": [0]}])), "in the scene twice"),
                 "draco.glb": (glb(*gltf(extensionsRequired=["KHR_draco_mesh_compression"])), "export it without")}
        for name, (contents, cause) in cases.items():
            self.write(name, contents)
            self.refuses(f"m.vert m.frag --mesh {name}", name, cause)

    def test_vertices_from_buffers(self) -> None:
        self.write("a.npy", npy([value for corner in CORNERS for value in corner], (4, 3), "<f8"))
        self.write("uv.bin", struct.pack("<2f", 0.25, 0.75) * 4)
        self.write("i.json", "[[0, 1, 2], [0, 2, 3]]")
        bound = "--bind a=a.npy --bind inTexCoord=uv.bin"
        self.assert_near(self.draw(f"{bound} --indices i.json"), LEFT_HALF)
        self.assert_near(self.draw(f"{bound} --topology triangle-fan --save depth=z.npy"), LEFT_HALF)
        self.assertEqual(read_npy(self.read("z.npy")), ("f4", (1, 2), [0.5, 1]))
        self.write("i.json", "[0, 1, 4]")
        self.refuses(f"m.vert m.frag {bound} --indices i.json", "the index 4")
        self.refuses("m.vert m.frag --bind inTexCoord=a.npy", "(4, 3)")
        self.refuses("m.frag --mesh any.obj", "need a vertex shader")

    def test_an_unset_projection_shows_the_whole_mesh_upright(self) -> None:
        self.shader("m.vert", VERTEX.replace("void main", "layout(binding = 0) uniform U { mat4 uMVP; };\nvoid main")
                    .replace("vec4(a, 1)", "uMVP * vec4(a, 1)"))
        self.write("far.obj", "v 100 50 -7\nv 120 50 -7\nv 100 70 -7\nf 1 2 3\n")
        self.kiln_run("m.vert m.frag --mesh far.obj --size 20x20 -o o.png")
        widths = [sum(pixel[2] == 255 for pixel in row) for row in read_png(self.read("o.png"))]
        self.assertEqual((widths[0], widths[-1]), (0, 0))
        self.assertLess(widths[2], 3)
        self.assertGreater(widths[-2], 16)

    def test_tessellation_and_geometry(self) -> None:
        self.shader("t.tesc", """layout(vertices = 4) out;
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  gl_TessLevelOuter = float[](1, 1, 1, 1);
  gl_TessLevelInner = float[](1, 1);
}""")
        self.shader("t.tese", """layout(quads) in;
void main() {
  vec4 top = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
  gl_Position = mix(top, mix(gl_in[2].gl_Position, gl_in[3].gl_Position, gl_TessCoord.x), gl_TessCoord.y);
}""")
        self.shader("t.geom", """layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec4 shade;
void main() {
  for (int i = 0; i < 3; ++i) { gl_Position = gl_in[i].gl_Position; shade = gl_Position; EmitVertex(); }
}""")
        self.assert_near(self.draw("t.tesc t.tese t.geom"), [-0.5, 0, 0.5, 1, 0.5, 0, 0.5, 1])
        self.refuses("t.geom m.frag", "without the pipeline's vert shader")

"""Small pipelines for what real shaders seldom do, and the states under which they are compared."""
from typing import Any

HEAD = """#version 460
#extension GL_ARB_shader_stencil_export : enable
#extension GL_ARB_shader_viewport_layer_array : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
"""
BUFFER = "layout(binding = 0) buffer Data { uint d[]; };"


def shader(statements: str, declarations: str = "") -> str:
    return f"{HEAD}{declarations}\nvoid main() {{ {statements} }}\n"


def vertex(statements: str = "", declarations: str = "") -> str:
    ports = "layout(location = 0) in vec4 p; layout(location = 1) in vec4 q; layout(location = 0) out vec4 v;"
    return shader(f"gl_Position = p; v = q; {statements}", ports + declarations)


def fragment(statements: str = "", declarations: str = "", qualifier: str = "") -> str:
    ports = f"layout(location = 0) {qualifier} in vec4 v; layout(location = 0) out vec4 c;"
    return shader(f"c = v; {statements}", ports + declarations)


def geometry(primitive: str, output: str = "triangle_strip", vertices: int = 3, value: str = "0") -> str:
    ports = (f"layout({primitive}) in; layout({output}, max_vertices = {vertices}) out;"
             "layout(location = 0) in vec4 w[]; layout(location = 0) out vec4 v;")
    return shader(f"""for (int i = 0; i < {vertices}; ++i) {{ gl_Position = gl_in[i % gl_in.length()].gl_Position;
                      v = w[gl_in.length() - 1] + {value}; EmitVertex(); }}""", ports)


def tessellation(modes: str, control: str = "0", evaluation: str = "0") -> dict[str, str]:
    inputs = "layout(location = 0) in vec4 w[];"
    levels = "gl_TessLevelOuter = float[](w[0].x, 2, 3, 4); gl_TessLevelInner = float[](w[0].y, 2);"
    return {"tesc": shader(f"v[gl_InvocationID] = w[gl_InvocationID] + {control}; {levels}",
                           f"layout(vertices = 3) out; {inputs} layout(location = 0) out vec4 v[];"),
            "tese": shader(f"gl_Position = w[0] * gl_TessCoord.x; v = w[1] * gl_TessCoord.y + {evaluation};",
                           f"layout({modes}) in; {inputs} layout(location = 0) out vec4 v;")}


READS_ID = fragment("c.x = gl_PrimitiveID;")
DISTANCES = "out float gl_ClipDistance[3]; out float gl_CullDistance[2];"
SET_DISTANCES = "gl_ClipDistance = float[](q.x, q.y, q.z); gl_CullDistance = float[](q.w, p.x);"

# Each pipeline's stages, where they are not the plain vertex and fragment shader.
PIXELS: dict[str, dict[str, str]] = {
    "plain": {},
    "flat": {"frag": fragment(qualifier="flat")},
    "centroid": {"frag": fragment(qualifier="centroid")},
    "sample": {"frag": fragment(qualifier="sample")},
    "linear": {"frag": fragment(qualifier="noperspective")},
    "at_offset": {"frag": fragment("c += interpolateAtOffset(v, vec2(0.25)) + interpolateAtSample(v, 0);")},
    "position": {"frag": fragment("c += gl_FragCoord; c.x += float(gl_FrontFacing);")},
    "sample_id": {"frag": fragment("c += vec4(gl_SampleID, gl_SamplePosition, gl_SampleMaskIn[0]);")},
    "coverage": {"frag": fragment("c.x = gl_SampleMaskIn[0];")},
    "point": {"vert": vertex("gl_PointSize = q.x;"), "frag": fragment("c.xy += gl_PointCoord;")},
    "primitive_id": {"frag": READS_ID},
    "layer": {"vert": vertex("gl_Layer = gl_InstanceIndex; gl_ViewportIndex = int(q.x);"),
              "frag": fragment("c.xy += vec2(gl_Layer, gl_ViewportIndex);")},
    "distances": {"vert": vertex(SET_DISTANCES, DISTANCES)},
    "discard": {"frag": fragment("if (v.x < 0) discard;")},
    "only_discard": {"frag": shader("if (gl_FragCoord.x < 2) discard;")},
    "nothing": {"frag": shader("")},
    "depth": {"frag": fragment("gl_FragDepth = v.x;")},
    "greater_depth": {"frag": fragment("gl_FragDepth = v.x;", "layout(depth_greater) out float gl_FragDepth;")},
    "stencil": {"frag": fragment("gl_FragStencilRefARB = int(v.x);")},
    "mask": {"frag": fragment("gl_SampleMask[0] = int(v.x);")},
    "depth_and_mask": {"frag": fragment("gl_FragDepth = v.y; gl_SampleMask[0] = int(v.x);")},
    "store": {"frag": fragment("d[0] = 1;", BUFFER)},
    "early_store": {"frag": fragment("d[0] = 1;", BUFFER + "layout(early_fragment_tests) in;")},
    "two_colors": {"frag": fragment("e = v.wzyx;", "layout(location = 1) out vec4 e;")},
}
PRIMITIVES: dict[str, dict[str, str]] = {
    **{name: {"geom": geometry(name, "points", 1)}
       for name in ("points", "lines", "triangles", "lines_adjacency", "triangles_adjacency")},
    "line_strips": {"geom": geometry("lines", "line_strip", 2)},
    "geometry_id": {"geom": geometry("triangles", value="gl_PrimitiveIDIn")},
    "invocations": {"geom": geometry("triangles, invocations = 4", value="gl_InvocationID")},
    "split_invocations": {"geom": geometry("triangles, invocations = 4", vertices=100, value="gl_InvocationID")},
    "long_strip": {"geom": geometry("points", vertices=130, value="i")},
    "patches": tessellation("triangles"),
    "quads": tessellation("quads, fractional_odd_spacing, cw"),
    "isolines": tessellation("isolines, fractional_even_spacing"),
    "point_mode": tessellation("triangles, point_mode"),
    "control_id": tessellation("triangles", control="gl_PrimitiveID"),
    "evaluation_id": tessellation("triangles", evaluation="gl_PrimitiveID"),
    "pixel_patch_id": tessellation("triangles") | {"frag": READS_ID},
    "instanced_patches": tessellation("triangles") | {"vert": vertex("v += gl_InstanceIndex;")},
    "five_stages": tessellation("triangles") | {"geom": geometry("triangles")},
    "five_stages_id": tessellation("triangles") | {"geom": geometry("triangles", value="gl_PrimitiveIDIn")},
}
BLEND_SOURCES = {"two_sources": {"frag": fragment("e = v.wzyx;", "layout(location = 0, index = 1) out vec4 e;")}}
COMPUTE = {
    "ids": {"comp": shader("d[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.y + gl_GlobalInvocationID.z;",
                           BUFFER + "layout(local_size_x = 8, local_size_y = 4, local_size_z = 4) in;")},
    "shuffle": {"comp": shader("uint i = gl_LocalInvocationIndex; d[i] = subgroupShuffle(d[i], d[i + 1]);",
                               BUFFER + "layout(local_size_x = 256) in;")},
    "shared": {"comp": shader("s[gl_LocalInvocationIndex] = gl_SubgroupID; barrier(); d[0] = s[d[1]];",
                              BUFFER + "layout(local_size_x = 128) in; shared uint s[1100];")},
}

# Vulkan's numbers, for the side that has no names.
FORMATS = {"R8_UNORM": 9, "R8G8B8A8_UNORM": 37, "R16_UNORM": 70, "R16G16_SNORM": 78, "R16G16B16A16_SFLOAT": 97,
           "R32_SFLOAT": 100, "R32G32_SFLOAT": 103, "R32G32B32A32_SFLOAT": 109, "B10G11R11_UFLOAT_PACK32": 122}


def targets(name: str = "R8G8B8A8_UNORM", blend: bool = False, count: int = 2) -> dict[str, Any]:
    return {"color_targets": [{"format": name, "blend": blend}] * count}


def complete(pipelines: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    plain = {"vert": vertex(), "frag": fragment()}
    return {name: stages if "comp" in stages else plain | stages for name, stages in pipelines.items()}


# Folders of pipelines, by name.
GROUPS = {"pixels": complete(PIXELS), "primitives": complete(PRIMITIVES), "compute": COMPUTE,
          "colors": complete({"two_colors": PIXELS["two_colors"]}), "blend_sources": complete(BLEND_SOURCES)}

# Each group with each state that bears on it.
RUNS: list[tuple[str, dict[str, Any]]] = [
    ("compute", {}),
    ("primitives", {}),
    ("primitives", {"patch_control_points": 16, "lower_left_domain_origin": True}),
    ("pixels", {}),
    ("pixels", {"topology": "points"}),
    ("pixels", {"topology": "lines"}),
    ("pixels", targets(blend=True)),
    ("pixels", {"samples": 4} | targets(blend=True)),
    ("pixels", {"samples": 4, "sample_shading": True}),
    ("pixels", {"samples": 4, "alpha_to_coverage": True}),
    ("blend_sources", {"dual_source_blend": True} | targets(blend=True, count=1)),
    *(("colors", targets(name, blend)) for name in FORMATS for blend in (False, True)),
]

"""The checks of kiln run: each kind of fault, and near misses that must stay silent."""
import os
import re
import subprocess

from running import Running

EXTENSIONS = ("EXT_debug_printf", "EXT_nonuniform_qualifier", "EXT_shader_explicit_arithmetic_types",
              "KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_ballot", "KHR_memory_scope_semantics",
              "EXT_integer_dot_product")
VERSION = "#version 460\n" + "".join(f"#extension GL_{name} : enable\n" for name in EXTENSIONS)
HEADS = {
    "frag": "layout(location = 0) out vec4 colour;\n#define X int(gl_FragCoord.x)\n#define Y int(gl_FragCoord.y)\n",
    "comp": "layout(local_size_x = 128) in;\nlayout(binding = 0) buffer Data { float data[512]; };\n"
            "#define I gl_LocalInvocationIndex\n#define G gl_GlobalInvocationID.x\n",
    "vert": "#define CORNER vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1)\n",
    "tesc": "layout(vertices = 3) out;\n#define I gl_InvocationID\n",
    "tese": "layout(triangles) in;\n",
    "geom": "layout(triangles) in;\nlayout(triangle_strip, max_vertices = 4) out;\n",
}


class Checked(Running):
    output = ""

    def check(self, *words: str, **stages: str) -> list[str]:
        """Runs the stages, and returns the diagnostics without their quotes. Lines count from the end of the head."""
        heads = {stage: VERSION + HEADS[stage] for stage in stages}
        for stage, text in stages.items():
            self.write(f"a.{stage}", heads[stage] + text)
        size = ("--groups", "2") if "comp" in stages else ("--size", "8x8", "-o", "out.png")
        found = self.run_files(*(f"a.{stage}" for stage in stages), *(() if size[0] in words else size), *words)

        def renumber(place: re.Match[str]) -> str:
            return f"a.{place[1]}:" + str(int(place[2]) - heads[place[1]].count("\n"))
        return [re.sub(r"^a\.(\w+):(\d+)", renumber, line) for line in found]

    def run_files(self, *words: str) -> list[str]:
        done = subprocess.run([os.environ["KILN"], "run", "-q", *words], cwd=self.folder, text=True,
                              capture_output=True, check=False)
        self.output = done.stdout
        lines = [line for line in done.stderr.splitlines() if not re.match(r" *\d+ \| ", line)]
        self.assertEqual(done.returncode, int("error:" in done.stderr), done.stderr)
        return lines


class UnsetValues(Checked):
    def test_a_component_that_reaches_the_colour(self) -> None:
        found = self.check(frag="""void main() {
            vec4 light;
            light.rgb = vec3(0.5);
            if (X != 3 || Y != 7) light.a = 1.0;
            float fade = light.a * 0.5;
            colour = vec4(light.rgb, fade);
        }""")
        self.assertEqual(found, [
            "a.frag:5: error: `light.a` is read before it is set, and reaches the colour at pixel (3, 7)",
            "a.frag:6: note: it reaches the colour here"])
        self.assertTrue((self.folder / "out.png").exists())

    def test_the_note_names_the_store_that_ran(self) -> None:
        found = self.check(frag="""void main() {
            float unset;
            float copy = unset;
            colour = vec4(1);
            if (X == 2) colour.g = copy;
            if (X == 9) colour = vec4(0.5);
        }""")
        self.assertEqual(found[1:], ["a.frag:5: note: it reaches the colour here"])

    def test_each_sink_and_each_kind_of_variable(self) -> None:
        found = self.check(comp="""struct Lamp { vec2 at; float power; };
            float total;
            void aim(out vec2 target) { target.x = 1.0; }
            float pick(uint n) { if (n != 5) return 1.0; }
            void main() {
              Lamp lamps[2]; lamps[0] = Lamp(vec2(1), 1.0); lamps[1].at = vec2(2);
              if (lamps[I & 1].power > 0.0) data[G] = 1.0;
              total += 1.0; data[G] = total;
              vec2 spot; aim(spot); data[G] = spot.y;
              data[G] = pick(G);
              int slot; data[slot + G] = 2.0;
            }""")
        self.assertEqual([line for line in found if "error" in line], [
            "a.comp:4: error: `pick` ends without returning a value, and its result reaches `data[]` in invocation 5",
            "a.comp:7: error: `lamps[1].power` is read before it is set, and reaches a branch in invocation 1",
            "a.comp:8: error: `total` is read before it is set, and reaches `data[]` in invocation 0",
            "a.comp:9: error: `target.y`, an out parameter of `aim`, is read before it is set, and reaches `data[]`"
            " in invocation 0",
            "a.comp:11: error: `slot` is read before it is set, and reaches an index in invocation 0"])

    def test_one_variable_does_not_hide_another(self) -> None:
        found = self.check(frag="""struct Light { vec4 diffuse, specular; };
            void main() { vec4 ambient; Light light; colour = ambient + light.diffuse + light.specular; }""")
        self.assertEqual(sorted(re.findall(r"`(.+)` is read", "\n".join(found))),
                         ["ambient", "light.diffuse", "light.specular"])

    def test_values_without_effect_are_no_fault(self) -> None:
        self.assertEqual(self.check(comp="""struct Pair { float known; float unknown; };
            layout(binding = 1, r32f) uniform image2D picture;
            Pair pass(Pair pair) { return pair; }
            void main() {
              Pair pair; pair.known = 1.0;
              float sum = pass(pair).known;
              vec4 partial; partial.xy = vec2(I);
              sum += (partial * 2.0 + sin(partial)).y;
              float unused = pair.unknown * 3.0;
              float later; bool is_set = I < 5;
              if (is_set) later = 2.0;
              sum += is_set ? later : 0.0;
              bool flag; bool never = G > 1000;
              if (never && flag) sum = 0.0;
              float list[4]; list[I & 3] = 1.0; sum += list[I & 3];
              mat2 turn; turn[0].x = 1.0; turn[1].x = 2.0; sum += (turn * vec2(1)).x;
              float first; if (subgroupElect()) first = 4.0;
              sum += subgroupBroadcastFirst(first);
              float whole; sum += modf(sum, whole) + whole;
              int padding; sum += dotPacked4x8EXT(padding, int(G >> 20));
              imageStore(picture, ivec2(G, 0), partial);
              data[G] = sum;
            }"""), [])

    def test_an_output_that_is_left_unset(self) -> None:
        found = self.check(frag="layout(location = 1) out vec4 unused;\nvoid main() { colour.rgb = vec3(1); }")
        self.assertEqual(found, ["a.frag:2: error: `colour.a` is left unset, and reaches the colour at pixel (0, 0);"
                                 " if the real target has fewer channels, give its --format"])

    def test_only_the_channels_of_the_target_count(self) -> None:
        shader = "void main() { float junk; colour.r = 1.0; colour.a = junk; }"
        self.assertEqual(self.check("--format", "colour=r32f", frag=shader), [])
        self.assertEqual(re.findall(r"`(.+)`", "\n".join(self.check("--format", "colour=rg32f", frag=shader))),
                         ["colour.g"])

    def test_an_integer_dot_product(self) -> None:
        found = self.check(comp="void main() { int four; data[G] = dotPacked4x8EXT(four, int(G)); }")
        self.assertEqual(found, ["a.comp:1: error: `four` is read before it is set, and reaches `data[]`"
                                 " in invocation 1"])

    def test_the_note_names_the_store_of_that_component(self) -> None:
        found = self.check(frag="void main() { float x; float y = x;\n colour.rgb = vec3(y);\n colour.a = 1.0; }")
        self.assertEqual(found[1:], ["a.frag:2: note: it reaches the colour here"])

    def test_varyings_are_judged_where_they_are_used(self) -> None:
        vertex = """layout(location = 0) out vec4 tint; layout(location = 1) out float fog;
            void main() { float junk; tint.xy = vec2(1); fog = junk; gl_Position = CORNER; }"""
        inputs = "layout(location = 0) in vec4 tint; layout(location = 1) in float fog;\n"
        self.assertEqual(self.check(vert=vertex, frag=inputs + "void main() { float copy = fog; colour = tint.xyxy; }"),
                         [])
        found = self.check(vert=vertex, frag=inputs + "void main() { colour = vec4(tint.xyz, fog); }")
        self.assertEqual(found, [
            "a.vert:2: error: `junk` is read before it is set, and reaches the colour at pixel (0, 0)",
            "a.frag:2: note: it reaches the colour here",
            "a.frag:2: error: `tint.z` is read though the vertex shader has not set it, and reaches the colour"
            " at pixel (0, 0)"])

    def test_a_module_without_lines_gets_its_instruction(self) -> None:
        self.write("bare.frag", "#version 460\n" + HEADS["frag"] + "void main() { vec4 light; colour = light; }")
        subprocess.run(["glslangValidator", "-V", "--quiet", "bare.frag", "-o", "bare.frag.spv"], cwd=self.folder,
                       check=True)
        found = self.run_files("bare.frag.spv", "--size", "2x2", "-o", "out.png")
        self.assertEqual(found[0], "bare.frag.spv: error: `light` is read before it is set, and reaches the colour"
                                   " at pixel (0, 0)")
        self.assertRegex(found[1], r"word \d+ \(%\d+ = OpLoad\) in `main`")

    def test_the_switch(self) -> None:
        self.assertEqual(self.check("--no-checks", frag="void main() { vec4 light; colour = light; }"), [])


class Indices(Checked):
    SHADER = """layout(binding = 1) uniform sampler2D maps[2];
        layout(binding = 2) buffer Tail { float tail[]; };
        shared float tile[128];
        void main() {
          float weights[3] = float[](1.0, 2.0, float(I)); tile[I] = 1.0; barrier();
          float sum = weights[I % (3 + EXTRA)];
          sum += vec3(sum)[int(I % 3) - EXTRA];
          sum += tile[I + EXTRA];
          sum += textureLod(maps[nonuniformEXT(I % (2 + EXTRA))], vec2(0), 0.0).x;
          sum += tail[tail.length() - 1 + EXTRA];
          data[G * (2 + EXTRA)] = sum;
        }"""

    def test_one_past_the_end(self) -> None:
        # The simulator may then stop the real code at its wild descriptor.
        found = [line for line in self.check("-DEXTRA=1", comp=self.SHADER) if "the run stopped" not in line]
        self.assertRegex(found.pop(4), r"a.comp:10: error: index (\d+) is out of range for `tail`, which has \1 ele")
        self.assertEqual(found, [
            "a.comp:6: error: index 3 is out of range for `weights`, which has 3 elements, in invocation 3",
            "a.comp:7: error: index -1 is out of range for a vector, which has 3 components, in invocation 0",
            "a.comp:8: error: index 128 is out of range for `tile`, which has 128 elements, in invocation 127",
            "a.comp:9: error: index 2 is out of range for `maps`, which has 2 elements, in invocation 2",
            "a.comp:11: error: index 513 is out of range for `data`, which has 512 elements, in invocation 171"])

    def test_the_last_element(self) -> None:
        self.assertEqual(self.check("-DEXTRA=0", comp=self.SHADER), [])


class SharedMemory(Checked):
    EXCHANGE = """shared float tile[128];
        void main() {
          tile[I] = float(I);
          WAIT;
          data[G] = tile[I ^ PARTNER];
        }"""

    def test_a_missing_barrier_names_both_lines(self) -> None:
        found = self.check("-DWAIT=", "-DPARTNER=1", comp=self.EXCHANGE)
        self.assertEqual(found, [
            "a.comp:3: error: race on shared memory: invocation 1 writes `tile[1]` and invocation 0 reads it with no"
            " barrier between, in workgroup 0",
            "a.comp:5: note: invocation 0 reads it here"])

    def test_a_subgroup_barrier_orders_only_its_subgroup(self) -> None:
        self.assertEqual(self.check("-DWAIT=subgroupBarrier()", "-DPARTNER=1", comp=self.EXCHANGE), [])
        self.assertIn("race", self.check("-DWAIT=subgroupBarrier()", "-DPARTNER=64", comp=self.EXCHANGE)[0])

    def test_other_orders_of_access(self) -> None:
        found = self.check(comp="""shared float winner; shared float tile[128]; shared uint count;
            void main() {
              winner = float(I);
              tile[I] = 1.0; barrier();
              data[G] = tile[0];
              tile[I] = 2.0;
              if (I == 0) count = 0;
              atomicAdd(count, 1);
            }""")
        self.assertEqual([re.findall(r"^a.comp:(\d+): (\w+)", line)[0] for line in found],
                         [("3", "error"), ("5", "error"), ("6", "note"), ("7", "error"), ("8", "note")])

    def test_sound_sharing(self) -> None:
        self.assertEqual(self.check(comp="""shared vec2 tile[128]; shared uint count; shared bool seen;
            void main() {
              if (I == 0) count = 0;
              tile[I].x = float(I); seen = true;
              barrier();
              atomicAdd(count, 1);
              for (uint step = 64; step > 0; step /= 2) {
                if (I < step) tile[I] += tile[I + step];
                barrier();
              }
              data[G] = tile[0].x + float(count) + float(seen);
            }"""), [])

    def test_an_atomic_load_races_only_with_a_store(self) -> None:
        found = self.check(comp="""shared uint kept, changed;
            #define LOAD(x) atomicLoad(x, gl_ScopeWorkgroup, 0, 0)
            void main() {
              kept = changed = 1; barrier();
              data[G] = kept + LOAD(kept) + kept + LOAD(changed);
              if (I == 0) changed = 2;
            }""")
        self.assertEqual(re.findall(r"`(.+)`", "\n".join(found)), ["changed"])

    def test_an_element_that_nothing_sets(self) -> None:
        found = self.check(comp="""shared float tile[129];
            void main() { tile[I] = 1.0; barrier();
              data[G] = tile[I + 1]; }""")
        self.assertEqual(found, [
            "a.comp:3: error: `tile[128]` is read before it is set, and reaches `data[]` in invocation 127"])

    def test_threads_change_no_finding(self) -> None:
        words = ("-DWAIT=", "-DPARTNER=64", "--groups", "4")
        self.assertEqual(*(self.check(*words, "-j", threads, comp=self.EXCHANGE) for threads in "14"))


class LaterStages(Checked):
    VERTEX = "void main() { gl_Position = CORNER; }"
    FRAGMENT = "layout(location = 0) in vec2 tint; void main() { colour = tint.xyxy; }"

    def tessellate(self, *words: str) -> list[str]:
        return self.check("--patch", "3", "--vertices", "3", *words, vert=self.VERTEX, frag=self.FRAGMENT, tesc="""\
            layout(location = 0) out vec2 corner[]; layout(location = 1) patch out float shade;
            layout(location = 2) out float ignored[];
            void main() {
              float junk; ignored[I] = junk;
              gl_out[I].gl_Position = gl_in[I].gl_Position;
              gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1);
              if (I != SKIPPED) corner[I] = vec2(I);
              if (I == SHADING) shade = 0.5;
            }""", tese="""\
            layout(location = 0) in vec2 corner[]; layout(location = 1) patch in float shade;
            layout(location = 0) out vec2 tint;
            void main() {
              tint = corner[2] * shade;
              gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
            }""")

    def test_one_invocation_may_set_the_patch_and_an_unread_output_is_no_fault(self) -> None:
        self.assertEqual(self.tessellate("-DSKIPPED=3", "-DSHADING=1"), [])

    def test_what_the_control_shader_leaves_unset(self) -> None:
        found = self.tessellate("-DSKIPPED=2", "-DSHADING=3")
        self.assertEqual(sorted(line for line in found if "error" in line), [
            f"a.tese:4: error: `{name}` is read though the control shader has not set it, and reaches the colour"
            " at pixel (0, 0)" for name in ("corner", "shade")])

    def emit(self, body: str) -> list[str]:
        geometry = "layout(location = 0) out vec2 tint;\nvoid main() { " + body + " }"
        return self.check(vert=self.VERTEX, geom=geometry, frag=self.FRAGMENT)

    def test_outputs_that_are_set_for_each_vertex(self) -> None:
        self.assertEqual(self.emit("""for (int n = 0; n < 3; ++n) {
            gl_Position = gl_in[n].gl_Position; tint = vec2(n); EmitVertex(); }"""), [])

    def test_an_emit_leaves_the_outputs_unset(self) -> None:
        found = self.emit("""tint = vec2(1); gl_Position = vec4(0, 0, 0, 1); EmitVertex(); EndPrimitive();
            for (int n = 0; n < 3; ++n) { gl_Position = gl_in[n].gl_Position; EmitVertex(); }""")
        self.assertEqual(found, ["a.frag:1: error: `tint` is read though the geometry shader has not set it, and"
                                 " reaches the colour at pixel (0, 0); every output is unset again after EmitVertex()"])


class OptimisedModules(Checked):
    def check_optimised(self, text: str) -> list[str]:
        self.write("a.comp", "#version 460\n" + HEADS["comp"] + text)
        for command in ("glslangValidator -V --quiet a.comp -o a.spv", "spirv-opt -O a.spv -o a.spv"):
            subprocess.run(command.split(), cwd=self.folder, check=True)
        return [line for line in self.run_files("a.spv", "--groups", "2") if " | word " not in line]

    def test_undefined_operands_of_phis_and_inserts(self) -> None:
        shader = """void main() {
            vec2 pair; pair.x = data[G];
            for (uint n = 0; n < I % 4 + LEAST; ++n) pair.y = data[n + 256];
            data[G] = length(pair);
        }"""
        self.assertEqual(self.check_optimised("#define LEAST 1\n" + shader), [])
        (error,) = self.check_optimised("#define LEAST 0\n" + shader)
        self.assertRegex(error, r"a.spv: error: %\d+ is an undefined value, and reaches `data\[\]` in invocation 0")

    def test_a_function_without_lines_gets_one_error_for_an_array(self) -> None:
        self.assertEqual(self.check_optimised("void main() { data[G] = data[G + 512] + data[G + 1024]; }"), [
            "a.spv: error: index 512 is out of range for `data`, which has 512 elements, in invocation 0"])


class Loops(Checked):
    def test_an_endless_loop_that_the_compiler_removes(self) -> None:
        inner = "for (int j = 0; j < X + 30; ++j) x += 1.0;"
        loops = {"for (uint i = X; i >= 0; --i)\n x += 1.0;": 2, "for (;;)\n x = sin(x);": 2,
                 f"do {{\n {inner}\n }} while (true);": 4, "for (int i = 0; i < 3; ++i)\n while (i == 2) x = 0.0;": 3}
        for loop, line in loops.items():
            with self.subTest(loop):
                found = self.check("--instruction-limit", "50000",
                                   frag=f"void main() {{ float x = 1.0; colour = vec4(1);\n{loop}\n}}")
                self.assertEqual(len(found), 1, found)
                self.assertIn(f"a.frag:{line}: error: this loop has not ended", found[0])

    def test_a_loop_that_is_too_long_only_for_the_checks_is_no_error(self) -> None:
        found = self.check("--instruction-limit", "30000", comp="""shared float tile[128];
            void main() { tile[I] = 0.0;
              for (int i = 0; i < 400; ++i) tile[I] += data[i];
              data[G] = tile[I];
            }""")
        self.assertIn("warning: the checks did not finish", found[0])
        self.assertEqual(found[1:], ["a.comp:3: note: this loop ran longest; see --instruction-limit"])

    def test_what_came_before_an_endless_loop_is_told(self) -> None:
        found = self.check("--instruction-limit", "50000", comp="""void main() {
              float stride;
              if (G == 0) debugPrintfEXT("starting at %u", G);
              for (float x = 0.0; x < 1.0; x += stride * data[G]) data[G] = 0.0;
              while (data[G] < 2.0) data[G] = sin(data[G]);
            }""")
        self.assertEqual(self.output, "starting at 0\n")
        self.assertIn("a.comp:4: error: `stride` is read before it is set", found[0])


class Nans(Checked):
    def test_the_origin_is_that_of_the_nan_that_matters(self) -> None:
        found = self.check(frag="""void main() {
            float harmless = log(-gl_FragCoord.x);
            float root = sqrt(5.0 - gl_FragCoord.y);
            colour = vec4(isnan(harmless) ? 0.0 : harmless, root * 2.0, 0, 1);
        }""")
        self.assertEqual(found, ["a.frag:3: warning: `sqrt` makes a NaN, which reaches the colour at pixel (0, 5)",
                                 "a.frag:4: note: it reaches the colour here"])

    def test_a_clamp_does_not_hide_it(self) -> None:
        found = self.check(frag="""void main() {
            vec2 normal = normalize(vec2(X - 2, Y - 1));
            float lit = max(normal.x, 0.0);
            colour = vec4(lit);
        }""")
        self.assertEqual(found, ["a.frag:2: warning: `normalize` makes a NaN, which reaches the colour at pixel (2, 1)",
                                 "a.frag:4: note: it reaches the colour here",
                                 "a.frag:3: note: on the way it becomes an arbitrary number here"])

    def test_a_note_says_that_defaults_may_be_the_cause(self) -> None:
        self.shader("fade.frag", """layout(push_constant) uniform Range { float near, far; };
            layout(location = 0) out vec4 colour; void main() { colour = vec4((1.0 - near) / (far - near)); }""")
        self.assertIn("may be the cause", self.kiln_run("fade.frag --size 2x2").stderr)
        self.assertNotIn("may be the cause", self.kiln_run("fade.frag --size 2x2 --set far=2").stderr)
        self.assertNotIn("may be the cause", self.kiln_run("fade.frag --size 2x2 --set far=1 --set near=1").stderr)

    def test_nans_that_go_nowhere_and_packed_bits(self) -> None:
        self.assertEqual(self.check(comp="""void main() {
            float x = float(I) - 5.0;
            float root = sqrt(x), unused = max(root, 0.0);
            data[G] = x < 0.0 ? uintBitsToFloat(~I) : root + 1.0 / x;
        }"""), [])


class Prints(Checked):
    FORMATS = r"""void main() {
        if (G != 3) return;
        debugPrintfEXT("%d %i %u %x %X %o|%5d|%-4u|100%%", -int(G), 7, ~G, 255, 255, 8, 42, G);
        debugPrintfEXT("%f %.2f %e %E %g %a %F\n", 1.5, 2.0 / 3.0, 1000.0, 0.25, 0.5, 1.0, float16_t(2));
        debugPrintfEXT("%v2f; %1.1v3f; %v4d; %v2lu", vec2(1, 2), vec3(G), ivec4(-1, 0, 1, 2), u64vec2(1, 1ul << 40));
        debugPrintfEXT("%lu %ul %lx %ld %f %d %s %d", 1ul << 33, 5ul, ~0ul, -5l, 0.1lf, G > 1);
    }"""

    def test_formats(self) -> None:
        for words in ((), ("--no-checks",)):
            self.assertEqual(self.check(*words, comp=self.FORMATS), [])
            self.assertEqual(self.output.splitlines(), [
                "-3 7 4294967292 ff FF 10|   42|3   |100%",
                "1.500000 0.67 1.000000e+03 2.500000E-01 0.5 0x1p+0 2.000000",
                "1.000000, 2.000000; 3.0, 3.0, 3.0; -1, 0, 1, 2; 1, 1099511627776",
                "8589934592 5 ffffffffffffffff -5 0.100000 1 %s %d"])

    def test_the_first_prints_of_more_than_fit(self) -> None:
        found = self.check("--size", "128x96", "-o", "out.png", frag="""void main() {
            for (int n = 0; n < 4; ++n) debugPrintfEXT("%v3d%.0v4f", ivec3(X, Y, n), vec4(0));
            colour = vec4(1);
        }""")
        self.assertEqual(found, ["a.frag: note: only the first 1000 of 49152 prints are shown"])
        expected = [f"{x}, {y}, {n}0, 0, 0, 0" for y in range(2) for x in range(128) for n in range(4)]
        self.assertEqual(self.output.splitlines(), expected[:1000])

    def test_a_compile_ignores_them(self) -> None:
        listings = []
        for statement in ("", 'debugPrintfEXT("%f", sqrt(data[G]));'):
            self.write("a.comp", VERSION + HEADS["comp"] + "void main() { data[G] = 2.0; " + statement + " }")
            command = [os.environ["KILN"], "compile", "-S", "a.comp", "-o", "-"]
            listings.append(subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout)
        self.assertEqual(*listings)

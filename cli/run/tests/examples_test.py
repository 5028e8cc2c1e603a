"""The examples' pictures, beside those that Mesa's lavapipe makes of the same runs."""
from data import read_png
from running import ROOT, Running

ON_LAVAPIPE = (ROOT / "bench/with-mesa", "lavapipe")
# It is low, since pbr.frag's light jumps where a face turns away from both the eye and a lamp.
PYRAMID = "v 1 0 0\nv 0 1 0\nv -1 0 0\nv 0 -1 0\nv 0.1 0.2 0.2\nvt 0 0\nvt 1 0\nvt 0 1\n" + "".join(
    f"f {corner}/1 {corner % 4 + 1}/2 5/3\n" for corner in range(1, 5))


class Examples(Running):
    def agree(self, words: str, name: str, most: int) -> None:
        """No channel may differ by more than `most` of 255, and the mean by no more than a quarter of a step."""
        pictures = []
        for option, launcher in (("--system-driver", ON_LAVAPIPE), ("", ())):
            self.kiln_run(f"{words} {option}", launcher=launcher, folder="run")
            pictures.append([pixel for row in read_png(self.read(f"run/{name}")) for pixel in row])
        differences = [abs(a - b) for pair in zip(*pictures, strict=True) for a, b in zip(*pair, strict=True)]
        self.assertGreater(len(set(pictures[0])), 100, "the picture is blank")
        self.assertLessEqual(max(differences), most)
        self.assertLess(sum(differences) / len(differences), 0.25)

    def test_water_and_its_blur(self) -> None:
        self.agree("water.frag --size 160x90 --set time=2.5 -o photo.png", "photo.png", 2)
        self.agree("blur.comp --bind source=photo.png --bind target=out.png --push radius=2", "out.png", 1)

    def test_pbr_alone(self) -> None:
        self.agree("pbr.json --size 96x54 -o pbr.png", "pbr.png", 1)

    def test_pbr_on_a_mesh(self) -> None:
        self.write("run/gem.obj", PYRAMID)
        # Lavapipe filters bytes in 8 bits and estimates the level of detail, as Vulkan allows. Highlights magnify both.
        maps = " ".join(f"--format {name}_map=rgba32f --sampler {name}_map=no-mips"
                        for name in ("albedo", "normal", "material"))
        stages = "../shaders/pbr.vert ../shaders/pbr.frag"
        self.agree(f"pbr.json {stages} --mesh gem.obj --size 64x50 {maps} -o o.png", "o.png", 2)

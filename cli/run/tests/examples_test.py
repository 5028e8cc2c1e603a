"""The examples' pictures, beside those that Mesa's lavapipe makes of the same runs."""
from data import read_png
from running import ROOT, Running

ON_LAVAPIPE = (ROOT / "bench/with-mesa", "lavapipe")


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

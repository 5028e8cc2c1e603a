// kiln-scene: renders a lit, textured scene on the Vulkan loader's driver, and compares it with another driver's
// picture.
#include <cstdio>
#include <exception>

#include "scene.h"

int main(int argc, char** argv) {
  constexpr uint32_t kSide = 256;
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    std::fputs(
        "usage: kiln-scene OUTPUT.png [REFERENCE.png]\n"
        "Set VK_ICD_FILENAMES to choose the driver. With a reference, the exit status says whether the two match.\n",
        stderr);
    return 2;
  }
  try {
    const scene::Picture reference = argc == 3 ? scene::read_png(argv[2]) : scene::Picture();
    const scene::Picture picture = scene::render(scene::make_scene(), kSide);
    scene::write_png(argv[1], picture);
    return argc == 2 || scene::compare(picture, reference) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-scene: %s\n", error.what());
    return 1;
  }
}

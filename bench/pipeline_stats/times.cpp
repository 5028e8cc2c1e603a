// Creates every pipeline of a folder of SPIR-V once, in one process, as a game does when it starts. Prints a line for
// each: the CPU microseconds of its layouts, modules and pipeline, and its name.
#include <ctime>
#include <iostream>

#include "bench/pipeline_stats/create.h"

int main(int argc, char** argv) try {
  using namespace kiln;
  if (argc != 2) throw std::runtime_error("usage: kiln-pipeline-times CORPUS");
  VkDevice device = bench::open_device();
  for (const auto& [name, files] : cts::find_pipelines(argv[1])) {
    const cts::Interface source = cts::reflect(files);
    const std::clock_t start = std::clock();
    VkPipeline pipeline = bench::create_pipeline(device, source, bench::create_layout(device, source), 0);
    std::cout << (std::clock() - start) * 1'000'000 / CLOCKS_PER_SEC << " " << name << "\n";
    vkDestroyPipeline(device, pipeline, nullptr);
  }
  vkDestroyDevice(device, nullptr);
} catch (const std::exception& error) {
  std::cerr << "kiln-pipeline-times: " << error.what() << "\n";
  return 1;
}

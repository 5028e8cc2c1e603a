// Compiles every pipeline of a folder of SPIR-V on the Vulkan driver that the loader picks, and prints one JSON line
// each: compile time, and the driver's own statistics for each hardware stage.
#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>

#include "bench/pipeline_stats/rows.h"

namespace {

namespace fs = std::filesystem;
using namespace kiln::bench;

double cpu_microseconds() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

Json measure(VkDevice device, const std::string& name, const kiln::cts::StageFiles& files, int runs,
             const fs::path& dump_root) {
  const kiln::cts::Interface pipeline = kiln::cts::reflect(files);
  VkPipelineLayout layout = create_layout(device, pipeline);
  VkPipelineCreateFlags capture = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  std::ofstream dump;
  if (!dump_root.empty()) {
    fs::create_directories((dump_root / name).parent_path());
    dump.open(dump_root / (name + ".txt"));
    capture |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
  }
  Json row{{"pipeline", name}};
  row["executables"] = describe_executables(device, create_pipeline(device, pipeline, layout, capture),
                                            dump.is_open() ? &dump : nullptr);
  double best = 1e18;
  for (int run = 0; run < runs; run++) {
    double start = cpu_microseconds();
    VkPipeline timed = create_pipeline(device, pipeline, layout, 0);
    best = std::min(best, cpu_microseconds() - start);
    vkDestroyPipeline(device, timed, nullptr);
  }
  if (runs) row["compile_us"] = int64_t(best);
  return row;
}

}  // namespace

int main(int argc, char** argv) try {
  int runs = 3;
  fs::path root, dump_root;
  for (int i = 1; i < argc; i++) {
    std::string_view word = argv[i];
    if (word == "--runs" && i + 1 < argc)
      runs = std::stoi(argv[++i]);
    else if (word == "--dump" && i + 1 < argc)
      dump_root = argv[++i];
    else
      root = word;
  }
  if (root.empty()) throw std::runtime_error("usage: [--runs N] [--dump DIR] CORPUS");

  VkDevice device = open_device();
  print_rows(root, [&](const std::string& name, const kiln::cts::StageFiles& files) {
    return measure(device, name, files, runs, dump_root);
  });
} catch (const std::exception& error) {
  std::cerr << "pipeline_stats: " << error.what() << "\n";
  return 1;
}

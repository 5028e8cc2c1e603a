// Compiles every pipeline of a folder of SPIR-V on the Vulkan driver that the loader picks, and prints one JSON line
// each: compile time, and the driver's own statistics for each hardware stage.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/pipeline_stats/create.h"

namespace {

namespace fs = std::filesystem;
using namespace kiln::bench;
using Json = nlohmann::ordered_json;

#define DEVICE_CALL(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

void dump_representations(VkDevice device, const VkPipelineExecutableInfoKHR& which, std::ostream& out) {
  auto query = [&](uint32_t* n, VkPipelineExecutableInternalRepresentationKHR* p) {
    DEVICE_CALL(vkGetPipelineExecutableInternalRepresentationsKHR)(device, &which, n, p);
  };
  auto forms = enumerate(
      VkPipelineExecutableInternalRepresentationKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR},
      query);
  std::vector<std::string> texts(forms.size());
  for (size_t i = 0; i < forms.size(); i++) {
    texts[i].resize(forms[i].dataSize);
    forms[i].pData = texts[i].data();
  }
  uint32_t count = forms.size();
  query(&count, forms.data());
  for (size_t i = 0; i < forms.size(); i++) out << "== " << forms[i].name << "\n" << texts[i].c_str() << "\n";
}

Json describe_executables(VkDevice device, VkPipeline pipeline, std::ostream* dump) {
  VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline};
  auto executables = enumerate(VkPipelineExecutablePropertiesKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR},
                               [&](auto n, auto p) {
                                 DEVICE_CALL(vkGetPipelineExecutablePropertiesKHR)
                                 (device, &info, n, p);
                               });
  Json rows = Json::array();
  for (uint32_t i = 0; i < executables.size(); i++) {
    VkPipelineExecutableInfoKHR which{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline, i};
    Json row{{"name", executables[i].name}, {"wave", executables[i].subgroupSize}};
    for (auto& figure : enumerate(VkPipelineExecutableStatisticKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR},
                                  [&](auto n, auto p) {
                                    DEVICE_CALL(vkGetPipelineExecutableStatisticsKHR)
                                    (device, &which, n, p);
                                  }))
      if (figure.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) row[figure.name] = figure.value.u64;
    rows.push_back(row);
    if (dump) dump_representations(device, which, *dump << "======== " << executables[i].name << "\n");
  }
  return rows;
}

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

  const auto pipelines = kiln::cts::find_pipelines(root);

  VkDevice device = open_device();
  for (auto& [name, files] : pipelines) {
    // A child for each pipeline, so that a driver's crash costs one row.
    if (fork() == 0) {
      Json row;
      try {
        row = measure(device, name, files, runs, dump_root);
      } catch (const std::exception& error) {
        row = {{"pipeline", name}, {"error", error.what()}};
      }
      std::cout << row << std::endl;
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (status) std::cout << Json{{"pipeline", name}, {"error", "the driver crashed"}} << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "pipeline_stats: " << error.what() << "\n";
  return 1;
}

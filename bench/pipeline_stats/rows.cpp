#include "bench/pipeline_stats/rows.h"

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

namespace kiln::bench {
namespace {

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

}  // namespace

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

void print_rows(const std::filesystem::path& root,
                const std::function<Json(const std::string&, const cts::StageFiles&)>& work) {
  for (auto& [name, files] : cts::find_pipelines(root)) {
    if (fork() == 0) {
      Json row;
      try {
        row = work(name, files);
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
}

}  // namespace kiln::bench

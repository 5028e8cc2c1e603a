// What lies behind a KilnPipeline handle: the compiled pipeline, and a view of it in the structs of kiln.h.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "api/kiln.h"
#include "isa/object/pipeline.h"

struct KilnPipeline {
 public:
  KilnPipeline(kiln::object::Pipeline pipeline, std::vector<uint8_t> elf);
  // The view points into the object.
  KilnPipeline(const KilnPipeline&) = delete;
  KilnPipeline& operator=(const KilnPipeline&) = delete;

  [[nodiscard]] const kiln::object::Pipeline& pipeline() const { return pipeline_; }
  [[nodiscard]] const std::vector<uint8_t>& elf() const { return elf_; }
  [[nodiscard]] const KilnPipelineProperties& properties() const { return properties_; }

 private:
  struct ExecutableView {
    KilnExecutable executable;
    KilnStatistics statistics;
    std::vector<KilnUserSgpr> user_sgprs;
  };

  void add_executable(size_t index);
  void add_binding(const kiln::object::DescriptorSlot& slot);

  kiln::object::Pipeline pipeline_;
  std::vector<uint8_t> elf_;
  std::vector<uint32_t> code_;
  std::vector<KilnRegisterValue> registers_;
  std::deque<ExecutableView> executables_;
  std::vector<const KilnExecutable*> executable_pointers_;
  std::deque<KilnDescriptorBinding> bindings_;
  std::vector<const KilnDescriptorBinding*> binding_pointers_;
  KilnPipelineProperties properties_{};
};

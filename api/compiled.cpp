#include "api/compiled.h"

#include <fmt/core.h>

#include "api/targets.h"
#include "ir/diagnostic.h"
#include "isa/object/elf.h"
#include "isa/target.h"

namespace kiln::api {
namespace {

const isa::Target& target_of(const object::Pipeline& pipeline) {
  const isa::Target* target = find_chip(pipeline.target);
  if (target == nullptr) unsupported(fmt::format("the target '{}'", pipeline.target));
  return *target;
}

}  // namespace

void store_pipeline(const object::Pipeline& pipeline, std::vector<uint8_t>& file) { object::write_elf(pipeline, file); }

object::Pipeline load_pipeline(std::span<const uint8_t> file) {
  object::ReadResult read = object::read_elf(file);
  if (!read.pipeline) bad_input(read.error);
  return std::move(*read.pipeline);
}

std::string metadata_listing(const object::Pipeline& pipeline) {
  const isa::Target* target = find_chip(pipeline.target);
  return object::metadata_json(pipeline, [target](uint32_t address) {
    return target != nullptr ? target->register_name(address) : fmt::format("{:#x}", address);
  });
}

std::string assembly_listing(const object::Pipeline& pipeline) { return target_of(pipeline).assembly(pipeline); }

isa::Analysis analyze(const object::Pipeline& pipeline, const object::Executable& executable) {
  return target_of(pipeline).analyze(executable);
}

}  // namespace kiln::api

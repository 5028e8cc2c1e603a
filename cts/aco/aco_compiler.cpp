// ACO as the driver's compiler. Its code runs on real chips, so where a case fails with it, the fault is the
// simulator's or the driver's.
#include "cts/aco/radv_output.h"
#include "isa/object/elf.h"

namespace kiln::vk {
namespace {

class Aco final : public Compiler {
 public:
  std::vector<uint8_t> compile(const PipelineSource& source) override {
    return object::write_elf(aco::convert(aco::compile_with_radv(source), source));
  }
  std::string disassemble(std::span<const uint8_t>) override { return ""; }
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const std::string& options) {
  const bool wave32 = options == "--wave 32";
  if (!wave32 && options != "--wave 64" && !options.empty())
    throw Failure(VK_ERROR_UNKNOWN, "KILN_OPTIONS: with ACO, the only option is --wave");
  aco::start_radv(wave32);
  return std::make_unique<Aco>();
}

std::string compiler_name() { return "ACO, Mesa 25.0.7"; }

}  // namespace kiln::vk

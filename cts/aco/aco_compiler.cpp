// ACO as the driver's compiler. Its code runs on real chips, so where a case fails with it, the fault is the
// simulator's or the driver's.
#include <sstream>

#include "cts/aco/radv_output.h"
#include "isa/object/elf.h"

namespace kiln::vk {
namespace {

class Aco final : public Compiler {
 public:
  std::vector<uint8_t> compile(const PipelineSource& source) override {
    return object::write_elf(aco::convert(aco::compile_with_radv(source), source, chip_));
  }
  std::string disassemble(std::span<const uint8_t>) override { return ""; }
  bool avoids_unconfirmed_errata() const override { return false; }

 private:
  const enc::Chip& chip_ = simulated_chip();
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const std::string& options) {
  const enc::Chip& chip = simulated_chip();
  bool wave32 = false;
  std::istringstream words(options);
  for (std::string option, value; words >> option; value.clear()) {
    words >> value;
    wave32 |= option == "--wave" && value == "32";
    const bool is_size = value == "64" || (value == "32" && chip.has(enc::Feature::Wave32));
    if (option == "--wave" ? !is_size : option != "--target" || value != chip.name)
      throw Failure(VK_ERROR_UNKNOWN,
                    "KILN_OPTIONS: with ACO, the only options are --target CHIP and a --wave SIZE that it has");
  }
  aco::start_radv(chip, wave32);
  return std::make_unique<Aco>();
}

std::string compiler_name() { return "ACO, Mesa 25.0.7"; }

}  // namespace kiln::vk

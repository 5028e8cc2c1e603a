// Register names, for people who read metadata.
#include "isa/amd/registers/registers.h"

#include <fmt/core.h>

#include <cctype>
#include <string_view>

namespace kiln::reg {
namespace {

struct NamedRegister {
  std::string_view identifier;
  uint32_t address;
};

#define KILN_REGISTER_ROW(name, address) {#name, address},
constexpr NamedRegister kRegisters[] = {KILN_REGISTERS(KILN_REGISTER_ROW)};
#undef KILN_REGISTER_ROW

std::string amd_spelling(std::string_view identifier) {
  std::string name;
  for (char letter : identifier.substr(1)) {
    if (!name.empty() && (std::isupper(letter) || letter == '0')) name += '_';
    name += static_cast<char>(std::toupper(letter));
  }
  return name;
}

}  // namespace

std::string register_name(uint32_t address) {
  const uint32_t ps_input = (address - kSpiPsInputCntl0) / 4;
  if (ps_input < kPsInputCount) return fmt::format("SPI_PS_INPUT_CNTL_{}", ps_input);
  for (const NamedRegister& known : kRegisters)
    if (known.address == address) return amd_spelling(known.identifier);
  return fmt::format("{:#x}", address);
}

}  // namespace kiln::reg

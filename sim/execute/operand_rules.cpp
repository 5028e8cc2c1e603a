#include "sim/execute/operand_rules.h"

#include <algorithm>
#include <vector>

#include "sim/fault.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;

// Adds the scalar registers and literals that the instruction reads, each once. An implied VCC is among its sources.
void add_scalar_values(const enc::Instruction& instruction, std::vector<enc::Operand>& values) {
  for (const enc::Operand source : instruction.src) {
    const bool is_free = source.is_none() || source.is_vgpr() || source.is_inline_constant() || source == enc::kNull;
    if (!is_free && std::ranges::count(values, source) == 0) values.push_back(source);
  }
}

void check_scalar_count(size_t count, unsigned limit) {
  if (count > limit) throw Fault("too many scalar values on the constant bus");
}

void check_banks(const Hardware& hardware, const enc::Instruction& first, const enc::Instruction& second) {
  const bool shares_ports = hardware.has(Trait::DualSharesPorts);
  if (shares_ports && first.opcode == v_mov_b32 && second.opcode == v_mov_b32) return;
  const bool have_one_size = (first.opcode == v_dot2c_f32_f16) == (second.opcode == v_dot2c_f32_f16);
  for (unsigned port = 0; port < 3; ++port) {
    const enc::Operand a = first.src[port], b = second.src[port];
    if (!a.is_vgpr() || !b.is_vgpr() || (shares_ports && have_one_size && a == b)) continue;
    const unsigned banks = port < 2 ? 4 : 2;
    if (a.vgpr_index() % banks == b.vgpr_index() % banks)
      throw Fault("a pair reads one VGPR bank twice through the same port");
  }
}

}  // namespace

// No guide says either. Mesa 26 found both by experiment.
void check_dpp(const Hardware& hardware, const enc::Instruction& instruction) {
  if (!enc::is_dpp(instruction.form)) return;
  if (instruction.opcode == v_pk_fmac_f16 && hardware.has(Trait::PackedDppErratum))
    throw Fault("DPP does not work with v_pk_fmac_f16 on this chip");
  const enc::OpcodeInfo& op = enc::info(instruction.opcode);
  const bool is_reversed = op.source_count > 1 && op.name.find("rev_") != std::string_view::npos;
  if (is_reversed && !op.sources[0].is_float())
    throw Fault("DPP moves the second source of an integer shift or reversed subtraction, not the first");
}

void check_constant_bus(const Hardware& hardware, const enc::Instruction& instruction) {
  const enc::Opcode opcode = instruction.opcode;
  if (enc::info(opcode).unit != enc::Unit::Valu) return;
  std::vector<enc::Operand> values;
  add_scalar_values(instruction, values);
  // A lane's number in M0 does not travel on the bus.
  if (opcode == v_writelane_b32) std::erase(values, enc::kM0);
  const bool is_wide_shift = opcode == v_lshlrev_b64 || opcode == v_lshrrev_b64 || opcode == v_ashrrev_i64;
  check_scalar_count(values.size(), is_wide_shift ? 1 : unsigned{hardware.limits.constant_bus});
}

// The rules are those of the RDNA3 guide, 7.6, and the RDNA4 guide, 7.8. The encoding itself keeps those about
// destinations and literals.
void check_pair(const Hardware& hardware, unsigned wave_size, const enc::Instruction& first,
                const enc::Instruction& second) {
  if (!hardware.has(Trait::DualIssue) || wave_size != 32) throw Fault("dual issue needs wave32, on a chip that has it");
  check_banks(hardware, first, second);
  if (hardware.has(Trait::DualOverwriteHazard) && std::ranges::count(second.src, first.dst[0]) != 0)
    throw Fault("the first of a pair overwrites a source of the second");
  for (const enc::Instruction* half : {&first, &second}) {
    std::vector<enc::Operand> own;
    add_scalar_values(*half, own);
    std::erase_if(own, [](enc::Operand value) { return value.is_literal(); });
    if (own.size() > 1) throw Fault("each half of a dual issue may read one SGPR, and VCC counts as one");
  }
  std::vector<enc::Operand> values;
  add_scalar_values(first, values);
  add_scalar_values(second, values);
  check_scalar_count(values.size(), hardware.limits.constant_bus);
}

}  // namespace kiln::sim

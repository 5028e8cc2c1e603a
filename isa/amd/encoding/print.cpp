// One instruction as text.
#include "isa/amd/encoding/print.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

using fmt::format;

// The name of an enumerator, even one that was decoded from a reserved value.
template <class Enum, size_t Count>
std::string_view name_in(const char* const (&names)[Count], Enum value) {
  return static_cast<size_t>(value) < Count ? names[static_cast<size_t>(value)] : "?";
}

std::string register_text(char file, unsigned first, unsigned dwords) {
  return dwords <= 1 ? format("{}{}", file, first) : format("{}[{}:{}]", file, first, first + dwords - 1);
}

std::string operand_text(const Chip& chip, Operand operand, unsigned dwords) {
  constexpr const char* kFloats[] = {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
  switch (operand.code) {
    case code::kNone: return "off";
    case code::kVccLo: return dwords == 2 ? "vcc" : "vcc_lo";
    case code::kVccHi: return "vcc_hi";
    case code::kExecLo: return dwords == 2 ? "exec" : "exec_lo";
    case code::kExecHi: return "exec_hi";
    case code::kM0: return "m0";
    case code::kNull: return "null";
    case code::kVccz: return "src_vccz";
    case code::kExecz: return "src_execz";
    case code::kScc: return "src_scc";
    case code::kLiteral: return format("{:#x}", operand.literal);
    case code::kLastFloat: return dwords == 2 ? "0.15915494309189532" : "0.15915494";
    default: break;
  }
  if (chip.has(Feature::FlatScratchSgprs) && (operand.code & ~1) == code::kFlatScratch)
    return dwords == 2 ? "flat_scratch" : operand.code & 1 ? "flat_scratch_hi" : "flat_scratch_lo";
  if (operand.is_trap_register()) return format("ttmp{}", operand.code - code::kFirstTrapRegister);
  if (operand.is_vgpr()) return register_text('v', operand.vgpr_index(), dwords);
  if (!operand.is_inline_constant()) return register_text('s', operand.code, dwords);
  if (operand.code >= code::kFirstFloat) return kFloats[operand.code - code::kFirstFloat];
  return std::to_string(static_cast<int64_t>(constant_value(operand, OperandType::I64)));
}

std::string waitcnt_text(const Chip& chip, uint16_t immediate) {
  const WaitCounts counts = unpack_waitcnt(chip, immediate);
  if (counts == WaitCounts{} || pack_waitcnt(chip, counts) != immediate) return format("{:#x}", immediate);
  std::string text;
  if (counts.vm != WaitCounts::kNoWait) text += format(" vmcnt({})", counts.vm);
  if (counts.exp != WaitCounts::kNoWait) text += format(" expcnt({})", counts.exp);
  if (counts.lgkm != WaitCounts::kNoWait) text += format(" lgkmcnt({})", counts.lgkm);
  return text.substr(1);
}

std::string hwreg_text(const Chip& chip, unsigned immediate) {
  const unsigned id = immediate & 63, offset = immediate >> 6 & 31, bits = (immediate >> 11) + 1;
  const std::string name = id == hwreg::kMode                        ? "HW_REG_MODE"
                           : !chip.has(Feature::ScratchBaseBySetreg) ? std::to_string(id)
                           : id == hwreg::kFlatScratchLo             ? "HW_REG_FLAT_SCR_LO"
                           : id == hwreg::kFlatScratchHi             ? "HW_REG_FLAT_SCR_HI"
                                                                     : std::to_string(id);
  return offset == 0 && bits == 32 ? format("hwreg({})", name) : format("hwreg({}, {}, {})", name, offset, bits);
}

std::string export_target_text(unsigned to) {
  if (to >= target::kParameter0) return format("param{}", to - target::kParameter0);
  if (to >= target::kDualSource0) return format("dual_src_blend{}", to - target::kDualSource0);
  if (to == target::kPrimitive) return "prim";
  if (to >= target::kPosition0) return format("pos{}", to - target::kPosition0);
  return to == target::kNull ? "null" : to == target::kDepth ? "mrtz" : format("mrt{}", to);
}

// The low `count` groups of `width` bits, as "[a,b,c]".
std::string list_text(uint32_t bits, unsigned count, unsigned width = 1) {
  std::string text;
  for (unsigned i = 0; i < count; ++i) text += format("{}{}", i ? ',' : '[', bits >> i * width & ((1u << width) - 1));
  return text + ']';
}

std::string dpp_control_text(uint32_t control) {
  constexpr const char* kKinds[] = {"row_shl", "row_shr", "row_ror", "?", "?", "row_share", "row_xmask"};
  if (control <= 0xff) return "quad_perm:" + list_text(control, 4, 2);
  if (control == dpp::kRowMirror) return "row_mirror";
  if (control == dpp::kRowHalfMirror) return "row_half_mirror";
  if (control == dpp::kRowBroadcast15 || control == dpp::kRowBroadcast31)
    return control & 1 ? "row_bcast:31" : "row_bcast:15";
  if ((control & ~15u) == dpp::kWaveShiftLeft)
    return format("wave_{}:1", name_in({"shl", "rol", "shr", "ror"}, control / 4 % 4));
  return format("{}:{}", name_in(kKinds, (control - dpp::kRowShiftLeft) >> 4), control & 15);
}

// Empty for the usual one.
std::string temporal_hint_text(const OpcodeInfo& op, const MemoryFields& memory) {
  const bool is_regular = memory.temporal == TemporalHint::Regular;
  if (op.has(kAtomic))
    return is_regular && !memory.glc ? ""
                                     : format("th:TH_ATOMIC{}{}", is_regular ? "" : "_NT", memory.glc ? "_RETURN" : "");
  const char* last_use = memory.scope == Scope::System ? "BYPASS" : op.has(kStore) ? "WB" : "LU";
  const char* const names[] = {"RT", "NT", "HT", last_use, "NT_RT", "RT_NT", "NT_HT"};
  return is_regular ? "" : format("th:TH_{}_{}", op.has(kStore) ? "STORE" : "LOAD", name_in(names, memory.temporal));
}

void respell(std::string& text, std::span<const Respelling> respellings) {
  for (const auto& [from, to] : respellings) {
    const size_t at = text.find(from);
    if (at == std::string::npos) continue;
    text.replace(at, from.size(), to);
    return;
  }
}

class Printer {
 public:
  Printer(const Chip& chip, unsigned wave_size, const Instruction& instruction)
      : chip_(chip),
        wave_size_(wave_size),
        i_(instruction),
        op_(info(instruction.opcode)),
        format_(chip.format(instruction.opcode)),
        text_(mnemonic(chip, instruction.opcode)) {}

  std::string print(std::string_view label) && {
    switch (op_.unit) {
      case Unit::Salu:
      case Unit::Control: scalar(label); break;
      case Unit::Smem: smem(); break;
      case Unit::Valu: valu(); break;
      case Unit::Lds: format_ == Format::Ds ? ds() : parameter_load(); break;
      case Unit::Vmem: format_ == Format::Mimg ? image() : format_ < Format::Mimg ? buffer() : flat(); break;
      case Unit::Export: exp(); break;
    }
    return std::move(text_);
  }

 private:
  void operand(std::string_view text) {
    text_ += operands_++ ? ", " : " ";
    text_ += text;
  }
  void suffix(std::string_view text) { (text_ += ' ') += text; }
  void flag(bool set, std::string_view text) {
    if (set) suffix(text);
  }
  void number(std::string_view name, int64_t value) { flag(value != 0, format("{}:{}", name, value)); }

  std::string source_text(unsigned index) const {
    return operand_text(chip_, i_.src[index], source_dwords(i_, index, wave_size_));
  }
  void source(unsigned index) { operand(source_text(index)); }
  void destination(unsigned index) {
    if (!i_.dst[index].is_none())
      operand(operand_text(chip_, i_.dst[index], destination_dwords(i_, index, wave_size_)));
  }
  bool shows_source(unsigned index) const {
    return op_.sources[index].kind != OperandKind::None && static_cast<int>(index) != op_.tied_source;
  }
  void plain_operands() {
    destination(0);
    for (unsigned index = 0; index < op_.source_count; ++index) {
      if (shows_source(index)) source(index);
    }
  }
  void cache_flags() {
    if (chip_.has(Feature::CacheScopes)) {
      const std::string hint = temporal_hint_text(op_, i_.memory);
      flag(!hint.empty(), hint);
      return flag(i_.memory.scope != Scope::ComputeUnit,
                  format("scope:SCOPE_{}", name_in({"CU", "SE", "DEV", "SYS"}, i_.memory.scope)));
    }
    flag(i_.memory.glc, "glc");
    flag(i_.memory.slc, "slc");
    flag(i_.memory.dlc, "dlc");
  }

  std::string immediate_text(std::string_view label) const {
    const auto bits = static_cast<uint16_t>(i_.immediate);
    if (op_.has(kBranch)) return label.empty() ? std::to_string(i_.immediate) : std::string(label);
    if (i_.opcode == Opcode::s_waitcnt) return waitcnt_text(chip_, bits);
    if (i_.opcode == Opcode::s_getreg_b32) return hwreg_text(chip_, bits);
    if (i_.opcode == Opcode::s_sendmsg && bits == message::kGsAllocRequest) return "sendmsg(MSG_GS_ALLOC_REQ)";
    if (i_.opcode == Opcode::s_sendmsg_rtn_b64 && bits == message::kGetRealTime) return "sendmsg(MSG_RTN_GET_REALTIME)";
    return i_.opcode == Opcode::s_nop ? std::to_string(bits) : format("{:#x}", bits);
  }

  void scalar(std::string_view label) {
    const bool sets_register = i_.opcode == Opcode::s_setreg_b32 || i_.opcode == Opcode::s_setreg_imm32_b32;
    if (sets_register) operand(hwreg_text(chip_, i_.immediate));
    plain_operands();
    if (op_.has(kImmediate) && !sets_register) operand(immediate_text(label));
  }

  void smem() {
    destination(0);
    if (!op_.has(kLoad)) return;
    source(0);
    const std::string offset = format("{:#x}", i_.memory.offset);
    operand(i_.src[1] == kNull ? offset : source_text(1));
    flag(i_.src[1] != kNull && i_.memory.offset != 0, "offset:" + offset);
    cache_flags();
  }

  void valu() {
    constexpr const char* kSuffixes[] = {"_e32", "_e64", "_sdwa", "_dpp", "_dpp", "_e64_dpp", "_e64_dpp"};
    const bool has_other_forms =
        is_short_valu(format_) && (i_.form != Form::Native || has_form(chip_, i_.opcode, Form::Vop3));
    if (has_other_forms || format_ == Format::Vintrp || is_dpp(i_.form)) text_ += name_in(kSuffixes, i_.form);
    if (!writes_only_exec(chip_, op_)) destination(0);
    text_ += half_suffix(i_.dst[0], op_.destinations[0], 3);
    if (op_.destinations[1].kind == OperandKind::LaneMask) destination(1);
    if (i_.opcode == Opcode::v_interp_mov_f32) operand(name_in({"p10", "p20", "p0"}, i_.interpolation.parameter));
    for (unsigned index = 0; index < 3; ++index) {
      if (shows_source(index)) operand(modified_source(index));
      if (index == 0 && op_.has(kInterpolates)) attribute();
    }
    flag(i_.interpolation.high, "high");
    if (format_ == Format::Vinterp) return quad_interpolation_modifiers();
    format_ == Format::Vop3p ? packed_modifiers() : half_selectors();
    flag(i_.modifiers.clamp, "clamp");
    flag(i_.modifiers.omod != OutputModifier::None, name_in({"", "mul:2", "mul:4", "div:2"}, i_.modifiers.omod));
    if (i_.form == Form::Sdwa) sdwa();
    if (is_dpp(i_.form)) dpp();
  }

  const char* half_suffix(Operand operand, OperandShape shape, unsigned index) const {
    if (!operand.is_vgpr() || !shape.is_16_bit() || !names_halves(chip_, i_)) return "";
    return i_.modifiers.op_sel >> index & 1 ? ".h" : ".l";
  }

  void attribute() { operand(format("attr{}.{}", i_.interpolation.attribute, "xyzw"[i_.interpolation.channel & 3])); }

  void quad_interpolation_modifiers() {
    flag(i_.modifiers.clamp, "clamp");
    half_selectors();
    suffix(format("wait_exp:{}", i_.interpolation.wait));
  }

  void parameter_load() {
    destination(0);
    attribute();
    const InterpolationFields& fields = i_.interpolation;
    suffix(chip_.instruction_set->ds.skips_source_wait == kNoField
               ? format("wait_vdst:{}", fields.wait)
               : format("wait_va_vdst:{} wait_vm_vsrc:{:d}", fields.wait, !fields.waits_for_memory_sources));
  }

  std::string modified_source(unsigned index) const {
    std::string text = source_text(index) + half_suffix(i_.src[index], op_.sources[index], index);
    if (format_ == Format::Vop3p && !op_.has(kMixed)) return text;
    const bool abs = i_.modifiers.abs >> index & 1;
    if (abs) text = format("|{}|", text);
    if (i_.modifiers.neg >> index & 1)
      text = i_.src[index].is_constant() && !abs ? format("neg({})", text) : '-' + text;
    return i_.form == Form::Sdwa && (i_.sdwa.sign_extend >> index & 1) ? format("sext({})", text) : text;
  }

  void half_selectors() {
    const unsigned bits = i_.modifiers.op_sel, sources = op_.source_count;
    // The high half of a scalar has no name.
    const auto is_named = [&](unsigned index) { return !(bits >> index & 1) || i_.src[index].is_vgpr(); };
    if (bits == 0 || (names_halves(chip_, i_) && is_named(0) && is_named(1) && is_named(2))) return;
    suffix("op_sel:" +
           (is_permlane(i_.opcode) ? list_text(bits, 2) : list_text((bits & 7) | (bits >> 3) << sources, sources + 1)));
  }

  void packed_modifiers() {
    auto list = [&](std::string_view name, unsigned bits, unsigned usual = 0) {
      flag(bits != usual, format("{}:{}", name, list_text(bits, op_.source_count)));
    };
    list("op_sel", i_.modifiers.op_sel);
    list("op_sel_hi", i_.modifiers.op_sel_hi, op_.has(kMixed) ? 0 : (1u << op_.source_count) - 1);
    if (op_.has(kMixed)) return;
    list("neg_lo", i_.modifiers.neg);
    list("neg_hi", i_.modifiers.neg_hi);
  }

  void sdwa() {
    constexpr const char* kSelects[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
    if (format_ != Format::Vopc) {
      suffix(format("dst_sel:{} dst_unused:UNUSED_{}", name_in(kSelects, i_.sdwa.destination),
                    name_in({"PAD", "SEXT", "PRESERVE"}, i_.sdwa.unused)));
    }
    suffix(format("src0_sel:{}", name_in(kSelects, i_.sdwa.source[0])));
    flag(format_ != Format::Vop1, format("src1_sel:{}", name_in(kSelects, i_.sdwa.source[1])));
  }

  void dpp() {
    const DppFields& dpp = i_.dpp;
    if (is_dpp8(i_.form)) {
      suffix("dpp8:" + list_text(dpp.control, 8, 3));
    } else {
      suffix(format("{} row_mask:{:#x} bank_mask:{:#x}", dpp_control_text(dpp.control), dpp.row_mask, dpp.bank_mask));
      number("bound_ctrl", dpp.bound_ctrl);
    }
    number("fi", dpp.fetch_inactive);
  }

  void ds() {
    destination(0);
    for (unsigned place = 0; place < op_.source_count; ++place) {
      if (shows_source(place)) source(lds_source_at(chip_, op_, place));
    }
    number(op_.has(kTwoOffsets) ? "offset0" : "offset", i_.memory.offset);
    if (op_.has(kTwoOffsets)) number("offset1", i_.memory.second_offset);
  }

  void buffer() {
    if (op_.source_count == 0) return;
    op_.has(kLoad) ? destination(0) : source(3);
    for (unsigned index = 0; index < 3; ++index) source(index);
    flag(format_ == Format::Mtbuf, format("format:{}", i_.memory.format));
    flag(i_.memory.idxen, "idxen");
    flag(i_.memory.offen, "offen");
    number("offset", i_.memory.offset);
    cache_flags();
    flag(i_.memory.tfe, "tfe");
  }

  std::string image_addresses() const {
    const ImageFields& image = i_.image;
    const unsigned count = std::min<unsigned>(image.address_count, kMaxImageAddresses);
    const bool may_be_tuple = count == 1 || !chip_.instruction_set->mimg.always_scatters();
    if (may_be_tuple && count == image.address_count && has_consecutive_addresses(image))
      return register_text('v', image.addresses[0], count);
    const unsigned fields = std::min<unsigned>(count, chip_.max_scattered_addresses);
    std::string text = "[";
    for (unsigned i = 0; i < fields; ++i)
      text += i + 1 < fields ? format("v{}, ", image.addresses[i]) : register_text('v', image.addresses[i], count - i);
    return text + ']';
  }

  void image() {
    constexpr const char* kDims[] = {"1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    op_.has(kLoad) ? destination(0) : source(3);
    operand(image_addresses());
    source(1);
    if (op_.has(kSampler)) source(2);
    const bool names_dimension = chip_.has(Feature::ImageDimensions);
    suffix(format("dmask:{:#x}", i_.image.dmask));
    flag(names_dimension, format("dim:SQ_RSRC_IMG_{}", name_in(kDims, i_.image.dim)));
    flag(i_.image.unorm, "unorm");
    cache_flags();
    flag(i_.image.a16, "a16");
    flag(i_.memory.tfe, "tfe");
    flag(i_.image.lwe, "lwe");
    flag(!names_dimension && is_layered(i_.image.dim), "da");
    flag(i_.image.d16, "d16");
  }

  void flat() {
    if (op_.source_count == 0) return cache_flags();
    destination(0);
    source(0);
    if (shows_source(2)) source(2);
    if (format_ != Format::Flat) source(1);
    number("offset", i_.memory.offset);
    cache_flags();
  }

  void exp() {
    suffix(export_target_text(i_.exp.target));
    for (unsigned channel = 0; channel < 4; ++channel) source(i_.exp.compressed ? channel / 2 : channel);
    flag(i_.exp.done, "done");
    flag(i_.exp.compressed, "compr");
    flag(i_.exp.valid_mask, "vm");
  }

  const Chip& chip_;
  unsigned wave_size_;
  const Instruction& i_;
  const OpcodeInfo& op_;
  Format format_;
  std::string text_;
  unsigned operands_ = 0;
};

}  // namespace

std::string print(const Chip& chip, unsigned wave_size, const Instruction& instruction, std::string_view label) {
  return Printer(chip, wave_size, instruction).print(label);
}

std::string print_dual(const Chip& chip, const Instruction& first, const Instruction& second) {
  const auto half = [&](const Instruction& instruction) {
    std::string text = print(chip, 32, instruction);
    if (instruction.opcode == Opcode::v_cndmask_b32) text.erase(text.rfind(','));
    const size_t operands = text.find(' ');
    return format("v_dual_{}{}", mnemonic(chip, instruction.opcode).substr(2), text.substr(operands));
  };
  return format("{} :: {}", half(first), half(second));
}

std::string mnemonic(const Chip& chip, Opcode opcode) {
  std::string text = format(" {} ", name(opcode));
  if (chip.format(opcode) != Format::Mimg) respell(text, chip.instruction_set->respellings);
  respell(text, chip.instruction_set->later_respellings);
  return text.substr(1, text.size() - 2);
}

}  // namespace kiln::enc

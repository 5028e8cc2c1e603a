// Expands the opcode table at compile time.
#include "isa/amd/encoding/opcode.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

namespace kiln::enc {
namespace {

constexpr Unit unit_of(Format format) {
  if (format == Format::Sopp) return Unit::Control;
  if (format < Format::Sopp) return Unit::Salu;
  if (format == Format::Smem) return Unit::Smem;
  if (format <= Format::Vinterp) return Unit::Valu;
  if (format <= Format::Ds) return Unit::Lds;
  return format == Format::Exp ? Unit::Export : Unit::Vmem;
}

constexpr OperandKind parse_kind(char letter) {
  switch (letter) {
    case 'v': return OperandKind::Vgpr;
    case 's': return OperandKind::Sgpr;
    case 'c': return OperandKind::Scalar;
    default: return OperandKind::Literal;
  }
}

constexpr OperandShape parse_shape(std::string_view token) {
  using enum OperandType;
  if (token[0] == 'n') return {};
  if (token[0] == 'm') return {OperandKind::LaneMask};
  OperandKind kind = OperandKind::Any;
  if (token[1] == ':') {
    kind = parse_kind(token[0]);
    token.remove_prefix(2);
  }
  const bool is_float = token[0] == 'f';
  if (token[0] == 'x') {
    uint8_t dwords = 0;
    for (char digit : token.substr(1)) dwords = digit == '?' ? 0 : dwords * 10 + (digit - '0');
    return {kind, B32, dwords};
  }
  if (token[1] == '6') return {kind, is_float ? F64 : token[0] == 'i' ? I64 : B64, 2};
  if (token[1] == '3') return {kind, is_float ? F32 : B32, 1};
  if (token.back() == '2') return {kind, is_float ? F16x2 : B16x2, 1};
  return {kind, is_float ? F16 : B16, 1};
}

constexpr OpcodeInfo describe(std::string_view name, Format format, const char* signature, uint64_t flags) {
  OpcodeInfo result{.name = name, .flags = flags, .unit = unit_of(format)};
  bool in_sources = false;
  while (*signature) {
    size_t length = 0;
    while (signature[length] && signature[length] != ' ') ++length;
    const std::string_view token(signature, length);
    signature += length + (signature[length] == ' ');
    if (token[0] == '=') {
      in_sources = true;
    } else if (!in_sources) {
      result.destinations[result.destination_count++] = parse_shape(token);
    } else if (token[0] == 't') {
      result.tied_source = static_cast<int8_t>(result.source_count);
      result.sources[result.source_count++] = result.destinations[0];
    } else {
      result.sources[result.source_count++] = parse_shape(token);
    }
  }
  return result;
}

std::optional<Opcode> find_mirror_image(Opcode opcode) {
  constexpr std::pair<std::string_view, std::string_view> kMirrors[] = {
      {"_lt_", "_gt_"}, {"_le_", "_ge_"}, {"_nlt_", "_ngt_"}, {"_nle_", "_nge_"}, {"v_sub_", "v_subrev_"}};
  if (info(opcode).has(kCommutative)) return opcode;
  if (info(opcode).source_count < 2) return std::nullopt;
  for (auto [a, b] : kMirrors) {
    for (auto [from, to] : {std::pair(a, b), std::pair(b, a)}) {
      const size_t at = name(opcode).find(from);
      if (at != std::string_view::npos) return find_opcode(std::string(name(opcode)).replace(at, from.size(), to));
    }
  }
  return std::nullopt;
}

}  // namespace

constexpr std::array<OpcodeInfo, kOpcodeCount> kOpcodeInfo = {
#define KILN_OPCODE(name, format, vega, rdna2, rdna3, rdna4, signature, flags) \
  describe(#name, Format::format, signature, flags),
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};

std::optional<Opcode> find_opcode(std::string_view mnemonic) {
  const auto* found = std::ranges::find(kOpcodeInfo, mnemonic, &OpcodeInfo::name);
  if (found == kOpcodeInfo.end()) return std::nullopt;
  return static_cast<Opcode>(found - kOpcodeInfo.begin());
}

std::optional<Opcode> with_swapped_sources(Opcode opcode) {
  // Filled on demand, since the whole table takes longer than a small shader. Threads that race store the same number.
  enum : uint16_t { kUnknown, kNoMirror, kFirstOpcode };
  static std::array<std::atomic<uint16_t>, kOpcodeCount> mirrors;
  std::atomic<uint16_t>& entry = mirrors[static_cast<size_t>(opcode)];
  if (entry == kUnknown) {
    const std::optional<Opcode> found = find_mirror_image(opcode);
    entry = found ? static_cast<uint16_t>(kFirstOpcode + static_cast<uint16_t>(*found)) : uint16_t{kNoMirror};
  }
  return entry == kNoMirror ? std::nullopt : std::optional(static_cast<Opcode>(entry - kFirstOpcode));
}

}  // namespace kiln::enc

// What the layer itself reads of SPIR-V, or changes in it.
//
// A manifest gives a constant one value for all stages, and Vulkan one for each. With the values written into the
// module, a captured shader needs none.
#include <algorithm>
#include <cstring>
#include <map>
#include <spirv/unified1/spirv.hpp11>
#include <utility>

#include "vulkan/layer/program/recipe.h"

namespace kiln::layer {
namespace {

class Specializer {
 public:
  explicit Specializer(const VkSpecializationInfo& values) : values_(values) {}

  void visit(spv::Op op, std::span<uint32_t> words) {
    const auto given = [&] { return words.size() >= 3 && bits_.contains(words[2]); };
    switch (op) {
      case spv::Op::OpDecorate:
        if (words.size() == 4 && words[2] == static_cast<uint32_t>(spv::Decoration::SpecId)) note(words[1], words[3]);
        break;
      case spv::Op::OpGroupDecorate:
        fall_back_if(words.size() >= 2 && bits_.contains(words[1]),
                     "a specialization constant has its id from a group");
        break;
      case spv::Op::OpTypeInt:
      case spv::Op::OpTypeFloat:
        if (words.size() >= 3) types_[words[1]] = {words[2], op == spv::Op::OpTypeInt && words.back() != 0};
        break;
      case spv::Op::OpSpecConstantTrue:
      case spv::Op::OpSpecConstantFalse:
        if (!given()) break;
        op = bits_[words[2]] != 0 ? spv::Op::OpSpecConstantTrue : spv::Op::OpSpecConstantFalse;
        words[0] = (words[0] & ~spv::OpCodeMask) | static_cast<uint32_t>(op);
        break;
      case spv::Op::OpSpecConstant:
        if (given()) write(words.subspan(3), types_[words[1]], bits_[words[2]]);
        break;
      default: break;
    }
  }

 private:
  struct NumberType {
    uint32_t width = 64;
    bool is_signed = false;
  };

  void note(uint32_t result, uint32_t constant_id) {
    for (const VkSpecializationMapEntry& entry : std::span(values_.pMapEntries, values_.mapEntryCount)) {
      if (entry.constantID != constant_id) continue;
      fall_back_if(entry.size == 0 || entry.size > sizeof(uint64_t) || entry.offset + entry.size > values_.dataSize,
                   "a specialization constant lies outside its data");
      uint64_t bits = 0;
      std::memcpy(&bits, static_cast<const char*>(values_.pData) + entry.offset, entry.size);
      bits_.emplace(result, bits);
    }
  }

  /// SPIR-V extends a narrow literal to a word by its sign, or else with zeros.
  static void write(std::span<uint32_t> literal, NumberType type, uint64_t bits) {
    const uint32_t spare = 64 - std::clamp(type.width, 1U, 64U);
    bits = type.is_signed ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
    for (uint32_t& word : literal) word = std::exchange(bits, bits >> 32);
  }

  const VkSpecializationInfo& values_;
  std::map<uint32_t, uint64_t> bits_;  // By result id.
  std::map<uint32_t, NumberType> types_;
};

/// Calls `visit(op, words)` for each instruction before the first function. The compiler reports a malformed module.
template <class Word>
void visit_declarations(std::span<Word> words, auto&& visit) {
  constexpr size_t kHeaderWords = 5;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    length = words[at] >> spv::WordCountShift;
    if (op == spv::Op::OpFunction || length == 0 || length > words.size() - at) break;
    visit(op, words.subspan(at, length));
  }
}

}  // namespace

Module specialize(const Module& module, const VkSpecializationInfo& values) {
  std::vector<uint32_t> words = module.words;
  Specializer specializer(values);
  visit_declarations(std::span(words), [&](spv::Op op, std::span<uint32_t> each) { specializer.visit(op, each); });
  return Module(std::move(words));
}

bool declares_invariance(const Module& module) {
  bool found = false;
  visit_declarations(std::span(module.words), [&](spv::Op op, std::span<const uint32_t> words) {
    const bool has_no_operand =
        (op == spv::Op::OpDecorate && words.size() == 3) || (op == spv::Op::OpMemberDecorate && words.size() == 4);
    found |= has_no_operand && words.back() == static_cast<uint32_t>(spv::Decoration::Invariant);
  });
  return found;
}

}  // namespace kiln::layer

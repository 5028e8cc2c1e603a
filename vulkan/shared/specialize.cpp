#include "vulkan/shared/specialize.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "vulkan/shared/declarations.h"

namespace kiln::vk {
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
        if (words.size() >= 2 && bits_.contains(words[1]))
          obstacle_ = "a specialization constant has its id from a group";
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

  [[nodiscard]] const char* obstacle() const { return obstacle_; }

 private:
  struct NumberType {
    uint32_t width = 64;
    bool is_signed = false;
  };

  void note(uint32_t result, uint32_t constant_id) {
    for (const VkSpecializationMapEntry& entry : std::span(values_.pMapEntries, values_.mapEntryCount)) {
      if (entry.constantID != constant_id) continue;
      if (entry.size == 0 || entry.size > sizeof(uint64_t) || entry.offset + entry.size > values_.dataSize) {
        obstacle_ = "a specialization constant lies outside its data";
        return;
      }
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
  const char* obstacle_ = nullptr;
};

}  // namespace

const char* specialize(std::span<uint32_t> module, const VkSpecializationInfo& values) {
  Specializer specializer(values);
  visit_declarations(module, [&](spv::Op op, std::span<uint32_t> each) { specializer.visit(op, each); });
  return specializer.obstacle();
}

}  // namespace kiln::vk

#include "isa/amd/lower/descriptor_features.h"

#include <algorithm>
#include <array>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

constexpr uint32_t kImageDescriptorBytes = 32;
/// FMASK has four bits for each sample. The highest says that the sample's colour is unknown, and is dropped.
constexpr uint32_t kSamplesInOrder = 0x76543210;
constexpr uint32_t kFragmentBits = 3;

}  // namespace

Value edited(Builder& b, const reg::ChipLayout& layout, Value descriptor, uint8_t edits) {
  const Function& function = b.function();
  const Inst inst = function[descriptor];
  if (inst.op == LowOp::LaneDescriptor) {
    return b.emit(inst.op, inst.type, {function.arg(descriptor, 0), function.arg(descriptor, 1)},
                  inst.imm | low_field::kEdits(edits));
  }
  std::array<Value, 8> words{};
  for (uint32_t n = 0; n < inst.type.components; ++n) words.at(n) = b.extract(descriptor, n);
  for (const auto& [edit, field, fills] : field_edits(layout)) {
    if ((edits & edit) == 0) continue;
    const uint32_t mask = field.bits.mask();
    words.at(field.word) = b.alu(fills ? Op::Or : Op::And, words.at(field.word), b.word(fills ? mask : ~mask));
  }
  return b.vec({words.data(), inst.type.components});
}

Value descriptor_word(Builder& b, Value descriptor, uint32_t word) {
  const Function& function = b.function();
  if (function.op(descriptor) != LowOp::LaneDescriptor) return b.extract(descriptor, word);
  const uint32_t offset = function[descriptor].get(field::kOffset) + 4 * word;
  const Value address = b.emit(Op::Pack64, k64, {function.arg(descriptor, 0), function.arg(descriptor, 1)});
  return b.emit(Op::LoadGlobal, k32, {address}, field::kOffset(offset) | field::kAlign(2), flag::kReadOnly);
}

Value read_field(Builder& b, Value descriptor, reg::DescriptorField field) {
  const Value word = descriptor_word(b, descriptor, field.word);
  return b.alu(Op::UBitField, word, b.word(field.bits.shift), b.word(field.bits.width));
}

Value samples_of(Builder& b, const reg::ImageFields& fields, Value image) {
  return b.alu(Op::Shl, b.word(1), read_field(b, image, fields.last_level));
}

std::array<Value, 3> last_texel_of(Builder& b, const reg::ImageFields& fields, Value image) {
  const Value high = b.alu(Op::Shl, read_field(b, image, fields.width_high), b.word(fields.width_low.bits.width));
  return {b.alu(Op::Or, high, read_field(b, image, fields.width_low)), read_field(b, image, fields.height),
          read_field(b, image, fields.depth)};
}

Value zero_if_null(Builder& b, Value image, Value answer) {
  // Any real image has a format in this word.
  const Value is_null = b.alu(Op::IEq, descriptor_word(b, image, reg::image::kFormat.word), b.word(0));
  std::array<Value, 4> components{};
  const uint32_t count = b.type(answer).components;
  for (uint32_t n = 0; n < count; ++n) components.at(n) = b.alu(Op::Select, is_null, b.word(0), b.extract(answer, n));
  return b.vec({components.data(), count});
}

bool has_room_for_fmask(const object::DescriptorSlot& slot) {
  if (slot.kind == object::DescriptorKind::StorageImage) return false;
  const bool has_sampler = slot.kind == object::DescriptorKind::CombinedImageSampler;
  const uint32_t room = has_sampler ? std::min(slot.stride, slot.sampler_offset) : slot.stride;
  return room >= 2 * kImageDescriptorBytes;
}

Value fragment_of_sample(Builder& b, Value image, std::span<const Value> texel, Value sample, uint8_t flags) {
  const Function& function = b.function();
  const Op op = function.op(image);
  if (op != LowOp::LoadDescriptor && op != LowOp::LaneDescriptor)
    internal_error("a multisampled image has no place in a set");
  const uint32_t offset = function[image].get(field::kOffset) + kImageDescriptorBytes;
  const Value fmask =
      b.emit(op, k32.vector(8), {function.arg(image, 0), function.arg(image, 1)}, field::kOffset(offset));

  std::array<Value, 6> operands{fmask, kNone, kNone};
  std::ranges::copy(texel, operands.begin() + 3);
  const enc::ImageDim shape = texel.size() == 3 ? enc::ImageDim::D2Array : enc::ImageDim::D2;
  const uint64_t fields =
      low_field::kOpcode(enc::Opcode::image_load) | low_field::kShape(shape) | low_field::kChannels(1);
  const Value stored = b.emit({LowOp::ImageRead, k32, std::span(operands).first(3 + texel.size()), fields, flags});

  // An image without FMASK has a descriptor of zeros there, and any other has a format in this word.
  const Value is_present = b.alu(Op::INe, descriptor_word(b, fmask, reg::image::kFormat.word), b.word(0));
  const Value order = b.alu(Op::Select, is_present, stored, b.word(kSamplesInOrder));
  return b.alu(Op::UBitField, order, b.alu(Op::Shl, sample, b.word(2)), b.word(kFragmentBits));
}

}  // namespace kiln::amd

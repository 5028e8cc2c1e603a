#include "ir/constant_table.h"

#include <algorithm>
#include <array>
#include <bit>

namespace kiln::ir {
namespace {

Type as_stored(Type element) { return element.bits == 1 ? k8.vector(element.components) : element; }

uint64_t read_bits(std::span<const uint32_t> data, size_t byte, Type scalar) {
  const uint64_t low = data[byte / 4] >> 8 * (byte % 4);
  return scalar.bits == 64 ? low | uint64_t{data[byte / 4 + 1]} << 32 : low & scalar.mask();
}

}  // namespace

ConstantTable TableWriter::add(std::vector<uint32_t>& data, Type element, std::span<const uint64_t> components) {
  const size_t size = as_stored(element).scalar().bytes();
  std::vector<uint32_t> words((components.size() * size + 3) / 4);
  for (size_t n = 0; n < components.size(); ++n) {
    const size_t byte = n * size;
    words[byte / 4] |= static_cast<uint32_t>(components[n]) << 8 * (byte % 4);
    if (size == 8) words[byte / 4 + 1] = static_cast<uint32_t>(components[n] >> 32);
  }
  const auto [entry, is_new] = offsets_.try_emplace(std::move(words), static_cast<uint32_t>(4 * data.size()));
  if (is_new) data.insert(data.end(), entry->first.begin(), entry->first.end());
  return {element, static_cast<uint32_t>(components.size() / element.components), entry->second};
}

Value load_element(Builder& builder, std::span<const uint32_t> data, const ConstantTable& table, Value index) {
  const Type stored = as_stored(table.element);
  std::array<Value, kMaxComponents> parts{};
  if (builder.function().is_constant(index)) {
    const uint64_t position = builder.function()[index].imm;
    if (position >= table.count) return builder.undef(table.element);
    for (uint32_t n = 0; n < stored.components; ++n) {
      const size_t byte = table.offset + (position * stored.components + n) * stored.scalar().bytes();
      parts[n] = builder.constant(table.element.scalar(), read_bits(data, byte, stored.scalar()));
    }
    return builder.vec({parts.data(), stored.components});
  }

  const Value offset = builder.alu(Op::IMul, index, builder.word(stored.bytes()));
  const uint64_t fields = field::kOffset(table.offset) | field::kAlign(std::min(std::countr_zero(stored.bytes()), 2));
  const Value loaded = builder.emit(Op::LoadConstant, stored, {offset}, fields);
  if (table.element.bits != 1) return loaded;
  for (uint32_t n = 0; n < stored.components; ++n) {
    const Value byte = builder.extract(loaded, n);
    parts[n] = builder.alu(Op::INe, byte, builder.constant(k8, 0));
  }
  return builder.vec({parts.data(), stored.components});
}

}  // namespace kiln::ir

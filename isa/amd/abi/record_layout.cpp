#include "isa/amd/abi/record_layout.h"

#include <algorithm>

namespace kiln::amd {
namespace {

using namespace ir;

bool is_arrayed(Op op) {
  return op == Op::LoadArrayedInput || op == Op::LoadArrayedOutput || op == Op::StoreArrayedOutput;
}

void add_indexed_slots(const Function& function, const ComponentSet& read, ComponentSet& whole) {
  for (Value value : function.all()) {
    if (!is_arrayed(function.op(value)) || !has_dynamic_index(function, value)) continue;
    if ((touched_components(function, value) & read).none()) continue;
    const uint32_t first = first_component(function, value);
    for (uint32_t n = first & ~3U; n <= ((first + function[value].get(field::kReach)) | 3); ++n) whole.set(n);
  }
}

}  // namespace

ComponentSet accessed_components(const Function& function, Op op) {
  ComponentSet touched;
  for (Value value : function.all()) {
    if (function.op(value) == op) touched |= touched_components(function, value);
  }
  return touched;
}

/// Whole slots come first, so that they are aligned and those that are neighbours remain so.
RecordLayout::RecordLayout(const ComponentSet& read, std::initializer_list<const Function*> users, uint32_t vertices)
    : read_(read), vertices_(vertices) {
  ComponentSet whole;
  for (const Function* user : users) add_indexed_slots(*user, read, whole);
  const ComponentSet all_four = read & read >> 1 & read >> 2 & read >> 3;
  for (uint32_t n = 0; n < read.size(); ++n) {
    if (all_four[n & ~3U]) whole.set(n);
  }
  for (const ComponentSet& part : {whole, read & ~whole}) {
    for (uint32_t n = 0; n < part.size(); ++n) {
      if (part[n]) words_[n] = static_cast<uint8_t>(counts_[n / kVertexComponents]++);
    }
  }
}

uint32_t RecordLayout::offset(uint32_t component) const {
  return (component < kVertexComponents ? patch_bytes() : 0) + 4 * words_[component];
}

uint32_t RecordLayout::words_around(uint32_t component) const {
  return std::min(4U, counts_[component / kVertexComponents] - (words_[component] & ~3U));
}

/// An odd number of 16 bytes spreads the vertices of neighbouring lanes over all banks of LDS.
uint32_t RecordLayout::vertex_bytes() const { return counts_[0] == 0 ? 0 : ((counts_[0] + 3) / 4 | 1) * 16; }

}  // namespace kiln::amd

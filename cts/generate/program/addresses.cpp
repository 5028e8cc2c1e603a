// Blocks that a shader reaches through buffer device addresses, which it loads from a table.
#include <algorithm>
#include <bit>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using Use = Resource::Use;

constexpr auto kPhysical = spv::StorageClass::PhysicalStorageBuffer;
constexpr Type kAddress{Kind::Integer, 64};
constexpr uint32_t kAddressBytes = 8;

/// A pipeline has one block of push constants, and its arrays take only uniform indices.
Use any_root_use(Generator& g, uint32_t entries) {
  const bool is_taken = std::ranges::count(g.program.resources, Use::PushConstants, &Resource::use) != 0;
  const bool may_push = !is_taken && entries == 1 && g.stage != Stage::Vertex;
  return g.choices.one_of({Use::Uniform, Use::Input, may_push ? Use::PushConstants : Use::Input});
}

struct Table {
  uint32_t resource;
  uint32_t offset;  // Of the first entry.
  Id block;
};

Table add_table(Generator& g, Use use, Id entry, uint32_t entries) {
  const uint32_t offset = g.choices.below(3) * kAddressBytes;
  const uint32_t resource = add_resource(g, use, offset + entries * kAddressBytes);
  std::ranges::fill(g.program.resources[resource].contents, 0);
  return {resource, offset, block_type(g, entry, entries, kAddressBytes, offset)};
}

void set_entry(Generator& g, const Table& table, uint32_t n, uint32_t target, uint32_t target_offset) {
  g.program.resources[table.resource].addresses.push_back({table.offset + n * kAddressBytes, target, target_offset});
}

Id load_entry(Generator& g, spv::StorageClass storage, Id table, Id entry, Id index) {
  Words operands{g.function->emit(OpAccessChain, g.module.pointer(storage, entry), {table, g.number(0), index})};
  if (storage == kPhysical) operands.insert(operands.end(), {word(spv::MemoryAccessMask::Aligned), kAddressBytes});
  return g.function->emit(OpLoad, entry, operands);
}

}  // namespace

View addressed_view(Generator& g, Id block, const Destination& destination) {
  using enum Route::Form;
  g.module.require(spv::Capability::PhysicalStorageBufferAddresses);
  Route route{.form = g.choices.one_of({Pointer, Pointer, Integer, Pair}),
              .block_pointer = g.module.pointer(kPhysical, block)};
  route.entry =
      route.form == Pointer ? route.block_pointer : g.module.type(route.form == Integer ? kAddress : kWord.times(2));
  if (route.form == Integer && g.choices.one_in(2)) route.spacing = destination.spacing;

  const bool is_nested = g.choices.one_in(3);
  Table table =
      add_table(g, is_nested ? Use::Unbound : any_root_use(g, destination.blocks), route.entry, destination.blocks);
  for (uint32_t n = 0; n < destination.blocks && destination.resource; ++n)
    set_entry(g, table, n, *destination.resource, destination.offset + n * destination.spacing);
  if (is_nested) {
    route.table_pointer = g.module.pointer(kPhysical, table.block);
    const Table root = add_table(g, any_root_use(g, 1), route.table_pointer, 1);
    if (destination.resource) set_entry(g, root, 0, table.resource, 0);
    table = root;
  }
  const View root = bound_view(g, table.resource, table.block);
  route.root = root.variable;
  route.root_storage = root.storage;

  constexpr uint32_t kBufferAlignment = 16;
  const uint32_t misalignment = kBufferAlignment | destination.offset | destination.spacing | destination.granule;
  const uint32_t most = 1U << std::countr_zero(misalignment);
  return {kPhysical, 0, destination.blocks, route, g.choices.one_of({most, destination.scalar_bytes})};
}

Id follow(Generator& g, const Route& route, Id index) {
  const Id first = g.number(0);
  const bool is_nested = route.table_pointer != 0;
  const bool adds = index != 0 && route.spacing != 0;
  const Id table = is_nested ? load_entry(g, route.root_storage, route.root, route.table_pointer, first) : route.root;
  Id address =
      load_entry(g, is_nested ? kPhysical : route.root_storage, table, route.entry, index == 0 || adds ? first : index);
  if (adds) {
    const Value distance = g.with_constant(OpIMul, g.emit(OpUConvert, kAddress, {index}), route.spacing);
    address = g.emit(OpIAdd, kAddress, {address, distance.id}).id;
  }
  if (route.form == Route::Form::Pointer) return address;
  return g.function->emit(route.form == Route::Form::Integer ? OpConvertUToPtr : OpBitcast, route.block_pointer,
                          {address});
}

}  // namespace kiln::cts::generate

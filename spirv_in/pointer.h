// Variables, and the pointers into them. A pointer exists only during translation; see also variable_pointers.cpp.
#pragma once

#include <cstdint>

#include "spirv_in/locals.h"

namespace kiln::spirv_in {

/// Where a pointer leads, and so what its `offset` counts.
enum class Space : uint8_t {
  Local,     // Elements of its leaf. Outputs are local until the shader ends.
  Input,     // Ports.
  Vertices,  // Ports, of an array that is yet to be indexed by a vertex. `base` is 1 for an output, as in the next.
  Arrayed,   // Ports of the vertex `selector`, or of the patch. The dynamic offset and its reach count components.
  Buffer,    // Bytes, as in the next three.
  Push,
  Shared,
  Global,
  Descriptors,  // Elements of an array of resources, whose last dimension is yet to be indexed.
  Texel,        // Scalars: at that place in Context::scalars are the image's handle, the coordinates and the sample.
  Nowhere,      // Nothing: the pointer is null or undefined, and of a storage class without variable pointers.
};

struct Pointer {
  Space space = Space::Local;
  bool explicit_layout = false;
  uint16_t qualities = 0;  // Of the variable and of the members on the way.
  uint32_t type = 0;       // What it points to.
  uint32_t base = 0;       // The leaf, or the index in Context::bindings; for a texel, the image's type.
  Index offset;
  uint32_t granule = 0;        // The dynamic offset or the address is a multiple of this; 0 while there is none.
  uint32_t reach = 0;          // The largest dynamic offset that is in range, for an input.
  uint32_t matrix_stride = 0;  // Of the member that it is in.
  Value selector = kNone;      // Which component of a local vector, which buffer of an array, or a global address.
  uint32_t vector_length = 0;  // Of the local vector whose component it selects, or of a texel's coordinates.
  Value variable = kNone;      // Stands for `base` in a pointer that has been a value.
  /// Stands for `matrix_stride` and RowMajor in such a pointer, where they are only known at run time.
  Value matrix_layout = kNone;

  [[nodiscard]] bool is_in_writable_memory() const {
    return space == Space::Buffer || space == Space::Shared || space == Space::Global;
  }
};

struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint16_t qualities = 0;
  DescriptorType kind = DescriptorType::UniformBuffer;
  bool is_array = false;
  ImageShape image;
};

/// One scalar of an input or an output.
struct Port {
  ir::Type type;  // Unless it has 32 bits, it is widened to them, or takes two components.
  ir::NumberKind kind = ir::NumberKind::Float;
  uint16_t qualities = 0;
  uint32_t builtin = kAbsent;  // Unless it has a slot.
  uint32_t slot = 0;
  uint32_t component = 0;
  bool written = false;  // Of an output.
};

/// A store by which a geometry shader emits a port. It is removed in the end if nothing has written the port.
struct EmittedPort {
  Value store = kNone;
  uint32_t port = 0;
};

struct Output {
  Pointer pointer;
  uint32_t first_port = 0;
};

}  // namespace kiln::spirv_in

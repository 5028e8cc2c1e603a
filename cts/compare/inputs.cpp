// Values that keep a shader well behaved: integers small enough to be counts and indices, moderate floats, matrices
// near the identity and positions on the screen. Only types and uses decide them, never names.
#include "cts/compare/inputs.h"

#include <algorithm>

namespace kiln::cts {
namespace {

struct Style {
  uint32_t least, most;  // Of the integers among a shader's parameters.
  double lowest;         // Of its floats, which reach up to 1.
};

// Kernels take sizes and strides, which agree with each other when all are equal. Draws take counts and modes.
constexpr Style kComputeStyles[] = {{256, 256, 0.25}, {64, 64, 0.25}, {32, 32, 0.25},   {8, 8, 0.25},
                                    {1, 4, 0.25},     {1, 1, 0.25},   {512, 512, 0.25}, {0, 40, -1},
                                    {2, 2, 0.25},     {0, 1, 0.25},   {128, 128, -1},   {0, 0, 0.25}};
constexpr Style kDrawStyles[] = {{1, 3, 0.25}, {0, 2, 0.05}, {0, 1, -0.5}, {1, 1, 0.05}, {0, 0, 0.25}, {0, 3, -1}};

constexpr uint32_t kLargestIndex = 7;
constexpr size_t kPeriod = 4099;  // Long arrays repeat after this many elements: a prime, to match no stride.

class Generator {
 public:
  Generator(const Workload& workload, uint32_t seed)
      : workload_(workload),
        style_(workload.pipeline().is_compute ? kComputeStyles[seed % std::size(kComputeStyles)]
                                              : kDrawStyles[seed % std::size(kDrawStyles)]),
        state_(seed) {}

  Inputs generate() {
    for (BufferId id = 0; id < workload_.memory.size(); ++id) fill(id);
    return std::move(inputs_);
  }

 private:
  // SplitMix64: the standard distributions differ between libraries.
  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }
  double real(double low, double high) { return low + (high - low) * 0x1p-53 * static_cast<double>(bits() >> 11); }

  double float_for(Use use, const Scalar& scalar) {
    if (scalar.role == Scalar::Role::Diagonal) return real(0.85, 1.1);
    if (scalar.role == Scalar::Role::OffDiagonal) return real(-0.1, 0.1);
    switch (use) {
      case Use::Parameters: return real(style_.lowest, 1);
      case Use::Vertices:
        return scalar.field.component < 2 ? real(-1, 1) : scalar.field.component == 2 ? real(0.1, 0.9) : real(0.8, 1.2);
      case Use::Data: return real(-0.5, 1);
      default: return real(0.05, 0.95);
    }
  }

  uint64_t integer_for(Use use, const Field& field, bool is_packed) {
    if (use == Use::Parameters) return style_.least + bits() % (style_.most - style_.least + 1);
    if (field.numeric == Numeric::Unorm || field.numeric == Numeric::Snorm) return bits();
    if (use == Use::Data && (is_packed || field.bits == 8)) return bits();
    // Read as a float of either 16-bit kind, this is finite and below 2.
    if (use == Use::Data && field.bits == 16) return (bits() & 0x83ff) | 0x3c00;
    return bits() % (kLargestIndex + 1);
  }

  void fill_scalars(BufferId id, std::span<const Scalar> scalars, size_t offset, bool is_element) {
    const Use use = workload_.memory[id].use;
    // Integers beside floats in an array's element are taken for quantised data, and get every bit.
    const bool is_packed =
        is_element && std::ranges::any_of(scalars, [](const Scalar& scalar) { return scalar.field.is_float(); });
    for (const Scalar& scalar : scalars) {
      const Field& field = scalar.field;
      const bool may_be_address = use == Use::Parameters && field.bits == 64 && !field.is_float();
      if (workload_.heap && (scalar.role == Scalar::Role::Address || may_be_address)) {
        const size_t region = workload_.script.buffers[*workload_.heap].size() / kHeapRegions;
        inputs_.pointers.push_back(
            {id, offset + field.bit_offset / 8, inputs_.pointers.size() % kHeapRegions * region});
      } else {
        field.store(&inputs_.contents[id][offset],
                    field.is_float() ? Number{float_for(use, scalar)} : Number{0, integer_for(use, field, is_packed)});
      }
    }
  }

  void fill(BufferId id) {
    const Block& block = workload_.memory[id].block;
    Bytes& bytes = inputs_.contents.emplace_back(workload_.script.buffers[id].size());
    fill_scalars(id, block.head, 0, false);
    if (block.stride == 0) return;
    const size_t period = kPeriod * block.stride;
    size_t offset = block.head_bytes;
    for (; offset + block.stride <= std::min(bytes.size(), block.head_bytes + period); offset += block.stride) {
      fill_scalars(id, block.element, offset, true);
    }
    for (; offset >= period && offset < bytes.size(); offset += period) {
      std::copy_n(&bytes[offset - period], std::min(period, bytes.size() - offset), &bytes[offset]);
    }
  }

  const Workload& workload_;
  Style style_;
  uint64_t state_;
  Inputs inputs_;
};

}  // namespace

Inputs make_inputs(const Workload& workload, uint32_t seed) { return Generator(workload, seed).generate(); }

}  // namespace kiln::cts

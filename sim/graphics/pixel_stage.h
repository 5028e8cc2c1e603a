// From quads to attachments: the depth and stencil tests, before or after the pixel shader as DB_SHADER_CONTROL says;
// the packing of quads into waves; and the writing of what those export.
#pragma once

#include <optional>

#include "sim/graphics/depth_stencil.h"
#include "sim/graphics/pixel_queue.h"

namespace kiln::sim {

/// A stretch of a draw, in shares of the whole.
struct DrawPart {
  double begin = 0, end = 0;

  /// One of so many equal parts of it.
  DrawPart part(size_t index, size_t count) const {
    const double step = (end - begin) / double(count);
    return {begin + step * double(index), begin + step * double(index + 1)};
  }
};

class PixelStage final : PixelWriter {
 public:
  PixelStage(Gpu& gpu, const FixedFunctionState& state);

  /// The primitive's vertices must live until the next flush.
  void add(const Primitive& primitive, const Shape& shape, std::span<const Quad> quads, DrawPart part);
  /// Runs the waves that wait, and the one that is not yet full.
  void flush();

  uint64_t passed_samples() const { return passed_samples_; }

 private:
  /// Coarse: tests are late, but what is sure to fail them is dropped early, as hierarchical depth may do.
  enum class DepthOrder : uint8_t { Early, Coarse, Late };

  DepthOrder choose_depth_order() const;
  DepthFragment fragment_at(const Shape& shape, const Quad& quad, unsigned pixel, unsigned sample) const;
  Coverage test_early(const Shape& shape, Quad quad) const;
  void enqueue(const Primitive& primitive, const Shape& shape, const BatchedQuad& quad, double progress);
  unsigned alpha_target(const PixelExports& exports) const;
  uint32_t exported(const ExportedValues& values, unsigned channel, unsigned lane, const char* meaning) const;
  uint8_t shader_coverage(const PixelExports& exports, unsigned lane, uint8_t coverage) const;
  uint8_t test_late(const PixelBatch& batch, const PixelExports& exports, unsigned lane, uint8_t coverage) const;

  void write(const PixelBatch& batch, const PixelOutput& output) override;
  bool may_meet_undefined(const PixelOutput& output) const override;

  Gpu& gpu_;
  const MultisampleState& multisample_;
  const std::span<const SampleLocation> locations_;
  const uint32_t control_;
  const bool alpha_to_coverage_;
  const DepthStencilUnit depth_stencil_;
  std::optional<PixelQueue> queue_;  // None where no shader runs.
  DepthOrder depth_order_ = DepthOrder::Early;
  bool shape_is_batched_ = false;
  uint64_t passed_samples_ = 0;
};

}  // namespace kiln::sim

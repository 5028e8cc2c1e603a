// From quads to attachments: the depth and stencil tests, before or after the pixel shader as DB_SHADER_CONTROL says;
// the packing of quads into waves; and the writing of what those export.
#pragma once

#include <memory>

#include "sim/graphics/depth_stencil.h"
#include "sim/graphics/pixel_batch.h"
#include "sim/workgroup.h"

namespace kiln::sim {

class PixelStage final : StageHooks {
 public:
  PixelStage(Gpu& gpu, const FixedFunctionState& state);
  ~PixelStage();

  /// The primitive's vertices must live until the next flush.
  void add(const Primitive& primitive, const Shape& shape, std::span<const Quad> quads);
  /// Runs the wave that is not yet full.
  void flush();

  uint64_t passed_samples() const { return passed_samples_; }

 private:
  /// Coarse: tests are late, but what is sure to fail them is dropped early, as hierarchical depth may do.
  enum class DepthOrder : uint8_t { Early, Coarse, Late };
  struct Program;

  DepthOrder choose_depth_order() const;
  DepthFragment fragment_at(const Shape& shape, const Quad& quad, unsigned pixel, unsigned sample) const;
  Coverage test_early(const Shape& shape, Quad quad) const;
  void enqueue(const Primitive& primitive, const Shape& shape, const BatchedQuad& quad);
  uint32_t exported(unsigned target, unsigned channel, unsigned lane, const char* meaning) const;
  uint8_t shader_coverage(unsigned lane) const;
  uint8_t test_late(unsigned lane, uint8_t coverage) const;
  void write_wave();

  void on_export(Wave& wave, const Export& data) override;
  void on_message(Wave& wave, uint16_t message, Word m0) override;
  void on_end(Wave& wave) override;

  Gpu& gpu_;
  const MultisampleState& multisample_;
  const std::span<const SampleLocation> locations_;
  const uint32_t control_;
  const bool alpha_to_coverage_;
  const DepthStencilUnit depth_stencil_;
  std::unique_ptr<Program> program_;  // Null where no shader runs.
  DepthOrder depth_order_ = DepthOrder::Early;
  PixelBatch batch_;
  bool shape_is_batched_ = false;
  uint64_t passed_samples_ = 0;
};

}  // namespace kiln::sim

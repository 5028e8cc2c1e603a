// Pixel waves wait here until there are enough for many threads to shade. What they export is written in their order.
// They wait just as long on one thread, so that the depth tests before the shader see the same.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/graphics/color_output.h"
#include "sim/graphics/pixel_shader.h"

namespace kiln::sim {

/// What a wave leaves.
struct PixelOutput {
  PixelOutput(Gpu& gpu, const FixedFunctionState& state)
      : exports(gpu.hardware, gpu.registers), colors(gpu, state, exports) {}
  PixelOutput(const PixelOutput&) = delete;

  PixelExports exports;
  const ColorOutput colors;
  GroupCost cost;
};

class PixelWriter {
 public:
  virtual void write(const PixelBatch& batch, const PixelOutput& output) = 0;
  /// False if `write` is sure to meet no undefined value.
  virtual bool may_meet_undefined(const PixelOutput& output) const = 0;

 protected:
  ~PixelWriter() = default;
};

class PixelQueue {
 public:
  PixelQueue(Gpu& gpu, const FixedFunctionState& state, PixelWriter& writer);
  ~PixelQueue();

  const PixelShader& shader() const { return shader_; }

  /// The batch that is being filled.
  PixelBatch& open_batch() { return batches_[closed_]; }
  /// Unless it is empty, queues it and opens another.
  void close_batch();
  /// Runs and writes all that is queued.
  void drain();

 private:
  struct Helper;

  void run_in_order();
  bool run_side_by_side();
  bool adopt_helpers_work();
  void add_heat(const PixelBatch& batch, const GroupCost& cost) const;

  Gpu& gpu_;
  const FixedFunctionState& state_;
  PixelWriter& writer_;
  PixelShader shader_;
  std::vector<PixelBatch> batches_{1};  // The closed ones, the open one, and spare ones.
  size_t closed_ = 0;
  std::deque<PixelOutput> outputs_;               // One thread needs only the first.
  std::vector<std::unique_ptr<Helper>> helpers_;  // Each is made by its thread, when that first gets a wave.
  bool helpers_failed_ = false;  // They would mostly fail again, so the rest of the draw does without them.
};

}  // namespace kiln::sim

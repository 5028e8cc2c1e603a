#include "sim/graphics/pixel_queue.h"

#include <algorithm>

#include "sim/threads/guard.h"
#include "sim/threads/speculation.h"

namespace kiln::sim {
namespace {

/// Enough to keep many threads busy. Their outputs take 2.5 MB.
constexpr size_t kMostQueuedWaves = 256;

/// Starting a thread takes about as long as a small wave runs.
constexpr size_t kLeastWavesPerHelper = 2;

}  // namespace

/// Pixel waves are independent if they write no memory and read no attachment.
class ReadOnlyGuard final : public AccessGuard {
 public:
  ReadOnlyGuard(const FixedFunctionState& state, const Memory& shared) {
    Memory memory;
    memory.borrow_mappings(shared);
    const auto forbid = [&](const Surface& surface) {
      const uint64_t bytes = Attachment(surface, state, memory).size();
      if (bytes != 0) attachments_.push_back({surface.address & kAddressMask, bytes});
    };
    for (const ColorTarget& color : state.framebuffer.colors) forbid(color.surface);
    forbid(state.framebuffer.depth);
    forbid(state.framebuffer.stencil);
  }

  void read(Addresses addresses, LaneMask lanes, unsigned bytes) override {
    for (const Range& range : attachments_) {
      const uint64_t first = range.address - (bytes - 1), count = range.bytes + (bytes - 1);
      bool overlaps = false;
      for_each_lane(lanes, [&](unsigned lane) { overlaps |= (addresses[lane] & kAddressMask) - first < count; });
      if (overlaps) throw Fault("a pixel wave reads an attachment");
    }
  }
  void write(Addresses, LaneMask, unsigned) override { throw Fault("a pixel wave writes memory"); }

 private:
  struct Range {
    uint64_t address, bytes;
  };
  std::vector<Range> attachments_;
};

struct PixelQueue::Helper {
  Helper(const Gpu& helped, const FixedFunctionState& state)
      : guard(state, helped.memory), gpu(helped, guard), pixels(gpu, state.multisample) {}

  ReadOnlyGuard guard;
  Gpu gpu;
  PixelShader pixels;
};

PixelQueue::PixelQueue(Gpu& gpu, const FixedFunctionState& state, PixelWriter& writer)
    : gpu_(gpu), state_(state), writer_(writer), shader_(gpu, state.multisample) {
  outputs_.emplace_back(gpu, state);
  if (gpu.profile) gpu.profile->heat.begin({state.framebuffer.width, state.framebuffer.height, 1});
}

PixelQueue::~PixelQueue() = default;

void PixelQueue::close_batch() {
  if (open_batch().quads.empty()) return;
  if (++closed_ == batches_.size()) batches_.emplace_back().quads.reserve(kMaxLanes / 4);
  if (closed_ == kMostQueuedWaves) drain();
}

[[gnu::noinline]] void PixelQueue::drain() {
  if (!run_side_by_side()) run_in_order();
  for (PixelBatch& batch : std::span(batches_).first(closed_)) {
    batch.quads.clear();
    batch.sources.clear();
  }
  closed_ = 0;
}

void PixelQueue::run_in_order() {
  PixelOutput& output = outputs_.front();
  for (const PixelBatch& batch : std::span(batches_).first(closed_)) {
    if (gpu_.on_progress) gpu_.on_progress(batch.progress);
    shader_.run(batch, output.exports, [this, &batch] { writer_.write(batch, outputs_.front()); });
    if (gpu_.profile) add_heat(batch, shader_.cost());
  }
}

/// False, with nothing changed, unless the waves turn out to be independent and free of faults.
bool PixelQueue::run_side_by_side() {
  const unsigned count = helpers_failed_ ? 0 : count_helpers(gpu_, closed_ / kLeastWavesPerHelper);
  // Helpers could not judge their loads against the stores that the draw has made.
  if (count == 0 || gpu_.coherence.has_stores_outside_rings()) return false;
  while (outputs_.size() < closed_) outputs_.emplace_back(gpu_, state_);

  helpers_.resize(std::max<size_t>(helpers_.size(), count));
  const auto run_wave = [&](unsigned helper, uint64_t index, const std::atomic<bool>&) {
    if (helper == 0 && gpu_.on_progress) gpu_.on_progress(batches_[index].progress);
    if (!helpers_[helper]) helpers_[helper] = std::make_unique<Helper>(gpu_, state_);
    PixelShader& pixels = helpers_[helper]->pixels;
    PixelOutput& output = outputs_[index];
    pixels.run(batches_[index], output.exports, [] {});
    if (gpu_.profile) output.cost = pixels.cost();
    if (!gpu_.options.undefined_output_is_warning && writer_.may_meet_undefined(output))
      throw Fault("writing this wave may fault");
  };
  helpers_failed_ = !share_out(count, closed_, run_wave) || !adopt_helpers_work();
  if (helpers_failed_) return false;
  for (size_t index = 0; index < closed_; ++index) {
    writer_.write(batches_[index], outputs_[index]);
    if (gpu_.profile) add_heat(batches_[index], outputs_[index].cost);
  }
  return true;
}

bool PixelQueue::adopt_helpers_work() {
  std::vector<Shader*> copies;
  for (const auto& helper : helpers_) {
    if (helper) copies.push_back(&helper->pixels.shader());
  }
  return adopt_work(shader_.shader(), copies);
}

/// A lane that runs only for its quad's derivatives counts for its pixel too.
void PixelQueue::add_heat(const PixelBatch& batch, const GroupCost& cost) const {
  const Framebuffer& framebuffer = state_.framebuffer;
  for_each_lane(batch.launched_lanes(), [&](unsigned lane) {
    const Quad& quad = batch.quads[lane / 4].quad;
    const uint64_t x = quad.pixel_x(lane % 4), y = quad.pixel_y(lane % 4);
    if (x < framebuffer.width && y < framebuffer.height)
      gpu_.profile->heat.add(y * framebuffer.width + x, cost.lane_cycles[lane]);
  });
}

}  // namespace kiln::sim

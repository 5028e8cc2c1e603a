// The packets that launch compute work.
#include <vector>

#include "sim/amdgpu/queue.h"
#include "sim/amdgpu/ring_redirection.h"
#include "sim/compute.h"

namespace kiln::sim::amdgpu {
namespace {

using Extent = std::array<uint32_t, 3>;

namespace initiator {
constexpr reg::Field kPartialGroups{1, 1}, kStartsAtZero{2, 1}, kOrderedAppend{3, 1}, kCountsThreads{5, 1};
}

// Between the two sizes, RDNA4 has the order of the lanes.
constexpr RegisterField kFull{reg::kComputeNumThreadX, {0, 13}}, kPartial{reg::kComputeNumThreadX, {16, 16}};
constexpr RegisterField kLaneOrder{reg::kComputeNumThreadX, {13, 3}};

/// Along one axis, some workgroups of the same size.
struct GroupRun {
  uint32_t first, count, threads;
};

/// The full groups of an axis, then the one that may be smaller. `end` is where the axis ends, not its length.
std::vector<GroupRun> group_runs(const RegisterFile& registers, uint32_t control, uint32_t axis, uint32_t end) {
  constexpr RegisterField kStart{reg::kComputeStartX};
  const uint32_t first = initiator::kStartsAtZero.get(control) ? 0 : kStart[axis].get(registers);
  const uint32_t full = kFull[axis].get(registers);
  if (full == 0) throw Fault("COMPUTE_NUM_THREAD is 0");
  uint32_t last = initiator::kPartialGroups.get(control) ? kPartial[axis].get(registers) : full;
  if (initiator::kCountsThreads.get(control) && end != 0) {
    last = (end - 1) % full + 1;
    end = (end - 1) / full + 1;
  }
  if (end <= first) return {};
  if (last == full) return {{first, end - first, full}};
  return {{first, end - first - 1, full}, {end - 1, 1, last}};
}

// The simulator's groups are all of one size, so a grid with partial groups runs as up to eight boxes.
void launch_grid(Queue& queue, const Extent& ends, uint32_t control) {
  if (!reg::dispatch_initiator::kComputeShaderEn.get(control)) throw Fault("COMPUTE_SHADER_EN is 0");
  if (initiator::kOrderedAppend.get(control)) throw Fault("ORDERED_APPEND_ENBL is not modelled");
  Gpu& gpu = queue.device.gpu;
  gpu.registers = queue.registers;
  gpu.registers.set(reg::kComputeDispatchInitiator, control);
  redirect_compute_scratch(gpu);

  const auto runs = [&](uint32_t axis) { return group_runs(queue.registers, control, axis, ends[axis]); };
  const auto place = [&](uint32_t axis, const GroupRun& run) {
    gpu.registers.set(reg::kComputeStartX + 4 * axis, run.first);
    gpu.registers.set(reg::kComputeNumThreadX + 4 * axis,
                      run.threads | kLaneOrder.bits(kLaneOrder[axis].get(queue.registers)));
    return run.count;
  };
  for (const GroupRun& z : runs(2))
    for (const GroupRun& y : runs(1))
      for (const GroupRun& x : runs(0)) dispatch(gpu, {place(0, x), place(1, y), place(2, z)});
}

}  // namespace

void set_indirect_base(Queue& queue, Body body) {
  constexpr reg::Field kWhichBase{0, 4};
  constexpr uint32_t kArguments = 1;
  if (kWhichBase.get(body[0]) != kArguments) throw Fault("only the base of indirect arguments is modelled");
  queue.indirect_base = body.address_at(1);
}

void dispatch_direct(Queue& queue, Body body) { launch_grid(queue, {body[0], body[1], body[2]}, body[3]); }

// The compute engine takes the arguments' address, and the graphics engine their offset.
void dispatch_indirect(Queue& queue, Body body) {
  const uint64_t address = body.size() == 3 ? body.address_at(0) : queue.indirect_base + body[0];
  launch_grid(queue, queue.load<Extent>(address), body.back());
}

}  // namespace kiln::sim::amdgpu

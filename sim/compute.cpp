// Launches the workgroups of a dispatch, a few at a time on one thread, or side by side on many.
#include "sim/compute.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "isa/amd/registers/registers.h"
#include "sim/threads/claims.h"
#include "sim/threads/speculation.h"

namespace kiln::sim {
namespace {

constexpr unsigned kResidentGroups = 4;
constexpr unsigned kMaxComputeUserSgprs = 16;

// Resident groups that are all in an endless loop would each use up a budget before one stops. So once the oldest has
// had a turn for each so many instructions of its budget, and thus a twentieth of that, it gets many turns at a time.
// It is the oldest since groups may wait for earlier ones.
constexpr uint64_t kBudgetPerPatientTurn = 1024;
constexpr unsigned kHurriedTurns = 32;

using Triple = std::array<uint32_t, 3>;

// The nth point of a grid in which x varies fastest.
Triple grid_point(uint64_t n, const Triple& extent) {
  return {static_cast<uint32_t>(n % extent[0]), static_cast<uint32_t>(n / extent[0] % extent[1]),
          static_cast<uint32_t>(n / extent[0] / extent[1])};
}

uint64_t volume(const Triple& extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

ShaderConfig read_config(const Gpu& gpu) {
  const RegisterFile& registers = gpu.registers;
  const uint32_t rsrc1 = registers.get(reg::kComputePgmRsrc1), rsrc2 = registers.get(reg::kComputePgmRsrc2);
  return {
      .address = (uint64_t{registers.get(reg::kComputePgmHi)} << 32 | registers.get(reg::kComputePgmLo)) << 8,
      .wave_size = reg::dispatch_initiator::kCsW32En.get(registers.get(reg::kComputeDispatchInitiator)) ? 32u : 64u,
      .rsrc1 = rsrc1,
      .wgp_mode = reg::rsrc1_cs::kWgpMode.get(rsrc1) != 0,
      .mem_ordered = reg::rsrc1_cs::kMemOrdered.get(rsrc1) != 0,
      .shared_vgprs = reg::rsrc3_cs::kSharedVgprCnt.get(registers.get(reg::kComputePgmRsrc3)) * 8,
      .lds_bytes = reg::rsrc2_cs::kLdsSize.get(rsrc2) * kLdsUnit,
      .scratch_bytes = reg::rsrc2::kScratchEn.get(rsrc2) * gpu.scratch_bytes(reg::kComputeTmpringSize),
  };
}

// Bits 11:6 order the waves for appends, and so count them in a dispatch that has no ordered appends.
uint32_t group_info(const Wave& wave) {
  if (wave.gpu.hardware.has(Trait::GroupIdsInTrapRegisters)) return wave.group.wave_count() | wave.index << 6;
  const uint32_t wave_id = wave.gpu.hardware.has(Trait::WaveIdInGroupInfo) ? wave.index : 0;
  return wave.group.wave_count() | wave.index << 6 | wave_id << 20 | uint32_t{wave.index == 0} << 31;
}

// Fills in the registers with which compute waves start.
class Launcher {
 public:
  Launcher(const Gpu& gpu, const Triple& group_counts)
      : rsrc2_(gpu.registers.get(reg::kComputePgmRsrc2)), group_counts_(group_counts) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
      group_size_[axis] = reg::num_thread::kNumThreadFull.get(gpu.registers.get(reg::kComputeNumThreadX + 4 * axis));
      first_group_[axis] = gpu.registers.get(reg::kComputeStartX + 4 * axis);
    }
    if (gpu.hardware.has(Trait::InterleavedLocalIds)) split_off_tile();
    if (volume(group_size_) == 0 || volume(group_size_) > kMaxWorkgroupLanes)
      throw Fault("a workgroup must have 1 to 1024 lanes");
    list_local_ids(gpu.hardware.has(Trait::PackedLocalIds));

    const uint32_t user_sgprs = reg::rsrc2::kUserSgpr.get(rsrc2_);
    if (user_sgprs > kMaxComputeUserSgprs) throw Fault("a compute shader may have at most 16 user SGPRs");
    for (uint32_t i = 0; i < user_sgprs; ++i) {
      const uint32_t address = reg::kComputeUserData0 + 4 * i;
      user_data_.push_back(gpu.registers.is_set(address) ? Word{gpu.registers.get(address)} : kUndefinedWord);
    }
  }

  uint64_t group_count() const { return volume(group_counts_); }

  // The order of a group's waves depends on its number alone, and not on where or when it runs.
  void launch(Workgroup& group, uint64_t number) const {
    const Triple position = grid_point(number, group_counts_);
    group.random = group.shader.gpu.random.branch(number);
    const unsigned wave_size = group.shader.config.wave_size;
    group.reset((volume(group_size_) + wave_size - 1) / wave_size);
    for (unsigned i = 0; i < group.wave_count(); ++i) {
      set_sgprs(group.wave(i), position);
      set_lanes(group.wave(i));
    }
  }

 private:
  // Above the sizes in X and Y are the counts of their bits that are interleaved.
  void split_off_tile() {
    constexpr reg::Field kSize{0, 13}, kInterleavedBits{13, 3};
    for (unsigned axis = 0; axis < 2; ++axis) {
      tile_[axis] = 1u << kInterleavedBits.get(group_size_[axis]);
      group_size_[axis] = kSize.get(group_size_[axis]);
      if (tile_[axis] > 2 || group_size_[axis] % tile_[axis] != 0)
        throw Fault("INTERLEAVE_BITS is simulated only for one bit of an even size");
    }
  }

  Triple local_id(uint32_t thread) const {
    const Triple tiles = {group_size_[0] / tile_[0], group_size_[1] / tile_[1], group_size_[2]};
    const Triple tile = grid_point(thread / volume(tile_), tiles), within = grid_point(thread % volume(tile_), tile_);
    return {tile[0] * tile_[0] + within[0], tile[1] * tile_[1] + within[1], tile[2]};
  }

  void list_local_ids(bool packed) {
    const unsigned axes = std::min(reg::rsrc2_cs::kTidigCompCnt.get(rsrc2_), 2u) + 1;
    local_ids_.assign(packed ? 1 : axes, std::vector<uint32_t>(volume(group_size_)));
    for (uint32_t thread = 0; thread < volume(group_size_); ++thread) {
      const Triple id = local_id(thread);
      for (unsigned axis = 0; axis < axes; ++axis)
        local_ids_[packed ? 0 : axis][thread] |= id[axis] << (packed ? 10 * axis : 0);
    }
  }

  void set_sgprs(Wave& wave, const Triple& position) const {
    using namespace reg::rsrc2_cs;
    std::ranges::copy(user_data_, wave.scalars.begin());
    unsigned next = user_data_.size();
    const reg::Field enables[] = {kTgidXEn, kTgidYEn, kTgidZEn};
    const bool uses_trap_registers = wave.gpu.hardware.has(Trait::GroupIdsInTrapRegisters);
    if (uses_trap_registers) set_trap_registers(wave, position);
    for (unsigned axis = 0; axis < 3 && !uses_trap_registers; ++axis) {
      if (enables[axis].get(rsrc2_)) wave.set_sgpr(next++, first_group_[axis] + position[axis]);
    }
    if (kTgSizeEn.get(rsrc2_)) wave.set_sgpr(next++, group_info(wave));
    if (reg::rsrc2::kScratchEn.get(rsrc2_) && !wave.gpu.hardware.has(Trait::ScratchBaseAtLaunch))
      wave.set_sgpr(next++, wave.scratch_offset());
    if (next < 16 && wave.size == 32 && wave.gpu.hardware.has(Trait::FewLaunchSgprsErratum) &&
        wave.gpu.options.unconfirmed_errata)
      throw Fault("a compute wave32 must start with at least 16 user and system SGPRs");
  }

  // The rest of ttmp8 is for debuggers.
  void set_trap_registers(Wave& wave, const Triple& position) const {
    const auto id = [&](unsigned axis) { return first_group_[axis] + position[axis]; };
    const bool has_z = reg::rsrc2_cs::kTgidZEn.get(rsrc2_), has_y = has_z || reg::rsrc2_cs::kTgidYEn.get(rsrc2_);
    if (has_y) wave.set_sgpr(enc::trap_register(7).code, (id(1) & 0xffff) | (has_z ? id(2) << 16 : 0));
    wave.scalars[enc::trap_register(8).code] = {wave.index << 25 | uint32_t{has_y} << 30, ~(0x3fu << 25)};
    wave.set_sgpr(enc::trap_register(9).code, id(0));
  }

  void set_lanes(Wave& wave) const {
    const unsigned first = wave.index * wave.size;
    const unsigned count = std::min<unsigned>(wave.size, volume(group_size_) - first);
    wave.set_exec(first_lanes(count));
    for (unsigned vgpr = 0; vgpr < local_ids_.size(); ++vgpr) {
      Row& row = wave.vgpr(vgpr);
      std::copy_n(&local_ids_[vgpr][first], count, row.values.begin());
      row.set_undefined_lanes(~first_lanes(count));
    }
  }

  uint32_t rsrc2_;
  Triple group_counts_;
  Triple group_size_;
  Triple first_group_;
  std::vector<std::vector<uint32_t>> local_ids_;  // By VGPR and thread.
  Triple tile_ = {1, 1, 1};                       // The IDs that consecutive lanes run through first.
  std::vector<Word> user_data_;
};

void report_progress(const Gpu& gpu, uint64_t groups, const Launcher& launcher) {
  if (gpu.on_progress) gpu.on_progress(static_cast<double>(groups) / static_cast<double>(launcher.group_count()));
}

void run_interleaved(Shader& shader, const Launcher& launcher) {
  Gpu& gpu = shader.gpu;
  uint64_t launched = 0, finished = 0;
  std::array<uint64_t, kResidentGroups> numbers, turns;  // By slot.
  auto launch_next = [&](Workgroup& group) {
    const bool has_next = launched < launcher.group_count();
    numbers[group.slot] = has_next ? launched++ : UINT64_MAX;
    turns[group.slot] = 0;
    if (has_next) launcher.launch(group, numbers[group.slot]);
    return has_next;
  };
  const uint64_t patient_turns = gpu.options.group_instruction_budget / kBudgetPerPatientTurn;
  std::vector<std::unique_ptr<Workgroup>> resident;
  for (unsigned slot = 0; slot < kResidentGroups; ++slot) {
    auto group = std::make_unique<Workgroup>(shader, nullptr, slot);
    if (launch_next(*group)) resident.push_back(std::move(group));
  }
  for (Random random = gpu.random; !resident.empty();) {
    const auto chosen = resident.begin() + random.below(resident.size());
    Workgroup& group = **chosen;
    const bool is_hurried = ++turns[group.slot] > patient_turns && numbers[group.slot] == std::ranges::min(numbers);
    unsigned left = is_hurried ? kHurriedTurns : 1;
    while (left > 0 && group.advance()) --left;
    if (left == 0) continue;
    if (gpu.profile) gpu.profile->heat.add(numbers[group.slot], group.cost.cycles);
    report_progress(gpu, ++finished, launcher);
    if (!launch_next(group)) resident.erase(chosen);
  }
}

struct ComputeHelper {
  ComputeHelper(const Shader& helped, Claims& claims)
      : claimant(claims, helped.gpu.memory), gpu(helped.gpu, claimant), shader(gpu, helped.config), group(shader) {
    gpu.coherence.assume_all_lines_cached();
  }

  Claimant claimant;
  Gpu gpu;
  Shader shader;
  Workgroup group;
  std::vector<std::pair<uint64_t, uint64_t>> costs;  // The number and the cycles of each group, for a profile.
};

// False, with nothing changed, unless the groups turn out to be independent and free of faults.
bool run_side_by_side(Shader& shader, const Launcher& launcher) {
  Gpu& gpu = shader.gpu;
  const unsigned count = count_helpers(gpu, launcher.group_count());
  if (count == 0 || launcher.group_count() > Claims::kMostGroups) return false;
  Claims claims;
  std::deque<ComputeHelper> helpers;
  std::vector<Shader*> copies;
  while (helpers.size() < count) copies.push_back(&helpers.emplace_back(shader, claims).shader);

  const auto run_group = [&](unsigned index, uint64_t number, const std::atomic<bool>& has_failed) {
    ComputeHelper& helper = helpers[index];
    if (index == 0) report_progress(gpu, number, launcher);
    helper.claimant.begin_group(number);
    launcher.launch(helper.group, number);
    while (!has_failed && helper.group.advance()) {
    }
    if (gpu.profile) helper.costs.emplace_back(number, helper.group.cost.cycles);
  };
  if (!share_out(count, launcher.group_count(), run_group) || !adopt_work(shader, copies)) {
    claims.roll_back(gpu.memory);
    return false;
  }
  for (const ComputeHelper& helper : helpers) {
    helper.claimant.apply_deferred();
    for (const auto& [number, cycles] : helper.costs) gpu.profile->heat.add(number, cycles);
  }
  return true;
}

}  // namespace

void dispatch(Gpu& gpu, std::array<uint32_t, 3> group_counts) {
  gpu.begin_work();
  Shader shader(gpu, read_config(gpu));
  const Launcher launcher(gpu, group_counts);
  if (gpu.profile) gpu.profile->heat.begin(group_counts);
  if (!run_side_by_side(shader, launcher)) run_interleaved(shader, launcher);
}

}  // namespace kiln::sim

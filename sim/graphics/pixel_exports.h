// The exports of one pixel wave: enforces their rules and unpacks them by SPI_SHADER_COL_FORMAT and
// SPI_SHADER_Z_FORMAT.
#pragma once

#include <array>
#include <optional>

#include "isa/amd/registers/registers.h"
#include "sim/format/texel_rows.h"
#include "sim/workgroup.h"

namespace kiln::sim {

/// One export target as 32-bit channels. Those of the depth target are depth, stencil, sample mask and alpha.
struct ExportedValues {
  TexelRows channels = {};
  std::array<LaneMask, 4> undefined = {};  // By channel.

  /// A bit for each channel.
  uint8_t undefined_channels(unsigned lane) const {
    unsigned channels = 0;
    for (unsigned i = 0; i < 4; ++i) channels |= (undefined[i] >> lane & 1) << i;
    return uint8_t(channels);
  }
};

class PixelExports {
 public:
  PixelExports(const Hardware& hardware, const RegisterFile& registers);

  void begin_wave(LaneMask covered);
  /// `time` counts the instructions that the wave has executed before this one.
  void accept(const Export& data, uint64_t time);
  /// Checks a wave that ends.
  void end_wave() const;

  bool is_done() const { return done_; }
  LaneMask survivors() const { return survivors_; }
  const ExportedValues& values(unsigned target) const { return targets_[target]; }
  reg::ExportFormat format(unsigned target) const { return formats_[target]; }

 private:
  static constexpr unsigned kTargets = enc::target::kDepth + 1;

  void check_dual_source_order(unsigned target, uint64_t time);
  void check_empty_export(unsigned target) const;
  void unpack_dual_source(const Export& data);
  /// Each pixel of `pixels` takes its values from the lane that lies `distance` further on.
  void unpack(const Export& data, unsigned target, LaneMask pixels, int distance = 0);
  void finish();

  const Hardware& hardware_;
  std::array<reg::ExportFormat, kTargets> formats_;
  bool has_export_memory_, may_kill_;
  LaneMask covered_ = 0, survivors_ = 0;
  bool exported_ = false, has_valid_mask_ = false, done_ = false;
  std::optional<uint64_t> second_source_due_;  // The time at which target 22 must follow target 21.
  std::array<ExportedValues, kTargets> targets_;
};

}  // namespace kiln::sim

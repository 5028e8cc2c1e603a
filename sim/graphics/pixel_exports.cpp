#include "sim/graphics/pixel_exports.h"

#include <algorithm>
#include <bit>

namespace kiln::sim {
namespace {

using reg::ExportFormat;

struct ExportLayout {
  DataFormat packed = DataFormat::Invalid;        // How a compressed export's two registers read.
  std::array<int8_t, 4> rows = {-1, -1, -1, -1};  // Otherwise, the register that holds each channel.
};

constexpr ExportLayout kLayouts[] = {
    {},                               // Zero
    {.rows = {0, -1, -1, -1}},        // R32
    {.rows = {0, 1, -1, -1}},         // GR32
    {.rows = {0, -1, -1, 1}},         // AR32
    {DataFormat::F16_16_16_16Float},  // Fp16
    {DataFormat::F16_16_16_16Unorm},  // Unorm16
    {DataFormat::F16_16_16_16Snorm},  // Snorm16
    {DataFormat::F16_16_16_16Uint},   // Uint16
    {DataFormat::F16_16_16_16Sint},   // Sint16
    {.rows = {0, 1, 2, 3}},           // ABGR32
};

}  // namespace

PixelExports::PixelExports(const Hardware& hardware, const RegisterFile& registers)
    : hardware_(hardware), may_kill_(reg::db_shader_control::kKillEnable.get(registers.get(reg::kDbShaderControl))) {
  const uint32_t colors = registers.get(reg::kSpiShaderColFormat), depth = registers.get(reg::kSpiShaderZFormat);
  has_export_memory_ = colors || depth;
  for (unsigned i = 0; i < kTargets; ++i) {
    formats_[i] = ExportFormat(i == enc::target::kDepth ? depth : reg::export_field(i).get(colors));
    if (size_t(formats_[i]) >= std::size(kLayouts)) throw Fault("a pixel export format is reserved");
    if (i != enc::target::kDepth && formats_[i] == ExportFormat::Zero && colors >> 4 * i)
      throw Fault("SPI_SHADER_COL_FORMAT must number the colour exports without gaps");
  }
}

void PixelExports::begin_wave(LaneMask covered) {
  covered_ = survivors_ = covered;
  exported_ = has_valid_mask_ = done_ = false;
  second_source_due_.reset();
  for (ExportedValues& target : targets_) target.undefined.fill(~LaneMask{0});
  // What the wave leaves out must not show which wave came before it on this thread.
  for (unsigned i = 0; i < kTargets; ++i) {
    if (formats_[i] != ExportFormat::Zero) targets_[i].channels = {};
  }
}

void PixelExports::unpack(const Export& data, unsigned target, LaneMask pixels, int distance) {
  const ExportFormat format = formats_[target];
  if (format == ExportFormat::Zero) throw Fault("this export target's format is ZERO");
  ExportLayout layout = kLayouts[size_t(format)];
  if (format == ExportFormat::AR32 && !hardware_.has(Trait::PackedRedAlphaExport)) layout.rows[3] = 3;
  const FormatInfo* packed = find_format(layout.packed);
  if (hardware_.has(Trait::ExportFlags) && data.fields.compressed != (packed != nullptr))
    throw Fault("an export must be compressed if, and only if, its target's format has 16-bit channels");

  ExportedValues& values = targets_[target];
  for (unsigned channel = 0; channel < 4; ++channel) {
    const int index = packed ? int(channel / 2) : layout.rows[channel];
    const Row* row = index < 0 ? nullptr : data.rows[index];
    if (!row) continue;
    const unsigned shift = channel % 2 * 16;
    const LaneMask undefined = row->undefined_in(packed ? 0xffffu << shift : ~0u);
    values.undefined[channel] = (values.undefined[channel] & ~pixels) | (std::rotr(undefined, distance) & pixels);
    LaneValues unpacked = row->values;
    if (distance != 0)
      std::rotate(unpacked.begin(), unpacked.begin() + (distance + kMaxLanes) % kMaxLanes, unpacked.end());
    if (packed) decode_channels(packed->kind, 16, shift, unpacked, pixels, unpacked);
    copy_lanes(values.channels[channel].data(), unpacked.data(), pixels);
  }
}

// The first target serves the even pixels and the second the odd ones, each with its two sources in a pair of lanes.
void PixelExports::unpack_dual_source(const Export& data) {
  const int parity = data.fields.target - enc::target::kDualSource0;
  for (int source = 0; source < 2; ++source)
    unpack(data, source, data.exec & 0x5555555555555555ull << parity, source - parity);
}

void PixelExports::check_dual_source_order(unsigned target, uint64_t time) {
  const bool is_in_order = target == enc::target::kDualSource1 ? second_source_due_ == time : !second_source_due_;
  if (!is_in_order) throw Fault("exports 21 and 22 must be back to back, with no instruction between them");
  second_source_due_ = target == enc::target::kDualSource0 ? std::optional(time + 1) : std::nullopt;
}

// On a chip without the null target, the export that ends a wave must go where the chip waits for one.
void PixelExports::check_empty_export(unsigned target) const {
  if (has_export_memory_ && target < kTargets && formats_[target] == ExportFormat::Zero)
    throw Fault("an export of no channels must name a target that has a format: mrtz, in a shader without colours");
}

void PixelExports::accept(const Export& data, uint64_t time) {
  const unsigned target = data.fields.target;
  const bool is_dual_source = target == enc::target::kDualSource0 || target == enc::target::kDualSource1;
  if (target > enc::target::kNull && !is_dual_source) throw Fault("a pixel shader exports only colours, depth or null");
  if (done_) throw Fault("a pixel shader exports after the export that has done");
  check_dual_source_order(target, time);
  if (data.exec & ~whole_quads(covered_)) throw Fault("an export runs in a lane that has no pixel");
  // Without the flags, an export of no channels is the null export, and the last one's EXEC says which pixels live.
  const bool has_flags = hardware_.has(Trait::ExportFlags);
  const bool is_null = has_flags ? target == enc::target::kNull : data.rows == decltype(data.rows){};
  if (is_null) check_empty_export(target);
  // Otherwise helper lanes do no harm, having no coverage: ACO's code stays in whole-quad mode to its end.
  // With every pixel discarded, it also leaves by a null export in which only such lanes are on.
  const bool all_discarded = is_null && (data.exec & covered_) == 0;
  if (may_kill_ && !all_discarded && data.exec & ~covered_)
    throw Fault("a shader that discards runs an export in a helper lane");
  exported_ = true;
  if (!is_null) is_dual_source ? unpack_dual_source(data) : unpack(data, target, data.exec);
  if (has_flags ? data.fields.valid_mask : data.fields.done) {
    has_valid_mask_ = true;
    survivors_ = data.exec & covered_;
  }
  if (data.fields.done) finish();
}

void PixelExports::finish() {
  done_ = true;
  if (second_source_due_) throw Fault("export 21 cannot be the last: export 22 must follow it");
  if (!has_valid_mask_) throw Fault("one of a pixel shader's exports must have vm");
  if (survivors_ == covered_) return;
  if (!has_export_memory_) throw Fault("a discard does nothing while the colour and depth export formats are all ZERO");
  if (!may_kill_) throw Fault("a pixel is discarded, but DB_SHADER_CONTROL lacks KILL_ENABLE");
}

void PixelExports::end_wave() const {
  if (!done_ && (exported_ || has_export_memory_ || may_kill_ || !hardware_.has(Trait::OptionalPixelExport)))
    throw Fault("a pixel shader ends without an export that has done");
}

}  // namespace kiln::sim

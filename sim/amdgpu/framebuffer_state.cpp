// Where the attachments are: the CB and DB registers that describe surfaces.
#include <algorithm>

#include "sim/amdgpu/color_format.h"
#include "sim/amdgpu/draw_state.h"

namespace kiln::sim::amdgpu {
namespace {

// CB_COLOR_CONTROL and CB_TARGET_MASK
constexpr RegisterField kColorMode{0x28808, {4, 3}}, kLogicOperation{0x28808, {16, 8}}, kTargetMasks{0x28238};
// CB_BLENDn_CONTROL
constexpr RegisterField kSkipsLogicOperation{0x28780, {31, 1}};
// CB_COLORn_INFO
constexpr RegisterField kNumberType{0x28c70, {8, 3}, kColorStride}, kComponentSwap{0x28c70, {11, 2}, kColorStride};
// DB_DEPTH_VIEW and DB_DEPTH_SIZE
constexpr RegisterField kFirstDepthSlice{0x28008, {0, 13}}, kDepthLevel{0x28008, {26, 4}};
constexpr RegisterField kLastDepthSliceLow{0x28008, {13, 11}}, kLastDepthSliceHigh{0x28008, {30, 2}};
constexpr RegisterField kLastDepthColumn{0x2801c, {0, 14}}, kLastDepthRow{0x2801c, {16, 14}};

namespace depth_info {
constexpr reg::Field kFormat{0, 2}, kLogSamples{2, 2}, kLastLevel{16, 4}, kHasHtile{29, 1};
constexpr reg::Field kHasStencil{0, 1};  // In DB_STENCIL_INFO.
}  // namespace depth_info

/// Some slices of one level of an image.
struct AttachmentView {
  uint64_t base;
  bool is_tiled;
  ImageLayout layout;  // But for the size of a texel.
  uint32_t level, first_slice, last_slice;
};

class FramebufferDecoder {
 public:
  FramebufferDecoder(Device& device, const FixedFunctionState& state)
      : device_(device), registers_(device.gpu.registers), state_(state) {}

  Framebuffer decode() {
    constexpr uint32_t kDisabled = 0, kNormal = 1;
    const uint32_t mode = kColorMode.get(registers_);
    require_modelled(mode == kDisabled || mode == kNormal, "CB_COLOR_CONTROL.MODE for resolving or decompressing");
    for (uint32_t target = 0; target < kMaxColorTargets && mode == kNormal; ++target) add_color(target);
    add_depth_and_stencil();
    return framebuffer_;
  }

 private:
  void add_color(uint32_t target) {
    constexpr uint32_t kVolume = 2;
    const ColorFields& fields = device_.family.color;
    const auto value = [&](RegisterField field) { return field[target].get(registers_); };
    const uint32_t write_mask = reg::export_field(target).get(kTargetMasks.get(registers_));
    if (write_mask == 0 || value(fields.format) == 0) return;
    require_modelled(!value(fields.compression) && !value(fields.delta_compression),
                     "a colour target with FMASK, fast clears or DCC");

    const AttachmentView view = {
        .base = fields.base[target].get(registers_),
        .is_tiled = value(fields.tiling) != 0,
        .layout = {.width = value(fields.last_column) + 1,
                   .height = value(fields.last_row) + 1,
                   .depth = value(fields.resource_type) == kVolume ? value(fields.last_depth) + 1 : 1,
                   .levels = value(fields.last_level) + 1,
                   .samples = 1u << value(fields.log_samples)},
        .level = value(fields.level),
        .first_slice = value(fields.first_slice),
        .last_slice = value(fields.last_slice)};
    const Surface format = color_surface_format(value(fields.format), value(kNumberType), value(kComponentSwap));
    framebuffer_.colors[target] = {place(format, view), uint8_t(write_mask),
                                   decode_blend(registers_, device_.family, target), logic_operation(target)};
  }

  /// ROP3 is a truth table of three inputs, and runs the other way than Vulkan's of two.
  LogicOp logic_operation(uint32_t target) const {
    if (kSkipsLogicOperation[target].get(registers_)) return LogicOp::Copy;
    const uint32_t table = kLogicOperation.get(registers_);
    require_modelled(table >> 4 == (table & 15), "a CB_COLOR_CONTROL.ROP3 that reads the pattern");
    return LogicOp((table & 1) << 3 | (table & 2) << 1 | (table & 4) >> 1 | (table & 8) >> 3);
  }

  void add_depth_and_stencil() {
    using enum DataFormat;
    constexpr DataFormat kFormats[] = {Invalid, F16Unorm, F8_24Unorm, F32Float};
    const DepthFields& fields = device_.family.depth;
    const DepthStencilState& tests = state_.depth_stencil;
    const DataFormat format = kFormats[depth_info::kFormat.get(registers_.get(fields.depth_info))];
    if (format != Invalid && (tests.depth_test || tests.depth_bounds_test))
      framebuffer_.depth = place({.format = format}, depth_view(fields.depth_base));
    if (depth_info::kHasStencil.get(registers_.get(fields.stencil_info)) && tests.stencil_test)
      framebuffer_.stencil = place({.format = F8Uint}, depth_view(fields.stencil_base));
  }

  AttachmentView depth_view(const BaseAddress& base) const {
    const uint32_t info = registers_.get(device_.family.depth.depth_info);
    require_modelled(!depth_info::kHasHtile.get(info), "DB_Z_INFO.TILE_SURFACE_ENABLE (HTILE)");
    return {.base = base.get(registers_),
            .is_tiled = true,
            .layout = {.width = kLastDepthColumn.get(registers_) + 1,
                       .height = kLastDepthRow.get(registers_) + 1,
                       .levels = depth_info::kLastLevel.get(info) + 1,
                       .samples = 1u << depth_info::kLogSamples.get(info)},
            .level = kDepthLevel.get(registers_),
            .first_slice = kFirstDepthSlice.get(registers_),
            .last_slice = kLastDepthSliceLow.get(registers_) | kLastDepthSliceHigh.get(registers_) << 11};
  }

  /// Completes a surface that has only its format, and shrinks the framebuffer to fit it.
  Surface place(Surface surface, AttachmentView view) {
    require_modelled(view.layout.samples == state_.multisample.samples,
                     "an attachment with another count of samples than PA_SC_AA_CONFIG's");
    if (view.level >= view.layout.levels) throw Fault("an attachment's view has no level of its image");
    view.layout.texel_bytes = find_format(surface.format)->bytes;
    const LevelLayout level = view.layout.level(view.level);
    // RADV's view of a volume ends at the last slice of level 0, which smaller levels lack.
    if (view.layout.depth > 1) view.last_slice = std::min(view.last_slice, level.depth - 1);
    if (view.first_slice > view.last_slice) throw Fault("an attachment's view has no slice of its image");
    const uint64_t base = view.is_tiled ? device_.images.locate(view.base, view.layout) : view.base;
    surface.row_pitch = level.row_pitch;
    surface.layer_pitch = view.layout.depth > 1 ? level.slice_pitch : view.layout.layer_pitch();
    surface.address = base + level.offset + view.first_slice * surface.layer_pitch;

    framebuffer_.width = std::min(framebuffer_.width, level.width);
    framebuffer_.height = std::min(framebuffer_.height, level.height);
    framebuffer_.layers = std::min(framebuffer_.layers, view.last_slice - view.first_slice + 1);
    return surface;
  }

  Device& device_;
  const RegisterFile& registers_;
  const FixedFunctionState& state_;
  Framebuffer framebuffer_ = {kMaxFramebufferSize, kMaxFramebufferSize, kMaxFramebufferSize};
};

}  // namespace

Framebuffer decode_framebuffer(Device& device, const FixedFunctionState& state) {
  return FramebufferDecoder(device, state).decode();
}

}  // namespace kiln::sim::amdgpu

// Image and sampler descriptors, decoded from their bits.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/registers/chip_layout.h"
#include "sim/format/compare.h"
#include "sim/format/format.h"
#include "sim/texture/image_layout.h"

namespace kiln::sim {

/// An instruction's DIM field, and a descriptor's TYPE minus 8.
enum class ImageDim : uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray };

struct ImageView {
  const FormatInfo* format = nullptr;  // Null for a null descriptor, in which case nothing else is set.
  Swizzle swizzle = {};
  Swizzle border_swizzle = {};
  bool clamps_reference = false;
  ImageDim type = ImageDim::D2;
  ImageLayout layout;
  uint64_t address = 0;  // Of the first layer viewed.
  uint64_t layer_pitch = 0;
  uint32_t layer_count = 0, level_count = 0;
  float min_lod = 0;
  uint32_t first_readable_level = 0;   // Those wholly below min_lod count as out of bounds.
  std::array<LevelLayout, 16> levels;  // Those viewed.
};

enum class Wrap : uint8_t { Repeat, Mirror, Clamp, MirrorOnce, Border = 6, MirrorOnceBorder };
enum class Filter : uint8_t { None, Point, Linear };
enum class Reduction : uint8_t { Blend, Min, Max };
enum class BorderColor : uint8_t { TransparentBlack, OpaqueBlack, OpaqueWhite };

struct Sampler {
  std::array<Wrap, 3> wrap = {};
  Filter magnify = Filter::Point, minify = Filter::Point;
  Filter depth_filter = Filter::None;  // None: as the other two axes.
  Filter mip_filter = Filter::None;
  Reduction reduction = Reduction::Blend;
  CompareOp compare = CompareOp::Never;
  BorderColor border = BorderColor::TransparentBlack;
  bool unnormalized = false;
  bool truncate = false;
  bool seamless = true;
  float max_anisotropy = 1;
  float min_lod = 0, max_lod = 0, lod_bias = 0;
};

/// Of an image descriptor, from RDNA2 on. The simulator compresses nothing, so only an erratum reads it.
inline constexpr reg::DescriptorField kWriteCompression{6, {20, 1}};

/// Both throw a Fault for bits that are illegal or not simulated.
ImageView decode_image(const reg::ChipLayout& chip, const std::array<uint32_t, 8>& words);
Sampler decode_sampler(const reg::ChipLayout& chip, const std::array<uint32_t, 4>& words);

}  // namespace kiln::sim

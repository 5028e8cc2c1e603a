#include "sim/amdgpu/tiled_images.h"

#include "sim/fault.h"
#include "sim/texture/descriptors.h"

namespace kiln::sim::amdgpu {

uint64_t TiledImages::locate(uint64_t base, const ImageLayout& layout) {
  base &= kAddressMask;
  const auto known = images_.find(base);
  if (known != images_.end() && known->second.layout == layout) return known->second.storage;
  forget(base, base + 1);
  const uint64_t storage = memory_.allocate(most_layers(base, layout) * layout.layer_pitch()).address;
  images_[base] = {layout, storage};
  return storage;
}

// A view does not say how many layers its image has, but they must all fit into the buffer.
uint64_t TiledImages::most_layers(uint64_t base, const ImageLayout& layout) const {
  constexpr uint64_t kMaxLayers = 8192;
  const uint64_t texels = uint64_t{layout.width} * layout.height * layout.depth * layout.samples;
  const uint64_t least_layer_bytes = texels * layout.texel_bytes;
  memory_.at(base, 1);
  uint64_t layers = 1;
  while (layout.depth == 1 && layers < kMaxLayers && memory_.find(base, layers * least_layer_bytes + 1)) layers *= 2;
  return layers;
}

void TiledImages::redirect(const reg::ChipLayout& chip, reg::ImageDescriptor& descriptor) {
  using namespace reg::image;
  if (kSwMode.get(descriptor) == 0) return;
  kSwMode.set(descriptor, 0);
  const ImageView view = decode_image(chip, descriptor);
  if (!view.format) return;
  const uint64_t base = (uint64_t{kBaseAddressHi.get(descriptor)} << 32 | kBaseAddress.get(descriptor));
  // RADV fills a compressed image through a view with a texel for each block. For a smaller level, that view has an
  // address within the tiling.
  const bool is_compressed = view.layout.block_shift != 0;
  if (is_compressed && view.layout.levels > 1) throw Fault("a tiled compressed image with mip levels is not modelled");
  const ImageLayout layout = is_compressed ? view.layout.level_in_blocks(0) : view.layout;
  const uint64_t storage = locate(base * kImageAlignment, layout) / kImageAlignment;
  kBaseAddress.set(descriptor, storage);
  kBaseAddressHi.set(descriptor, storage >> 32);
}

void TiledImages::forget(uint64_t begin, uint64_t end) {
  const auto first = images_.lower_bound(begin), last = images_.lower_bound(end);
  for (auto image = first; image != last; ++image) memory_.release(image->second.storage);
  images_.erase(first, last);
}

}  // namespace kiln::sim::amdgpu

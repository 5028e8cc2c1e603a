#include "sim/texture/fmask.h"

#include <algorithm>
#include <bit>

namespace kiln::sim {
namespace {

// Vega has one data format for all of them, and tells them apart by the number format. Both lists go by samples.
constexpr uint32_t kVegaFmaskData = 45;
constexpr uint32_t kVegaFmaskNumbers[] = {3, 5, 10}, kRdnaFmaskFormats[] = {159, 161, 166};

bool has_number_format(const reg::FormatFields& fields) { return fields.number.bits.width != 0; }

}  // namespace

void set_fmask_format(const reg::FormatFields& fields, reg::ImageDescriptor& words, uint32_t samples) {
  const unsigned index = std::countr_zero(samples) - 1;
  fields.data.set(words, has_number_format(fields) ? kVegaFmaskData : kRdnaFmaskFormats[index]);
  fields.number.set(words, kVegaFmaskNumbers[index]);
}

bool has_fmask_format(const reg::FormatFields& fields, const reg::ImageDescriptor& words) {
  const uint32_t data = fields.data.get(words);
  return has_number_format(fields) ? data == kVegaFmaskData : std::ranges::count(kRdnaFmaskFormats, data) != 0;
}

}  // namespace kiln::sim

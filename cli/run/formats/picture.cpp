#include "cli/run/codecs/codecs.h"
#include "cli/run/formats/numbers.h"

namespace kiln::cli::run {

Array convert_picture(const Array& picture, Field scalar, uint64_t channels) {
  const uint64_t given = picture.shape.back();
  if (picture.scalar == scalar && given == channels) return picture;
  std::vector<uint64_t> shape = picture.shape;
  shape.back() = channels;
  Array result = Array::make(scalar, shape);
  const bool is_count = scalar.numeric == Numeric::Uint || scalar.numeric == Numeric::Sint;
  for (uint64_t i = 0; i < result.count(); ++i) {
    const uint64_t channel = i % channels;
    const uint64_t from = given == 1 && channel != 3 ? 0 : channel;
    double value = channel == 3 ? 1 : 0;
    if (from < given) {
      const uint8_t* bytes = picture.at(i / channels * given + from);
      value = is_count ? picture.scalar.load(bytes).real : picture.scalar.load_scaled(bytes);
    }
    store_channel(scalar, result.at(i), value);
  }
  return result;
}

}  // namespace kiln::cli::run

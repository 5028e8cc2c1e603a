// The file formats, each between bytes and an array or a mesh. A decoder throws Error for a damaged or oversized file.
#pragma once

#include <string>
#include <string_view>

#include "cli/run/formats/array.h"
#include "cli/run/formats/mesh.h"

namespace kiln::cli::run {

// A picture has its values as they are stored: no gamma or colour profile is applied, in either direction.

/// Gives four channels of 8 or 16 bits.
Array decode_png(std::string_view bytes);
Array decode_jpeg(std::string_view bytes);
Array decode_hdr(std::string_view bytes);
Array decode_exr(std::string_view bytes);
Array decode_npy(std::string_view bytes);

// The encoders of pictures take one to four channels of any type.
std::string encode_png(const Array& picture);
std::string encode_hdr(const Array& picture);
std::string encode_exr(const Array& picture);
std::string encode_npy(const Array& array);

Mesh decode_obj(std::string_view bytes, const std::string& path);
/// Text or binary. The files that it refers to are beside `path`.
Mesh decode_gltf(std::string_view bytes, const std::string& path);

/// The picture with channels of this type. Of those that it lacks, green and blue are 0, or red's if that is alone,
/// and alpha is 1.
Array convert_picture(const Array& picture, Field scalar, uint64_t channels);

}  // namespace kiln::cli::run

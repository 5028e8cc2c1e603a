// OpenEXR, through its own library.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>

#include <Iex.h>
#include <array>

#include "cli/run/codecs/codecs.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

constexpr std::array kExrChannels = {"R", "G", "B", "A"};
constexpr int kMaxExrSize = 1 << 16;

Imf::Slice slice_of(Array& picture, uint64_t channel, const Imath::Box2i& window) {
  const size_t pixel_bytes = picture.shape[2] * picture.scalar.bits / 8;
  const Imf::PixelType type = !picture.scalar.is_float()  ? Imf::UINT
                              : picture.scalar.bits == 16 ? Imf::HALF
                                                          : Imf::FLOAT;
  const double missing = channel == 3 ? 1 : 0;
  return Imf::Slice::Make(type, picture.at(channel), window, pixel_bytes, pixel_bytes * picture.shape[1], 1, 1,
                          missing);
}

/// RGBA if the file has any of those, and else its only channel, which may be luminance or depth.
std::vector<std::string> channels_to_read(const Imf::ChannelList& channels) {
  std::vector<std::string> names;
  for (auto each = channels.begin(); each != channels.end(); ++each) names.emplace_back(each.name());
  if (names.size() == 1) return names;
  if (channels.findChannel("R") || channels.findChannel("G") || channels.findChannel("B"))
    return {kExrChannels.begin(), kExrChannels.end()};
  std::string list;
  for (const std::string& name : names) list += " " + name;
  bad_input("the EXR needs the channels R, G and B, or a single one, and it has" + list);
}

}  // namespace

Array decode_exr(std::string_view bytes) try {
  // The library allocates for each row as soon as it has read the header.
  Imf::Header::setMaxImageSize(kMaxExrSize, kMaxExrSize);
  Imf::Header::setMaxTileSize(kMaxExrSize / 8, kMaxExrSize / 8);
  Imf::StdISStream stream;
  stream.str(std::string(bytes));
  Imf::InputFile file(stream);
  if (!file.isComplete()) bad_input("the EXR is damaged: some of its pixels are missing");

  const Imf::ChannelList& channels = file.header().channels();
  const std::vector<std::string> names = channels_to_read(channels);
  Field scalar{0, 16, Numeric::Sfloat};
  for (const std::string& name : names) {
    const Imf::Channel* channel = channels.findChannel(name);
    if (channel != nullptr && channel->type != Imf::HALF)
      scalar = channel->type == Imf::UINT ? Field{0, 32, Numeric::Uint} : kFloat;
  }
  const Imath::Box2i window = file.header().dataWindow();
  const Imath::V2i last = window.size();
  Array picture =
      Array::make(scalar, {static_cast<uint64_t>(last.y) + 1, static_cast<uint64_t>(last.x) + 1, names.size()});
  Imf::FrameBuffer frame;
  for (size_t i = 0; i < names.size(); ++i) frame.insert(names[i], slice_of(picture, i, window));
  file.setFrameBuffer(frame);
  file.readPixels(window.min.y, window.max.y);
  return picture;
} catch (const Iex::BaseExc& failure) {
  bad_input(std::string("the EXR is damaged or too large: ") + failure.what());
}

std::string encode_exr(const Array& source) {
  const bool is_half = source.scalar.is_float() && source.scalar.bits == 16;
  const Field scalar = is_half ? source.scalar : source.scalar.numeric == Numeric::Uint ? Field{0, 32} : kFloat;
  Array picture = convert_picture(source, scalar, source.shape[2]);
  Imf::Header header(static_cast<int>(picture.shape[1]), static_cast<int>(picture.shape[0]));
  Imf::FrameBuffer frame;
  for (uint64_t i = 0; i < picture.shape[2]; ++i) {
    const char* name = picture.shape[2] == 1 ? "Y" : kExrChannels.at(i);
    const Imf::Slice slice = slice_of(picture, i, header.dataWindow());
    header.channels().insert(name, Imf::Channel(slice.type));
    frame.insert(name, slice);
  }
  Imf::StdOSStream stream;
  {
    Imf::OutputFile file(stream, header);  // Its destructor completes the file.
    file.setFrameBuffer(frame);
    file.writePixels(static_cast<int>(picture.shape[0]));
  }
  return stream.str();
}

}  // namespace kiln::cli::run

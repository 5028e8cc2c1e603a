// Sampling, storage images and queries, and the helper lanes that sampling needs.
#include "isa/amd/encoding/opcode.h"
#include "isa/amd/lower/tests/lowered.h"

namespace kiln::amd::lowering_test {
namespace {

using enc::Opcode;

/// A fragment shader with an %image, a %sampler, a %buffer and coordinates %uv. The body makes %out.
std::string with_image(const std::string& body) {
  return R"(
    shader frag
    resource 0 0 combined_image_sampler 1 "map"
    resource 0 1 storage_buffer 1 "data"
    %image:32x8 = descriptor 0 kind=image
    %sampler:32x4 = descriptor 0 kind=sampler
    %buffer:32x4 = descriptor 0 binding=1
    %u = load_input
    %uv = vec %u, %u
  )" + body +
         "\nstore_output %out";
}

std::string sampling(const std::string& more) {
  return "%texel:32x4 = image_sample image=%image sampler=%sampler coord=%uv dim=2d " + more +
         "\n%out = extract %texel component=2\n";
}

TEST(HalfTexels, AreFetchedWhereEveryReaderConvertsAndMayRoundAsItLikes) {
  const auto with = [](const std::string& fetch, const std::string& more, std::string_view chip = "gfx1030") {
    const std::string body = "%texel:32x4 = " + fetch + R"( image=%image sampler=%sampler coord=%uv dim=2d
      %x = extract %texel
      %y = extract %texel component=1
      %a:16 = f2f %x
      %b:16 = f2f %y )" + more +
                             "\n%product = fmul %a, %b\n%out:32 = f2f %product";
    return lowered(with_image(body), {.chip = chip});
  };
  EXPECT_THAT(with("image_sample", ""), HasSubstr(" halves"));
  EXPECT_THAT(with("image_sample", ""), Not(HasSubstr(":16 = f2f")));
  EXPECT_THAT(with("image_sample integer", ""), Not(HasSubstr(" halves")));
  EXPECT_THAT(with("image_sample", "exact"), Not(HasSubstr(" halves")));
  EXPECT_THAT(with("image_sample", "\nstore_output %y component=1"), Not(HasSubstr(" halves")));
}

TEST(Sampling, ABiasOfZeroTakesNoAddress) {
  EXPECT_EQ(lowered(with_image(sampling("bias=0.0"))), lowered(with_image(sampling(""))));
  EXPECT_NE(lowered(with_image(sampling("bias=1.0"))), lowered(with_image(sampling(""))));
}

TEST(ExportedTexels, AreFetchedAsHalvesUnlessTheyAreIntegersOrHaveOtherReaders) {
  const auto exporting = [](const std::string& fields, const std::string& more, const Surroundings& around = {}) {
    std::string body = sampling(fields) + more;
    for (const std::string n : {"1", "2", "3"})
      body += "%c" + n + " = extract %texel component=" + n + "\nstore_output %c" + n + " component=" + n + "\n";
    return lowered(with_image(body.replace(body.find("component=2"), 11, "component=0")), around);
  };
  EXPECT_THAT(exporting("", ""), HasSubstr(" halves"));
  EXPECT_THAT(exporting("", ""), Not(HasSubstr("native")));
  EXPECT_THAT(exporting("integer", ""), Not(HasSubstr(" halves")));
  EXPECT_THAT(exporting("", "store_buffer %buffer, 0, %out\n"), Not(HasSubstr(" halves")));
  EXPECT_THAT(exporting("", "store_output %out slot=1\n"), Not(HasSubstr(" halves")));
  constexpr auto kRgba16Float = static_cast<Format>(97);
  const Surroundings unclamped{.state = {.color_targets = std::vector{ColorTarget{kRgba16Float}}}};
  EXPECT_THAT(exporting("", "", unclamped), Not(HasSubstr(" halves")));
}

auto uses(Opcode opcode) { return HasSubstr(" opcode=" + std::to_string(static_cast<int>(opcode)) + " "); }

TEST(Images, TheOperandsChooseTheInstruction) {
  EXPECT_THAT(lowered(with_image(sampling(""))), uses(Opcode::image_sample));
  EXPECT_THAT(lowered(with_image(sampling("lod=0.0"))), uses(Opcode::image_sample_lz));
  EXPECT_THAT(lowered(with_image(sampling("lod=%u"))), uses(Opcode::image_sample_l));
  EXPECT_THAT(lowered(with_image(sampling("bias=%u"))), uses(Opcode::image_sample_b));
}

TEST(Images, OnlyTheUsedChannelsAreRead) {
  EXPECT_THAT(lowered(with_image(sampling("unused=11"))), HasSubstr("channels=4 "));
  EXPECT_THAT(lowered(with_image(sampling(""))), HasSubstr("channels=15 "));
}

TEST(Images, AQueryReadsTheDescriptorAndMindsNullOnesOnlyIfAsked) {
  const std::string query = with_image("%out = image_levels image=%image dim=2d");
  EXPECT_THAT(lowered(query), Not(ContainsRegex("image_read|select")));
  EXPECT_THAT(lowered(query, {.state = {.null_descriptors = true}}), HasSubstr("select"));
}

TEST(HelperLanes, RunOnlyForAShaderThatReadsItsQuad) {
  EXPECT_THAT(lowered(with_image(sampling(""))), ContainsRegex("image_read.*end_helpers"));
  EXPECT_THAT(lowered(with_image(sampling("lod=%u"))), Not(HasSubstr("end_helpers")));
}

TEST(HelperLanes, AreKeptFromAStoreThatComesBeforeTheyStop) {
  const std::string store = "store_buffer %buffer, 0, %u align=2\n";
  EXPECT_THAT(lowered(with_image(store + sampling(""))), ContainsRegex("is_helper.*if .*store_buffer.*end_helpers"));
  const std::string stores_last = lowered(with_image(sampling("") + store));
  EXPECT_THAT(stores_last, ContainsRegex("end_helpers.*store_buffer"));
  EXPECT_THAT(stores_last, Not(HasSubstr("is_helper")));
}

TEST(HelperLanes, JoinAVoteOnlyIfTheShaderKeepsThem) {
  const std::string vote = "%d = ddx %u\n%c = flt %d, 0.0\n%any = vote_any %c\n%out = select %any, 1, 2";
  EXPECT_THAT(lowered(with_image(vote)), ContainsRegex("end_helpers.*vote_any"));
  EXPECT_THAT(lowered(with_image("keeps_helpers\n" + vote)), ContainsRegex("vote_any.*end_helpers"));
}

}  // namespace
}  // namespace kiln::amd::lowering_test

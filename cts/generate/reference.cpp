#include "cts/generate/reference.h"

#include <bit>
#include <cstring>

#include "ir/interpreter.h"
#include "spirv_in/translator.h"

namespace kiln::cts::generate {
namespace {

constexpr uint32_t kChannels = 4;

struct Pixel {
  uint32_t x;
  uint32_t y;
};

Pixel pixel_of(uint32_t lane) {
  const uint32_t quad = lane / 4;
  return {quad % (kTargetSide / 2) * 2 + lane % 2, quad / (kTargetSide / 2) * 2 + lane / 2 % 2};
}

void rasterize(ir::Environment& environment) {
  for (uint32_t n = 0; n < environment.lanes.size(); ++n) {
    const auto [x, y] = pixel_of(n);
    ir::Lane& lane = environment.lanes[n];
    lane.builtin(ir::Builtin::FragCoord)[0] = std::bit_cast<uint32_t>(static_cast<float>(x) + 0.5F);
    lane.builtin(ir::Builtin::FragCoord)[1] = std::bit_cast<uint32_t>(static_cast<float>(y) + 0.5F);
    lane.builtin(ir::Builtin::HelperAtLaunch) = {is_covered(x, y) ? 0U : 1U};
  }
}

Words collect_pixels(const ir::Environment& environment) {
  Words pixels(environment.lanes.size() * kChannels);
  for (uint32_t n = 0; n < environment.lanes.size(); ++n) {
    const auto [x, y] = pixel_of(n);
    for (const auto& [varying, bits] : environment.lanes[n].outputs)
      pixels[(y * kTargetSide + x) * kChannels + varying.second] = bits;
  }
  return pixels;
}

ir::Words read_texel(const ir::Inst& inst, std::span<const uint64_t> operands) {
  for (uint32_t skipped = 0; skipped < static_cast<uint32_t>(ir::ImageArg::Coord); ++skipped)
    operands = operands.subspan(1 + operands[0]);
  const auto coordinate = [&](size_t n) {
    const auto bits = static_cast<uint32_t>(operands[1 + n]);
    return inst.op == ir::Op::ImageSample ? static_cast<uint32_t>(std::bit_cast<float>(bits) * kTextureSide) : bits;
  };
  ir::Words channels;
  for (uint32_t n = 0; n < kChannels; ++n) channels[n] = texel(coordinate(0), coordinate(1), n);
  return channels;
}

}  // namespace

Results interpret(const Plan& plan, const Program& program, const ir::Shader& shader) {
  ir::Environment environment{.image_hook = read_texel, .subgroup_size = plan.subgroup_size};
  const bool is_fragment = plan.lanes == 0;
  environment.launch(shader, is_fragment ? kTargetSide * kTargetSide : plan.lanes);
  if (is_fragment) rasterize(environment);
  for (uint32_t binding = 0; binding < program.resources.size(); ++binding) {
    const auto& [use, contents, descriptors] = program.resources[binding];
    const size_t size = contents.size() / descriptors * sizeof(uint32_t);
    for (uint32_t element = 0; element < descriptors; ++element) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(contents.data()) + element * size;
      (use == Resource::Use::PushConstants ? environment.push_constants : environment.buffers[{0, binding, element}])
          .assign(bytes, bytes + size);
    }
  }
  ir::interpret(shader, environment);

  Results results{std::vector<Words>(program.resources.size()), is_fragment ? collect_pixels(environment) : Words()};
  for (uint32_t binding = 0; binding < program.resources.size(); ++binding) {
    if (program.resources[binding].use != Resource::Use::Output) continue;
    const ir::Bytes& bytes = environment.buffers[{0, binding}];
    results.resources[binding].resize(bytes.size() / sizeof(uint32_t));
    std::memcpy(results.resources[binding].data(), bytes.data(), bytes.size());
  }
  return results;
}

Results expected_results(const Plan& plan, const Program& program) {
  ir::Builder builder;
  ir::Shader shader;
  spirv_in::Translator().translate({.words = program.spirv,
                                    .stage = plan.lanes == 0 ? Stage::Fragment : Stage::Compute,
                                    .features = spirv_in::feature::kAll},
                                   builder, shader);
  return interpret(plan, program, shader);
}

}  // namespace kiln::cts::generate

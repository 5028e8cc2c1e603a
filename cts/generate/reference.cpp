#include "cts/generate/reference.h"

#include <bit>
#include <cstring>
#include <spirv/unified1/spirv.hpp11>

#include "ir/diagnostic.h"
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

using Corners = std::array<double, kCorners>;

/// The weight of each corner at a pixel's centre, on the screen.
Corners weights_at(Pixel pixel) {
  const double second = (2.0 * pixel.x - 1) / kTriangleSide;
  const double third = (2.0 * pixel.y - 1) / kTriangleSide;
  return {1 - second - third, second, third};
}

uint32_t float_bits(double number) { return std::bit_cast<uint32_t>(static_cast<float>(number)); }

uint32_t interpolate(const std::vector<ir::Lane>& vertices, ir::Varying varying, const Corners& weights) {
  double sum = 0;
  for (uint32_t n = 0; n < kCorners; ++n)
    sum += weights[n] * std::bit_cast<float>(static_cast<uint32_t>(vertices[n].outputs.at(varying)));
  return float_bits(sum / (weights[0] + weights[1] + weights[2]));
}

void rasterize(const Triangle& triangle, const std::vector<ir::Lane>& vertices, std::vector<ir::Lane>& pixels) {
  for (uint32_t n = 0; n < pixels.size(); ++n) {
    const Pixel pixel = pixel_of(n);
    const Corners linear = weights_at(pixel);
    const Corners smooth{linear[0] / triangle.w[0], linear[1] / triangle.w[1], linear[2] / triangle.w[2]};
    ir::Lane& lane = pixels[n];
    lane.builtin(ir::Builtin::FragCoord) = {float_bits(pixel.x + 0.5), float_bits(pixel.y + 0.5), 0,
                                            float_bits(smooth[0] + smooth[1] + smooth[2])};
    lane.builtin(ir::Builtin::HelperAtLaunch) = {is_covered(pixel.x, pixel.y) ? 0U : 1U};
    for (const auto& [varying, provoking] : vertices[0].outputs) {
      const auto [location, component] = varying;
      if (location >= ir::slot::kLocationCount) continue;
      const Interpolation how = triangle.interpolations.at(location);
      lane.inputs[location][component] =
          how == Interpolation::Flat ? provoking
                                     : interpolate(vertices, varying, how == Interpolation::Smooth ? smooth : linear);
    }
  }
}

std::vector<ir::Lane> shade_vertices(const Triangle& triangle, const ir::Shader& shader, ir::Environment& environment) {
  environment.launch(shader, kCorners);
  for (uint32_t n = 0; n < kCorners; ++n)
    environment.lanes[n].inputs[0] = std::bit_cast<ir::Words>(triangle.position(n));
  ir::interpret(shader, environment);
  return environment.lanes;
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
  // The first operand is the image's descriptor: its length, and then its set, binding and element.
  const uint64_t element = operands[3];
  if (element >= kArrayLength) bad_input("a texture has no valid descriptor");
  for (uint32_t skipped = 0; skipped < static_cast<uint32_t>(ir::ImageArg::Coord); ++skipped)
    operands = operands.subspan(1 + operands[0]);
  const auto coordinate = [&](size_t n) {
    const auto bits = static_cast<uint32_t>(operands[1 + n]);
    return inst.op == ir::Op::ImageSample ? static_cast<uint32_t>(std::bit_cast<float>(bits) * kTextureSide) : bits;
  };
  ir::Words channels;
  for (uint32_t n = 0; n < kChannels; ++n) channels[n] = texel(element, coordinate(0), coordinate(1), n);
  return channels;
}

/// All buffers lie in the global memory, with gaps between them and none at address 0. A stale one is absent.
void allocate(const std::vector<Resource>& resources, ir::Environment& environment) {
  constexpr size_t kGap = 64;
  ir::Bytes& memory = environment.global_memory;
  for (uint32_t binding = 0; binding < resources.size(); ++binding) {
    const Resource& resource = resources[binding];
    if (resource.is_stale || resource.use == Resource::Use::Texture) continue;
    if (resource.same_as) {
      environment.allocations[{0, binding}] = environment.allocations.at({0, *resource.same_as});
      continue;
    }
    const size_t size = resource.contents.size() / resource.descriptors * sizeof(uint32_t);
    const size_t start = (memory.size() / kGap + 2) * kGap;
    memory.resize(start + size * resource.descriptors);
    std::memcpy(&memory[start], resource.contents.data(), size * resource.descriptors);
    for (uint32_t element = 0; element < resource.descriptors; ++element)
      environment.allocations[{0, binding, element}] = {start + element * size, size};
    for (const auto& [at, target, offset] : resource.addresses) {
      const uint64_t address = environment.allocations.at({0, target}).address + offset;
      std::memcpy(&memory[start + at], &address, sizeof address);
    }
    if (resource.use == Resource::Use::PushConstants)
      environment.push_constants.assign(&memory[start], &memory[start] + size);
  }
}

/// These decorations let the reader merge loads. The reference must not share a mistake in that with the compiler.
Words without_promises(const Words& spirv) {
  constexpr size_t kHeaderWords = 5;
  Words kept(spirv.begin(), spirv.begin() + kHeaderWords);
  for (std::span rest = std::span(spirv).subspan(kHeaderWords); !rest.empty();) {
    const std::span instruction = rest.first(rest[0] >> spv::WordCountShift);
    rest = rest.subspan(instruction.size());
    const auto op = static_cast<spv::Op>(instruction[0] & spv::OpCodeMask);
    if (op == spv::Op::OpDecorate || op == spv::Op::OpMemberDecorate) {
      const auto decoration = static_cast<spv::Decoration>(instruction[op == spv::Op::OpDecorate ? 2 : 3]);
      if (decoration == spv::Decoration::NonWritable || decoration == spv::Decoration::Restrict) continue;
    }
    kept.insert(kept.end(), instruction.begin(), instruction.end());
  }
  return kept;
}

ir::Shader read_shader(const Words& original, Stage stage) {
  const Words spirv = without_promises(original);
  ir::Builder builder;
  ir::Shader shader;
  spirv_in::Translator().translate({.words = spirv, .stage = stage, .features = spirv_in::feature::kAll}, builder,
                                   shader);
  return shader;
}

}  // namespace

Shaders read_shaders(const Plan& plan, const Program& program) {
  Shaders shaders;
  const Stage last = plan.lanes == 0 ? Stage::Fragment : Stage::Compute;
  shaders[last] = read_shader(program.spirv, last);
  if (last == Stage::Fragment) shaders[Stage::Vertex] = read_shader(program.triangle.spirv, Stage::Vertex);
  return shaders;
}

Results interpret(const Plan& plan, const Program& program, const Shaders& shaders) {
  ir::Environment environment{.image_hook = read_texel, .subgroup_size = plan.subgroup_size};
  allocate(program.resources, environment);
  Results results{std::vector<Words>(program.resources.size())};
  if (plan.lanes == 0) {
    const std::vector<ir::Lane> vertices = shade_vertices(program.triangle, shaders.at(Stage::Vertex), environment);
    environment.launch(shaders.at(Stage::Fragment), kTargetSide * kTargetSide);
    rasterize(program.triangle, vertices, environment.lanes);
    ir::interpret(shaders.at(Stage::Fragment), environment);
    results.pixels = collect_pixels(environment);
  } else {
    environment.launch(shaders.at(Stage::Compute), plan.lanes);
    ir::interpret(shaders.at(Stage::Compute), environment);
  }
  for (uint32_t binding = 0; binding < program.resources.size(); ++binding) {
    const Resource& resource = program.resources[binding];
    if (resource.use != Resource::Use::Output || resource.same_as) continue;
    Words& words = results.resources[binding] = resource.contents;
    const uint64_t address = environment.allocations.at({0, binding}).address;
    std::memcpy(words.data(), &environment.global_memory[address], words.size() * sizeof(uint32_t));
  }
  return results;
}

Results expected_results(const Plan& plan, const Program& program) {
  return interpret(plan, program, read_shaders(plan, program));
}

}  // namespace kiln::cts::generate

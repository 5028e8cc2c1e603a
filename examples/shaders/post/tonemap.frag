#version 450
// Adds bloom, compresses luminance, and dithers for an 8-bit target.
#include "../include/color.glsl"

layout(binding = 0) uniform sampler2D scene_color;
layout(binding = 1) uniform sampler2D bloom;
layout(push_constant) uniform Settings {
  float exposure;
  float bloom_strength;
  float white_point;
} settings;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const float kBayer[16] = float[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

void main() {
  vec3 light = mix(texture(scene_color, uv).rgb, texture(bloom, uv).rgb, settings.bloom_strength) * settings.exposure;
  float level = luminance(light);
  light *= (1.0 + level / (settings.white_point * settings.white_point)) / (1.0 + level);

  uvec2 cell = uvec2(gl_FragCoord.xy) & 3u;
  float dither = (kBayer[4u * cell.y + cell.x] - 7.5) / (16.0 * 255.0);
  color = vec4(encode_srgb(clamp(light, 0.0, 1.0)) + dither, 1.0);
}

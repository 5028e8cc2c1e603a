#version 450
// Counts pixels by the logarithm of their luminance, for automatic exposure.
#include "../include/color.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) uniform sampler2D scene_color;
layout(binding = 1) buffer Histogram { uint bins[256]; };
layout(push_constant) uniform Range {
  float lowest_stop;
  float bins_per_stop;
} range;

shared uint group_bins[256];

void main() {
  group_bins[gl_LocalInvocationIndex] = 0;
  barrier();

  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (all(lessThan(pixel, textureSize(scene_color, 0)))) {
    float stop = log2(max(luminance(texelFetch(scene_color, pixel, 0).rgb), 1e-6));
    atomicAdd(group_bins[uint(clamp((stop - range.lowest_stop) * range.bins_per_stop, 0.0, 255.0))], 1);
  }
  barrier();

  uint count = group_bins[gl_LocalInvocationIndex];
  if (count != 0) atomicAdd(bins[gl_LocalInvocationIndex], count);
}

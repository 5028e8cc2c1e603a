#version 450
// A Gaussian blur in one pass, with no trick to make it cheap.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;
layout(push_constant) uniform Settings { int radius; };

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = textureSize(source, 0);
  if (any(greaterThanEqual(pixel, size))) return;

  vec4 sum = vec4(0.0);
  float total = 0.0;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      float weight = exp(-2.0 * float(x * x + y * y) / float(radius * radius + 1));
      sum += weight * texelFetch(source, clamp(pixel + ivec2(x, y), ivec2(0), size - 1), 0);
      total += weight;
    }
  }
  imageStore(target, pixel, sum / total);
}

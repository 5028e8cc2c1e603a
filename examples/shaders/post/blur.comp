#version 450
// One direction of a Gaussian blur. A group fetches its stretch of a line once, into shared memory.

const int kGroupSize = 128;
const int kRadius = 6;

layout(local_size_x = kGroupSize) in;
layout(constant_id = 1) const bool kVertical = false;

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) writeonly uniform image2D target;

shared vec3 line[kGroupSize + 2 * kRadius];

ivec2 pixel_at(int along) {
  ivec2 pixel = ivec2(int(gl_WorkGroupID.x) * kGroupSize + along, gl_WorkGroupID.y);
  return kVertical ? pixel.yx : pixel;
}

void main() {
  int lane = int(gl_LocalInvocationID.x);
  ivec2 size = textureSize(source, 0);
  for (int i = lane; i < line.length(); i += kGroupSize) {
    line[i] = texelFetch(source, clamp(pixel_at(i - kRadius), ivec2(0), size - 1), 0).rgb;
  }
  barrier();

  vec4 sum = vec4(0.0);
  for (int i = -kRadius; i <= kRadius; ++i) sum += exp(-float(i * i) / 12.0) * vec4(line[lane + kRadius + i], 1.0);
  if (all(lessThan(pixel_at(lane), size))) imageStore(target, pixel_at(lane), sum / sum.w);
}

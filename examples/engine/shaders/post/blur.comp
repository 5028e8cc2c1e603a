#version 450
// One direction of the bloom's tent filter.
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 0) const int kRadius = 4;

layout(set = 1, binding = 0) uniform sampler2D source;
layout(set = 1, binding = 1, rgba16f) writeonly uniform image2D blurred;

void main() {
  vec2 texel = 1.0 / vec2(imageSize(blurred));
  vec2 center = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
  vec2 direction = vec2(1 - VERTICAL, VERTICAL) * texel;
  vec4 sum = vec4(0.0);
  for (int i = -kRadius; i <= kRadius; ++i) {
    sum += textureLod(source, center + direction * float(i), 0.0) * float(kRadius + 1 - abs(i));
  }
  imageStore(blurred, ivec2(gl_GlobalInvocationID.xy), sum / float((kRadius + 1) * (kRadius + 1)));
}

// SHADOWS is 1 for hard edges, and 2 for soft ones.
#pragma once
#include "frame.glsl"

const float kShadowBias = 0.002;
const int kShadowRadius = SHADOWS - 1;

layout(set = 0, binding = 1) uniform sampler2DShadow sun_depth;

float sunlit_share(vec3 position) {
  vec3 place = (frame.sun_projection * vec4(position, 1.0)).xyz * vec3(0.5, 0.5, 1.0) + vec3(0.5, 0.5, -kShadowBias);
  vec2 texel = 1.0 / vec2(textureSize(sun_depth, 0));
  float lit = 0.0;
  for (int y = -kShadowRadius; y <= kShadowRadius; ++y) {
    for (int x = -kShadowRadius; x <= kShadowRadius; ++x) {
      lit += textureLod(sun_depth, place + vec3(vec2(x, y) * texel, 0.0), 0.0);
    }
  }
  return lit / float((2 * kShadowRadius + 1) * (2 * kShadowRadius + 1));
}

#pragma once

const float kCutoutAlpha = 0.5;

layout(set = 1, binding = 1) uniform sampler2D albedo_map;

vec3 albedo_at(vec2 uv) {
  vec4 albedo = texture(albedo_map, uv);
#if CUTOUT
  if (albedo.a < kCutoutAlpha) discard;
#endif
  return albedo.rgb;
}

#pragma once
#include "frame.glsl"

layout(constant_id = 0) const uint kMaxLamps = 16;
const float kShininess = 48.0;

vec3 reflected(vec3 albedo, vec3 normal, vec3 to_eye, vec3 to_light) {
  float highlight = pow(max(dot(normal, normalize(to_eye + to_light)), 0.0), kShininess);
  return (albedo + highlight) * max(dot(normal, to_light), 0.0);
}

vec3 shade(vec3 albedo, vec3 position, vec3 normal, float sunlit_share) {
  vec3 to_eye = normalize(frame.eye - position);
  vec3 radiance = albedo * frame.sky_color;
  radiance += reflected(albedo, normal, to_eye, frame.to_sun) * frame.sun_color * sunlit_share;
  for (uint i = 0; i < min(frame.lamp_count, kMaxLamps); ++i) {
    vec3 offset = frame.lamps[i].position - position;
    float reach = max(1.0 - length(offset) / frame.lamps[i].range, 0.0);
    radiance += reflected(albedo, normal, to_eye, normalize(offset)) * frame.lamps[i].color * reach * reach;
  }
  return radiance;
}

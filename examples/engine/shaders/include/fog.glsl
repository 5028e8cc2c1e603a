// Fog that thins out with height.
#pragma once
#include "frame.glsl"

const float kFogFalloff = 0.07;

vec3 through_fog(vec3 radiance, vec3 position) {
  float density = frame.fog_density * exp2(-kFogFalloff * max(position.y, 0.0));
  return mix(frame.sky_color, radiance, exp2(-density * distance(frame.eye, position)));
}

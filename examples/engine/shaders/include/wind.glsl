#pragma once
#include "frame.glsl"
#include "noise.glsl"

const float kGustsPerSecond = 1.3;

vec3 wind_at(vec3 position) {
  float phase = 6.2831853 * noise(uvec2(ivec2(floor(position.xz))));
  return frame.wind * (0.75 + 0.25 * sin(frame.seconds * kGustsPerSecond + phase));
}

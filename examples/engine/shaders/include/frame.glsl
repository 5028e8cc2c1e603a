// What every draw and dispatch of a frame shares.
#pragma once

struct Lamp {
  vec3 position;
  float range;
  vec3 color;
};

layout(set = 0, binding = 0) uniform Frame {
  mat4 view_projection;
  mat4 sun_projection;
  vec3 eye;
  float seconds;
  vec3 to_sun;
  float time_step;
  vec3 sun_color;
  float fog_density;
  vec3 sky_color;
  uint lamp_count;
  vec3 wind;
  float exposure;
  Lamp lamps[16];
} frame;

// What every draw of a frame shares.
#pragma once

const uint kMaxLights = 16;

struct Light {
  vec3 position;
  float range;
  vec3 color;
};

layout(set = 0, binding = 0) uniform Scene {
  mat4 view_projection;
  mat4 sun_projection;
  vec3 eye;
  uint light_count;
  vec3 sun_direction;
  vec3 sun_color;
  vec3 ambient;
  Light lights[kMaxLights];
} scene;

#version 450
// A rough rock, found by marching along each pixel's ray. It is slower than it need be: see docs/guides/profiling.md.

layout(push_constant) uniform Frame { vec2 resolution; };
layout(location = 0) out vec4 color;

float roughness(vec3 p) {
  float sum = 0.0;
  for (float scale = 3.0; scale < 60.0; scale *= 1.9) {
    p = p.yzx + 0.37;
    sum += sin(scale * p.x + 2.0 * cos(scale * p.y)) * sin(scale * p.z) / scale;
  }
  return 0.2 * sum;
}

float distance_to_rock(vec3 p) {
  float smooth_distance = length(p) - 1.0;
  return smooth_distance + roughness(p);
}

void main() {
  vec2 place = (2.0 * gl_FragCoord.xy - resolution) / resolution.y;
  vec3 ray = normalize(vec3(place.x, -place.y, 2.4));
  vec3 p = vec3(0.0, 0.0, -3.4);
  float gap = 1.0;
  for (int i = 0; i < 200 && gap > 0.002 && p.z < 3.0; ++i) {
    gap = distance_to_rock(p);
    p += 0.4 * gap * ray;
  }
  color = vec4(vec3(0.02, 0.03, 0.08) * (1.5 + place.y), 1.0);
  if (gap <= 0.002) {
    vec3 to_sun = vec3(-0.6, 0.64, -0.48);
    float light = (distance_to_rock(p + 0.01 * to_sun) - distance_to_rock(p)) / 0.01;
    color.rgb = vec3(0.9, 0.72, 0.55) * (0.1 + 0.7 * max(light, 0.0));
  }
}

#version 450
// The sea at sunset: a ray meets a sum of waves, and mirrors the sky in them.

layout(push_constant) uniform Frame {
  vec2 resolution;
  float time;
};

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const int kWaves = 9;
const vec3 kSun = normalize(vec3(0.3, 0.11, -1.0));

vec3 sky(vec3 ray) {
  float up = max(ray.y, 0.0);
  float to_sun = max(dot(ray, kSun), 0.0);
  vec3 light = mix(vec3(0.95, 0.42, 0.2), vec3(0.05, 0.17, 0.42), 1.0 - exp(-7.0 * up));
  light += vec3(1.0, 0.5, 0.15) * 0.9 * pow(to_sun, 40.0);
  return light + vec3(9.0, 7.0, 4.0) * smoothstep(0.9990, 0.9996, to_sun);
}

// The slope along x and z, and the height. A wave that is shorter than `blur` would only flicker, so it fades out.
vec3 sea(vec2 point, float blur) {
  vec3 sum = vec3(0.0);
  vec2 heading = vec2(0.28, 0.96);
  float frequency = 0.9, height = 0.085;
  for (int i = 0; i < kWaves; ++i) {
    float phase = dot(heading, point) * frequency + time * sqrt(frequency);
    float crest = height * exp(sin(phase) - 1.0) / (1.0 + blur * blur * frequency * frequency);
    vec2 slope = heading * crest * frequency * cos(phase);
    sum += vec3(slope, crest);
    point -= 0.6 * slope;
    heading = mat2(-0.74, 0.67, -0.67, -0.74) * heading;
    frequency *= 1.5;
    height *= 0.7;
  }
  return sum;
}

void main() {
  vec2 screen = (2.0 * uv - 1.0) * vec2(resolution.x / resolution.y, -1.0);
  vec3 ray = normalize(vec3(screen + vec2(0.0, -0.3), -2.0));
  vec3 light = sky(ray);
  if (ray.y < 0.0) {
    float range = 1.6 / max(-ray.y, 0.002);
    vec3 surface = sea(ray.xz * range, 0.25 * range * range / resolution.y);
    vec3 normal = normalize(vec3(-2.0 * surface.x, 1.0, -2.0 * surface.y));
    float mirrored = 0.03 + 0.97 * pow(1.0 - clamp(dot(normal, -ray), 0.0, 1.0), 5.0);
    vec3 bounce = reflect(ray, normal);
    vec3 deep = vec3(0.002, 0.02, 0.04) + vec3(0.0, 0.14, 0.13) * surface.z;
    light = mix(deep, sky(vec3(bounce.x, abs(bounce.y), bounce.z)), mirrored);
  }
  color = vec4(pow(1.0 - exp(-1.3 * light), vec3(1.0 / 2.2)), 1.0);
}

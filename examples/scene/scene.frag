#version 450
struct Light {
  vec4 position;
  vec4 color;
};
layout(binding = 0) uniform sampler2D tiles;
layout(binding = 1) uniform Lighting {
  vec3 eye;
  uint light_count;
  Light lights[4];
};
layout(location = 0) in Surface {
  vec3 position;
  vec3 normal;
  vec2 uv;
  vec3 tint;
} surface;
layout(location = 0) out vec4 color;

void main() {
  vec3 albedo = texture(tiles, surface.uv).rgb * surface.tint;
  vec3 normal = normalize(surface.normal);
  vec3 to_eye = normalize(eye - surface.position);
  vec3 lit = 0.04 * albedo;
  for (uint i = 0u; i < light_count; ++i) {
    vec3 to_light = lights[i].position.xyz - surface.position;
    vec3 direction = normalize(to_light);
    float facing = dot(normal, direction);
    if (facing <= 0.0) continue;
    float highlight = pow(max(dot(normal, normalize(direction + to_eye)), 0.0), 48.0);
    lit += (albedo + 0.6 * highlight) * facing * lights[i].color.rgb / dot(to_light, to_light);
  }
  color = vec4(pow(lit / (1.0 + lit), vec3(1.0 / 2.2)), 1.0);
}

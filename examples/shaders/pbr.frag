#version 450
// A normal-mapped material under point lights and a sun with filtered shadows. -DALPHA_CUTOFF=0.5 cuts out foliage.
#include "include/brdf.glsl"
#include "include/scene.glsl"

layout(constant_id = 0) const int kShadowRadius = 1;

layout(set = 0, binding = 1) uniform sampler2DShadow sun_shadow;
layout(set = 1, binding = 1) uniform sampler2D albedo_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(set = 1, binding = 3) uniform sampler2D material_map;  // Occlusion, roughness, metallic.

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec4 world_tangent;
layout(location = 3) in vec2 uv;

layout(location = 0) out vec4 color;

vec3 mapped_normal() {
  vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
  vec3 bitangent = cross(world_normal, world_tangent.xyz) * world_tangent.w;
  vec3 normal = normalize(mat3(world_tangent.xyz, bitangent, world_normal) * bump);
  return gl_FrontFacing ? normal : -normal;
}

float sunlit_share() {
  vec3 projected = (scene.sun_projection * vec4(world_position, 1.0)).xyz;
  vec2 texel = 1.0 / vec2(textureSize(sun_shadow, 0));
  float lit = 0.0;
  for (int y = -kShadowRadius; y <= kShadowRadius; ++y) {
    for (int x = -kShadowRadius; x <= kShadowRadius; ++x) {
      lit += textureLod(sun_shadow, vec3(projected.xy * 0.5 + 0.5 + vec2(x, y) * texel, projected.z), 0.0);
    }
  }
  return lit / float((2 * kShadowRadius + 1) * (2 * kShadowRadius + 1));
}

void main() {
  vec4 albedo = texture(albedo_map, uv);
  vec3 material = texture(material_map, uv).rgb;
  Surface surface =
      Surface(mapped_normal(), normalize(scene.eye - world_position), albedo.rgb, max(material.g, 0.05), material.b);
#ifdef ALPHA_CUTOFF
  if (albedo.a < ALPHA_CUTOFF) discard;
#endif

  vec3 radiance = scene.ambient * albedo.rgb * material.r;
  radiance += reflectance(surface, -scene.sun_direction) * scene.sun_color * sunlit_share();
  for (uint i = 0; i < min(scene.light_count, kMaxLights); ++i) {
    vec3 offset = scene.lights[i].position - world_position;
    float distance2 = max(dot(offset, offset), 1e-4);
    float window = 1.0 - distance2 / (scene.lights[i].range * scene.lights[i].range);
    if (window <= 0.0) continue;
    radiance += reflectance(surface, offset * inversesqrt(distance2)) * scene.lights[i].color * window / distance2;
  }
  color = vec4(radiance, albedo.a);
}

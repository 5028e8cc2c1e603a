#version 450
#include <lighting.glsl>
#include <material.glsl>
#if SHADOWS
#include <shadows.glsl>
#else
float sunlit_share(vec3 position) { return 1.0; }
#endif
#if FOG
#include <fog.glsl>
#endif

layout(set = 1, binding = 2) uniform sampler2D normal_map;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 position;
layout(location = 2) in vec3 vertex_normal;
layout(location = 3) in vec4 tangent;

layout(location = 0) out vec4 color;

void main() {
  vec3 normal = vertex_normal;
#if NORMAL_MAP
  normal = mat3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal) * (texture(normal_map, uv).xyz * 2.0 - 1.0);
#endif
  vec3 radiance = shade(albedo_at(uv), position, normalize(normal), sunlit_share(position));
#if FOG
  radiance = through_fog(radiance, position);
#endif
  color = vec4(radiance, 1.0);
}

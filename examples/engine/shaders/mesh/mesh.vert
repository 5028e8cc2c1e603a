#version 450
// Every mesh, in every pass.
#define STATIC 1
#define SKINNED 2
#define FOLIAGE 3

#include <frame.glsl>
#if GEOMETRY == SKINNED
#include <skinning.glsl>
#elif GEOMETRY == FOLIAGE
#include <wind.glsl>
#endif

layout(push_constant) uniform Draw { mat4 model; } draw;

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec4 tangent;

layout(location = 0) out vec2 surface_uv;
layout(location = 1) out vec3 world_position;
layout(location = 2) out vec3 world_normal;
layout(location = 3) out vec4 world_tangent;

void main() {
  mat4 model = draw.model;
#if GEOMETRY == SKINNED
  model *= skin();
#endif
  world_position = (model * vec4(position, 1.0)).xyz;
#if GEOMETRY == FOLIAGE
  world_position += wind_at(model[3].xyz) * position.y * position.y;
#endif
  surface_uv = uv;
  world_normal = mat3(model) * normal;
  world_tangent = vec4(mat3(model) * tangent.xyz, tangent.w);
  gl_Position = frame.view_projection * vec4(world_position, 1.0);
}

#version 450
// A skinned mesh.
#include "include/scene.glsl"

layout(set = 1, binding = 0) readonly buffer Skeleton { mat4 joints[]; };
layout(push_constant) uniform Draw { mat4 model; } draw;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in uvec4 joint_indices;
layout(location = 5) in vec4 joint_weights;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec4 world_tangent;
layout(location = 3) out vec2 surface_uv;

void main() {
  mat4 skin = mat4(0.0);
  for (int i = 0; i < 4; ++i) skin += joint_weights[i] * joints[joint_indices[i]];

  world_position = (draw.model * (skin * vec4(position, 1.0))).xyz;
  world_normal = mat3(draw.model) * (mat3(skin) * normal);
  world_tangent = vec4(mat3(draw.model) * (mat3(skin) * tangent.xyz), tangent.w);
  surface_uv = uv;
  gl_Position = scene.view_projection * vec4(world_position, 1.0);
}

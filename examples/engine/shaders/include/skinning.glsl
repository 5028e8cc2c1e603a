#pragma once

layout(set = 1, binding = 0) readonly buffer Skeleton { mat4x3 joints[]; };
layout(location = 4) in uvec4 joint_indices;
layout(location = 5) in vec4 joint_weights;

mat4 skin() {
  mat4x3 blend = mat4x3(0.0);
  for (int i = 0; i < 4; ++i) blend += joint_weights[i] * joints[joint_indices[i]];
  return mat4(blend);
}

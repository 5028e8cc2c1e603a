#version 450
#include <color.glsl>

layout(push_constant) uniform Loading { float progress; };

layout(location = 0) in float along;
layout(location = 0) out vec4 color;

void main() { color = vec4(to_display(along < progress ? vec3(0.9, 0.3, 0.05) * (0.5 + along) : vec3(0.02)), 1.0); }

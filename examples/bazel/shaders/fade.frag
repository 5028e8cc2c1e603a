#version 450
#include <curves.glsl>

layout(binding = 0) uniform sampler2D frame;
layout(push_constant) uniform Fade { float progress; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = texture(frame, uv) * CURVE(progress); }

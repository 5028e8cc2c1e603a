#version 450
// The depth prepass and the shadow map, where a material matters only for its holes.
#if CUTOUT
#include <material.glsl>

layout(location = 0) in vec2 uv;

void main() { albedo_at(uv); }
#else
void main() {}
#endif

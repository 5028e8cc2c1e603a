#version 450
layout(constant_id = 0) const float kZoom = 1.0;
layout(set = 0, binding = 0) uniform Camera { mat4 view; };
layout(location = 0) in vec4 position;
layout(location = 1) in vec2 offset;
layout(location = 0) out vec2 uv;
void main() {
  gl_Position = view * position;
  uv = kZoom * offset;
}

#version 450
layout(constant_id = 0) const float kGain = 1.0;
layout(set = 1, binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 2) out vec4 glow;
void main() {
  color = kGain * texture(picture, uv);
  glow = uv.xyxy;
}

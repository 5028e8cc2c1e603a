#version 450
layout(location = 0) in vec2 uv;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;
void main() {
  color = uv.xyxy;
  weight = uv.yxyx;
}

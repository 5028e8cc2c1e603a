#version 450
layout(triangles) in;
layout(location = 0) out vec2 uv;
void main() {
  gl_Position = gl_in[0].gl_Position * gl_TessCoord.x;
  uv = gl_TessCoord.xy;
}

#version 450
// The loading screen's bar, as a strip of two triangles.
layout(location = 0) out float along;

void main() {
  along = float(gl_VertexIndex & 1);
  gl_Position = vec4(along * 1.6 - 0.8, 0.8 + 0.02 * float(gl_VertexIndex >> 1), 0.0, 1.0);
}

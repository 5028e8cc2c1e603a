#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint kStep = 1;
layout(constant_id = 1) const float kScale = 1.0;
layout(constant_id = 2) const bool kAdds = false;
layout(set = 0, binding = 0) buffer Data { vec4 values[]; };
layout(set = 0, binding = 1) uniform sampler2D picture;
layout(push_constant) uniform Push { vec2 place; };
void main() {
  vec4 texel = kScale * textureLod(picture, place, 0.0);
  values[kStep * gl_GlobalInvocationID.x] = kAdds ? texel + 3.0 : texel;
}

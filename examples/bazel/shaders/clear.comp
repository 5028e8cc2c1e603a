#version 450

layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Counters { uint counters[]; };

void main() { counters[gl_GlobalInvocationID.x] = 0; }

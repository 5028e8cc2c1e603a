#version 450
// Moves particles, bounces them off spheres, and packs the survivors into a second buffer.

layout(local_size_x = 64) in;

struct Particle {
  vec3 position;
  float life;
  vec3 velocity;
  uint color;
};

layout(binding = 0) readonly buffer Before { uint count; Particle particles[]; } before;
layout(binding = 1) buffer After { uint count; Particle particles[]; } after;
layout(binding = 2) readonly buffer Obstacles { vec4 spheres[]; };  // Centre and radius.
layout(push_constant) uniform Step {
  vec3 gravity;
  float seconds;
  float bounce;
} tick;

void main() {
  if (gl_GlobalInvocationID.x >= before.count) return;
  Particle particle = before.particles[gl_GlobalInvocationID.x];
  particle.life -= tick.seconds;
  if (particle.life <= 0.0) return;

  particle.velocity += tick.gravity * tick.seconds;
  particle.position += particle.velocity * tick.seconds;
  for (int i = 0; i < spheres.length(); ++i) {
    vec3 offset = particle.position - spheres[i].xyz;
    if (dot(offset, offset) < spheres[i].w * spheres[i].w) {
      vec3 normal = normalize(offset);
      particle.position = spheres[i].xyz + normal * spheres[i].w;
      particle.velocity = reflect(particle.velocity, normal) * tick.bounce;
      break;
    }
  }

  vec4 color = unpackUnorm4x8(particle.color);
  particle.color = packUnorm4x8(vec4(color.rgb, min(color.a, particle.life)));
  after.particles[atomicAdd(after.count, 1)] = particle;
}

#version 450
#include <frame.glsl>
#if WIND
#include <wind.glsl>
#endif

layout(local_size_x = 64) in;

struct Particle {
  vec3 position;
  float seconds_left;
  vec3 velocity;
  float drag;
};

layout(set = 1, binding = 0) buffer Particles { Particle particles[]; };

void main() {
  if (gl_GlobalInvocationID.x >= particles.length()) return;
  Particle particle = particles[gl_GlobalInvocationID.x];
  vec3 air = vec3(0.0);
#if WIND
  air = wind_at(particle.position);
#endif
  particle.velocity += ((air - particle.velocity) * particle.drag + vec3(0.0, -9.81, 0.0)) * frame.time_step;
  particle.position += particle.velocity * frame.time_step;
  particle.seconds_left -= frame.time_step;
#if BOUNCE
  if (particle.position.y < 0.0) particle.velocity.y = 0.4 * abs(particle.velocity.y);
#endif
  particles[gl_GlobalInvocationID.x] = particle;
}

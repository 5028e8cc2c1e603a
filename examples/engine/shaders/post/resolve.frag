#version 450
// From the scene's radiance to the display's colours.
#define REINHARD 1
#define FILMIC 2

#include <color.glsl>
#include <frame.glsl>
#if DITHER
#include <noise.glsl>
#endif

layout(set = 1, binding = 0) uniform sampler2D scene;
layout(set = 1, binding = 1) uniform sampler2D bloom;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec3 radiance = texture(scene, uv).rgb * frame.exposure;
#if BLOOM
  radiance = mix(radiance, texture(bloom, uv).rgb * frame.exposure, 0.06);
#endif
#if VIGNETTE
  radiance *= 1.0 - dot(uv - 0.5, uv - 0.5);
#endif
#if CURVE == FILMIC
  color = vec4(to_display(smoothstep(0.0, 1.0, 1.0 - exp2(-2.0 * radiance))), 1.0);
#else
  color = vec4(to_display(radiance / (1.0 + radiance)), 1.0);
#endif
#if DITHER
  color.rgb += (noise(uvec2(gl_FragCoord.xy)) - 0.5) / 255.0;
#endif
}

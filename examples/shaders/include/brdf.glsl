// A GGX specular lobe with height-correlated visibility, over Lambertian diffuse.
#pragma once

const float kPi = 3.14159265;

struct Surface {
  vec3 normal;
  vec3 to_eye;
  vec3 albedo;
  float roughness;
  float metallic;
};

// The share of the light from this direction that reaches the eye.
vec3 reflectance(Surface surface, vec3 to_light) {
  vec3 halfway = normalize(surface.to_eye + to_light);
  float n_l = clamp(dot(surface.normal, to_light), 0.0, 1.0);
  float n_v = max(dot(surface.normal, surface.to_eye), 1e-4);
  float n_h = clamp(dot(surface.normal, halfway), 0.0, 1.0);
  float alpha = surface.roughness * surface.roughness;
  float alpha2 = alpha * alpha;

  float peak = n_h * n_h * (alpha2 - 1.0) + 1.0;
  float distribution = alpha2 / (kPi * peak * peak);
  float visibility = 0.5 / (n_l * sqrt(mix(n_v * n_v, 1.0, alpha2)) + n_v * sqrt(mix(n_l * n_l, 1.0, alpha2)));
  vec3 head_on = mix(vec3(0.04), surface.albedo, surface.metallic);
  vec3 fresnel = mix(head_on, vec3(1.0), pow(1.0 - clamp(dot(halfway, to_light), 0.0, 1.0), 5.0));

  vec3 diffuse = (1.0 - fresnel) * (1.0 - surface.metallic) * surface.albedo / kPi;
  return (diffuse + fresnel * distribution * visibility) * n_l;
}

const float PI = 3.14159265;

struct Surface { vec3 position, normal, albedo; float roughness, metalness; };
struct Light { vec3 position; float range; vec3 color; float cosCone; vec3 direction; float softness; };

float ggx(float nh, float alpha) {
  float d = nh * nh * (alpha * alpha - 1.0) + 1.0;
  return alpha * alpha / (PI * d * d);
}

float visibility(float nv, float nl, float alpha) {
  return 0.5 / max(mix(2.0 * nl * nv, nl + nv, alpha), 1e-5);
}

vec3 fresnel(vec3 f0, float vh) { return f0 + (1.0 - f0) * pow(1.0 - vh, 5.0); }

vec3 reflectance(Surface s, vec3 v, vec3 l) {
  vec3 h = normalize(v + l);
  float nl = clamp(dot(s.normal, l), 0.0, 1.0), nv = abs(dot(s.normal, v));
  float alpha = max(s.roughness * s.roughness, 0.002);
  vec3 f = fresnel(mix(vec3(0.04), s.albedo, s.metalness), clamp(dot(v, h), 0.0, 1.0));
  vec3 specular = f * ggx(max(dot(s.normal, h), 0.0), alpha) * visibility(nv, nl, alpha);
  return ((1.0 - f) * (1.0 - s.metalness) * s.albedo / PI + specular) * nl;
}

vec3 shade(Surface s, vec3 v, Light light) {
  vec3 toLight = light.position - s.position;
  float squared = dot(toLight, toLight);
  if (squared > light.range * light.range) return vec3(0.0);
  vec3 l = toLight * inversesqrt(squared);
  float window = 1.0 - squared / (light.range * light.range);
  float cone = clamp((dot(-l, light.direction) - light.cosCone) / light.softness, 0.0, 1.0);
  return reflectance(s, v, l) * light.color * cone * window * window / (squared + 0.01);
}

#version 460
// Marches through a height map to find where the view ray really lands.
layout(binding = 0) uniform sampler2D heights;
layout(binding = 1) uniform sampler2D albedo;
layout(push_constant) uniform Relief { float depthScale; };
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 tangentView;
layout(location = 0) out vec4 color;

void main() {
  vec3 v = normalize(tangentView);
  int steps = int(mix(32.0, 8.0, abs(v.z)));
  vec3 advance = vec3(-v.xy / max(v.z, 0.1) * depthScale, -1.0) / float(steps), ray = vec3(uv, 1.0);
  vec2 dx = dFdx(uv), dy = dFdy(uv);
  float before = 0.0;
  for (int i = 0; i < steps; i++) {
    float gap = ray.z - textureGrad(heights, ray.xy, dx, dy).r;
    if (gap <= 0.0) {
      ray -= advance * gap / (gap - before - 1e-6);
      break;
    }
    before = gap;
    ray += advance;
  }
  color = textureGrad(albedo, ray.xy, dx, dy) * mix(0.6, 1.0, ray.z);
}

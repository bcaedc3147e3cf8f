#version 460
// Marches a reflected ray through the depth buffer, then bisects the hit.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/common.glsl"
layout(set = 1, binding = 0) uniform sampler2D depth;
layout(set = 1, binding = 1) uniform sampler2D surface;
layout(set = 1, binding = 2) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 project(vec3 p) {
  vec4 clip = camera.viewProjection * vec4(p, 1.0);
  return vec3(clip.xy / clip.w * 0.5 + 0.5, clip.z / clip.w);
}

bool isBehind(vec3 screen) { return screen.z > textureLod(depth, screen.xy, 0.0).r; }

void main() {
  vec4 packed = texture(surface, uv);
  vec3 p = unproject(camera.inverseViewProjection, uv, texture(depth, uv).r);
  color = vec4(0.0);
  if (packed.z > 0.6) return;
  vec3 stride = reflect(normalize(p - camera.position), decodeNormal(packed.xy)) * 0.1;
  for (int i = 0; i < 48; i++, stride *= 1.08) {
    vec3 screen = project(p += stride);
    if (any(greaterThan(abs(screen.xy - 0.5), vec2(0.5)))) break;
    if (!isBehind(screen)) continue;
    for (int j = 0; j < 4; j++) {
      stride *= 0.5;
      screen = project(p += isBehind(screen) ? -stride : stride);
    }
    color = vec4(textureLod(scene, screen.xy, packed.z * 6.0).rgb, 1.0 - float(i) / 48.0);
    break;
  }
}

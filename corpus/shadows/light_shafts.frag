#version 460
// Integrates sunlight scattered by fog along the view ray.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(set = 1, binding = 0) uniform sampler2D depth;
layout(set = 1, binding = 1) uniform sampler2DShadow shadow;
layout(set = 1, binding = 2) uniform sampler3D density;
layout(set = 1, binding = 3) uniform Sun { mat4 fromWorld; vec3 direction; float g; vec3 color; int steps; } sun;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fog;

void main() {
  vec3 ray = unproject(camera.inverseViewProjection, uv, texture(depth, uv).r) - camera.position;
  float phase = (1.0 - sun.g * sun.g) / pow(1.0 + sun.g * (sun.g - 2.0 * dot(normalize(ray), sun.direction)), 1.5);
  float scattered = 0.0, through = 1.0;
  for (int i = 0; i < sun.steps && through > 0.01; i++) {
    vec3 p = camera.position + ray * (float(i) + 0.5) / float(sun.steps);
    float kept = exp(-textureLod(density, p * 0.02, 0.0).r * length(ray) / float(sun.steps));
    scattered += through * (1.0 - kept) * textureProjLod(shadow, sun.fromWorld * vec4(p, 1.0), 0.0);
    through *= kept;
  }
  fog = vec4(sun.color * scattered * phase / 12.566, through);
}

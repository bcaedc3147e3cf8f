#version 460
// Counts how much of a hemisphere lies behind the depth buffer.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/common.glsl"
layout(constant_id = 0) const int SAMPLES = 16;
layout(set = 1, binding = 0) uniform sampler2D depth;
layout(set = 1, binding = 1) uniform sampler2D normals;
layout(set = 1, binding = 2) uniform Kernel { vec4 offsets[64]; float radius, power; };
layout(location = 0) in vec2 uv;
layout(location = 0) out float open;

vec3 viewPosition(vec2 at) { return unproject(camera.inverseProjection, at, textureLod(depth, at, 0.0).r); }

void main() {
  vec3 p = viewPosition(uv);
  mat3 frame = frameAround(mat3(camera.view) * decodeNormal(texture(normals, uv).xy));
  float hidden = 0.0;
  for (int i = 0; i < SAMPLES; i++) {
    vec3 probe = p + frame * offsets[i].xyz * radius;
    vec4 clip = camera.projection * vec4(probe, 1.0);
    float z = viewPosition(clip.xy / clip.w * 0.5 + 0.5).z;
    if (z > probe.z + 0.02) hidden += smoothstep(0.0, 1.0, radius / abs(p.z - z));
  }
  open = pow(1.0 - hidden / float(SAMPLES), power);
}

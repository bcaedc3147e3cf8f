#version 460
// Blends rigid motions, which keeps the volume of twisted joints.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(set = 1, binding = 0) readonly buffer Skeleton { mat2x4 joints[]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec2 influences;
layout(location = 0) out vec3 worldNormal;

vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

void main() {
  vec4 weights = unpackUnorm4x8(influences.y), first = joints[influences.x & 255][0];
  mat2x4 blend = mat2x4(0.0);
  for (int i = 0; i < 4; i++) {
    mat2x4 joint = joints[bitfieldExtract(influences.x, 8 * i, 8)];
    blend += joint * (dot(joint[0], first) < 0.0 ? -weights[i] : weights[i]);
  }
  blend /= length(blend[0]);
  vec4 real = blend[0], dual = blend[1];
  vec3 shift = 2.0 * (real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz));
  worldNormal = rotate(real, normal);
  gl_Position = camera.viewProjection * vec4(rotate(real, position) + shift, 1.0);
}

#version 460
// Rounds a triangle by projecting each point onto its corners' tangent planes.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(triangles, fractional_odd_spacing, ccw) in;
layout(location = 0) in vec3 normal[];
layout(location = 1) patch in float roundness;
layout(location = 0) out vec3 outNormal;

void main() {
  vec3 level = mat3(gl_in[0].gl_Position.xyz, gl_in[1].gl_Position.xyz, gl_in[2].gl_Position.xyz) * gl_TessCoord;
  vec3 curved = vec3(0.0);
  for (int i = 0; i < 3; i++) {
    curved += gl_TessCoord[i] * (level - dot(level - gl_in[i].gl_Position.xyz, normal[i]) * normal[i]);
  }
  outNormal = normalize(mat3(normal[0], normal[1], normal[2]) * gl_TessCoord);
  gl_Position = camera.viewProjection * vec4(mix(level, curved, roundness), 1.0);
}

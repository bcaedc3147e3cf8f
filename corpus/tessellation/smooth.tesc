#version 460
// Spends triangles on silhouettes, and drops patches that face away.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(vertices = 3) out;
layout(location = 0) in vec3 normal[];
layout(location = 0) out vec3 outNormal[];
layout(location = 1) patch out float roundness;

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  outNormal[gl_InvocationID] = normalize(normal[gl_InvocationID]);
  if (gl_InvocationID != 0) return;
  vec3 facing;
  for (int i = 0; i < 3; i++) facing[i] = dot(normal[i], normalize(camera.position - gl_in[i].gl_Position.xyz));
  vec3 levels = mix(vec3(12.0), vec3(1.0), abs(facing.yzx + facing.zxy) * 0.5);
  if (all(lessThan(facing, vec3(-0.3)))) levels = vec3(0.0);
  for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = levels[i];
  gl_TessLevelInner[0] = (levels.x + levels.y + levels.z) / 3.0;
  roundness = 0.75;
}

#version 460
// Divides each edge of a terrain patch by its length on the screen.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(vertices = 4) out;
layout(push_constant) uniform Detail { float pixelsPerEdge; };
layout(location = 0) in vec2 uv[];
layout(location = 0) out vec2 outUv[];

float level(int from, int to) {
  vec3 a = gl_in[from].gl_Position.xyz, b = gl_in[to].gl_Position.xyz;
  float pixels = distance(a, b) * camera.projection[1][1] * camera.viewport.y / distance((a + b) * 0.5, camera.position);
  return clamp(pixels / pixelsPerEdge, 1.0, 64.0);
}

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  outUv[gl_InvocationID] = uv[gl_InvocationID];
  gl_TessLevelOuter[gl_InvocationID] = level((gl_InvocationID + 3) % 4, gl_InvocationID);
  barrier();
  if (gl_InvocationID < 2) {
    gl_TessLevelInner[gl_InvocationID] = max(gl_TessLevelOuter[1 - gl_InvocationID], gl_TessLevelOuter[3 - gl_InvocationID]);
  }
}

#version 460
// Blends four joint matrices.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(set = 1, binding = 0) uniform Skeleton { mat4 joints[128]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 indices;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;

void main() {
  mat4 skin = mat4(0.0);
  for (int i = 0; i < 4; i++) skin += joints[indices[i]] * weights[i];
  worldPosition = (skin * vec4(position, 1.0)).xyz;
  worldNormal = normalize(mat3(skin) * normal);
  gl_Position = camera.viewProjection * vec4(worldPosition, 1.0);
}

#version 460
// Instanced meshes with a tangent frame.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(set = 1, binding = 0) readonly buffer Instances { mat4 models[]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec4 worldTangent;
layout(location = 3) out vec2 outUv;

void main() {
  mat4 model = models[gl_InstanceIndex];
  worldPosition = (model * vec4(position, 1.0)).xyz;
  worldNormal = normalize(transpose(inverse(mat3(model))) * normal);
  worldTangent = vec4(normalize(mat3(model) * tangent.xyz), tangent.w);
  outUv = uv;
  gl_Position = camera.viewProjection * vec4(worldPosition, 1.0);
}

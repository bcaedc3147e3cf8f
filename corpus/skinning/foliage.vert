#version 460
// Bends plants in the wind, and clips them at a water plane.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(push_constant) uniform Weather { vec4 waterPlane; vec2 wind; float gustiness; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 stiffness;
layout(location = 2) in vec4 rootAndTurn;
layout(location = 0) out float occlusion;

void main() {
  float c = cos(rootAndTurn.w), s = sin(rootAndTurn.w);
  vec3 local = vec3(c * position.x - s * position.z, position.y, s * position.x + c * position.z);
  vec4 waves = abs(fract((camera.time + dot(rootAndTurn.xz, wind)) * vec4(1.9, 0.8, 0.37, 0.2)) * 2.0 - 1.0);
  float gust = 1.0 + gustiness * dot(smoothstep(0.0, 1.0, waves), stiffness);
  vec3 bent = local + vec3(wind.x, 0.0, wind.y) * gust * local.y * local.y;
  vec4 world = vec4(rootAndTurn.xyz + normalize(bent) * length(local), 1.0);
  occlusion = stiffness.a;
  gl_ClipDistance[0] = dot(world, waterPlane);
  gl_Position = camera.viewProjection * world;
}

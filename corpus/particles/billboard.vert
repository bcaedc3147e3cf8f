#version 460
// Pulls a particle from a buffer and stretches a quad along its motion.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/particle.glsl"
layout(set = 1, binding = 0) readonly buffer Particles { Particle particles[]; };
layout(push_constant) uniform Look { float size, stretch; };
layout(location = 0) out vec3 uvAndFrame;
layout(location = 1) out vec4 tint;
const vec2 CORNERS[] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));

void main() {
  Particle p = particles[gl_VertexIndex / 6];
  vec2 corner = CORNERS[gl_VertexIndex % 6], motion = (mat3(camera.view) * p.velocity).xy;
  vec2 along = length(motion) > 1e-3 ? normalize(motion) : vec2(0.0, 1.0);
  vec4 centre = camera.view * vec4(p.position, 1.0);
  centre.xy += along * corner.y * (size + stretch * length(motion)) + vec2(along.y, -along.x) * corner.x * size;
  uvAndFrame = vec3(corner * 0.5 + 0.5, mod(p.life * 24.0, 16.0));
  tint = unpackUnorm4x8(p.color) * min(p.life, 1.0);
  gl_Position = camera.projection * centre;
}

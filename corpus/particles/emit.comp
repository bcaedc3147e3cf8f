#version 460
// Takes particles from a free list and throws them into a cone.
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
#include "../include/particle.glsl"
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Particles { Particle particles[]; };
layout(binding = 1) buffer Free { int freeCount; uint freeList[]; };
layout(push_constant) uniform Emitter { vec3 origin; float spread; vec3 axis; float speed; vec4 tint; uint frame; };

void main() {
  int slot = atomicAdd(freeCount, -1) - 1;
  if (slot < 0) {
    atomicMax(freeCount, 0);
    return;
  }
  uint seed = scramble(frame) ^ gl_GlobalInvocationID.x;
  float turn = random(seed) * 6.28318, tilt = acos(1.0 - spread * random(seed));
  vec3 direction = frameAround(axis) * vec3(sin(tilt) * vec2(cos(turn), sin(turn)), cos(tilt));
  particles[freeList[slot]] = Particle(origin, 1.0 + random(seed), direction * speed, packUnorm4x8(tint * random(seed)));
}

#version 460
// Moves particles, bounces them off spheres, and lists the survivors.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_GOOGLE_include_directive : require
#include "../include/particle.glsl"
layout(local_size_x = 256) in;
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) buffer Alive { uint aliveCount; uint alive[]; };
layout(binding = 2) uniform sampler3D flow;
layout(binding = 3) uniform World { vec3 gravity; float dt; vec4 spheres[8]; int sphereCount; float drag; };

void main() {
  uint index = gl_GlobalInvocationID.x;
  Particle p = particles[index];
  p.velocity += (gravity + (textureLod(flow, p.position * 0.1, 0.0).xyz - p.velocity) * drag) * dt;
  p.position += p.velocity * dt;
  p.life -= dt;
  for (int i = 0; i < sphereCount; i++) {
    vec3 away = p.position - spheres[i].xyz;
    if (length(away) < spheres[i].w && dot(away, p.velocity) < 0.0) p.velocity = 0.6 * reflect(p.velocity, normalize(away));
  }
  particles[index] = p;
  uvec4 living = subgroupBallot(p.life > 0.0);
  uint first = 0;
  if (subgroupElect()) first = atomicAdd(aliveCount, subgroupBallotBitCount(living));
  first = subgroupBroadcastFirst(first);
  if (p.life > 0.0) alive[first + subgroupBallotExclusiveBitCount(living)] = index;
}

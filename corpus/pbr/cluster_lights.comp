#version 460
// Marks the lights that touch each cluster's box.
#extension GL_GOOGLE_include_directive : require
#include "../include/brdf.glsl"
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Lights { Light lights[]; };
layout(binding = 1) readonly buffer Boxes { vec4 corners[]; };
layout(binding = 2) writeonly buffer Clusters { uint masks[]; };
shared uint found[4];

void main() {
  uint light = gl_LocalInvocationIndex, cluster = gl_WorkGroupID.x;
  if (light < 4) found[light] = 0;
  barrier();
  if (light < lights.length()) {
    vec3 centre = lights[light].position;
    vec3 nearest = min(max(centre, corners[2 * cluster].xyz), corners[2 * cluster + 1].xyz);
    if (distance(nearest, centre) < lights[light].range) atomicOr(found[light / 32], 1u << (light % 32));
  }
  barrier();
  if (light < 4) masks[cluster * 4 + light] = found[light];
}

#version 450
// Sums the elements of each workgroup.
#include "interface.glsl"
shared float sums[64];

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint lane = gl_LocalInvocationID.x;
  sums[lane] = x[i];
  for (uint stride = 32; stride > 0; stride >>= 1) {
    barrier();
    if (lane < stride) sums[lane] += sums[lane + stride];
  }
  if (lane == 0) y[gl_WorkGroupID.x] = sums[0];
}

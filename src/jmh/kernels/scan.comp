#version 450
// Computes the inclusive prefix sums of each workgroup.
#include "interface.glsl"
shared float sums[64];

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint lane = gl_LocalInvocationID.x;
  float sum = x[i];
  for (uint stride = 1; stride < 64; stride <<= 1) {
    sums[lane] = sum;
    barrier();
    if (lane >= stride) sum += sums[lane - stride];
    barrier();
  }
  y[i] = sum;
}

#version 450
// Squares a matrix of n by n elements, in tiles of 8 by 8.
#include "interface.glsl"
shared float left[64];
shared float right[64];

void main() {
  uint lane = gl_LocalInvocationID.x, tile = gl_WorkGroupID.x;
  uint row = tile / (n / 8) * 8 + lane / 8, column = tile % (n / 8) * 8 + lane % 8;
  float sum = 0.0;
  for (uint start = 0; start < n; start += 8) {
    left[lane] = x[row * n + start + lane % 8];
    right[lane] = x[(start + lane / 8) * n + column];
    barrier();
    for (uint k = 0; k < 8; k++) sum += left[lane / 8 * 8 + k] * right[k * 8 + lane % 8];
    barrier();
  }
  y[row * n + column] = sum;
}

#version 450
// Computes the softmax of each row of n elements.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  float maximum = x[i * n], sum = 0.0;
  for (uint k = 1; k < n; k++) maximum = max(maximum, x[i * n + k]);
  for (uint k = 0; k < n; k++) sum += exp(x[i * n + k] - maximum);
  for (uint k = 0; k < n; k++) y[i * n + k] = exp(x[i * n + k] - maximum) / sum;
}

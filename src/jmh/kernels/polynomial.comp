#version 450
// Evaluates a polynomial of degree 7 by Horner's rule.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  float sum = 0.0;
  for (uint k = 0; k < 8; k++) sum = sum * x[i] + float(k + 1);
  y[i] = sum;
}

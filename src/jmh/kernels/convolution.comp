#version 450
// Applies a 5x5 tent filter to an image of n by n elements.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  int last = int(n) - 1, row = int(i / n), column = int(i % n);
  float sum = 0.0;
  for (int v = -2; v <= 2; v++) {
    for (int u = -2; u <= 2; u++) {
      float weight = float((3 - abs(u)) * (3 - abs(v)));
      sum += weight * x[clamp(row + v, 0, last) * int(n) + clamp(column + u, 0, last)];
    }
  }
  y[i] = sum / 81.0;
}

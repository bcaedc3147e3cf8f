#version 450
// Scales x and adds it to y.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  y[i] += 2.5 * x[i];
}

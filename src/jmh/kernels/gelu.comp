#version 450
// Applies the GELU activation function.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  float v = x[i];
  y[i] = 0.5 * v * (1.0 + tanh(0.7978846 * (v + 0.044715 * v * v * v)));
}

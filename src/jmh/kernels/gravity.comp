#version 450
// Sums the gravitational acceleration from n bodies.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec3 position = vec3(x[4 * i], x[4 * i + 1], x[4 * i + 2]), acceleration = vec3(0.0);
  for (uint k = 0; k < n; k++) {
    vec3 delta = vec3(x[4 * k], x[4 * k + 1], x[4 * k + 2]) - position;
    float scale = inversesqrt(dot(delta, delta) + 0.01);
    acceleration += delta * (x[4 * k + 3] * scale * scale * scale);
  }
  y[3 * i] = acceleration.x;
  y[3 * i + 1] = acceleration.y;
  y[3 * i + 2] = acceleration.z;
}

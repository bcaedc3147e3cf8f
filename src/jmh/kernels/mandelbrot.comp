#version 450
// Counts the iterations of the Mandelbrot recurrence, up to n.
#include "interface.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec2 c = vec2(x[2 * i], x[2 * i + 1]), z = vec2(0.0);
  uint count = 0;
  for (; count < n && dot(z, z) < 4.0; count++) z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
  y[i] = float(count);
}

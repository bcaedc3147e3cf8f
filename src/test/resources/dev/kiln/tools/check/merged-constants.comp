#version 460
// For x = -4 both sums are exact as written, but the sum of the two constants is not.
layout(local_size_x = 19) in;
layout(binding = 0) buffer Results { float results[]; };
void main() {
  float x = float(int(gl_LocalInvocationIndex) - 8);
  results[gl_LocalInvocationIndex] = x * 0.7 + 2.75 * 1.3 + 1.0;
}

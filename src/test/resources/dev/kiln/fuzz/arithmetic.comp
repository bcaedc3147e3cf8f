#version 450
// Common operations on integers, floats and Booleans, for the fuzzed rules to match.
layout(binding = 0) buffer Data {
  uint u[8];
  int i[8];
  float f[8];
};

void main() {
  uint a = u[0], b = u[1];
  int c = i[0], d = i[1];
  float x = f[0], y = f[1];
  u[2] = ((a + 3u) * 4u + b) ^ (a & b) | (~a >> 3) + (b << 2);
  u[3] = a < b && c != 0 ? min(a, b) : a / 7u - a % 8u;
  i[2] = max(-c, abs(d)) + (c >> 4) * d + int(x) + int(c == d);
  f[2] = x < y ? fma(x, y, 1.0) : clamp(-x * 2.0 + abs(y), 0.0, 1.0);
  f[3] = sqrt(x) / y + floor(x) * float(a) + min(x, y);
}

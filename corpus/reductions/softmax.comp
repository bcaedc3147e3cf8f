#version 460
// A softmax of each row, with its maximum and sum found in one pass.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Rows { float values[]; };
layout(push_constant) uniform Shape { uint width; float scale; };
shared vec2 partial[64];

vec2 merge(vec2 a, vec2 b) {
  float top = max(a.x, b.x);
  return vec2(top, a.y * exp(a.x - top) + b.y * exp(b.x - top));
}

void main() {
  uint self = gl_LocalInvocationIndex, row = gl_WorkGroupID.x * width;
  vec2 own = vec2(-1e30, 0.0);
  for (uint i = self; i < width; i += 64) own = merge(own, vec2(values[row + i] * scale, 1.0));
  partial[self] = own;
  for (uint gap = 32; gap > 0; gap >>= 1) {
    barrier();
    if (self < gap) partial[self] = merge(partial[self], partial[self + gap]);
  }
  barrier();
  for (uint i = self; i < width; i += 64) values[row + i] = exp(values[row + i] * scale - partial[0].x) / partial[0].y;
}

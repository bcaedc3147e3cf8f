#version 460
// C = alpha A B + beta C in 64x64 tiles, with a 4x4 block in each invocation's registers.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) buffer C { float c[]; };
layout(push_constant) uniform Shape { uint m, n, k; float alpha, beta; };
shared float tileA[16][64], tileB[16][64];

void main() {
  uvec2 self = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * 64;
  float sums[4][4];
  for (int i = 0; i < 16; i++) sums[i / 4][i % 4] = 0.0;
  for (uint start = 0; start < k; start += 16) {
    for (uint i = 0; i < 64; i += 16) {
      uint row = corner.y + self.y + i, column = corner.x + self.x + i;
      tileA[self.x][self.y + i] = row < m && start + self.x < k ? a[row * k + start + self.x] : 0.0;
      tileB[self.y][self.x + i] = column < n && start + self.y < k ? b[(start + self.y) * n + column] : 0.0;
    }
    barrier();
    for (int step = 0; step < 16; step++) {
      for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) sums[y][x] += tileA[step][self.y * 4 + y] * tileB[step][self.x * 4 + x];
      }
    }
    barrier();
  }
  for (int y = 0; y < 4; y++) {
    for (int x = 0; x < 4; x++) {
      uvec2 at = corner + self * 4 + uvec2(x, y);
      if (at.x < n && at.y < m) c[at.y * n + at.x] = alpha * sums[y][x] + beta * c[at.y * n + at.x];
    }
  }
}

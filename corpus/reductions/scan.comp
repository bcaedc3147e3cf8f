#version 460
// An exclusive prefix sum of 1,024 counts, four to an invocation.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Counts { uvec4 counts[]; };
layout(binding = 1) writeonly buffer Totals { uint totals[]; };
shared uint sums[2][256];

void main() {
  uint self = gl_LocalInvocationIndex, side = 0;
  uvec4 own = counts[gl_GlobalInvocationID.x], before = uvec4(0, own.x, own.x + own.y, own.x + own.y + own.z);
  uint running = before.w + own.w;
  for (uint gap = 1; gap < 256; gap *= 2, side ^= 1) {
    sums[side][self] = running;
    barrier();
    if (self >= gap) running += sums[side][self - gap];
  }
  counts[gl_GlobalInvocationID.x] = before + running - before.w - own.w;
  if (self == 255) totals[gl_WorkGroupID.x] = running;
}

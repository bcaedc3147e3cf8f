#version 460
// A bitonic sort of 512 particles by depth.
layout(local_size_x = 256) in;
struct Entry { float depth; uint index; };
layout(binding = 0) buffer Entries { Entry entries[]; };
shared Entry local[512];

void main() {
  uint self = gl_LocalInvocationIndex, base = gl_WorkGroupID.x * 512;
  for (uint i = self; i < 512; i += 256) local[i] = entries[base + i];
  for (uint run = 2; run <= 512; run *= 2) {
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      barrier();
      uint low = 2 * self - (self & (gap - 1));
      Entry a = local[low], b = local[low + gap];
      if ((a.depth < b.depth) == ((low & run) == 0)) {
        local[low] = b;
        local[low + gap] = a;
      }
    }
  }
  barrier();
  for (uint i = self; i < 512; i += 256) entries[base + i] = local[i];
}

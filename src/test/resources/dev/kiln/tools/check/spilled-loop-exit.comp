#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
// `left` is live out of the loop, and is then spilled to free registers for the emulated doubles.
layout(local_size_x = 37) in;
layout(binding = 0) uniform Table { uvec4 table[64]; };
layout(binding = 1) readonly buffer Words { uint words[]; };
layout(binding = 2) buffer Scratch { uint counters[4]; uint own[]; };
struct Result { double busy; uint sum; uint left; };
layout(binding = 3) buffer Results { Result results[]; };
void main() {
  uvec3 group = gl_WorkGroupID;
  uint id = (group.x + group.y + group.z) * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  uint left = 1u, sum = 1u;
  double busy = double(int(table[(id + 73u) & 63u].w % 61u) - 30) * 0.25lf;
  for (uint n = 0u; n < (words[6] & 3u); n++) {
    sum ^= own[id * 4u];
    left ^= subgroupMax(1u);
  }
  busy = floor(clamp(floor(busy), -8.0lf, 8.0lf) * 4.0lf) * 0.25lf;
  results[id].busy = busy;
  results[id].sum = sum;
  results[id].left = left;
}

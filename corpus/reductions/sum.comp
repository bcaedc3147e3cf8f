#version 460
// Sums a buffer: in a strided loop, then by subgroup, then across the workgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { vec4 values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
shared float partial[32];

void main() {
  vec4 own = vec4(0.0);
  for (uint i = gl_GlobalInvocationID.x; i < values.length(); i += gl_NumWorkGroups.x * 256) own += values[i];
  float sum = subgroupAdd(own.x + own.y + own.z + own.w);
  if (subgroupElect()) partial[gl_SubgroupID] = sum;
  barrier();
  if (gl_LocalInvocationIndex != 0) return;
  for (uint i = 1; i < gl_NumSubgroups; i++) sum += partial[i];
  sums[gl_WorkGroupID.x] = sum;
}

#version 460
// A matrix of 4-bit weights, scaled in blocks of 32, times a vector: a subgroup to a row.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Weights { uvec4 blocks[]; };
layout(binding = 1) readonly buffer Scales { float16_t scales[]; };
layout(binding = 2) readonly buffer Vector { vec4 vector[]; };
layout(binding = 3) writeonly buffer Product { float product[]; };
layout(push_constant) uniform Shape { uint rows, blocksInRow; };

void main() {
  for (uint row = gl_WorkGroupID.x * 8 + gl_SubgroupID; row < min(rows, gl_WorkGroupID.x * 8 + 8); row += gl_NumSubgroups) {
    float sum = 0.0;
    for (uint block = gl_SubgroupInvocationID; block < blocksInRow; block += gl_SubgroupSize) {
      uvec4 words = blocks[row * blocksInRow + block];
      float unscaled = 0.0;
      for (uint i = 0; i < 8; i++) {
        uvec4 nibbles = uvec4(words[i / 2]) >> (uvec4(0, 4, 8, 12) + 16 * (i % 2)) & 15;
        unscaled += dot(vec4(nibbles) - 8.0, vector[block * 8 + i]);
      }
      sum += unscaled * float(scales[row * blocksInRow + block]);
    }
    sum = subgroupAdd(sum);
    if (subgroupElect()) product[row] = sum;
  }
}

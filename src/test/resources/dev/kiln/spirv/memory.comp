#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
// As many kinds of memory and arithmetic as fit, as a start for mutation.
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const int COUNT = 5;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; f16vec2 weight; uint8_t tag; };
struct Item { mat2x3 frame; ivec2 cell[2]; };
layout(binding = 0, row_major) buffer Items { uint total; Item items[]; } all[];
layout(binding = 1, r32ui) uniform uimage2DArray counts;
layout(push_constant) uniform Push { Node head; double scale; } push;
shared float partial[COUNT * 2] = {};
shared bool seen;

float weigh(Node node, out int steps) {
  for (steps = 0; steps < COUNT; steps++) {
    if (uint(node.tag) == 3u) return float(node.weight.y);
    node = node.next;
  }
  return float(push.scale);
}

void main() {
  const vec2 table[3] = vec2[](vec2(1, 2), vec2(3, 4), vec2(5, 6));
  uint id = gl_LocalInvocationIndex;
  int steps;
  Item item = all[nonuniformEXT(id & 1u)].items[id];
  item.frame[id & 1u].x = weigh(push.head, steps);
  partial[id] = subgroupAdd(length(item.frame * table[steps]));
  seen = subgroupShuffle(id > 2u, 1u);
  barrier();
  switch (steps) {
    case 0: id += subgroupBallotBitCount(subgroupBallot(seen));
    default: id = bitfieldInsert(id, packSnorm2x16(table[id]), 3, steps); break;
    case 4: return;
  }
  atomicCompSwap(all[0].total, id, uint(all[0].items.length()));
  imageAtomicMax(counts, ivec3(item.cell[1], steps), floatBitsToUint(atan(partial[1], 2.0)));
  imageStore(counts, imageSize(counts), imageLoad(counts, ivec3(id)));
  all[1].items[id] = item;
}

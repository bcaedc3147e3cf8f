#version 460
// Adds morph targets to packed vertices that are reached by address.
#extension GL_EXT_buffer_reference : require
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
layout(local_size_x = 64) in;
struct Vertex { vec3 position; uint normal; };
layout(buffer_reference, std430) buffer Vertices { Vertex at[]; };
layout(buffer_reference, std430) readonly buffer Deltas { uvec4 at[]; };
layout(push_constant) uniform Mesh { Vertices rest, posed; Deltas deltas; uint count, targets; float weights[16]; };

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index >= count) return;
  vec3 position = rest.at[index].position, normal = decodeNormal(unpackSnorm2x16(rest.at[index].normal));
  for (uint target = 0; target < min(targets, 16); target++) {
    if (weights[target] == 0.0) continue;
    uvec4 delta = deltas.at[target * count + index];
    vec2 middle = unpackHalf2x16(delta.y);
    position += weights[target] * vec3(unpackHalf2x16(delta.x), middle.x);
    normal += weights[target] * vec3(middle.y, unpackHalf2x16(delta.z));
  }
  posed.at[index] = Vertex(position, packSnorm2x16(encodeNormal(normal)));
}

#version 460
// Arrayed inputs and outputs with computed indices, as a start for mutation.
layout(vertices = 3) out;
layout(location = 0) in vec3 normals[][2];
layout(location = 0) out Corner { vec2 weights[3]; dvec3 origin; } corners[];
layout(location = 8) patch out mat2 twist;

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  corners[gl_InvocationID].weights[gl_PrimitiveID] = normals[1][gl_PatchVerticesIn].xy;
  corners[gl_InvocationID].origin = dvec3(normals[0][1]);
  barrier();
  gl_TessLevelOuter[gl_InvocationID] = corners[2].weights[0][gl_InvocationID];
  twist = outerProduct(corners[0].weights[1], corners[1].weights[2]);
}

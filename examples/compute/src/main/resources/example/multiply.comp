#version 450
// Multiplies square row-major matrices whose size is a multiple of TILE.
// After a change, run: glslang -V multiply.comp -o multiply.comp.spv
#define TILE 8
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(set = 0, binding = 0) readonly buffer Left { float left[]; };
layout(set = 0, binding = 1) readonly buffer Right { float right[]; };
layout(set = 0, binding = 2) writeonly buffer Product { float product[]; };
layout(push_constant) uniform Parameters { uint size; };
shared float leftTile[TILE][TILE];
shared float rightTile[TILE][TILE];

void main() {
  uvec2 global = gl_GlobalInvocationID.xy;
  uvec2 local = gl_LocalInvocationID.xy;
  float sum = 0.0;
  for (uint start = 0; start < size; start += TILE) {
    leftTile[local.y][local.x] = left[global.y * size + start + local.x];
    rightTile[local.y][local.x] = right[(start + local.y) * size + global.x];
    barrier();
    for (uint i = 0; i < TILE; i++) sum += leftTile[local.y][i] * rightTile[i][local.x];
    barrier();
  }
  product[global.y * size + global.x] = sum;
}

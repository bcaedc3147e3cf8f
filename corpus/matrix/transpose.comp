#version 460
// Transposes through a padded tile, so that reads and writes both run along rows.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Shape { uint width, height; };
shared uint tile[32][33];

void main() {
  uvec2 self = gl_LocalInvocationID.xy, from = gl_WorkGroupID.xy * 32 + self, to = gl_WorkGroupID.yx * 32 + self;
  for (uint y = 0; y < 32; y += 8) {
    if (from.x < width && from.y + y < height) tile[self.y + y][self.x] = source[(from.y + y) * width + from.x];
  }
  barrier();
  for (uint y = 0; y < 32; y += 8) {
    if (to.x < height && to.y + y < width) target[(to.y + y) * height + to.x] = tile[self.x][self.y + y];
  }
}

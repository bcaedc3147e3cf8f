#version 460
// Four levels of farthest depth in one dispatch.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D depth;
layout(binding = 1, r32f) writeonly uniform image2D levels[4];
shared float tile[8][8];

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), self = ivec2(gl_LocalInvocationID.xy);
  vec4 four = textureGather(depth, vec2(2 * pixel + 1) / vec2(textureSize(depth, 0)));
  float far = max(max(four.x, four.y), max(four.z, four.w));
  imageStore(levels[0], pixel, vec4(far));
  tile[self.y][self.x] = far;
  for (int level = 1; level < 4; level++) {
    barrier();
    int gap = 1 << (level - 1);
    if (((self.x | self.y) & (2 * gap - 1)) == 0) {
      far = max(max(far, tile[self.y][self.x + gap]), max(tile[self.y + gap][self.x], tile[self.y + gap][self.x + gap]));
      tile[self.y][self.x] = far;
      imageStore(levels[level], pixel >> level, vec4(far));
    }
  }
}

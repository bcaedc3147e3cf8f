#version 460
// One direction of a Gaussian blur, through shared memory.
layout(local_size_x = 128) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) writeonly uniform image2D blurred;
layout(push_constant) uniform Pass { bool vertical; };
const int RADIUS = 6;
const float WEIGHTS[] = float[](0.1610, 0.1486, 0.1169, 0.0784, 0.0448, 0.0218, 0.0090);
shared vec3 row[128 + 2 * RADIUS];

ivec2 place(int along) {
  ivec2 p = ivec2(int(gl_WorkGroupID.x) * 128 + along, gl_WorkGroupID.y);
  return vertical ? p.yx : p;
}

void main() {
  int self = int(gl_LocalInvocationIndex);
  ivec2 last = textureSize(source, 0) - 1;
  for (int i = self; i < row.length(); i += 128) row[i] = texelFetch(source, clamp(place(i - RADIUS), ivec2(0), last), 0).rgb;
  barrier();
  vec3 sum = vec3(0.0);
  for (int i = -RADIUS; i <= RADIUS; i++) sum += row[self + RADIUS + i] * WEIGHTS[abs(i)];
  if (all(lessThanEqual(place(self), last))) imageStore(blurred, place(self), vec4(sum, 1.0));
}

#version 460
// Grows a blade of grass from each point, with fewer segments far away.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/common.glsl"
layout(points) in;
layout(triangle_strip, max_vertices = 12) out;
layout(location = 0) out vec2 uv;

void main() {
  vec3 root = gl_in[0].gl_Position.xyz;
  uint seed = uint(gl_PrimitiveIDIn);
  float turn = random(seed) * 6.28318, height = 0.4 + 0.3 * random(seed);
  vec3 side = vec3(cos(turn), 0.0, sin(turn)), lean = side.zyx * vec3(-1, 0, 1) * (0.2 + 0.1 * sin(camera.time + root.x));
  int segments = clamp(int(40.0 / distance(root, camera.position)), 1, 5);
  for (int i = 0; i < 2 * segments + 2; i++) {
    vec2 at = vec2(i & 1, float(i / 2) / float(segments));
    vec3 p = root + vec3(0.0, height * at.y, 0.0) + lean * at.y * at.y + side * (at.x - 0.5) * 0.04 * (1.0 - at.y);
    uv = at;
    gl_Position = camera.viewProjection * vec4(p, 1.0);
    EmitVertex();
  }
}

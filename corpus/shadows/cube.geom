#version 460
// Sends each triangle to the faces of a cube map that can see it.
layout(triangles, invocations = 6) in;
layout(triangle_strip, max_vertices = 3) out;
layout(binding = 0) uniform Faces { mat4 fromWorld[6]; };
layout(location = 0) out vec3 position;

void main() {
  vec4 clip[3];
  uint outside = 15;
  for (int i = 0; i < 3; i++) {
    vec4 p = clip[i] = fromWorld[gl_InvocationID] * gl_in[i].gl_Position;
    outside &= uint(p.x < -p.w) | uint(p.x > p.w) << 1 | uint(p.y < -p.w) << 2 | uint(p.y > p.w) << 3;
  }
  if (outside != 0) return;
  for (int i = 0; i < 3; i++) {
    gl_Layer = gl_InvocationID;
    gl_Position = clip[i];
    position = gl_in[i].gl_Position.xyz;
    EmitVertex();
  }
}

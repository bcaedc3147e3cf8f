#version 460
// Turns the objects inside the frustum into indirect draws, at a level of detail.
layout(local_size_x = 64) in;
struct Object { vec4 sphere; uvec2 levels[4]; };
struct Draw { uint indexCount, instanceCount, firstIndex; int vertexOffset; uint firstInstance; };
layout(binding = 0) uniform View { vec4 planes[6]; vec3 eye; float detail; };
layout(binding = 1) readonly buffer Objects { Object objects[]; };
layout(binding = 2) buffer Draws { uint drawCount; Draw draws[]; };

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index >= objects.length()) return;
  vec4 sphere = objects[index].sphere;
  for (int i = 0; i < 6; i++) {
    if (dot(planes[i], vec4(sphere.xyz, 1.0)) < -sphere.w) return;
  }
  uvec2 range = objects[index].levels[clamp(int(log2(distance(eye, sphere.xyz) / sphere.w * detail)), 0, 3)];
  draws[atomicAdd(drawCount, 1)] = Draw(range.y, 1, range.x, 0, index);
}
